//! A tool's result.

use serde_json::Value;

use crate::{
    base::{error::Result, json::text_at},
    model::{
        app::Account,
        output::{Blob, Content, Output},
    },
    provider::ProviderError,
};

pub(super) fn output(mut result: Value) -> Result<Output, ProviderError> {
    let parts = result.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    let mut output = Output::new(parts.map(take_content));
    let structured = result.get_mut("structuredContent").map(Value::take).filter(|value| !value.is_null());
    if output.content.is_empty() {
        output.content.extend(structured.as_ref().map(|value| Content::Text(value.to_string())));
    }
    if result.get("isError") == Some(&Value::Bool(true)) {
        return Err(ProviderError::failed(output.text()));
    }
    // Older clients take only an object here.
    Ok(Output { structured: structured.filter(Value::is_object), ..output })
}

/// A text is moved out, because it may be long. A part of an unknown kind is shown as its JSON.
fn take_content(part: &mut Value) -> Content {
    let is_text = part.get("type").is_some_and(|kind| kind == "text");
    match part.get_mut("text") {
        Some(Value::String(text)) if is_text => Content::Text(std::mem::take(text)),
        _ => content(part).unwrap_or_else(|| Content::Text(part.to_string())),
    }
}

pub(super) fn content(part: &Value) -> Option<Content> {
    let text = |path: &str| text_at(part, path);
    let blob = || Some(Blob { mime_type: text("mimeType")?, base64: text("data")? });
    Some(match part.get("type")?.as_str()? {
        "text" => Content::Text(text("text")?),
        "image" => Content::Image(blob()?),
        "audio" => Content::Audio(blob()?),
        "resource_link" => Content::Link {
            uri: text("uri")?,
            name: text("name")?,
            description: text("description"),
            mime_type: text("mimeType"),
        },
        "resource" => match (text("resource.uri")?, text("resource.mimeType"), text("resource.text")) {
            (uri, mime_type, Some(text)) => Content::Document { uri, mime_type, text },
            (uri, mime_type, None) => {
                let mime_type = mime_type.unwrap_or_else(|| mime::APPLICATION_OCTET_STREAM.to_string());
                Content::File { uri, blob: Blob { mime_type, base64: text("resource.blob")? } }
            }
        },
        _ => return None,
    })
}

/// The account in a "who am I" result. Prose isn't used: it may differ from call to call, and a
/// reconnect would then be refused.
pub(super) fn account(output: &Output) -> Option<Account> {
    let reply = output.json()?;
    let first = |names: &[&str]| {
        names.iter().find_map(|name| text_at(&reply, name).or_else(|| text_at(&reply, &format!("user.{name}"))))
    };
    let name = first(&["email", "login", "handle", "name", "fullName"]);
    let id = first(&["id", "userId", "email", "login"])?;
    Some(Account { name: name.unwrap_or_else(|| id.clone()), id })
}
