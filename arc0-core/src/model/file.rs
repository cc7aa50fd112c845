//! File handles, and the references to them in a call's arguments.

use std::borrow::Cow;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::action::Arguments;

pub(crate) const FILE_PREFIX: &str = "file_";
pub(crate) const RESULT_PREFIX: &str = "result_";
/// Longer than the ids of APIs whose own start with `file_`, so that none of those is taken for a handle.
const HANDLE_DIGITS: usize = 32;
const MAX_REFERENCE_BYTES: usize = 1_000;
/// The field of a reference that holds the handle.
pub(crate) const HANDLE_FIELD: &str = "file";
/// The field of a reference that has the file sent as a string of base64.
pub(crate) const ENCODING_FIELD: &str = "encoding";
/// The keyword that marks the schema of an argument which takes a file. Agents don't see it.
pub(crate) const FILE_KEYWORD: &str = "x-arc0-file";

/// A file that arc0 holds for one user.
///
/// As the type of a capability's argument it takes `{"file": "file_…"}`, and arc0 fills in the rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileInfo {
    /// Its handle, such as `file_…`.
    #[serde(rename = "file")]
    pub id: String,
    /// Its name, with no folder. Whoever made the file chose it, so it is untrusted.
    pub name: String,
    /// Such as `application/pdf`.
    #[serde(rename = "type")]
    pub media_type: String,
    /// In bytes.
    pub size: u64,
    /// The SHA-256 of its bytes, in hex.
    pub sha256: String,
}

impl FileInfo {
    /// Returns the JSON Schema of an argument that takes a file by its handle.
    pub fn schema() -> Value {
        json!({ "type": "object", "properties": { HANDLE_FIELD: handle_schema() }, "required": [HANDLE_FIELD], FILE_KEYWORD: true })
    }
}

/// Returns the bytes of a file that is given inline, or why it has none.
pub(crate) fn inline_content(file: &Value) -> Result<Vec<u8>, &'static str> {
    let field = |name: &str| file.get(name).and_then(Value::as_str);
    match (file.as_str().or(field("text")), field("base64")) {
        (Some(text), None) => Ok(text.into()),
        (None, Some(encoded)) => BASE64_STANDARD.decode(encoded.trim()).map_err(|_| "`base64` is not standard base64"),
        _ => Err("a file is a string, or an object with one of `file` (a handle), `text` and `base64`"),
    }
}

/// Returns the charset that a media type names, or UTF-8.
pub(crate) fn encoding_of(media_type: &str) -> &'static Encoding {
    let media = media_type.contains(';').then(|| media_type.parse::<mime::Mime>().ok()).flatten();
    media.and_then(|media| Encoding::for_label(media.get_param(mime::CHARSET)?.as_str().as_bytes())).unwrap_or(UTF_8)
}

/// Returns a file's bytes as text, unless they are something else.
pub(crate) fn as_text<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Option<Cow<'a, str>> {
    let (text, _, is_malformed) = encoding.decode(bytes);
    (!is_malformed && !text.contains('\0')).then_some(text)
}

impl schemars::JsonSchema for FileInfo {
    fn schema_name() -> Cow<'static, str> {
        "FileInfo".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        if generator.contract().is_serialize() {
            let text = json!({ "type": "string" });
            return schemars::json_schema!({
                "type": "object",
                "properties": { "file": text, "name": text, "type": text, "size": { "type": "integer" }, "sha256": text },
                "required": ["file", "name", "type", "size", "sha256"],
            });
        }
        Self::schema().try_into().unwrap_or_default()
    }
}

/// Makes a schema that of a file which is given inline or by its handle.
pub(crate) fn describe_file(schema: &mut Map<String, Value>) {
    schema.retain(|keyword, _| keyword == "description");
    let text = json!({ "type": "string" });
    let file = json!({ "type": "object", "properties": { "base64": text, "text": text, "filename": text, "contentType": text } });
    schema.insert("anyOf".into(), json!([text, file]));
}

