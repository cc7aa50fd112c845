//! The HTTP+SSE transport of revision 2024-11-05: a GET opens a stream, whose first event says where to post messages,
//! and the replies come on that stream.
//!
//! A session lasts only as long as its stream. Each request therefore opens one of its own, so that nothing runs
//! between calls and any replica can make the next.

use std::time::Duration;

use futures_util::StreamExt;
use http::Method;
use serde_json::Value;
use url::Url;

use super::transport::{Events, ExchangeError, McpSession, McpTransport, events_of, stream_failure};
use crate::{
    net::{Request, SMALL_BYTES},
    provider::ProviderError,
};

/// The name of the event that says where to post.
pub(super) const ENDPOINT: &str = "endpoint";
const LONGEST_WAIT_FOR_ENDPOINT: Duration = Duration::from_secs(10);

impl McpTransport<'_> {
    /// Looks for this transport at a server that gave `refusal` to a POST. Returns the refusal if it isn't there either.
    pub(super) async fn fall_back_to_sse(&self, refusal: ProviderError) -> Result<McpSession, ExchangeError> {
        match self.open_stream().await {
            Ok(_) => Ok(McpSession::OVER_SSE),
            // A plain API may fail a GET of its base URL in any way, and that says nothing about MCP.
            Err(ExchangeError::SessionLost | ExchangeError::Other(ProviderError::Failed { status: Some(_), .. })) => {
                Err(refusal.into())
            }
            Err(fault) => Err(fault),
        }
    }

    pub(super) async fn request_over_sse(&self, method: &str, params: &Value) -> Result<Value, ExchangeError> {
        let (endpoint, mut events) = self.open_stream().await.map_err(nothing_was_sent)?;
        // The endpoint is usually beside the server's address, not below it.
        let http = self.http.for_origin_of(self.url);
        let poster = McpTransport { http: &http, url: &endpoint, ..*self };
        let session = poster.initialize(Some(&mut events)).await.map_err(nothing_was_sent)?;
        poster.exchange(&session, method, params, &[], Some(&mut events)).await.map(|(result, _)| result)
    }

    /// Returns where to post, and the stream after that event. The error is `SessionLost` if there is no such stream.
    async fn open_stream(&self) -> Result<(Url, Events), ExchangeError> {
        let request = Request::new(Method::GET, self.url.clone()).header("accept", "text/event-stream")?;
        let incoming = self.open(request).await?;
        if !incoming.is_event_stream() {
            if !matches!(incoming.status().as_u16(), 401 | 403 | 429 | 500..) {
                return Err(ExchangeError::SessionLost);
            }
            let refusal = self.plain_reply(&McpSession::OVER_SSE, incoming.read(SMALL_BYTES).await?).await;
            return Err(refusal.err().unwrap_or(ExchangeError::SessionLost));
        }
        let stream_url = incoming.url.clone();
        let mut events = events_of(incoming);
        let waiting = async {
            while let Some(event) = events.next().await {
                let event = event.map_err(stream_failure)?;
                if event.event.as_deref() == Some(ENDPOINT) {
                    return Ok(event.data.unwrap_or_default());
                }
            }
            Err(ExchangeError::SessionLost)
        };
        let named = tokio::time::timeout(LONGEST_WAIT_FOR_ENDPOINT, waiting).await;
        let named = named.map_err(|_| ExchangeError::SessionLost)??;
        let endpoint = stream_url.join(named.trim()).ok().filter(|endpoint| endpoint.origin() == self.url.origin());
        let elsewhere =
            || ProviderError::failed("the server asks for its messages at an address outside its own origin");
        Ok((endpoint.ok_or_else(elsewhere)?, events))
    }
}

/// Marks a failure before the request itself, so that a write is not reported as one that may have happened.
fn nothing_was_sent(fault: ExchangeError) -> ExchangeError {
    match fault {
        ExchangeError::Other(ProviderError::Interrupted(message)) => ProviderError::Unreachable(message).into(),
        fault => fault,
    }
}
