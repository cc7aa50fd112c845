//! Fuzz targets for what an MCP server sends. Each panics if it finds a fault.

use serde_json::Value;

use super::{content, discovery::BearerChallenge, message, tools};
use crate::{
    base::json::{self, inexact_number},
    model::app::App,
};

/// A structured result that holds a number which parsing would round must stay text.
pub(crate) fn reply(text: &str) {
    let Ok(mut reply) = message::parse_now(text) else { return };
    let result = reply.get_mut("result").map(Value::take).unwrap_or_default();
    for tool in result.get("tools").and_then(Value::as_array).into_iter().flatten() {
        let arguments = result.as_object().cloned().unwrap_or_default();
        tools::action(&App::new("app", "App"), tool).inspect(|action| _ = tools::mirrored_headers(action, &arguments));
    }
    let has_one = |name: &str| text.matches(name).count() == 1 && !text.contains("\\u");
    let written = json::raw_at(text, "result.structuredContent");
    if let Ok(output) = content::output(result) {
        content::account(&output);
        let is_inexact =
            written.and_then(inexact_number).is_some() && has_one("result") && has_one("structuredContent");
        assert!(!is_inexact || output.structured.is_none());
    }
}

/// Each scope must be in the header.
pub(crate) fn challenge(header: &str) {
    let scopes = BearerChallenge::parse(header).scopes;
    assert!(scopes.iter().all(|scope| header.contains(scope) && !scope.is_empty() && !scope.contains(' ')));
}
