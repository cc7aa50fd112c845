//! Pages that only say something.

use askama::Template;
use axum::response::Response;
use http::StatusCode;
use url::Url;

use super::{Pages, frame::Frame};
use crate::{
    engine::issuer::Refusal,
    types::error::{Error, ErrorCode},
};

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    frame: Frame<'a>,
    title: &'a str,
    message: &'a str,
    good: bool,
    back: Option<(&'a Url, &'a str)>,
}

impl Pages {
    pub(super) fn success(&self, title: &str, message: &str) -> Response {
        self.render(StatusCode::OK, |frame| Notice { frame, title, message, good: true, back: None })
    }

    pub(super) fn plain(&self, title: &str, message: &str) -> Response {
        self.render(StatusCode::OK, |frame| Notice { frame, title, message, good: false, back: None })
    }

    /// For an MCP client's request that can't be put to the person.
    pub(super) fn turned_away(&self, refusal: &Refusal, back: Option<&Url>) -> Response {
        let status = if refusal.error == "temporarily_unavailable" {
            StatusCode::SERVICE_UNAVAILABLE
        } else {
            StatusCode::BAD_REQUEST
        };
        let back = back.map(|url| (url, url.host_str().unwrap_or(url.scheme())));
        self.render(status, |frame| Notice {
            frame,
            title: "This client can't sign in",
            message: &refusal.description,
            good: false,
            back,
        })
    }

    pub(super) fn failure(&self, error: &Error, back: Option<&Url>) -> Response {
        let (status, title) = match error.code() {
            ErrorCode::NotFound => (StatusCode::NOT_FOUND, "This link doesn't work"),
            ErrorCode::LinkExpired | ErrorCode::ConnectionRevoked => (StatusCode::GONE, "This link no longer works"),
            ErrorCode::PermissionDenied => (StatusCode::FORBIDDEN, "You can't continue here"),
            ErrorCode::LabelTaken | ErrorCode::LimitExceeded => (StatusCode::CONFLICT, "This can't be added"),
            ErrorCode::AccountMismatch => (StatusCode::CONFLICT, "That is another account"),
            ErrorCode::ProviderError | ErrorCode::KeyRejected => (StatusCode::BAD_GATEWAY, "That didn't work"),
            ErrorCode::InvalidArguments => (StatusCode::BAD_REQUEST, "That didn't work"),
            ErrorCode::Unavailable | ErrorCode::RevisionConflict => {
                (StatusCode::SERVICE_UNAVAILABLE, "Please try again")
            }
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong"),
        };
        self.render(status, |frame| Notice {
            frame,
            title,
            message: error.message(),
            good: false,
            back: back.map(|url| (url, self.theme.name.as_str())),
        })
    }
}