pub(crate) fn handle_schema() -> Value {
    json!({ "type": "string", "description": "A file's handle, file_…" })
}

pub(crate) fn new_handle(prefix: &str) -> String {
    format!("{prefix}{}", hex::encode(rand::random::<[u8; HANDLE_DIGITS / 2]>()))
}

/// Returns true for a file's handle or a kept result's.
pub(crate) fn is_handle(text: &str) -> bool {
    let digits = text.strip_prefix(FILE_PREFIX).or_else(|| text.strip_prefix(RESULT_PREFIX));
    digits.is_some_and(|digits| digits.len() == HANDLE_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Returns the handle of a reference, which is an object such as `{"file": "file_…"}`. An object with fields of its own
/// beside `file` is none, since those would be lost.
pub(crate) fn handle_in(value: &Value) -> Option<&str> {
    const OWN_FIELDS: [&str; 8] =
        [HANDLE_FIELD, ENCODING_FIELD, "name", "type", "size", "sha256", "filename", "contentType"];
    let handle = value.get(HANDLE_FIELD)?.as_str().filter(|text| is_handle(text))?;
    value.as_object()?.keys().all(|name| OWN_FIELDS.contains(&name.as_str())).then_some(handle)
}

/// Returns the reference that a string stands for, if it is a handle, or a reference as JSON text.
pub(crate) fn reference_in(text: &str) -> Option<Value> {
    if is_handle(text) {
        return Some(json!({ HANDLE_FIELD: text }));
    }
    let may_be_one = text.starts_with('{') && text.len() <= MAX_REFERENCE_BYTES && text.contains("\"file\"");
    if may_be_one { serde_json::from_str(text).ok().filter(|value| handle_in(value).is_some()) } else { None }
}

/// Returns true if a handle stands anywhere in a value.
pub(crate) fn has_handle(value: &Value) -> bool {
    match value {
        Value::String(text) => reference_in(text).is_some(),
        Value::Array(items) => items.iter().any(has_handle),
        Value::Object(fields) => fields.values().any(has_handle),
        _ => false,
    }
}

/// Returns each reference in these values, at any depth.
pub(crate) fn references<'a>(values: impl IntoIterator<Item = &'a mut Value>) -> Vec<&'a mut Value> {
    fn collect<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
        if handle_in(value).is_some() {
            return found.push(value);
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| collect(item, found)),
            Value::Object(fields) => fields.values_mut().for_each(|field| collect(field, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    values.into_iter().for_each(|value| collect(value, &mut found));
    found
}

/// Returns true for a reference that stands for a string of base64.
pub(crate) fn is_encoded(reference: &Value) -> bool {
    reference.get(ENCODING_FIELD).is_some_and(|encoding| encoding == "base64")
}

/// Puts a short string of base64 in the place of each reference that stands for one, so that types can be checked.
pub(crate) fn with_samples_for_encoded(mut arguments: Arguments) -> Arguments {
    for reference in references(arguments.values_mut()).into_iter().filter(|reference| is_encoded(reference)) {
        *reference = "c2FtcGxl".into();
    }
    arguments
}

/// Writes a file's true name, type, size and hash into a reference, for policy and the approver. What the agent has said
/// about how to send it stays.
pub(crate) fn describe_in(reference: &mut Value, info: &FileInfo) {
    let mut described: Map<String, Value> = serde_json::from_value(json!(info)).unwrap_or_default();
    for (given, kept, own) in [("name", "filename", &info.name), ("type", "contentType", &info.media_type)] {
        let chosen = reference.get(kept).or(reference.get(given)).filter(|text| text.is_string() && *text != own);
        described.extend(chosen.map(|text| (kept.into(), text.clone())));
    }
    described.extend(is_encoded(reference).then(|| (ENCODING_FIELD.into(), "base64".into())));
    *reference = described.into();
}
