//! Parses one message from a server.

use serde_json::{Value, value::RawValue};

use crate::{
    base::{
        error::Result,
        json::{MAX_VALUES, TooManyValues, compact, has_float, inexact_number, parse_within, raw_at},
    },
    net::{Allowance, SMALL_BYTES},
    provider::ProviderError,
};

/// Null if the text is not JSON.
pub(super) async fn parse(text: String, allowance: &Allowance) -> Result<Value, ProviderError> {
    allowance.process(text.len(), move || parse_now(&text).map(|message| with_buffer_reused(message, text))).await?
}

/// Copies the text of a large result into `buffer`, which held the reply, and makes the message use that copy.
///
/// A large reply is read on one thread and parsed on another, and allocators keep freed memory for the thread that took it.
/// Without this, the result would wait for its client in the parser's memory, while the reader's buffer stayed free but
/// unusable. Only the first text is moved, because that is where servers put a large result.
fn with_buffer_reused(mut message: Value, mut buffer: String) -> Value {
    if buffer.len() > SMALL_BYTES
        && let Some(Value::String(text)) = message.pointer_mut("/result/content/0/text")
        && text.len() > buffer.capacity() / 2
    {
        text.as_str().clone_into(&mut buffer);
        *text = buffer;
    }
    message
}

pub(super) fn too_large() -> ProviderError {
    ProviderError::TooLarge("the server's reply passes 8 MiB or a million values".into())
}

pub(super) fn parse_now(text: &str) -> Result<Value, ProviderError> {
    // As a tree, such JSON would have a number rounded, or take many times its size.
    let must_stay_text = |json: &str| json.len() > SMALL_BYTES || inexact_number(json).is_some();
    if text.len() <= SMALL_BYTES {
        let message = parse_tree(text)?;
        // Only a float can have been rounded, and looking for one is much quicker than reading the text again.
        if !(message.is_null() || has_float(&message)) || !must_stay_text(text) {
            return Ok(message);
        }
    }
    let structured = raw_at(text, "result.structuredContent").filter(|structured| must_stay_text(structured));
    let rest = structured.and_then(|structured| with_null_for(structured, text));
    let rest = rest.as_deref().unwrap_or(text);
    let mut message = parse_tree(rest)?;
    if let Some(Value::Object(result)) = message.get_mut("result") {
        let mut parts = match result.remove("content") {
            Some(Value::Array(parts)) => parts,
            _ => Vec::new(),
        };
        keep_unknown_parts_as_text(&mut parts, rest);
        if let Some(structured) = structured {
            put_first(&mut parts, compact(structured));
        }
        result.insert("content".into(), parts.into());
    }
    Ok(message)
}

fn parse_tree(text: &str) -> Result<Value, ProviderError> {
    Ok(parse_within(text, MAX_VALUES).map_err(|TooManyValues| too_large())?.unwrap_or_default())
}

/// Returns `text` with null in the place of `value`, which is a slice of it.
fn with_null_for(value: &str, text: &str) -> Option<String> {
    let start = value.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    Some([text.get(..start)?, "null", text.get(start + value.len()..)?].concat())
}

/// A part of an unknown kind is shown as its JSON, which must not come from the rounded tree.
fn keep_unknown_parts_as_text(parts: &mut [Value], message: &str) {
    let written: Vec<&RawValue> =
        raw_at(message, "result.content").and_then(|list| serde_json::from_str(list).ok()).unwrap_or_default();
    for (part, written) in parts.iter_mut().zip(written) {
        if inexact_number(written.get()).is_some() && super::content::content(part).is_none() {
            *part = text_part(compact(written.get()));
        }
    }
}

/// The first text is what REST and [`Output::json`](crate::Output::json) take as the result. Most servers send the
/// same JSON as text too, and that copy is removed.
fn put_first(parts: &mut Vec<Value>, json: String) {
    parts.retain(|part| part.get("text").and_then(Value::as_str).is_none_or(|text| compact(text) != json));
    parts.insert(0, text_part(json));
}

fn text_part(text: String) -> Value {
    Value::from_iter([("type", "text".to_owned()), ("text", text)])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_large_result_is_unchanged_and_lives_in_the_buffer_of_its_reply() {
        let message = json!({ "result": { "content": [text_part("a \"line\"\n".repeat(SMALL_BYTES))] } });
        let reply = message.to_string().into_boxed_str().into_string();
        let address = reply.as_ptr();
        let moved = with_buffer_reused(message.clone(), reply);
        assert_eq!(moved, message);
        assert_eq!(moved["result"]["content"][0]["text"].as_str().map(str::as_ptr), Some(address));
    }
}
