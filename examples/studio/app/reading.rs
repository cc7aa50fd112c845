//! Demos, steps, collections and share links.

use arc0_core::{Capability, Effect::Read};
use serde_json::{Value, json};

use super::{
    Studio,
    model::{Demo, Nothing, OneDemo},
};

pub fn all(studio: &Studio) -> Vec<Capability> {
    let all = [
        studio.capability(
            "get_workspace",
            Read,
            "The workspace's name, and the voice that its copy is written in.",
            |workspace, Nothing {}| {
                Ok(json!({ "name": workspace.name, "voice": workspace.voice, "demos": workspace.demos.len() }))
            },
        ),
        studio.capability(
            "list_demos",
            Read,
            "List the demos, each with its current revision.",
            |workspace, Nothing {}| {
                Ok(json!({ "demos": workspace.demos.iter().map(Demo::summary).collect::<Value>() }))
            },
        ),
        studio.capability(
            "get_demo",
            Read,
            "One demo, with the copy and captured page of each step.",
            |workspace, OneDemo { demo }| Ok(json!(workspace.demo(&demo)?)),
        ),
        studio.capability(
            "list_steps",
            Read,
            "A demo's steps in order, without their pages.",
            |workspace, OneDemo { demo }| {
                let steps = workspace.demo(&demo)?.steps.iter().zip(1..);
                let steps =
                    steps.map(|(step, number)| json!({ "step": number, "title": step.title, "copy": step.copy }));
                Ok(json!({ "steps": steps.collect::<Value>() }))
            },
        ),
        studio.capability(
            "list_collections",
            Read,
            "List the collections that demos are grouped in.",
            |workspace, Nothing {}| Ok(json!({ "collections": workspace.collections })),
        ),
        studio.capability(
            "list_share_links",
            Read,
            "List the share links, revoked ones too.",
            |workspace, Nothing {}| Ok(json!({ "shareLinks": workspace.share_links })),
        ),
    ];
    all.map(|capability| capability.scope("demos:read")).into()
}
