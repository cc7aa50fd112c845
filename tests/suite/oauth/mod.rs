//! OAuth connections. `FakeOAuth` stands for a strict provider, and `Scripted` for an odd one.

mod consent;
mod interleavings;
mod quirks;
mod races;
mod refresh;
mod revocation;

use std::{ops::Deref, sync::Arc};

use axum::response::Response;
use tokio::sync::Semaphore;

use crate::{events::Heard, support::*};

const HOUR: u64 = 3_600;

/// A host whose app `fake` is a [`FakeOAuth`], reached through the mock so that a test can hold a reply.
pub struct Strict {
    world: World,
    provider: FakeOAuth,
    heard: Heard,
    token_replies: Arc<Semaphore>,
}

impl Strict {
    async fn new() -> Self {
        Self::with(|builder| builder.sign_in(FakeSignIn)).await
    }

    async fn with(customize: impl FnOnce(Builder) -> Builder) -> Self {
        let (clock, heard, token_replies) = (TestClock::new(), Heard::default(), Arc::new(Semaphore::new(1)));
        let provider = FakeOAuth::start(clock.clone()).await.unwrap();
        let mut world = World::bare(|builder, upstream| {
            customize(builder.clock(clock.clone()).app(app(&provider, upstream)).on_event(heard.clone()))
        })
        .await;
        world.clock = clock;
        let (target, gate, client) = (provider.url().to_owned(), token_replies.clone(), http());
        world.upstream.answer_later(move |seen| {
            let (request, gate) = (client.post(format!("{target}/token")).body(seen.body), gate.clone());
            async move {
                let reply = request.send().await.unwrap();
                drop(gate.acquire().await);
                (reply.status(), reply.text().await.unwrap()).into_response()
            }
        });
        Self { world, provider, heard, token_replies }
    }

    async fn other_replica(&self) -> Arc0 {
        self.replica().app(app(&self.provider, &self.upstream)).build().await.unwrap()
    }

    /// Until the result is dropped, the provider acts on token requests but its replies don't arrive.
    async fn hold_replies(&self) -> impl Drop + use<> {
        self.token_replies.clone().acquire_owned().await.unwrap()
    }

    async fn sign_in(&self) -> ConnectionId {
        assert_eq!(consent(&Browser::of("ann"), &self.ann().connect("fake").await.unwrap().url).await.status, 200);
        self.ann()
            .connections()
            .await
            .unwrap()
            .into_iter()
            .find(|own| own.status == ConnectionStatus::Active)
            .unwrap()
            .id
    }

    async fn info(&self, id: &ConnectionId) -> ConnectionInfo {
        self.ann().connection(id).await.unwrap()
    }

    async fn whoami(&self) -> Result<Output> {
        self.call("fake_whoami", json!({})).await
    }
}

impl Deref for Strict {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

fn app(provider: &FakeOAuth, upstream: &Upstream) -> HttpApp {
    provider.app().replace_url(&format!("{}/token", provider.url()), &upstream.url).unwrap()
}

/// The callback URL that the provider sends this browser back to.
async fn visit_provider(browser: &Browser, link: &Url) -> Url {
    Browser::default().get(browser.submit(link, &[]).await.location()).await.location()
}

async fn consent(browser: &Browser, link: &Url) -> Page {
    browser.get(visit_provider(browser, link).await).await
}

/// A host whose app `odd` is the mock, with these entries in its `[auth.oauth]` table.
pub struct Scripted(World);

impl Scripted {
    pub async fn new(oauth: &str) -> Self {
        Self::with(oauth, |app| app.oauth_client("my-client", "client-s3cr3t")).await
    }

    async fn with(oauth: &str, customize: impl FnOnce(HttpApp) -> HttpApp) -> Self {
        let file = format!(
            "id = 'odd'\nbase_url = 'URL/api'\n[[auth]]\nid = 'oauth'\n[auth.oauth]\n\
             authorize_url = 'URL/authorize'\ntoken_url = 'URL/token'\n{oauth}"
        );
        Self::from_file(&file, customize).await
    }

    async fn from_file(file: &str, customize: impl FnOnce(HttpApp) -> HttpApp) -> Self {
        let world = World::bare(|builder, upstream| {
            let app = HttpApp::from_toml(&file.replace("URL", &upstream.url)).unwrap();
            builder.sign_in(FakeSignIn).allow_host(upstream.host()).app(customize(app))
        });
        Self(world.await)
    }

    /// Sets the token endpoint's answer. The API says which token it got, and refuses any with `dead` in it.
    pub fn reply(&self, status: u16, body: impl ToString) {
        let body = body.to_string();
        self.upstream.answer(move |seen| -> Response {
            let token = seen.header("authorization");
            match seen.uri.path() {
                path if !path.contains("/api") => (StatusCode::from_u16(status).unwrap(), body.clone()).into_response(),
                _ if token.contains("dead") => StatusCode::UNAUTHORIZED.into_response(),
                _ => "ok".into_response(),
            }
        });
    }

    /// Where the person is sent, and the page that they see on coming back with `query`.
    pub async fn come_back(&self, query: &str) -> (Url, Page) {
        let (browser, link) = (Browser::of("ann"), self.ann().connect("odd").await.unwrap());
        let authorize = browser.submit(&link.url, &[]).await.location();
        let page = browser
            .get(format!("{}?state={}&{query}", parameter(&authorize, "redirect_uri"), parameter(&authorize, "state")))
            .await;
        (authorize, page)
    }

    pub async fn sign_in(&self, tokens: impl ToString) {
        self.reply(200, tokens);
        assert_has(self.come_back("code=the-code").await.1.html, "is connected");
    }

    pub async fn info(&self) -> ConnectionInfo {
        self.ann().connections().await.unwrap().remove(0)
    }

    /// The requests that one call leads to.
    async fn get(&self) -> (Result<Output>, Vec<Seen>) {
        self.upstream.take();
        (self.call("odd__get", json!({ "path": "/x" })).await, self.upstream.take())
    }
}

impl Deref for Scripted {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}
