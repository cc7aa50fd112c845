//! The MCP endpoint. rmcp speaks the protocol; this module authenticates each message before it does.
//! Nothing is kept between requests, so any replica can answer any of them.

pub(crate) mod batch;
mod content;
pub(crate) mod elicit;
mod events;
mod exact;
mod fast_path;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
mod handler;
mod progress;
mod request_meta;

use std::{borrow::Cow, sync::Arc};

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts};
use rmcp::{
    model::RequestId,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde::Deserialize;

pub(crate) use self::handler::JoinTrace;
use self::handler::{AdmissionResult, McpHandler};
use super::{
    cors,
    failed_auth_throttle::{Guidance, KnownCaller},
    oauth_server::discovery,
    origin_guard::OriginGuard,
    request::{Rejection, presented_key, read_json_body},
};
use crate::{
    base::{
        error::{ErrorCode, Result},
        json::raw_at,
        token::{Token, TokenKind},
    },
    engine::{Engine, calls::admitted::Purpose},
};

const KEYS: &[TokenKind] = &[TokenKind::RuntimeKey, TokenKind::PersonalToken, TokenKind::ServiceCredential];
const KEYS_AND_TOKENS: &[TokenKind] =
    &[TokenKind::Access, TokenKind::RuntimeKey, TokenKind::PersonalToken, TokenKind::ServiceCredential];

pub(crate) struct McpEndpoint {
    engine: Arc<Engine>,
    guard: OriginGuard,
    handler: McpHandler,
    protocol: StreamableHttpService<McpHandler, NeverSessionManager>,
}

/// As much of a message as admission needs.
#[derive(Deserialize)]
struct MessageHead<'a> {
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
}

