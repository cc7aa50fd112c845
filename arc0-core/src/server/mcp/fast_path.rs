//! A short way past rmcp's server for the two requests that make up nearly all traffic, when nothing about
//! them is unusual. rmcp starts a service for each request, which costs more than the whole gate. Whatever
//! this declines goes to rmcp, so every protocol error is still rmcp's.

use axum::response::Response;
use futures_util::FutureExt;
use http::{HeaderMap, StatusCode, header};
use rmcp::model::{
    CallToolRequestParams, InputResponses, JsonObject, ProtocolVersion, RequestId, ServerJsonRpcMessage, ServerResult,
};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{
    handler::{AdmissionResult, McpHandler, REVISIONS, RequestInfo},
    progress,
    request_meta::RequestMeta,
};
use crate::{base::json::has_float, provider::CallContext, server::request::json_reply};

pub(super) struct PlainRequest {
    id: RequestId,
    revision: ProtocolVersion,
    meta: RequestMeta,
    /// `None` for a list.
    pub(super) call: Option<CallToolRequestParams>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message<'a> {
    jsonrpc: &'a str,
    id: RequestId,
    method: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ListParams {
    #[serde(rename = "_meta")]
    meta: Option<RequestMeta>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallParams {
    #[serde(rename = "_meta")]
    meta: Option<RequestMeta>,
    name: String,
    #[serde(default, deserialize_with = "not_null")]
    arguments: Option<JsonObject>,
    #[serde(default, deserialize_with = "not_null")]
    input_responses: Option<InputResponses>,
    #[serde(default, deserialize_with = "not_null")]
    request_state: Option<String>,
}

/// The room that a reply takes besides its text, with the escapes of a short one.
const REPLY_OVERHEAD_BYTES: usize = 1_024;

impl PlainRequest {
    pub(super) fn read(headers: &HeaderMap, message: &[u8]) -> Option<Self> {
        let Message { jsonrpc: "2.0", id, method, params } = serde_json::from_slice(message).ok()? else { return None };
        let params = params.map_or("{}", RawValue::get);
        let (meta, call) = match method {
            "tools/call" if params.starts_with('{') => {
                let CallParams { meta, name, arguments, input_responses, request_state } =
                    serde_json::from_str(params).ok()?;
                let mut call = CallToolRequestParams::new(name);
                (call.arguments, call.input_responses, call.request_state) =
                    (arguments, input_responses, request_state);
                (meta, Some(call))
            }
            "tools/list" if params.starts_with('{') => (serde_json::from_str::<ListParams>(params).ok()?.meta, None),
            _ => return None,
        };
        let (meta, sent) = (meta.unwrap_or_default(), |name: &str| headers.get(name)?.to_str().ok());
        // The first revision of this transport has no header for itself.
        let named = headers.get("mcp-protocol-version").map_or(Ok("2025-03-26"), |named| named.to_str()).ok()?;
        let revision = REVISIONS.iter().find(|revision| revision.as_str() == named)?.clone();
        let is_counted = |name: &str| name.starts_with("mcp-") && name != "mcp-session-id";
        let mcp_headers = headers.iter().filter(|(name, _)| is_counted(name.as_str())).count();
        let agrees = if is_stateless(&revision) {
            let name = call.as_ref().map(|call| &*call.name);
            meta.revision.as_ref() == Some(&revision)
                && meta.capabilities.is_some()
                && (sent("mcp-method"), sent("mcp-name")) == (Some(method), name)
                && mcp_headers == 2 + usize::from(name.is_some())
        } else {
            mcp_headers == usize::from(headers.contains_key("mcp-protocol-version")) && !meta.has_reserved_key
        };
        (agrees && message.starts_with(b"{") && sent(header::CONTENT_TYPE.as_str()).is_some_and(is_json))
            .then_some(Self { id, revision, meta, call })
    }

    /// Returns true if parsing can have rounded none of its arguments, because none has become a float.
    pub(super) fn is_surely_exact(&self) -> bool {
        let arguments = self.call.iter().flat_map(|call| &call.arguments);
        !arguments.flat_map(JsonObject::values).any(has_float)
    }

    /// Answers with JSON, or with an event stream if the client has asked for progress and the call reports some.
    pub(super) async fn answer(self, handler: &McpHandler, admission: AdmissionResult, may_stream: bool) -> Response {
        let wants_progress = may_stream && self.call.is_some();
        match self.meta.progress_token.clone() {
            Some(token) if wants_progress => {
                let handler = handler.clone();
                let reply = |context| async move { self.reply(&handler, &admission, context).await }.boxed();
                Box::pin(progress::respond(token, reply)).await
            }
            _ => json_reply(StatusCode::OK, self.reply(handler, &admission, CallContext::default()).await),
        }
    }

    async fn reply(self, handler: &McpHandler, admission: &AdmissionResult, context: CallContext) -> Vec<u8> {
        let RequestMeta { capabilities, traceparent, .. } = &self.meta;
        let (revision, traceparent) = (Some(self.revision.clone()), traceparent.as_ref());
        let request = RequestInfo::new(admission, &self.id, revision, capabilities.as_ref(), traceparent);
        let result = match self.call {
            Some(call) => Ok(handler.call(call, &request, context).await.into()),
            None => Box::pin(handler.list(&request)).await.map(ServerResult::ListToolsResult),
        };
        let mut text = Vec::with_capacity(result.as_ref().map_or(0, text_bytes) + REPLY_OVERHEAD_BYTES);
        let reply = match result {
            Ok(result) => ServerJsonRpcMessage::response(shaped(result, &self.revision), self.id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(self.id)),
        };
        serde_json::to_writer(&mut text, &reply).map(|()| text).unwrap_or_default()
    }
}

/// As in rmcp, a field that is there must not be null.
fn not_null<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

fn text_bytes(result: &ServerResult) -> usize {
    let ServerResult::CallToolResult(result) = result else { return 0 };
    result.content.iter().filter_map(|part| part.as_text()).map(|part| part.text.len()).sum()
}

fn is_json(media_type: &str) -> bool {
    matches!(media_type, "application/json" | "application/json; charset=utf-8")
}

fn is_stateless(revision: &ProtocolVersion) -> bool {
    *revision == ProtocolVersion::V_2026_07_28
}

fn shaped(mut result: ServerResult, revision: &ProtocolVersion) -> ServerResult {
    if is_stateless(revision) {
        result.fill_missing_result_type();
        result.fill_missing_cache_hints();
    } else {
        result.strip_result_type_for_legacy_peer();
        result.strip_cache_hints_for_legacy_peer();
        result.strip_non_object_output_for_legacy_peer();
    }
    result
}
