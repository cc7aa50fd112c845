//! arc0 as the OAuth server of its own endpoints.

mod bounds;
mod clients;
mod consent;
mod discovery;
mod tokens;

use crate::{control::answer, support::*};

pub const REDIRECT: &str = "http://127.0.0.1:4711/callback";
/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// An MCP client's side of the sign-in.
#[derive(Clone)]
pub struct Applicant {
    pub server: String,
    pub id: String,
}

/// Ann can choose between two projects, and has a session in a third that she is not offered.
pub struct TwoProjects;

#[async_trait]
impl SignIn for TwoProjects {
    async fn person(
        &self,
        request: &http::request::Parts,
        project: Option<&ProjectId>,
    ) -> Result<Option<Person>, BoxError> {
        let person = FakeSignIn.person(request, project).await?;
        Ok(person.map(|person| person.project(DEFAULT_PROJECT, "Main").project("other", "<b>Other</b>")))
    }

    fn sign_in_url(&self, return_to: &Url) -> String {
        FakeSignIn.sign_in_url(return_to)
    }
}

pub async fn register(server: &str, metadata: Value) -> (u16, Value) {
    answer(http().post(format!("{server}/oauth/register")).json(&metadata)).await
}

impl Applicant {
    pub async fn register(server: &str) -> Self {
        let metadata = json!({ "client_name": "<i>Helper</i>", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none" });
        Self::known(server, register(server, metadata).await.1["client_id"].as_str().unwrap())
    }

    pub fn known(server: &str, id: &str) -> Self {
        Self { server: server.into(), id: id.into() }
    }

    /// `changes` replace the usual parameters. An empty one is as good as none.
    pub fn authorize_url(&self, changes: &[(&str, &str)]) -> Url {
        let usual = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", REDIRECT),
            ("state", "a&b c"),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        Url::parse_with_params(&format!("{}/oauth/authorize", self.server), with(&usual, changes)).unwrap()
    }

    /// The consent page, and its address.
    pub async fn ask(&self, browser: &Browser, changes: &[(&str, &str)]) -> (Url, Page) {
        let url = browser.get(self.authorize_url(changes)).await.location();
        (url.clone(), browser.get(url).await)
    }

    /// Ann allows `execute` in the default project.
    pub async fn code(&self, changes: &[(&str, &str)]) -> String {
        let browser = Browser::of("ann");
        let (url, page) = self.ask(&browser, changes).await;
        parameter(&browser.post(&url, &page, &ALLOW).await.location(), "code")
    }

    pub async fn redeem(&self, code: &str, changes: &[(&str, &str)]) -> (u16, Value) {
        answer(self.post(
            "token",
            &with(&[("grant_type", "authorization_code"), ("code", code), ("code_verifier", VERIFIER)], changes),
        ))
        .await
    }

    pub async fn sign_in(&self, changes: &[(&str, &str)]) -> Value {
        let (status, tokens) = self.redeem(&self.code(changes).await, &[]).await;
        assert_eq!(status, 200, "{tokens}");
        tokens
    }

    pub async fn refresh(&self, tokens: &Value) -> (u16, Value) {
        answer(self.post(
            "token",
            &[("grant_type", "refresh_token"), ("refresh_token", tokens["refresh_token"].as_str().unwrap())],
        ))
        .await
    }

    pub fn post(&self, endpoint: &str, form: &[(&str, &str)]) -> reqwest::RequestBuilder {
        http().post(format!("{}/oauth/{endpoint}", self.server)).form(&with(&[("client_id", &self.id)], form))
    }

    pub fn at(&self, route: &str, tokens: &Value) -> Client {
        Client {
            url: format!("{}{route}", self.server),
            key: tokens["access_token"].as_str().unwrap().into(),
            revision: REVISIONS[0],
        }
    }
}

pub const ALLOW: [(&str, &str); 3] = [("decision", "allow"), ("project", DEFAULT_PROJECT), ("scope.execute", "on")];

fn with<'a>(usual: &[(&'a str, &'a str)], changes: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    usual
        .iter()
        .filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name))
        .chain(changes)
        .copied()
        .collect()
}

#[track_caller]
fn assert_refused((status, body): (u16, Value), error: &str) {
    assert_eq!(
        (status, body["error"].as_str()),
        (if error == "invalid_client" { 401 } else { 400 }, Some(error)),
        "{body}"
    );
}
