//! JSON-RPC over Streamable HTTP, on revision 2026-07-28 and those with `initialize`.

use std::borrow::Cow;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bytes::Bytes;
use futures_util::{StreamExt, stream, stream::BoxStream};
use http::{HeaderValue, Method, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};
use sse_stream::{Sse, SseStream};
use time::OffsetDateTime;
use url::Url;

use super::{
    discovery::BearerChallenge,
    http_sse::ENDPOINT,
    message,
    request::{CLIENT_INFO, RequestMessage},
};
use crate::{
    base::{error::Result, json::text_at},
    connectors::http::check_status,
    net::{HttpClient, IncomingResponse, MAX_REPLY_BYTES, NetError, Request, Response, Signer},
    provider::{CallContext, Progress, ProviderError},
};

const MODERN: &str = "2026-07-28";
const OLDER: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The memory that a large event takes: its line in the parser's buffer, its data, and the parsed message.
const EVENT_STREAM_BYTES: usize = 3 * MAX_REPLY_BYTES;
const UNSUPPORTED_VERSION: i64 = -32022;

pub(super) type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

pub(super) struct McpTransport<'a> {
    pub(super) http: &'a HttpClient,
    pub(super) url: &'a Url,
    pub(super) signer: Option<&'a dyn Signer>,
    pub(super) now: OffsetDateTime,
    /// Of the agent's call, if the requests are made for one.
    pub(super) call: Option<&'a CallContext>,
}

/// What a handshake settled. It belongs to one connection.
#[derive(Clone)]
pub(super) struct McpSession {
    revision: &'static str,
    pub(super) id: Option<String>,
    /// The server has only the older transport, on which each request makes a session of its own.
    is_over_sse: bool,
}

impl McpSession {
    pub(super) const OVER_SSE: Self = Self { revision: "2024-11-05", id: None, is_over_sse: true };

    fn new(revision: &'static str, id: Option<String>) -> Self {
        Self { revision, id, is_over_sse: false }
    }
}

pub(super) enum ExchangeError {
    /// A 401, or a 403 for want of scopes.
    Challenged(BearerChallenge, ProviderError),
    /// The server has forgotten the session, or changed its revision.
    SessionLost,
    Other(ProviderError),
}

