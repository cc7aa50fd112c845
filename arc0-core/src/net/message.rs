use std::{
    borrow::Cow,
    fmt,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bytes::Bytes;
use encoding_rs::Encoding;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header::CONTENT_TYPE};
use mime::Mime;
use secrecy::{ExposeSecret, SecretString, zeroize::Zeroizing};
use serde_json::Value;
use time::{OffsetDateTime, format_description::well_known::Rfc2822};
use url::{Url, form_urlencoded};

use super::{NetError, body_stream::BodyStream, confine, lazy_body::LazyBody};
use crate::{
    base::{error::Result, json, text::quoted},
    model::file::encoding_of,
};

const FORM: &str = "application/x-www-form-urlencoded";
const LONGEST_RETRY_AFTER: f64 = 86_400.0;

/// A request for [`HttpClient::send`](super::HttpClient::send).
#[derive(Clone)]
pub struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    body: Option<Bytes>,
    /// In place of `body`. Clones of the request share it, and the first that is sent takes it.
    streamed_body: Option<Arc<Mutex<Option<BodyStream>>>>,
    /// What takes the place of each placeholder in `body` when it is sent.
    pub(crate) inserts: Vec<(String, LazyBody)>,
    secret_query: Vec<(String, SecretString)>,
}

/// A provider's reply.
#[derive(Clone)]
#[non_exhaustive]
pub struct Response {
    /// The status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, decompressed.
    pub body: Bytes,
    /// Whether the body went on past [`MAX_REPLY_BYTES`](super::MAX_REPLY_BYTES).
    pub cut: bool,
}

impl Request {
    /// A request with no headers or body.
    pub fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body: None,
            streamed_body: None,
            inserts: Vec::new(),
            secret_query: Vec::new(),
        }
    }

    /// A request for `path`, which may have a query, below `base`.
    pub fn below(method: Method, base: &Url, path: &str) -> Result<Self, NetError> {
        let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
        let names_a_host = path.starts_with("//") || path.split('/').next().is_some_and(|first| first.ends_with(':'));
        if names_a_host || confine::may_climb(path) || path.contains(|c: char| c.is_control() || c == '\\') {
            return Err(NetError::Refused(format!("{} is not a plain path below the app's base URL", quoted(path))));
        }
        let mut url = base.clone();
        if !path.is_empty() {
            url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), path.trim_start_matches('/')));
        }
        url.set_query(query);
        Ok(Self::new(method, url))
    }

    /// Sets a header. Its value is kept out of logs.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, NetError> {
        let refused = || NetError::Refused(format!("the header {} can't hold its value", quoted(name)));
        let mut value = HeaderValue::from_str(value).map_err(|_| refused())?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::try_from(name).map_err(|_| refused())?, value);
        Ok(self)
    }

    /// Sets the `Authorization` header for HTTP Basic.
    pub fn basic_auth(self, username: &str, password: &str) -> Result<Self, NetError> {
        let pair = Zeroizing::new(format!("{username}:{password}"));
        self.header("authorization", &Zeroizing::new(format!("Basic {}", BASE64_STANDARD.encode(&*pair))))
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    /// Replaces the whole query with one that is already encoded.
    pub(crate) fn replace_query(mut self, query: &str) -> Self {
        self.url.set_query(Some(query));
        self
    }

    /// Sets a query parameter that holds a credential. It replaces any other of that name, and is
    /// sent again after a redirect.
    pub fn secret_query(mut self, name: &str, value: impl Into<SecretString>) -> Self {
        self.secret_query.push((name.to_owned(), value.into()));
        self
    }

    /// Sets the body and its media type.
    pub fn body(mut self, content_type: HeaderValue, body: impl Into<Bytes>) -> Self {
        self.headers.insert(CONTENT_TYPE, content_type);
        (self.body, self.streamed_body) = (Some(body.into()), None);
        self
    }

    /// Sets a body that is sent as it comes, with the stream's media type and length. It can be sent only once.
    pub fn streamed_body(mut self, body: BodyStream) -> Result<Self, NetError> {
        self = self.header("content-type", body.content_type.as_deref().unwrap_or("application/octet-stream"))?;
        self.headers.extend(body.length.map(|length| (http::header::CONTENT_LENGTH, length.into())));
        (self.body, self.streamed_body) = (None, Some(Arc::new(Mutex::new(Some(body)))));
        Ok(self)
    }

    /// Sets a JSON body.
    pub fn json(self, body: &Value) -> Self {
        self.body(HeaderValue::from_static("application/json"), body.to_string())
    }

    /// Sets a form as the body.
    pub fn form(self, pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        self.body(
            HeaderValue::from_static(FORM),
            form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish(),
        )
    }

    /// Sets a field of the JSON or form body, in place of any other of that name. A GET or HEAD has none.
    pub(crate) fn body_field(self, name: &str, value: &str) -> Result<Self, NetError> {
        if matches!(self.method, Method::GET | Method::HEAD) {
            return Ok(self);
        }
        let body = self.body.clone().unwrap_or(Bytes::from_static(b"{}"));
        if self.headers.get(CONTENT_TYPE).is_some_and(|kind| kind == FORM) {
            return Ok(self.form(
                form_urlencoded::parse(&body).filter(|(own, _)| own != name).chain([(name.into(), value.into())]),
            ));
        }
        let mut fields: serde_json::Map<String, Value> =
            serde_json::from_slice(&body).map_err(|_| NetError::Refused("the body must be an object".into()))?;
        fields.insert(name.into(), value.into());
        Ok(self.json(&fields.into()))
    }

    /// The URL, without its secret parameters.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The headers that have been set.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The body, unless there is none or it is a stream.
    pub fn body_bytes(&self) -> Option<&[u8]> {
        self.body.as_deref()
    }

    pub(super) fn into_outgoing(self) -> Result<reqwest::Request, NetError> {
        let url = if self.secret_query.is_empty() { self.url } else { self.url_with_secrets() };
        let mut outgoing = reqwest::Request::new(self.method.clone(), url);
        *outgoing.headers_mut() = self.headers;
        *outgoing.body_mut() = match self.streamed_body {
            Some(shared) => {
                let body = shared.lock().unwrap_or_else(PoisonError::into_inner).take();
                let body = body.ok_or_else(|| NetError::Refused("a streamed body can be sent only once".into()))?;
                Some(reqwest::Body::wrap_stream(body.into_chunks()))
            }
            None if !self.inserts.is_empty() => {
                let body = LazyBody::spliced(&self.body.unwrap_or_default(), &self.inserts)?.open();
                outgoing.headers_mut().extend(body.length.map(|length| (http::header::CONTENT_LENGTH, length.into())));
                Some(reqwest::Body::wrap_stream(body.into_chunks()))
            }
            None => self.body.map(Into::into),
        };
        if outgoing.body().is_none() && matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            // Google, for one, refuses a write that doesn't state its length.
            outgoing.headers_mut().insert(http::header::CONTENT_LENGTH, 0.into());
        }
        Ok(outgoing)
    }

    fn url_with_secrets(&self) -> Url {
        let mut url = self.url.clone();
        let is_secret = |name: &str| self.secret_query.iter().any(|(secret, _)| secret.eq_ignore_ascii_case(name));
        if url.query_pairs().any(|(name, _)| is_secret(&name)) {
            url.query_pairs_mut().clear().extend_pairs(self.url.query_pairs().filter(|(name, _)| !is_secret(name)));
        }
        for (name, value) in &self.secret_query {
            url.query_pairs_mut().append_pair(name, value.expose_secret());
        }
        url
    }
}

