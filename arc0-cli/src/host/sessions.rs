//! Who is at a browser. `arc0 open` makes a ticket, which one browser trades for a session.

use std::time::Duration;

use arc0_core::{BoxError, OffsetDateTime, Person, ProjectId, SignIn, Url, async_trait};
use axum::http::{HeaderMap, header, request::Parts};
use cookie::{Cookie, SameSite};
use serde::{Deserialize, Serialize};

use super::records::{Records, hash, hex};
use crate::failure::{Failure, Result};

const TICKET: &str = "cli-ticket";
const SESSION: &str = "cli-session";
const TICKET_LIFETIME: Duration = Duration::from_secs(600);
const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 3_600);

#[derive(Clone)]
pub struct Sessions {
    records: Records,
    public_url: Url,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub project: String,
    pub user: String,
    pub admin: bool,
    #[serde(with = "time::serde::rfc3339")]
    pub expires_at: OffsetDateTime,
}

impl Sessions {
    pub fn new(records: Records, public_url: &str) -> Result<Self> {
        Ok(Self { records, public_url: public_url.parse().map_err(|error| Failure::of("The public URL", error))? })
    }

    /// The public URL's path, with no final slash.
    pub fn prefix(&self) -> &str {
        self.public_url.path().trim_end_matches('/')
    }

    /// The address that signs a browser in, once, and leads on to `next`.
    pub async fn ticket(
        &self,
        project: &str,
        user: &str,
        admin: bool,
        next: Option<&Url>,
    ) -> Result<(Url, OffsetDateTime)> {
        for kind in [TICKET, SESSION] {
            self.records.sweep(kind, now()).await?;
        }
        let (secret, expires_at) = (secret(), now() + TICKET_LIFETIME);
        self.records
            .put(
                TICKET,
                &secret,
                &Session { project: project.into(), user: user.into(), admin, expires_at },
                Some(expires_at),
            )
            .await?;
        let mut url = self.page(&format!("/enter/{secret}"));
        url.query_pairs_mut().extend_pairs(next.map(|next| ("next", next.path())));
        url.set_query(url.clone().query().filter(|query| !query.is_empty()));
        Ok((url, expires_at))
    }

    /// The cookie to set, if the ticket was good.
    pub async fn enter(&self, ticket: &str) -> Result<Option<String>> {
        let Some(ticket) =
            self.records.take::<Session>(TICKET, ticket).await?.filter(|ticket| now() < ticket.expires_at)
        else {
            return Ok(None);
        };
        let (secret, session) = (secret(), Session { expires_at: now() + SESSION_LIFETIME, ..ticket });
        self.records.put(SESSION, &secret, &session, Some(session.expires_at)).await?;
        Ok(Some(self.cookie("session", &secret, SESSION_LIFETIME)))
    }

    /// The session, and what its forms must carry.
    pub async fn of(&self, headers: &HeaderMap) -> Result<Option<(Session, String)>> {
        let Some(secret) = self.sent("session", headers) else { return Ok(None) };
        let session = self.records.get::<Session>(SESSION, &secret).await?.filter(|session| now() < session.expires_at);
        Ok(session.map(|session| (session, hash(&format!("form {secret}")))))
    }

    pub async fn leave(&self, headers: &HeaderMap) -> Result<String> {
        self.records.take::<Session>(SESSION, &self.sent("session", headers).unwrap_or_default()).await?;
        Ok(self.cookie("session", "", Duration::ZERO))
    }

    pub fn page(&self, route: &str) -> Url {
        let mut url = self.public_url.clone();
        url.set_path(&format!("{}/dashboard{route}", self.prefix()));
        url
    }

    pub fn cookie(&self, name: &str, value: &str, lifetime: Duration) -> String {
        let cookie = Cookie::build((self.name(name), value)).path("/").http_only(true).same_site(SameSite::Lax);
        cookie.secure(self.public_url.scheme() == "https").max_age(lifetime.try_into().unwrap_or_default()).to_string()
    }

    pub fn sent(&self, name: &str, headers: &HeaderMap) -> Option<String> {
        let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        lines
            .flat_map(Cookie::split_parse)
            .flatten()
            .find(|cookie| cookie.name() == self.name(name))
            .map(|cookie| cookie.value().into())
    }

    /// Browsers share cookies between ports, so two servers on one machine need two names.
    fn name(&self, name: &str) -> String {
        let locked = if self.public_url.scheme() == "https" { "__Host-" } else { "" };
        format!("{locked}arc0_{name}_{}", self.public_url.port_or_known_default().unwrap_or_default())
    }
}

#[async_trait]
impl SignIn for Sessions {
    async fn person(&self, request: &Parts, project: Option<&ProjectId>) -> Result<Option<Person>, BoxError> {
        let session = self.of(&request.headers).await.map_err(|failure| failure.error)?.map(|(session, _)| session);
        Ok(session.filter(|session| project.is_none_or(|project| *project == session.project.as_str())).map(
            |session| {
                let person = Person::new(session.user).project(&session.project, &session.project);
                if session.admin { person.admin() } else { person }
            },
        ))
    }

    fn sign_in_url(&self, return_to: &Url) -> String {
        let mut url = self.page("/sign-in");
        url.query_pairs_mut().append_pair("next", return_to.path());
        url.into()
    }
}

fn secret() -> String {
    hex(&rand::random::<[u8; 32]>())
}

#[expect(clippy::disallowed_methods, reason = "the command is the host, and has no other clock")]
fn now() -> OffsetDateTime {
    OffsetDateTime::now_utc().truncate_to_second()
}
