//! What agents, people and the host do. What a replica says after it has stopped counts for nothing.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use arc0_core::{storage::Storage, *};
use axum::{
    Router,
    body::Body,
    http::{Request, request::Builder, response::Parts},
};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::{
    ledger::{Actor, Call, Ledger},
    ports::Ports,
    world::{ACTORS, Shared, names},
};

/// Shorter than a stall, so that polls of one watch overlap.
const POLL_INTERVAL: std::time::Duration = std::time::Duration::from_secs(5);

#[derive(Clone)]
pub struct Replica {
    pub ports: Ports,
    arc0: Arc0,
    router: Router,
}

/// A person's browser, with its one cookie.
pub struct Browser(Actor, String);

impl Browser {
    pub fn of(person: Actor) -> Self {
        Self(person, String::new())
    }
}

pub fn form_token(page: &str) -> Option<&str> {
    page.split_once("name=\"arc0.form\" value=\"")?.1.split('"').next()
}

/// Where a reply redirects to.
pub fn location((head, _): (Parts, String)) -> Option<Url> {
    Url::parse(head.headers.get("location")?.to_str().ok()?).ok()
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    Some(url.query_pairs().find(|(own, _)| own == name)?.1.into_owned())
}

impl Replica {
    pub async fn start(shared: &Arc<Shared>) -> Self {
        let ports = Ports { shared: shared.clone(), has_stopped: Arc::default() };
        loop {
            let builder =
                Arc0::builder("http://localhost").storage(ports.clone()).vault(ports.clone()).clock(ports.clone());
            let mut limits = Limits::default();
            (limits.poll_interval, limits.idle_poll_interval) = (POLL_INTERVAL, 6 * POLL_INTERVAL);
            let builder = builder.limits(limits).on_event(ports.clone());
            if let Ok(arc0) = builder.sign_in(ports.clone()).directory(ports.clone()).app(ports.clone()).build().await {
                return Self { ports, router: arc0.router(), arc0 };
            }
        }
    }

    pub async fn step(self, number: usize) -> Option<()> {
        let (kind, actor, is_impostor) =
            self.with(|ledger| (ledger.roll(100), ledger.roll(ACTORS), ledger.roll(4) == 0));
        let someone = |owner: Actor| if is_impostor { actor } else { owner };
        let (owner, connection) = self.with(|ledger| ledger.pick(|ledger| &ledger.connections)).unwrap_or_default();
        match kind {
            0..45 => self.call(someone(owner), owner, &connection).await?,
            45..57 => {
                let (id, call) = self.with(|ledger| ledger.pick(|ledger| &ledger.approvals))?;
                let by = someone(self.with(|ledger| ledger.calls[call].actor));
                tokio::join!(self.approve(by, &id, call), self.approve(by, &id, call));
            }
            57..67 => {
                self.connect_by_link(actor, number, if number.is_multiple_of(2) { "key" } else { "oauth" }).await?
            }
            67..75 => {
                let (owner, link) = self.with(|ledger| ledger.pick(|ledger| &ledger.links))?;
                self.follow(&link, owner, someone(owner), someone(owner)).await?;
            }
            75..79 => {
                let link = self.user(owner).reconnect(&connection).await.ok()?.url;
                tokio::join!(
                    self.follow(&link, owner, someone(owner), someone(owner)),
                    self.follow(&link, owner, owner, someone(owner)),
                    self.follow(&link, owner, owner, owner)
                );
            }
            79..87 => self.user(owner).check(&connection).await.ok().map(drop)?,
            87..93 => {
                self.user(someone(owner)).revoke(&connection).await.ok()?;
                self.with(|ledger| ledger.check(someone(owner) == owner, "2: another's connection was revoked"));
                self.end(connection);
            }
            93..96 => {
                let (owner, id, _) = self.with(|ledger| ledger.pick(|ledger| &ledger.keys))?;
                self.user(owner).revoke_key(&id).await.ok().map(|()| self.end(id))?;
                self.issue_key(owner).await?;
            }
            96..99 => {
                // Revoked at once, while a copy of the commit that issued it may still be on its way.
                let id = self.user(actor).mcp_endpoint("brief").await.ok()?.id;
                self.user(actor).revoke_key(&id).await.ok().map(|()| self.end(id.to_string()))?;
                self.issue_key(actor).await?;
            }
            _ => self.end(<[&str; 2]>::from(names(actor)).join("/")),
        }
        Some(())
    }

    pub async fn issue_key(&self, actor: Actor) -> Option<()> {
        let Endpoint { id, key, .. } = self.user(actor).mcp_endpoint("bot").await.ok()?;
        self.with(|ledger| ledger.keys.push((actor, id.to_string(), key.expose_secret().into())));
        Some(())
    }

    pub async fn connect_with_key(&self, actor: Actor, number: usize) -> Option<()> {
        let connect = self.user(actor).connect("app").auth_method("key").label(format!("feed{number}"));
        let id = connect.with_keys([("key", format!("key-{actor}"))]).await.ok()?.id;
        self.with(|ledger| ledger.connections.push((actor, id.to_string())));
        Some(())
    }

    /// The link is followed twice at once. Its label is its alone, so it stands for the link.
    pub async fn connect_by_link(&self, actor: Actor, number: usize, method: &str) -> Option<()> {
        let link = self
            .user(actor)
            .connect("app")
            .auth_method(method)
            .label(format!("link{number}"))
            .return_to("/done")
            .await
            .ok()?
            .url;
        self.with(|ledger| ledger.links.push((actor, link.clone())));
        // Some are left for whoever finds them.
        if number < ACTORS || !number.is_multiple_of(3) {
            tokio::join!(self.follow(&link, actor, actor, actor), self.follow(&link, actor, actor, actor));
        }
        Some(())
    }