impl Response {
    /// A header's value, if it is there and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as text, in the charset that the reply names, or UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        self.encoding().decode(&self.body).0
    }

    /// Takes the body out as [`text`](Self::text), with no copy if it is UTF-8 already.
    pub(crate) fn take_text(&mut self) -> String {
        let body = std::mem::take(&mut self.body);
        match self.encoding().decode(&body).0 {
            Cow::Borrowed(text) if text.len() == body.len() => String::from_utf8(body.into()).unwrap_or_default(),
            text => text.into_owned(),
        }
    }

    /// Replaces the body with JSON text.
    pub(crate) fn set_json(&mut self, json: String) {
        self.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.body = json.into();
    }

    pub(crate) fn encoding(&self) -> &'static Encoding {
        encoding_of(self.header("content-type").unwrap_or_default())
    }

    /// The body as JSON, if it is that and has at most a million values.
    pub fn json(&self) -> Option<Value> {
        json::parse(&self.text())
    }

    /// The wait that `Retry-After` asks for, in seconds or as a date, up to a day.
    pub fn retry_after(&self, now: OffsetDateTime) -> Option<Duration> {
        let text = self.header("retry-after")?.trim();
        let seconds = text
            .parse::<f64>()
            .ok()
            .or_else(|| Some((OffsetDateTime::parse(text, &Rfc2822).ok()? - now).as_seconds_f64()))?;
        Duration::try_from_secs_f64(seconds.clamp(0.0, LONGEST_RETRY_AFTER)).ok()
    }

    pub(crate) fn media_type(&self) -> Option<Mime> {
        self.header("content-type")?.parse().ok()
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("method", &self.method)
            .field("host", &self.url.host_str())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("status", &self.status)
            .field("bytes", &self.body.len())
            .finish_non_exhaustive()
    }
}
