//! Reads a request's credential and body, and turns an error into an HTTP reply.

use std::time::Duration;

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use super::failed_auth_throttle::KnownCaller;
use crate::base::{
    error::{Error, ErrorCode, Result},
    json,
    limits::Limits,
    token::{Token, TokenKind},
};

const VALUES_A_MEBIBYTE: usize = json::MAX_REQUEST_VALUES / 4;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// A refusal as an HTTP reply, with the body that agents get everywhere.
pub(crate) struct Rejection(pub(crate) StatusCode, pub(crate) Error);

/// The request's credential, if it is of a kind that this endpoint takes.
pub(crate) fn presented_key(headers: &HeaderMap, kinds: &[TokenKind]) -> Result<Token, Error> {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = text("authorization")
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let mut offered = bearer.map(|(_, key)| key).into_iter().chain(text("api-key"));
    offered.find_map(|key| kinds.iter().find_map(|kind| Token::parse(*kind, key.trim()))).ok_or_else(|| {
        Error::new(
            ErrorCode::Unauthenticated,
            "Send an arc0 key for this endpoint as `Authorization: Bearer …`, or in an `api-key` header.",
        )
    })
}

/// The body of an MCP or REST request, which is safe to parse.
pub(crate) async fn read_json_body(body: Body, limits: &Limits) -> Result<Bytes, Rejection> {
    let body = read_body(body, limits.request_bytes).await?;
    let most = (limits.request_bytes >> 20).max(4).saturating_mul(VALUES_A_MEBIBYTE);
    if json::has_more_values(&body, most) {
        let message = format!("The request has more than {most} JSON values. An object counts as ten.");
        return Err(Rejection(StatusCode::PAYLOAD_TOO_LARGE, Error::new(ErrorCode::LimitExceeded, message)));
    }
    Ok(body)
}

pub(crate) async fn read_body(body: Body, limit: usize) -> Result<Bytes, Rejection> {
    let (status, error) = match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => return Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => (
            StatusCode::PAYLOAD_TOO_LARGE,
            Error::new(ErrorCode::LimitExceeded, format!("The request is larger than {limit} bytes.")),
        ),
        Ok(Err(_)) => (StatusCode::BAD_REQUEST, Error::invalid("The request's body broke off.")),
        Err(_) => (
            StatusCode::REQUEST_TIMEOUT,
            Error::new(ErrorCode::LimitExceeded, "The request's body took more than 30 seconds."),
        ),
    };
    Err(Rejection(status, error))
}

pub(crate) fn json_reply(status: StatusCode, body: impl Into<Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, const { HeaderValue::from_static("application/json") }),
        (header::CACHE_CONTROL, const { HeaderValue::from_static("no-store") }),
        (header::X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") }),
    ];
    (status, headers, body.into()).into_response()
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Self(error.code().http_status(), error)
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let Self(status, error) = self;
        let advice = match (status, error.detail("retryAfterSeconds")) {
            (StatusCode::UNAUTHORIZED, _) => Some([(header::WWW_AUTHENTICATE, "Bearer".into())]),
            (_, Some(seconds)) => Some([(header::RETRY_AFTER, seconds.to_string())]),
            (StatusCode::SERVICE_UNAVAILABLE, _) => Some([(header::RETRY_AFTER, "1".into())]),
            _ => None,
        };
        // A refusal with a call's id is in the audit log under its caller's name.
        let known = (error.detail("callId").is_some() || error.code() == ErrorCode::RateLimited)
            .then_some(axum::Extension(KnownCaller));
        (advice, known, json_reply(status, error.to_json().to_string())).into_response()
    }
}