    /// `person` opens a link that was made for `owner`, and gives it the `account`.
    async fn follow(&self, link: &Url, owner: Actor, person: Actor, account: Actor) -> Option<()> {
        let mut browser = Browser::of(person);
        let page = self.browse(&mut browser, Request::get(link.path()), String::new()).await.1;
        self.with(|ledger| {
            ledger.check(person == owner || !page.contains("arc0.form"), "5: a link showed its form to someone else")
        });
        let token = form_token(&page)?;
        let post = Request::post(link.path()).header("content-type", "application/x-www-form-urlencoded");
        let mut url = location(self.browse(&mut browser, post, format!("arc0.form={token}&key=key-{account}")).await)?;
        if let Some(state) = parameter(&url, "state") {
            let callback = |actor: Actor| Request::get(format!("/oauth/callback/app?state={state}&code=code-{actor}"));
            // The state may first turn up in another browser, or with another person in this one.
            let (thief, dice) = (person ^ 1, self.with(|ledger| ledger.roll(16)));
            if let Some(mut other) = [Browser::of(person), Browser(thief, browser.1.clone())].into_iter().nth(dice) {
                self.browse(&mut other, callback(thief), String::new()).await;
            }
            url = location(self.browse(&mut browser, callback(account), String::new()).await)?;
        }
        let id = parameter(&url, "arc0_connection").filter(|_| !self.ports.has_stopped.load(Relaxed))?;
        self.with(|ledger| {
            let is_first = ledger.redeemed.insert(link.clone());
            ledger.check(is_first, "4: a link worked twice");
            ledger.check(person == owner, "5: a link worked for someone else");
            ledger.connections.push((owner, id));
            ledger.count("links redeemed");
        });
        Some(())
    }

    /// `actor`'s agent calls an action of `owner`'s connection, over MCP.
    async fn call(&self, actor: Actor, owner: Actor, connection: &str) -> Option<()> {
        let label = self.user(owner).connection(connection).await.ok()?.label?;
        let (number, effect, secret) = self.with(|ledger| {
            let (skipped, effect) =
                (ledger.roll(4) / 3, [Effect::Read, Effect::Write, Effect::Destructive][ledger.roll(3)]);
            let (_, key, secret) =
                ledger.keys.iter().filter(|(holder, ..)| *holder == actor).rev().cycle().nth(skipped)?.clone();
            let ended_before = (effect != Effect::Destructive).then(|| ledger.ended.clone());
            ledger.calls.push(Call { actor, key, ended_before, made: 0 });
            Some((ledger.calls.len() - 1, effect, secret))
        })?;
        let reply = self.call_tool(&secret, json!({ "name": format!("app__{label}__{effect}_{number}") })).await;

        let (error, call_id) =
            (&reply["result"]["structuredContent"]["error"], reply["result"]["_meta"]["arc0/callId"].as_str()?);
        let filter = AuditFilter { call_id: Some(call_id.into()), ..AuditFilter::default() };
        let is_logged = !self.ports.shared.storage.audit(names(actor).0, &filter, 1).await.ok()?.is_empty();
        self.with(|ledger| {
            ledger.check(is_logged || error["code"] == "unavailable", "7: a call was answered before it was logged");
            ledger.approvals.extend(error["approvalId"].as_str().map(|id| (id.to_owned(), number)));
        });
        Some(())
    }

    /// Returns the reply to a `tools/call`, or null if that is not JSON.
    pub async fn call_tool(&self, token: &str, params: Value) -> Value {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let request = Request::post("/mcp")
            .header("content-type", "application/json")
            .header("mcp-protocol-version", "2025-11-25")
            .header("authorization", format!("Bearer {token}"));
        serde_json::from_str(&self.send(request, message.to_string()).await.1).unwrap_or_default()
    }

    async fn approve(&self, person: Actor, id: &str, call: usize) {
        self.with(|ledger| {
            if ledger.calls[call].actor == person && ledger.calls[call].ended_before.is_none() {
                ledger.calls[call].ended_before = Some(ledger.ended.clone());
            }
        });
        let _ = self.user(person).approvals().approve(id).await;
    }

    pub async fn browse(
        &self,
        Browser(person, cookie): &mut Browser,
        request: Builder,
        body: String,
    ) -> (Parts, String) {
        let request =
            request.header("x-person", <[&str; 2]>::from(names(*person)).join("/")).header("cookie", &*cookie);
        let (head, page) = self.send(request, body).await;
        if let Some(set) = head.headers.get("set-cookie").and_then(|set| set.to_str().ok()?.split(';').next()) {
            *cookie = set.into();
        }
        (head, page)
    }

    pub async fn send(&self, request: Builder, body: String) -> (Parts, String) {
        let request = request.header("host", "localhost").body(Body::from(body)).unwrap();
        let (head, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        (head, String::from_utf8_lossy(&axum::body::to_bytes(body, usize::MAX).await.unwrap()).into())
    }

    pub fn end(&self, what: String) {
        if !self.ports.has_stopped.load(Relaxed) {
            self.with(|ledger| (ledger.ended.insert(what), ledger.count("revocations")));
        }
    }

    pub fn project(&self, actor: Actor) -> Project {
        self.arc0.project(names(actor).0)
    }

    pub fn user(&self, actor: Actor) -> User {
        self.project(actor).user(names(actor).1)
    }

    pub fn with<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        change(&mut self.ports.shared.ledger())
    }
}
