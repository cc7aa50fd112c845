//! The fuzz target for reading Gmail's messages and for writing an email. It panics if it finds a fault.

use serde_json::Value;

use super::{compose, gmail, original};

/// The input is a reply of Gmail's, and also the arguments of an answer to it. No argument may add a header.
pub(crate) fn mail(input: &str) {
    const HEADERS: [&str; 9] = [
        "to",
        "cc",
        "bcc",
        "subject",
        "in-reply-to",
        "references",
        "mime-version",
        "content-type",
        "content-transfer-encoding",
    ];
    original::content_of(input.as_bytes());
    let Ok(reply @ Value::Object(_)) = serde_json::from_str(input) else { return };
    let _ = (gmail::detached_texts(&reply), gmail::readable(reply.clone()));
    let original = gmail::forwarded(&reply, &reply).unwrap_or_else(|| gmail::answered(&reply, "<parent@example.com>"));
    let Ok(message) = compose::message(reply.as_object().cloned().unwrap_or_default(), original) else { return };
    let message = String::from_utf8_lossy(&message);
    let head = message.split("\r\n\r\n").next().unwrap_or_default();
    for line in head.split("\r\n") {
        let name = line.split(':').next().unwrap_or_default().to_lowercase();
        assert!(!line.contains(['\r', '\n']) && (line.starts_with([' ', '\t']) || HEADERS.contains(&&*name)), "{head}");
    }
}
