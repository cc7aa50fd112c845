//! The OAuth 2 client: authorization code with PKCE, client credentials, refresh and revocation.

#[cfg(feature = "server")]
mod authorize;
pub(crate) mod reply;
mod revoke;
pub(crate) mod source;
mod token;

use std::{collections::BTreeMap, sync::Arc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use http::Method;
use secrecy::ExposeSecret;
use time::OffsetDateTime;

use super::token_source::TokenError;
use crate::{
    base::{
        error::Result,
        http::BodyType,
        scrub::Scrubber,
        template,
        template::Template,
        text::{one_line, path_segment},
    },
    model::{
        app::{App, Destination},
        connection_settings::ConnectionSettings,
        oauth::{CLIENT_ID, CLIENT_REFUSED, CLIENT_SECRET, ClientAuth, OAuth, OAuthClient, TokenRequest},
    },
    net::{HttpClient, Network, Request, Response},
};

const MAX_ERROR_BYTES: usize = 400;

/// One app's OAuth server, as one client meets it for one connection.
pub(crate) struct AuthorizationServer<'a> {
    pub(crate) app: &'a App,
    pub(crate) config: &'a OAuth,
    pub(crate) client: OAuthClient,
    pub(crate) fields: ConnectionSettings,
    pub(crate) network: &'a Arc<Network>,
    pub(crate) now: OffsetDateTime,
}

impl AuthorizationServer<'_> {
    /// The origins that secrets go to. A connection is held to those that it was made with.
    pub(crate) fn origins(&self) -> Result<Vec<String>> {
        let origins = self.config.secret_urls().map(|url| Ok(self.endpoint(&url)?.url.origin().ascii_serialization()));
        let mut origins: Vec<String> = origins.collect::<Result<_>>()?;
        origins.dedup();
        Ok(origins)
    }

    fn endpoint(&self, template: &str) -> Result<Destination> {
        self.app.destination(&template.trim().replace("{client_id}", &path_segment(&self.client.id)), &self.fields)
    }

    fn fill(&self, params: &BTreeMap<String, Template>, token: &str) -> BTreeMap<String, String> {
        let value_of = |name: &str| match name {
            CLIENT_ID => self.client.id.clone(),
            "token" => token.to_owned(),
            _ => template::computed(name, self.now).or_else(|| self.fields.get(name).cloned()).unwrap_or_default(),
        };
        params.iter().map(|(name, value)| (name.clone(), value.fill_with(value_of))).collect()
    }

    /// A public client sends no `client_secret` at all, because servers refuse an empty one.
    fn authenticate(&self, how: ClientAuth, request: &mut TokenRequest) {
        let id = &self.client.id;
        let Some(secret) = self.client.secret.as_ref().map(ExposeSecret::expose_secret) else {
            request.params.insert(CLIENT_ID.into(), id.clone());
            return;
        };
        if matches!(how, ClientAuth::Body | ClientAuth::BasicAndBody) {
            request.params.insert(CLIENT_ID.into(), id.clone());
            request.params.insert(CLIENT_SECRET.into(), secret.into());
        }
        let pair = match how {
            ClientAuth::Body => return,
            ClientAuth::Basic | ClientAuth::BasicAndBody => format!("{}:{}", path_segment(id), path_segment(secret)),
            ClientAuth::SecretAsUser => format!("{secret}:"),
        };
        request.headers.insert("authorization".into(), format!("Basic {}", BASE64_STANDARD.encode(pair)));
    }

    /// Makes a request with the app's way of sending the client's secret. If that way is only a guess and the server
    /// refuses the client, the other ways are tried. That is safe, because a server that refuses the client has
    /// not used up the code or token in the request.
    async fn send_as_client<F>(&self, send: impl Fn(ClientAuth) -> F) -> Result<Response, TokenError>
    where
        F: Future<Output = Result<Response, TokenError>>,
    {
        let usual = self.config.client_auth;
        let first = send(usual).await?;
        let is_refusal =
            |response: &Response| reply::says(response, &reply::parse(&response.text()), CLIENT_REFUSED.into_iter());
        if !self.config.guesses_client_auth || self.client.secret.is_none() || !is_refusal(&first) {
            return Ok(first);
        }
        for how in [ClientAuth::Body, ClientAuth::Basic, ClientAuth::BasicAndBody] {
            if how == usual {
                continue;
            }
            let response = send(how).await?;
            // `invalid_request` is how a server objects to the way itself, which says less than its first answer.
            let is_malformed = reply::says(&response, &reply::parse(&response.text()), ["invalid_request"].into_iter());
            if !is_refusal(&response) && !is_malformed {
                return Ok(response);
            }
        }
        Ok(first)
    }

    async fn send(
        &self,
        method: Method,
        url: &str,
        request: &TokenRequest,
        body_type: Option<BodyType>,
    ) -> Result<Response, TokenError> {
        let destination = self.endpoint(url).map_err(TokenError::temporary)?;
        let outgoing = Request::new(method, destination.url.clone()).header("accept", "application/json");
        let outgoing = self
            .config
            .headers
            .iter()
            .chain(&request.headers)
            .fold(outgoing, |outgoing, (name, value)| outgoing?.header(name, value))
            .map_err(TokenError::temporary)?;
        let outgoing = match body_type {
            _ if request.params.is_empty() => outgoing,
            Some(BodyType::Json) => outgoing.json(&serde_json::json!(request.params)),
            _ => outgoing.form(&request.params),
        };
        let http = HttpClient::new(self.network.clone(), vec![destination]);
        http.send_for_small_reply(outgoing).await.map_err(TokenError::temporary)
    }

    /// What the server said of a failure. Only its error fields are quoted, and those are scrubbed of
    /// everything secret that was sent.
    fn failure(&self, response: &Response, reply: &serde_json::Value, sent: &[&str], definite: bool) -> TokenError {
        let scrubber =
            Scrubber::new(sent.iter().copied().chain(self.client.secret.as_ref().map(ExposeSecret::expose_secret)));
        let said = scrubber.scrub_prefix(reply::error_text(reply), MAX_ERROR_BYTES);
        let message = one_line(&format!("the OAuth server answered {}: {said}", response.status), MAX_ERROR_BYTES);
        let client_refused = reply::says(response, reply, CLIENT_REFUSED.into_iter());
        TokenError { message, definite, client_refused, retry_after: response.retry_after(self.now) }
    }
}