impl McpTransport<'_> {
    pub(super) async fn handshake(&self) -> Result<McpSession, ExchangeError> {
        let modern = McpSession::new(MODERN, None);
        let no_params = json!({});
        let discover = || self.request(&modern, "server/discover", &no_params, &[]);
        // While a server is being upgraded, one of its replicas may refuse a revision that the next takes.
        let discovered = match discover().await {
            Err(ExchangeError::SessionLost) => discover().await,
            outcome => outcome,
        };
        match discovered {
            Ok(found)
                if found
                    .get("supportedVersions")
                    .and_then(Value::as_array)
                    .is_some_and(|all| all.contains(&MODERN.into())) =>
            {
                return Ok(modern);
            }
            Ok(_) | Err(ExchangeError::SessionLost | ExchangeError::Other(ProviderError::Failed { .. })) => {}
            Err(fault) => return Err(fault),
        }

        match self.initialize(None).await {
            Err(ExchangeError::Other(refusal @ ProviderError::Failed { status: Some(400 | 404 | 405), .. })) => {
                Box::pin(self.fall_back_to_sse(refusal)).await
            }
            outcome => outcome,
        }
    }

    /// Begins a session on a revision before 2026-07-28. `replies` is the stream of the older transport.
    pub(super) async fn initialize(&self, replies: Option<&mut Events>) -> Result<McpSession, ExchangeError> {
        let [newest, ..] = OLDER;
        let params = json!({ "protocolVersion": newest, "capabilities": {}, "clientInfo": CLIENT_INFO });
        let (result, id) = self.exchange(&McpSession::new(newest, None), "initialize", &params, &[], replies).await?;
        let revision = OLDER.into_iter().find(|known| result.get("protocolVersion").is_some_and(|own| own == known));
        let revision =
            revision.ok_or_else(|| ProviderError::failed("the server speaks no revision of MCP that arc0 knows"))?;
        let session = McpSession::new(revision, id);
        self.post(&session, &json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }), &[]).await?;
        Ok(session)
    }

    pub(super) async fn request(
        &self,
        session: &McpSession,
        method: &str,
        params: &Value,
        mirrored: &[(String, String)],
    ) -> Result<Value, ExchangeError> {
        if session.is_over_sse {
            return Box::pin(self.request_over_sse(method, params)).await;
        }
        let mut headers = Vec::new();
        if session.revision == MODERN {
            headers.push(("mcp-method", method));
            headers.extend(params.get("name").and_then(Value::as_str).map(|name| ("mcp-name", name)));
            headers.extend(mirrored.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        }
        self.exchange(session, method, params, &headers, None).await.map(|(result, _)| result)
    }

    /// Returns the result, and the session id that came with it. On the older transport the reply comes in `replies`.
    pub(super) async fn exchange(
        &self,
        session: &McpSession,
        method: &str,
        params: &Value,
        headers: &[(&str, &str)],
        replies: Option<&mut Events>,
    ) -> Result<(Value, Option<String>), ExchangeError> {
        // Replicas share no counter, and a session's ids must not repeat.
        let number = rand::random::<u32>() >> 1;
        let (id, call) = (Value::from(number), if method == "tools/call" { self.call } else { None });
        let answering = async {
            // Progress gives a call more time, so it is asked for even if the agent's client has not.
            let stateless_revision = (session.revision == MODERN).then_some(MODERN);
            let request = RequestMessage::new(number, method, params, stateless_revision, call.is_some());
            let incoming = self.post(session, &request, headers).await?;
            let session_id = incoming.header("mcp-session-id").map(String::from);
            let reply = match replies {
                Some(events) if incoming.status().is_success() => {
                    Box::pin(self.await_reply(session, events, &id)).await?
                }
                _ if incoming.is_event_stream() => {
                    Box::pin(self.await_reply(session, &mut events_of(incoming), &id)).await?
                }
                _ => self.plain_reply(session, incoming.read(MAX_REPLY_BYTES).await?).await?,
            };
            Ok::<_, ExchangeError>((reply, session_id))
        };
        let answered = match call {
            Some(call) => tokio::select! {
                biased;
                answered = answering => Some(answered),
                () = call.cancelled() => None,
            },
            None => Some(answering.await),
        };
        let Some(answered) = answered else { return Err(Box::pin(self.cancel(session, &id)).await) };
        let (mut reply, session_id) = answered?;
        match reply.get_mut("result").map(Value::take) {
            Some(result) => Ok((result, session_id)),
            None => {
                let said = text_at(&reply, "error.message").unwrap_or_else(|| "the reply is not MCP".into());
                Err(ProviderError::failed(said).into())
            }
        }
    }

    /// Cancels a request whose stream has been closed. Before 2026-07-28 that takes a notification too.
    async fn cancel(&self, session: &McpSession, id: &Value) -> ExchangeError {
        if session.revision != MODERN {
            let notification =
                json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
            let _ = self.post(session, &notification, &[]).await;
        }
        ProviderError::Interrupted("the call was cancelled".into()).into()
    }

    async fn post(
        &self,
        session: &McpSession,
        message: &(impl Serialize + Sync),
        headers: &[(&str, &str)],
    ) -> Result<IncomingResponse, ExchangeError> {
        let body = Bytes::from(serde_json::to_vec(message).unwrap_or_default());
        let open = async |url: Url| {
            let mut request = Request::new(Method::POST, url)
                .body(HeaderValue::from_static("application/json"), body.clone())
                .header("accept", "application/json, text/event-stream")?
                .header("mcp-protocol-version", session.revision)?;
            if let Some(id) = &session.id {
                request = request.header("mcp-session-id", id)?;
            }
            request = headers
                .iter()
                .try_fold(request, |request, (name, value)| request.header(name, &header_value(value)))?;
            self.open(request).await
        };
        let incoming = open(self.url.clone()).await?;
        // Several frameworks redirect `/mcp` to `/mcp/`, or back, before they act.
        let same_place = |next: &Url| {
            next.origin() == self.url.origin()
                && next.path().trim_end_matches('/') == self.url.path().trim_end_matches('/')
        };
        match incoming.resend_to().filter(same_place) {
            Some(next) => Ok(Box::pin(open(next)).await?),
            None => Ok(incoming),
        }
    }

    pub(super) async fn open(&self, request: Request) -> Result<IncomingResponse, NetError> {
        match self.signer {
            Some(signer) => self.http.open_signed(request, signer).await,
            None => self.http.open(request).await,
        }
    }

    pub(super) async fn plain_reply(
        &self,
        session: &McpSession,
        mut response: Response,
    ) -> Result<Value, ExchangeError> {
        if response.cut {
            return Err(message::too_large().into());
        }
        let Err(error) = check_status(&response, self.now) else {
            return Ok(message::parse(response.take_text(), &self.http.allowance).await?);
        };
        let reply = message::parse(response.text().into_owned(), &self.http.allowance).await?;
        let challenge = BearerChallenge::parse(response.header("www-authenticate").unwrap_or_default());
        let has_session = session.id.is_some();
        Err(match response.status {
            StatusCode::UNAUTHORIZED => ExchangeError::Challenged(challenge, error),
            StatusCode::FORBIDDEN if challenge.lacks_scope => {
                let error = ProviderError::NeedsScopes { scopes: challenge.scopes.clone(), message: error.to_string() };
                ExchangeError::Challenged(challenge, error)
            }
            StatusCode::NOT_FOUND if has_session => ExchangeError::SessionLost,
            // The TypeScript SDK's examples answer so for an unknown session.
            StatusCode::BAD_REQUEST
                if has_session
                    && text_at(&reply, "error.code").is_none_or(|code| code == "-32000")
                    && response.text().to_lowercase().contains("session") =>
            {
                ExchangeError::SessionLost
            }
            StatusCode::BAD_REQUEST if reply.pointer("/error/code") == Some(&UNSUPPORTED_VERSION.into()) => {
                ExchangeError::SessionLost
            }
            _ => ExchangeError::Other(error),
        })
    }

    /// Reads events until the reply comes, since a server needn't close the stream after it.
    async fn await_reply(&self, session: &McpSession, events: &mut Events, id: &Value) -> Result<Value, ExchangeError> {
        while let Some(event) = events.next().await {
            let event = event.map_err(stream_failure)?;
            if event.event.as_deref() == Some(ENDPOINT) {
                // Some servers of the older transport open their stream for any method, and would never reply on it.
                let message = "the server takes no messages at this address".into();
                return Err(ProviderError::Failed { status: Some(405), message }.into());
            }
            let data = event.data.unwrap_or_default();
            let message = message::parse(data, &self.http.allowance).await?;
            let answer = match (message.get("id"), message.get("method")) {
                (Some(own), None) if own == id => return Ok(message),
                (Some(asked), Some(method)) if method == "ping" => {
                    json!({ "jsonrpc": "2.0", "id": asked, "result": {} })
                }
                (Some(asked), Some(_)) => {
                    json!({ "jsonrpc": "2.0", "id": asked, "error": { "code": -32601, "message": "Method not found" } })
                }
                (None, Some(method)) if method == "notifications/progress" => {
                    self.call
                        .zip(progress_in(&message, id))
                        .into_iter()
                        .for_each(|(call, progress)| call.report_progress(progress));
                    continue;
                }
                (None, Some(method)) if method == "notifications/tools/list_changed" => {
                    self.call.into_iter().for_each(CallContext::report_actions_changed);
                    continue;
                }
                _ => continue,
            };
            // The call has arrived, so no failure from here on may look as if it hadn't.
            let _ = self.post(session, &answer, &[]).await;
        }
        Err(ProviderError::Interrupted("the server closed the stream before it replied".into()).into())
    }
}