impl McpEndpoint {
    pub(crate) fn new(engine: Arc<Engine>, guard: OriginGuard, title: &str, join_trace: Option<JoinTrace>) -> Self {
        // The guard has checked Host and Origin already, with messages that say what to do.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(engine.env.limits.request_bytes)
            .disable_allowed_hosts();
        let handler = McpHandler { engine: engine.clone(), title: title.into(), join_trace };
        Self {
            engine,
            guard,
            handler: handler.clone(),
            protocol: StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config),
        }
    }

    /// Answers at `/mcp`, or at `/u/{user}` if there is a `user`.
    pub(crate) async fn answer(&self, user: Option<&str>, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        if let Err(refusal) = self.guard.check(&parts) {
            return Rejection::from(refusal).into_response();
        }
        let mut response = match parts.method {
            Method::OPTIONS => cors::preflight(&parts.headers),
            _ => self.try_answer(user, &parts, body).await.into_response(),
        };
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if response.status() == StatusCode::UNAUTHORIZED && self.engine.oauth_server.signs_clients_in() {
            let had_token = parts.headers.contains_key(header::AUTHORIZATION);
            if presented_key(&parts.headers, &[TokenKind::Access]).is_ok()
                || !(had_token || parts.headers.contains_key("api-key"))
            {
                response.extensions_mut().insert(Guidance);
            }
            let challenge =
                discovery::challenge(&self.engine, &discovery::route_as_typed(user.map(|_| &parts.uri)), had_token);
            if let Ok(challenge) = HeaderValue::try_from(challenge) {
                response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
            }
        }
        parts
            .headers
            .get(header::ORIGIN)
            .into_iter()
            .fold(response, |response, origin| cors::open_to(origin.clone(), response))
    }

    async fn try_answer(&self, user: Option<&str>, parts: &Parts, body: Body) -> Result<Response, Rejection> {
        let token = presented_key(
            &parts.headers,
            if self.engine.oauth_server.signs_clients_in() { KEYS_AND_TOKENS } else { KEYS },
        )?;
        if parts.method != Method::POST {
            // Some clients open with a GET, and must hear then that their token has expired.
            Box::pin(self.engine.gate.admission.admit_key(&token, user, Purpose::Other)).await?;
            return Ok((StatusCode::METHOD_NOT_ALLOWED, axum::Extension(KnownCaller), [(header::ALLOW, "POST")])
                .into_response());
        }
        // The body comes first, or a slow one could carry a call past its key's revocation.
        let body = read_json_body(body, &self.engine.env.limits).await?;
        if batch::is_batch(&body) {
            return Box::pin(self.answer_batch(&token, user, &parts.headers, &body)).await;
        }
        self.admit(&token, user, &parts.headers, body, progress::accepts_events(&parts.headers)).await
    }

    async fn answer_batch(
        &self,
        token: &Token,
        user: Option<&str>,
        headers: &HeaderMap,
        body: &Bytes,
    ) -> Result<Response, Rejection> {
        self.engine.gate.admission.admit_key(token, user, Purpose::Other).await?;
        let mut replies = Vec::new();
        for message in batch::split(headers, body)? {
            let response = self.admit(token, user, headers, message.clone(), false).await.into_response();
            replies.extend(batch::reply_to(&message, response).await);
        }
        Ok((axum::Extension(KnownCaller), batch::join(&replies)).into_response())
    }

    async fn admit(
        &self,
        token: &Token,
        user: Option<&str>,
        headers: &HeaderMap,
        message: Bytes,
        may_stream: bool,
    ) -> Result<Response, Rejection> {
        // What can't be read counts as a call, so that no spelling gets one past its limit.
        let names_a_call = || {
            serde_json::from_slice::<MessageHead<'_>>(&message)
                .map_or(true, |envelope| envelope.method.as_deref() == Some("tools/call"))
        };
        let plain = fast_path::PlainRequest::read(headers, &message);
        let is_call = plain.as_ref().map_or_else(names_a_call, |plain| plain.call.is_some());
        let admission = match self
            .engine
            .gate
            .admission
            .admit_key(token, user, if is_call { Purpose::Call(None) } else { Purpose::Other })
            .await
        {
            Ok(admitted) if is_call && !plain.as_ref().is_some_and(fast_path::PlainRequest::is_surely_exact) => {
                match exact::refusal(&message) {
                    Some((tool, fault)) => {
                        Err(Box::pin(self.engine.gate.refuse(&admitted, &tool, fault)).await.to_json())
                    }
                    None => Ok(Arc::new(admitted)),
                }
            }
            Ok(admitted) => Ok(Arc::new(admitted)),
            // As a tool's result, the model gets to read when to try again.
            Err(refusal) if is_call && refusal.code() == ErrorCode::RateLimited => Err(refusal.to_json()),
            Err(refusal) => return Err(refusal.into()),
        };
        if let (None, Ok(admitted)) = (&plain, &admission)
            && let Some(request) = cancelled_request(&message)
        {
            Box::pin(self.engine.cancellations.cancel(&admitted.caller, &request.to_string())).await?;
        }
        let response = match plain {
            Some(plain) => plain.answer(&self.handler, AdmissionResult(admission), may_stream).await,
            None => Box::pin(self.exchange(AdmissionResult(admission), headers, message)).await,
        };
        Ok((axum::Extension(KnownCaller), response).into_response())
    }

    /// Hands rmcp one message. It gets no credential, so that it can't log one.
    async fn exchange(&self, admission: AdmissionResult, headers: &HeaderMap, message: Bytes) -> Response {
        let mut request = http::Request::new(http_body_util::Full::new(message));
        *request.method_mut() = Method::POST;
        request.extensions_mut().insert(admission);
        let passed = request.headers_mut();
        for (name, value) in
            headers.iter().filter(|(name, _)| *name == header::CONTENT_TYPE || name.as_str().starts_with("mcp-"))
        {
            passed.append(name, value.clone());
        }
        passed.insert(header::HOST, HeaderValue::from_static("localhost"));
        // rmcp insists on both, some clients send neither, and the reply is always JSON.
        passed.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        self.protocol.handle(request).await.map(Body::new)
    }
}

/// Returns the id of the request that a message cancels. rmcp can't act on that, because it keeps no sessions here.
fn cancelled_request(message: &[u8]) -> Option<RequestId> {
    let text = str::from_utf8(message).ok()?;
    let is_cancellation = raw_at(text, "method")? == "\"notifications/cancelled\"";
    if is_cancellation { serde_json::from_str(raw_at(text, "params.requestId")?).ok() } else { None }
}
