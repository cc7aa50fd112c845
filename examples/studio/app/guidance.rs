//! Resources and prompts, under the same scopes as the tools.

use std::future::ready;

use arc0_core::{Builder, Content, Prompt, Resource};
use serde_json::json;

use super::Studio;

pub fn offer(builder: Builder, studio: &Studio) -> Builder {
    let own = studio.clone();
    let voice = Resource::new("voice", "studio://voice", "How this workspace writes.", move |context, _| {
        ready(Ok(own.with(&context, |workspace| workspace.voice.clone())))
    });
    let own = studio.clone();
    let demo = Resource::new("demo", "studio://demos/{id}", "One demo, whole.", move |context, values| {
        ready(own.with(&context, |workspace| Ok(json!(workspace.demo(&values["id"])?).to_string())))
    });
    let prompt = |name, description, task: &'static str| {
        let write = move |_, values: std::collections::BTreeMap<String, String>| {
            ready(Ok(vec![Content::Text(format!("For the demo {}: {task}", json!(values["demo"])))]))
        };
        Prompt::new(name, description, write).argument("demo", "The demo's id.")
    };
    let improve = prompt(
        "improve_demo",
        "Audit a demo and propose edits.",
        "run audit_demo, draft edits, and show me the preview before you apply it.",
    );
    let drop_off = prompt(
        "explain_drop_off",
        "Find where visitors leave a demo.",
        "read its step funnel, and tell me where visitors leave.",
    );
    builder
        .resource(voice.scope("demos:read"))
        .resource(demo.mime_type("application/json").scope("demos:read"))
        .prompt(improve.scope("demos:write"))
        .prompt(drop_off.scope("analytics:read"))
}
