//! Sends a call's progress to the client as an event stream, which ends with the call's reply.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use http::{HeaderMap, StatusCode, header};
use rmcp::model::ProgressToken;
use serde_json::json;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::content::UNTRUSTED_FIELD;
use crate::{
    provider::{CallContext, Progress},
    server::request::json_reply,
};

const EVENT_STREAM: &str = "text/event-stream";

/// A call that is under way.
struct RunningCall {
    token: ProgressToken,
    reply: BoxFuture<'static, Vec<u8>>,
    /// Only the latest report is kept, so a slow client costs no memory.
    progress: watch::Receiver<Progress>,
}

enum NextMessage {
    Progress(Vec<u8>),
    Reply(Vec<u8>),
}

pub(super) fn accepts_events(headers: &HeaderMap) -> bool {
    headers.get_all(header::ACCEPT).iter().filter_map(|line| line.to_str().ok()).any(|line| line.contains(EVENT_STREAM))
}

/// Runs `call`. If it ends before it reports any progress, the reply is plain JSON.
pub(super) async fn respond(
    token: ProgressToken,
    call: impl FnOnce(CallContext) -> BoxFuture<'static, Vec<u8>>,
) -> Response {
    let (sender, progress) = watch::channel(Progress::new(f64::NEG_INFINITY));
    let report = move |next: Progress| {
        // MCP requires the number to grow with each notification.
        sender.send_if_modified(|last| {
            let has_grown = next.done.is_finite() && next.done > last.done;
            if has_grown {
                *last = next;
            }
            has_grown
        });
    };
    let reply = call(CallContext { on_progress: Some(Arc::new(report)), ..CallContext::default() });
    let mut running = RunningCall { token, reply, progress };
    let first = match running.next_message().await {
        NextMessage::Reply(reply) => return json_reply(StatusCode::OK, reply),
        NextMessage::Progress(notification) => notification,
    };
    // From here on this is polled only as fast as the client reads, which must not hold up the call.
    running.reply = Box::pin(AbortOnDropHandle::new(tokio::spawn(running.reply)).map(Result::unwrap_or_default));
    let rest = stream::unfold(Some(running), |running| async {
        let mut running = running?;
        Some(match running.next_message().await {
            NextMessage::Progress(notification) => (notification, Some(running)),
            NextMessage::Reply(reply) => (reply, None),
        })
    });
    let events = stream::iter([first])
        .chain(rest)
        .map(|message| Ok::<_, Infallible>([b"data: ", &message[..], b"\n\n"].concat()));
    ([("content-type", EVENT_STREAM), ("x-accel-buffering", "no")], Body::from_stream(events)).into_response()
}

impl RunningCall {
    async fn next_message(&mut self) -> NextMessage {
        tokio::select! {
            biased;
            reply = &mut self.reply => return NextMessage::Reply(reply),
            Ok(()) = self.progress.changed() => {}
        }
        let Progress { done, total, message } = self.progress.borrow_and_update().clone();
        let mut params =
            serde_json::Map::from_iter([("progressToken".into(), json!(self.token)), ("progress".into(), json!(done))]);
        params.extend(total.filter(|total| total.is_finite()).map(|total| ("total".into(), json!(total))));
        params.extend(message.is_some().then(|| ("_meta".into(), json!({ UNTRUSTED_FIELD: true }))));
        params.extend(message.map(|message| ("message".into(), json!(message))));
        NextMessage::Progress(
            json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params }).to_string().into(),
        )
    }
}
