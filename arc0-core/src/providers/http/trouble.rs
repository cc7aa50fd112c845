//! Telling a failure from a result, and which failure it is.

use std::time::Duration;

use http::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use time::OffsetDateTime;

use crate::{net::Response, provider::ProviderError, types::json};

/// A reset time above this is a date and not a number of seconds, and above 1,000 times this it is in
/// milliseconds.
const EPOCH_THRESHOLD: f64 = 1e9;

/// The `[errors]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Errors {
    ok: Option<String>,
    present: Option<String>,
    code: Option<String>,
    #[serde(default)]
    rejected: Vec<String>,
    #[serde(default)]
    rate_limited: Vec<String>,
}

/// The `[rate_limit]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RateLimit {
    remaining_header: Option<String>,
    reset_header: Option<String>,
}

pub(super) fn check(
    response: &Response,
    errors: &Errors,
    limit: &RateLimit,
    now: OffsetDateTime,
) -> Result<(), ProviderError> {
    let status = response.status;
    if status.is_success() && errors.ok.is_none() && errors.present.is_none() {
        return Ok(());
    }
    let body = match json::parse_within(&response.text(), json::MAX_VALUES) {
        Err(json::TooManyValues) if status.is_success() => {
            let why = "the reply has over a million values, too many to check for an error. Ask for less";
            return Err(ProviderError::Interrupted(why.into()));
        }
        parsed => parsed.ok().flatten().unwrap_or_default(),
    };
    let at = |path: &Option<String>| json::at(&body, path.as_ref()?);
    let is_flagged = at(&errors.ok) == Some(&Value::Bool(false))
        || at(&errors.present).is_some_and(|found| found.as_array().is_none_or(|list| !list.is_empty()));
    if status.is_success() && !is_flagged {
        return Ok(());
    }

    let code = errors.code.as_ref().and_then(|path| json::text_at(&body, path));
    let is_one_of = |codes: &[String]| {
        code.as_ref().is_some_and(|code| codes.iter().any(|known| known.trim().eq_ignore_ascii_case(code)))
    };
    let header = |name: &Option<String>| response.header(name.as_ref()?.trim()).map(str::trim);
    let (asked_wait, is_spent) = (response.retry_after(now), header(&limit.remaining_header) == Some("0"));
    let message = describe(response);
    if status == StatusCode::UNAUTHORIZED || is_one_of(&errors.rejected) {
        return Err(ProviderError::Rejected(message));
    }
    if status == StatusCode::TOO_MANY_REQUESTS
        || is_one_of(&errors.rate_limited)
        || (status == StatusCode::FORBIDDEN && (is_spent || asked_wait.is_some()))
    {
        // The reset time is sent on every reply, and means something only once nothing remains.
        let reset = header(&limit.reset_header).filter(|_| is_spent || limit.remaining_header.is_none());
        return Err(ProviderError::RateLimited {
            retry_after: asked_wait.or_else(|| until_reset(reset?, now)),
            message,
        });
    }
    Err(ProviderError::Failed { status: Some(status.as_u16()), message })
}

fn until_reset(text: &str, now: OffsetDateTime) -> Option<Duration> {
    let seconds = match text.parse::<f64>().ok()? {
        millis if millis > EPOCH_THRESHOLD * 1_000.0 => millis / 1_000.0 - now.unix_timestamp() as f64,
        date if date > EPOCH_THRESHOLD => date - now.unix_timestamp() as f64,
        seconds => seconds,
    };
    Duration::try_from_secs_f64(seconds).ok()
}

fn describe(response: &Response) -> String {
    let mut message = format!("HTTP {}", response.status);
    if response.status.is_redirection() {
        message
            .push_str(". The redirect was not followed: only a GET is redirected, and only under the app's base URL");
    } else if let Some(wait) = response.header("retry-after") {
        message.push_str(&format!(" (Retry-After: {wait})"));
    }
    if !response.body.is_empty() {
        message.extend([": ", response.text().trim()]);
    }
    message
}
