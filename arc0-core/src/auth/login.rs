//! A two-step login as a [`TokenSource`]. With an assertion, it is how service accounts and GitHub Apps get their tokens.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use http::StatusCode;
use secrecy::{ExposeSecret, zeroize::Zeroizing};
use serde_json::{Map, Value};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use super::{
    assertion,
    oauth::reply,
    token_source::{TokenError, TokenSource, Tokens},
};
use crate::{
    base::{
        error::Result,
        http::{BodyType, Verb},
        json::text_at,
        scrub::Scrubber,
        template::{self, Template},
        text::{one_line, quoted},
    },
    model::{
        app::{App, Destination},
        connection_settings::ConnectionSettings,
        login::{ASSERTION, Login},
        oauth::{ACCESS_TOKEN, CLIENT_REFUSED},
    },
    net::{HttpClient, Network, Request, Response},
    provider::Credential,
};

const MAX_ERROR_BYTES: usize = 400;
/// A time above this is in milliseconds since 1970, and not in seconds.
const MILLISECONDS_THRESHOLD: f64 = 1e11;

/// One app's login, as one connection meets it.
pub(crate) struct LoginServer<'a> {
    pub(crate) app: &'a App,
    pub(crate) config: &'a Login,
    pub(crate) fields: ConnectionSettings,
    pub(crate) network: &'a Arc<Network>,
    pub(crate) now: OffsetDateTime,
}

/// What a login's templates are filled from.
struct LoginValues<'a> {
    server: &'a LoginServer<'a>,
    credential: &'a Credential,
    assertion: Zeroizing<String>,
}

#[async_trait]
impl TokenSource for LoginServer<'_> {
    async fn renew(&self, credential: &Credential) -> Result<Tokens, TokenError> {
        let destination = self.destination().map_err(TokenError::temporary)?;
        let values = LoginValues::new(self, credential)?;
        let request = values.request(&destination)?;
        let http = HttpClient::new(self.network.clone(), vec![destination]);
        let sent = credential.keys.values().map(ExposeSecret::expose_secret).chain([values.assertion.as_str()]);
        let scrubber = Scrubber::new(sent);
        let response = http.send_for_small_reply(request).await;
        let response = response.map_err(|error| TokenError::temporary(scrubber.scrub(error.to_string())))?;
        let reply = reply::parse(&response.text());
        self.tokens(&response, &reply).ok_or_else(|| self.failure(&response, &reply, &scrubber))
    }

    async fn revoke(&self, _: &Credential) -> Result<(), TokenError> {
        Err(TokenError::temporary("a login's token is ended by its app's `[revoke]` request"))
    }
}

impl LoginServer<'_> {
    /// Returns the origin that the keys go to. A connection is held to the one that it was made with.
    pub(crate) fn origin(&self) -> Result<String> {
        Ok(self.destination()?.url.origin().ascii_serialization())
    }

    /// Adds each part of a key file that the login sends as a key of its own, so that an echo of it is removed too.
    pub(crate) fn with_parts_of_files(&self, mut credential: Credential) -> Result<Credential> {
        let values = LoginValues { server: self, credential: &credential, assertion: Zeroizing::default() };
        let parts = self.config.names_sent()?.into_iter().filter(|name| name.contains('.'));
        let parts = parts.filter_map(|name| Some((values.value_of(&name).ok()?, name)));
        // An address is no secret, and removing it would garble results.
        let secrets: Vec<_> = parts.filter(|(_, name)| !name.ends_with("email")).collect();
        credential.keys.extend(secrets.into_iter().map(|(value, name)| (name, value.into())));
        Ok(credential)
    }

    fn destination(&self) -> Result<Destination> {
        self.app.destination(self.config.url.trim(), &self.fields)
    }

    fn tokens(&self, response: &Response, reply: &Value) -> Option<Tokens> {
        let config = self.config;
        let token = match &config.token_header {
            _ if !response.status.is_success() || response.cut => None,
            Some(name) => response.header(name.trim()).map(String::from),
            None => text_at(reply, config.token.as_deref().unwrap_or(ACCESS_TOKEN)),
        };
        let stated = match &config.expires_at {
            Some(path) => text_at(reply, path).and_then(|time| self.seconds_until(time.trim())),
            None => text_at(reply, config.expires_in.as_deref().unwrap_or("expires_in"))
                .and_then(|seconds| seconds.trim().parse().ok()),
        };
        Some(Tokens {
            access: reply::usable_token(&token?)?,
            refresh: None,
            lifetime: reply::lifetime(stated, config.default_lifetime),
            scopes: None,
            identity: None,
            kept: config.keep.iter().filter_map(|(field, path)| Some((field.clone(), text_at(reply, path)?))).collect(),
        })
    }

    fn seconds_until(&self, time: &str) -> Option<f64> {
        let end = match time.parse::<f64>() {
            Ok(number) if number > MILLISECONDS_THRESHOLD => number / 1_000.0,
            Ok(number) => number,
            Err(_) => OffsetDateTime::parse(time, &Rfc3339).ok()?.unix_timestamp() as f64,
        };
        Some(end - self.now.unix_timestamp() as f64)
    }

    /// Wrong keys are a definite failure, so that they aren't sent again and again until the account is locked.
    fn failure(&self, response: &Response, reply: &Value, scrubber: &Scrubber) -> TokenError {
        let retry_after: Option<Duration> = response.retry_after(self.now);
        let is_rate_limit = retry_after.is_some() || response.header("x-ratelimit-remaining") == Some("0");
        let is_refusal = matches!(response.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) && !is_rate_limit;
        let fatal = CLIENT_REFUSED.into_iter().chain(["invalid_grant"]);
        let fatal = fatal.chain(self.config.fatal_errors.iter().map(String::as_str));
        let said = scrubber.scrub_prefix(reply::error_text(reply), MAX_ERROR_BYTES);
        TokenError {
            message: one_line(&format!("the login answered {}: {said}", response.status), MAX_ERROR_BYTES),
            definite: is_refusal || reply::says(response, reply, fatal),
            client_refused: false,
            retry_after,
        }
    }
}