/// Reads a reply as events, up to the size that one reply may have.
pub(super) fn events_of(incoming: IncomingResponse) -> Events {
    let chunks = stream::try_unfold((incoming, 0), |(mut incoming, read)| async move {
        incoming.allowance.wait_to_read(read, EVENT_STREAM_BYTES).await?;
        match incoming.chunk().await? {
            Some(chunk) if read + chunk.len() > MAX_REPLY_BYTES => Err(message::too_large()),
            chunk => Ok(chunk.map(|chunk| (chunk.clone(), (incoming, read + chunk.len())))),
        }
    });
    SseStream::from_bytes_stream(chunks).boxed()
}

/// Reads a notification of progress, if it is about the request `id`.
fn progress_in(message: &Value, id: &Value) -> Option<Progress> {
    let params = message.get("params").filter(|params| params.get("progressToken") == Some(id))?;
    let (total, message) = (params.get("total").and_then(Value::as_f64), text_at(params, "message"));
    Some(Progress { done: params.get("progress")?.as_f64()?, total, message })
}

pub(super) fn stream_failure(error: sse_stream::Error) -> ProviderError {
    match &error {
        sse_stream::Error::Body(cause) if matches!(cause.downcast_ref(), Some(ProviderError::TooLarge(_))) => {
            message::too_large()
        }
        _ => ProviderError::Interrupted(error.to_string()),
    }
}

fn header_value(text: &str) -> Cow<'_, str> {
    let is_plain =
        text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && !text.starts_with("=?base64?");
    if is_plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)).into() }
}

impl From<ProviderError> for ExchangeError {
    fn from(error: ProviderError) -> Self {
        Self::Other(error)
    }
}

impl From<NetError> for ExchangeError {
    fn from(error: NetError) -> Self {
        Self::Other(error.into())
    }
}

impl From<ExchangeError> for ProviderError {
    fn from(fault: ExchangeError) -> Self {
        match fault {
            ExchangeError::Challenged(_, error) | ExchangeError::Other(error) => error,
            ExchangeError::SessionLost => {
                Self::Unreachable("the server refuses the session that it has just agreed to".into())
            }
        }
    }
}
