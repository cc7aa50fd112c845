//! The fuzz target for what an MCP client sends. It panics if it finds a fault.

use bytes::Bytes;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};

use super::{batch, cancelled_request, exact, fast_path::PlainRequest};
use crate::connectors::http::fuzz::split_message;

/// The input is headers, a blank line and a body. A call that takes the short way must be the one that rmcp reads.
pub(crate) fn request(input: &str) {
    let (headers, body) = split_message(input);
    let _ = (batch::split(&headers, &Bytes::from(body.to_owned())), cancelled_request(body.as_bytes()));
    let refusal = exact::refusal(body.as_bytes());
    let Some(call) = PlainRequest::read(&headers, body.as_bytes()).and_then(|plain| plain.call) else { return };
    if let Ok(ClientJsonRpcMessage::Request(message)) = serde_json::from_str(body)
        && let ClientRequest::CallToolRequest(read) = message.request
    {
        assert_eq!((&read.params.name, &read.params.arguments), (&call.name, &call.arguments));
    }
    assert!(refusal.is_none_or(|(tool, _)| tool == call.name));
}