impl<'a> LoginValues<'a> {
    fn new(server: &'a LoginServer<'a>, credential: &'a Credential) -> Result<Self, TokenError> {
        let mut values = Self { server, credential, assertion: Zeroizing::default() };
        if let Some(assertion) = &server.config.assertion {
            let (pem, claims) = (values.fill(&assertion.key)?, values.fill_object(&assertion.claims)?);
            values.assertion = assertion::sign(&pem, claims, assertion.lifetime, server.now).map_err(unusable_key)?;
        }
        Ok(values)
    }

    fn request(&self, destination: &Destination) -> Result<Request, TokenError> {
        let config = self.server.config;
        let request = Request::new(config.method.unwrap_or(Verb::Post).method(), destination.url.clone());
        let mut request = request.header("accept", "application/json").map_err(unusable_key)?;
        for (name, value) in &config.headers {
            request = request.header(name.trim(), &self.fill(value)?).map_err(unusable_key)?;
        }
        for (name, value) in &config.query {
            request = request.secret_query(name, self.fill(value)?.as_str());
        }
        if let Some(basic) = &config.basic {
            request =
                request.basic_auth(&self.fill(&basic.username)?, &self.fill(&basic.password)?).map_err(unusable_key)?;
        }
        let Some(body) = &config.body else { return Ok(request) };
        let body = self.fill_object(body)?;
        let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        Ok(match config.body_type {
            Some(BodyType::Form) => request.form(body.iter().map(|(name, value)| (name, as_text(value)))),
            _ => request.json(&body.into()),
        })
    }

    fn fill(&self, template: &Template) -> Result<Zeroizing<String>, TokenError> {
        template.fill(|name| self.value_of(name).map(Zeroizing::new)).map(Zeroizing::new)
    }

    fn fill_object(&self, fields: &Map<String, Value>) -> Result<Map<String, Value>, TokenError> {
        fields.iter().map(|(name, value)| Ok((name.clone(), self.fill_value(value)?))).collect()
    }

    fn fill_value(&self, value: &Value) -> Result<Value, TokenError> {
        Ok(match value {
            Value::String(text) => self.fill(&Template::parse(text).map_err(TokenError::temporary)?)?.as_str().into(),
            Value::Array(items) => items.iter().map(|item| self.fill_value(item)).collect::<Result<_, _>>()?,
            Value::Object(fields) => self.fill_object(fields)?.into(),
            constant => constant.clone(),
        })
    }

    /// A name such as `key_file.private_key` is a place in a key that is a JSON file.
    fn value_of(&self, name: &str) -> Result<String, TokenError> {
        if let Some((key, path)) = name.split_once('.') {
            let file: Option<Value> = self.credential.text(key).and_then(|text| serde_json::from_str(text).ok());
            let lacks_it = || unusable_key(format!("the key must be a JSON file that has {}", quoted(path)));
            return file.and_then(|file| text_at(&file, path)).ok_or_else(lacks_it);
        }
        let known = (name == ASSERTION).then(|| self.assertion.as_str());
        let known = known.or(self.credential.text(name)).or(self.server.fields.get(name).map(String::as_str));
        Ok(known.map(String::from).or_else(|| template::computed(name, self.server.now)).unwrap_or_default())
    }
}

fn unusable_key(fault: impl ToString) -> TokenError {
    TokenError { definite: true, ..TokenError::temporary(fault) }
}
