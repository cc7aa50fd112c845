//! Signing in and out, and the pages that need no session.

use std::time::Duration;

use askama::Template;
use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use serde::Deserialize;

use super::{
    Dashboard,
    visit::{Visit, html},
};

const NEXT_KEPT: Duration = Duration::from_secs(600);

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    root: &'a str,
    title: &'a str,
    message: &'a str,
    signs_in: bool,
}

#[derive(Deserialize)]
pub(super) struct Onward {
    next: Option<String>,
}

pub(super) async fn enter(
    State(dashboard): State<Dashboard>,
    Path(ticket): Path<String>,
    Query(onward): Query<Onward>,
    headers: HeaderMap,
) -> Response {
    let sessions = &dashboard.sessions;
    match sessions.enter(&ticket).await {
        Ok(Some(session)) => {
            let next = onward.next.or_else(|| sessions.sent("next", &headers)).filter(|next| is_own_path(next));
            let cookies =
                [session, sessions.cookie("next", "", Duration::ZERO)].map(|cookie| (header::SET_COOKIE, cookie));
            (AppendHeaders(cookies), Redirect::to(&next.unwrap_or_else(|| sessions.page("").path().into())))
                .into_response()
        }
        Ok(None) => notice(
            &dashboard,
            StatusCode::UNAUTHORIZED,
            "That link has been used, or has expired",
            "A link works once, within ten minutes.",
        ),
        Err(failure) => notice(&dashboard, StatusCode::SERVICE_UNAVAILABLE, "Try again", failure.error.message()),
    }
}

/// Where arc0's own pages send someone with no session. `arc0 open` then leads back there.
pub(super) async fn sign_in(State(dashboard): State<Dashboard>, Query(onward): Query<Onward>) -> Response {
    let next = onward
        .next
        .filter(|next| is_own_path(next))
        .map(|next| (header::SET_COOKIE, dashboard.sessions.cookie("next", &next, NEXT_KEPT)));
    (
        AppendHeaders(next),
        notice(&dashboard, StatusCode::UNAUTHORIZED, "Sign in", "You then come back to where you were going."),
    )
        .into_response()
}

pub(super) async fn sign_out(State(dashboard): State<Dashboard>, headers: HeaderMap, _: Visit) -> Response {
    match dashboard.sessions.leave(&headers).await {
        Ok(cookie) => {
            ([(header::SET_COOKIE, cookie)], Redirect::to(dashboard.sessions.page("").path())).into_response()
        }
        Err(failure) => {
            notice(&dashboard, StatusCode::SERVICE_UNAVAILABLE, "You are still signed in", failure.error.message())
        }
    }
}

pub(super) fn notice(dashboard: &Dashboard, status: StatusCode, title: &str, message: &str) -> Response {
    html(
        status,
        &Notice {
            root: dashboard.sessions.page("").path(),
            title,
            message,
            signs_in: status == StatusCode::UNAUTHORIZED,
        },
    )
}

fn is_own_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.~%".contains(&byte))
}
