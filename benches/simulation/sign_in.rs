//! What an MCP client does to sign in, stay signed in and sign out. These are steps of [a run of users](crate::users).

use arc0_core::Url;
use axum::http::Request;
use serde_json::{Value, json};

use crate::{
    ledger::Actor,
    steps::{Browser, Replica, form_token, location, parameter},
    users::erasure_names,
    world::names,
};

const REDIRECT: &str = "http://127.0.0.1/callback";
/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// A client that a user has let in. Each is registered anew, so its id stands for the grant.
#[derive(Clone)]
pub struct SignedIn {
    pub actor: Actor,
    pub client: String,
    pub access_token: String,
    refresh_token: String,
}

impl SignedIn {
    fn new(actor: Actor, client: &str, tokens: &Value) -> Option<Self> {
        let token = |name: &str| tokens[name].as_str().map(str::to_owned);
        let (access_token, refresh_token) = (token("access_token")?, token("refresh_token")?);
        Some(Self { actor, client: client.into(), access_token, refresh_token })
    }

    /// The names of all that must not have ended, for its tokens to work.
    pub fn authority(&self) -> Vec<String> {
        erasure_names(self.actor).into_iter().chain([self.client.clone()]).collect()
    }
}

impl Replica {
    /// A new client asks `actor` for consent, and redeems its code. Now and then the code is also tried with a wrong
    /// verifier, or redeemed twice.
    pub async fn sign_in(&self, actor: Actor) -> Option<()> {
        let was_erased = self.with(|ledger| ledger.has_ended(&erasure_names(actor)));
        let metadata = json!({ "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none" });
        let register = Request::post("/oauth/register").header("content-type", "application/json");
        let registered: Value = serde_json::from_str(&self.send(register, metadata.to_string()).await.1).ok()?;
        let client = registered["client_id"].as_str()?;
        let code = self.consent(actor, client).await?;

        let redeem = async |verifier: &str| {
            let form = [("grant_type", "authorization_code"), ("code", &code), ("code_verifier", verifier)];
            SignedIn::new(actor, client, &self.post_as(client, "token", &form).await.1)
        };
        let redeemed = match self.with(|ledger| ledger.roll(8)) {
            0 => <[_; 2]>::from(tokio::join!(redeem(VERIFIER), redeem(VERIFIER))),
            1 => [redeem(VERIFIER).await, redeem(VERIFIER).await],
            2 => {
                let stolen = redeem(CHALLENGE).await;
                self.with(|ledger| ledger.check(stolen.is_none(), "5: a code worked with another verifier"));
                [redeem(VERIFIER).await, None]
            }
            _ => [redeem(VERIFIER).await, None],
        };
        self.with(|ledger| {
            ledger.check(redeemed.iter().flatten().count() <= 1, "4: a code worked twice");
            ledger.users.signed_in.push(redeemed.into_iter().flatten().next()?);
            ledger.check(!was_erased, "3: a user signed in after their erasure");
            ledger.count("sign-ins");
            Some(())
        })
    }

    /// Refreshes twice at once, as a client with two windows does, and keeps either answer.
    pub async fn refresh(&self, grant: &SignedIn) -> Option<()> {
        let had_ended = self.with(|ledger| ledger.has_ended(&grant.authority()));
        let form = [("grant_type", "refresh_token"), ("refresh_token", &grant.refresh_token)];
        let refresh =
            async || SignedIn::new(grant.actor, &grant.client, &self.post_as(&grant.client, "token", &form).await.1);
        let (first, second) = tokio::join!(refresh(), refresh());
        let refreshed = first.or(second)?;
        self.with(|ledger| {
            ledger.check(!had_ended, "3: a refresh that began after a revocation gave tokens");
            if let Some(kept) = ledger.users.signed_in.iter_mut().find(|own| own.client == grant.client) {
                *kept = refreshed;
            }
            ledger.count("clients refreshed");
        });
        Some(())
    }

    pub async fn sign_out(&self, grant: &SignedIn) {
        if self.post_as(&grant.client, "revoke", &[("token", &grant.refresh_token)]).await.0 {
            self.end(grant.client.clone());
        }
    }

    /// Returns the code that the client is sent back with.
    async fn consent(&self, actor: Actor, client: &str) -> Option<String> {
        let query = encode(&[
            ("response_type", "code"),
            ("client_id", client),
            ("redirect_uri", REDIRECT),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ]);
        let mut browser = Browser::of(actor);
        let authorize = Request::get(format!("/oauth/authorize?{query}"));
        let consent: Url = location(self.browse(&mut browser, authorize, String::new()).await)?;
        let consent = &consent[url::Position::BeforePath..];
        let page = self.browse(&mut browser, Request::get(consent), String::new()).await.1;
        let (token, project) = (form_token(&page)?, names(actor).0);
        let allow = [("arc0.form", token), ("decision", "allow"), ("project", project), ("scope.execute", "on")];
        let post = Request::post(consent).header("content-type", "application/x-www-form-urlencoded");
        parameter(&location(self.browse(&mut browser, post, encode(&allow)).await)?, "code")
    }

    /// Returns whether the OAuth server's endpoint said yes, and its answer.
    async fn post_as(&self, client: &str, endpoint: &str, form: &[(&str, &str)]) -> (bool, Value) {
        let request = Request::post(format!("/oauth/{endpoint}"));
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        let (head, body) = self.send(request, encode(&[form, &[("client_id", client)]].concat())).await;
        (head.status.is_success(), serde_json::from_str(&body).unwrap_or_default())
    }
}

fn encode(form: &[(&str, &str)]) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish()
}
