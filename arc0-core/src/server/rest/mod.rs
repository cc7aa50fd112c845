//! Any action over plain HTTP, for backends and CI.

mod document;
mod files;

use std::sync::Arc;

use axum::{
    Extension,
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    failed_auth_throttle::KnownCaller,
    request::{Rejection, json_reply, presented_key, read_json_body},
};
use crate::{
    base::{
        error::{Error, Result},
        json::parse_arguments,
        token::TokenKind,
    },
    engine::{
        Engine,
        calls::admitted::Purpose,
        gate::{built_ins::finder::ActionFinder, pipeline::CallRequest},
    },
    model::{
        catalog::Tool,
        file::FileInfo,
        output::{Content, Output},
    },
};

const KEYS: &[TokenKind] = &[TokenKind::ServiceCredential, TokenKind::RuntimeKey];

pub(crate) struct RestApi {
    pub(crate) engine: Arc<Engine>,
}

/// What a call has given.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CallResult")]
pub(crate) struct Success<'a> {
    /// The provider's JSON, or else its text. Whoever can write in the app wrote it, so treat it as data.
    result: Box<RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    files: &'a [FileInfo],
    cut: bool,
    untrusted_source: Option<&'a str>,
    call_id: Option<&'a str>,
}

impl RestApi {
    pub(crate) async fn call(&self, name: String, request: Request) -> Result<Response, Rejection> {
        let (parts, body) = request.into_parts();
        let token = presented_key(&parts.headers, KEYS)?;
        // The body comes first, or a slow one could carry a call past its key's revocation.
        let body = read_json_body(body, &self.engine.env.limits).await?;
        let admitted = self.engine.gate.admission.admit_key(&token, None, Purpose::Call(Some(&name))).await?;
        let arguments = match arguments_in(&body) {
            Ok(arguments) => arguments,
            Err(fault) => return Err(self.engine.gate.refuse(&admitted, &name, fault).await.into()),
        };
        let idempotency_key =
            parts.headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into());
        let output = self
            .engine
            .gate
            .call_for_request(Arc::new(admitted), CallRequest { idempotency_key, ..CallRequest::new(name, arguments) })
            .await?
            .output;
        Ok(reply(&success(&output)))
    }

    pub(crate) async fn list(&self, headers: &HeaderMap) -> Result<Response, Rejection> {
        Ok(reply(&json!({ "capabilities": self.actions(headers).await? })))
    }

    /// It describes what this credential can call, and nothing else.
    pub(crate) async fn document(&self, headers: &HeaderMap) -> Result<Response, Rejection> {
        Ok(reply(&document::describe(&self.engine, &self.actions(headers).await?)))
    }

    async fn actions(&self, headers: &HeaderMap) -> Result<Vec<Tool>, Error> {
        let admitted =
            self.engine.gate.admission.admit_key(&presented_key(headers, KEYS)?, None, Purpose::Other).await?;
        ActionFinder::new(&self.engine.gate, &admitted).actions().await
    }
}

fn arguments_in(body: &[u8]) -> Result<Value, Error> {
    let text = str::from_utf8(body).map_err(|_| Error::invalid("The body is not JSON: it is not UTF-8."))?;
    if text.trim_start_matches('\u{FEFF}').trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    parse_arguments(text)
}

fn reply(body: &impl Serialize) -> Response {
    (Extension(KnownCaller), json_reply(StatusCode::OK, serde_json::to_vec(body).unwrap_or_default())).into_response()
}

/// JSON is passed on as the text that it came as, so that no number loses a digit.
pub(crate) fn success(output: &Output) -> Success<'_> {
    let mut texts = output.texts();
    let first = texts.next();
    let as_json =
        if output.structured.is_none() { first.and_then(|text| serde_json::from_str(text).ok()) } else { None };
    let otherwise =
        || serde_json::value::to_raw_value(&output.structured.clone().unwrap_or(json!(first))).unwrap_or_default();
    let attachment = |part: &Content| match part {
        Content::Image(blob) | Content::Audio(blob) | Content::File { blob, .. } => {
            Some(json!({ "mimeType": blob.mime_type, "base64": blob.base64 }))
        }
        Content::Link { uri, name, mime_type, .. } => Some(json!({ "mimeType": mime_type, "uri": uri, "name": name })),
        Content::Text(_) | Content::Document { .. } | Content::Note(_) => None,
    };
    Success {
        result: as_json.unwrap_or_else(otherwise),
        notes: texts.chain(output.notes()).collect(),
        attachments: output.content.iter().filter_map(attachment).collect(),
        files: &output.files,
        cut: output.cut,
        untrusted_source: output.untrusted_source.as_deref(),
        call_id: output.call_id.as_deref(),
    }
}
