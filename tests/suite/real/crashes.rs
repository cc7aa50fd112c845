//! Replicas are killed and the database crashes, under load. `ARC0_KILLS` says how many kills, and there is a
//! crash for every twenty.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use futures_util::future::join_all;
use tokio::time::Instant;

use super::cluster::Cluster;
use crate::support::*;

/// Each of a user's writes has an action of its own, by which the log and the upstream both know it.
const WRITES_EACH: usize = 20;
const WORKERS: usize = 8;

/// What the replicas have acknowledged.
#[derive(Default)]
struct Acknowledged {
    connected: Mutex<Vec<String>>,
    keys: Mutex<Vec<String>>,
    revoked: Mutex<BTreeSet<String>>,
    writes: Mutex<Vec<String>>,
}

/// Stands before the token endpoint, and notes when each refresh token was used.
async fn token_relay(provider: &FakeOAuth) -> (Upstream, Arc<Mutex<HashMap<String, Vec<Instant>>>>) {
    let (relay, uses) = (Upstream::start().await, Arc::<Mutex<HashMap<_, Vec<_>>>>::default());
    let (target, client, noted) = (format!("{}/token", provider.url()), http(), uses.clone());
    relay.answer_later(move |seen| {
        for (_, token) in url::form_urlencoded::parse(seen.body.as_bytes()).filter(|(name, _)| name == "refresh_token")
        {
            noted.lock().unwrap().entry(token.into_owned()).or_default().push(Instant::now());
        }
        let reply = tokio::spawn(client.post(&target).body(seen.body).send());
        async move {
            let reply = reply.await.unwrap().unwrap();
            (reply.status(), reply.text().await.unwrap()).into_response()
        }
    });
    (relay, uses)
}

fn app_file(provider: &FakeOAuth, relay: &Upstream, upstream: &str) -> String {
    let actions = (0..WRITES_EACH).map(|number| {
        format!("[[actions]]\nname = 'post_{number}'\ndescription = 'Post.'\nmethod = 'POST'\npath = '/{number}/{{user}}'\narguments.user = {{}}\n")
    });
    let oauth = "authorize_url = 'URL/authorize'\ntoken_url = 'URL/token'\nscopes = ['write']\nrevoke = { url = 'URL/revoke' }\n".replace("URL/token", &relay.url).replace("URL", provider.url());
    format!(
        "id = 'fake'\nbase_url = '{upstream}'\n[[auth]]\nid = 'oauth'\n[auth.oauth]\n{oauth}{}",
        actions.collect::<String>()
    )
}

/// One user connects, gets a key and writes, going from one replica to the other. Every other one then revokes.
async fn live(origins: [String; 2], number: usize, acknowledged: Arc<Acknowledged>) -> Option<()> {
    let (user, turn, client, cookie) =
        (format!("user{number}"), AtomicUsize::new(number), http(), Mutex::new(String::new()));
    let send = async |method: &str,
                      url: &str,
                      build: &(dyn Fn(reqwest::RequestBuilder) -> reqwest::RequestBuilder + Sync)| {
        let url = url.replace("http://localhost", &origins[turn.fetch_add(1, SeqCst) % 2]);
        let request = client
            .request(method.parse().unwrap(), url)
            .header("x-forwarded-user", &user)
            .header("cookie", &*cookie.lock().unwrap());
        let response =
            build(request).timeout(seconds(3)).send().await.ok().filter(|response| response.status().as_u16() < 400)?;
        if let Some(set) = response.headers().get("set-cookie") {
            *cookie.lock().unwrap() = set.to_str().ok()?.split(';').next()?.into();
        }
        Some(Page {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            html: response.text().await.ok()?,
        })
    };
    let api = async |method: &str, path: &str| {
        serde_json::from_str::<Value>(
            &send(method, &format!("http://localhost/api/{path}"), &|request| request).await?.html,
        )
        .ok()
    };

    let link = api("POST", "links/fake").await?["url"].as_str()?.to_owned();
    let token = send("GET", &link, &|request| request).await?.token().to_owned();
    let mut page = send("POST", &link, &|request| request.form(&[("arc0.form", &token)])).await?;
    for _ in ["the provider", "the callback"] {
        page = send("GET", page.headers.get("location")?.to_str().ok()?, &|request| request).await?;
    }
    assert_has(&page.html, "is connected");
    acknowledged.connected.lock().unwrap().push(user.clone());
    let key = api("POST", "endpoints").await?["key"].as_str()?.to_owned();
    acknowledged.keys.lock().unwrap().push(key.clone());

    for write in 0..WRITES_EACH {
        let params = json!({ "name": format!("fake_post_{write}"), "arguments": { "user": user } });
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let reply =
            send("POST", "http://localhost/agents/mcp", &|request| request.bearer_auth(&key).json(&message)).await;
        acknowledged.writes.lock().unwrap().extend(
            reply.filter(|reply| reply.html.contains(r#""isError":false"#)).map(|_| format!("/{write}/{user}")),
        );
    }
    if number.is_multiple_of(2) {
        api("DELETE", &format!("connections/{}", api("GET", "connections").await?[0]["connectionId"].as_str()?))
            .await?;
        acknowledged.revoked.lock().unwrap().insert(user);
    }
    Some(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn kills_and_crashes_lose_nothing_that_was_acknowledged_and_repeat_no_write() {
    let kills: usize = std::env::var("ARC0_KILLS").map_or(10, |kills| kills.parse().unwrap());
    // The provider's clock stands still, so only arc0 thinks that a token is old.
    let provider = FakeOAuth::start(TestClock::new()).await.unwrap();
    provider.set_token_lifetime(seconds(3));
    let (relay, uses) = token_relay(&provider).await;
    let mut cluster = Cluster::with_app("error", |upstream| app_file(&provider, &relay, upstream)).await;
    cluster
        .upstream
        .answer_later(async |_| (tokio::time::sleep(Duration::from_millis(20)).await, "posted".into_response()).1);
    let (clock, app) =
        (TestClock::new(), HttpApp::from_toml(&app_file(&provider, &relay, &cluster.upstream.url)).unwrap());
    let storage = arc0_storage_postgres::PostgresStorage::connect(&cluster.postgres.url).await.unwrap();
    let builder = Arc0::builder("http://localhost/agents")
        .storage(storage)
        .vault(LocalVault::from_base64(&cluster.master_key).unwrap());
    let observer = builder.app(app).clock(clock.clone()).without_worker().build().await.unwrap();
    let project = observer.project(DEFAULT_PROJECT);
    project.set_oauth_client("fake", OAuthClient::new(FakeOAuth::CLIENT_ID, FakeOAuth::CLIENT_SECRET)).await.unwrap();

    let (acknowledged, is_over, users) =
        (Arc::new(Acknowledged::default()), Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    let workers: Vec<_> = (0..WORKERS)
        .map(|_| {
            let (origins, acknowledged, is_over, users) = (
                [0, 1].map(|number| cluster.replicas[number].origin.clone()),
                acknowledged.clone(),
                is_over.clone(),
                users.clone(),
            );
            tokio::spawn(async move {
                while !is_over.load(SeqCst) {
                    live(origins.clone(), users.fetch_add(1, SeqCst), acknowledged.clone()).await;
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
            })
        })
        .collect();
    eventually(async || provider.refreshes() >= 20).await;
    assert!(uses.lock().unwrap().values().all(|uses| uses.len() == 1), "a token was used twice before any kill");
    // From when a new token could no longer be stored, until its replica was dead.
    let mut windows = Vec::new();
    for kill in 0..kills {
        tokio::time::sleep(Duration::from_millis(300 + (kill as u64 * 137) % 700)).await;
        let began = Instant::now();
        if kill % 20 == 5 {
            cluster.postgres.crash().await;
            cluster.postgres.resume("").await;
        }
        windows.push((began, Instant::now()));
        cluster.kill(kill % 2).await;
    }
    let (calm_since, refreshes) = (Instant::now(), provider.refreshes());
    eventually(async || provider.refreshes() >= refreshes + 20).await;
    is_over.store(true, SeqCst);
    join_all(workers).await.into_iter().for_each(Result::unwrap);

    let sent: Vec<String> = cluster.upstream.take().iter().map(|seen| seen.uri.path().into()).collect();
    let distinct: BTreeSet<&str> = sent.iter().map(String::as_str).collect();
    let logged = cluster
        .postgres
        .sql("SELECT '/' || substr(action, 11) || '/' || user_id FROM arc0.arc0_audit WHERE outcome = 'started'")
        .await;
    assert!(!acknowledged.writes.lock().unwrap().is_empty());
    assert_eq!(distinct.len(), sent.len(), "a write was sent twice");
    assert!(distinct.is_subset(&logged.lines().collect()), "a write has no audit entry");
    assert!(acknowledged.writes.lock().unwrap().iter().all(|write| distinct.contains(write.as_str())));
    let keys = acknowledged.keys.lock().unwrap().clone();
    for key in keys {
        assert_eq!(
            Client { url: format!("{}/agents/mcp", cluster.replicas[0].origin), key, revision: REVISIONS[0] }
                .status()
                .await,
            200
        );
    }

    // Told to stop, they finish their refreshes. An hour on, every lease and retry is due.
    for replica in &mut cluster.replicas {
        super::servers::signal(&replica.process, "TERM");
        replica.process.wait().await.unwrap();
    }
    let refreshes = provider.refreshes();
    provider.set_token_lifetime(seconds(86_400));
    clock.advance(seconds(3_600));
    for _ in 0..3 {
        while observer.work().await.unwrap() > 0 {}
        clock.advance(seconds(120));
    }
    let (connections, connected, revoked) = (
        project.connections().await.unwrap(),
        acknowledged.connected.lock().unwrap(),
        acknowledged.revoked.lock().unwrap(),
    );
    let status = |user: &str| {
        connections.iter().find(|own| own.owner.user().is_some_and(|owner| *owner == user)).map(|own| own.status)
    };
    assert!(connected.iter().all(|user| status(user).is_some()), "a connection is lost");
    assert!(
        !revoked.is_empty() && revoked.iter().all(|user| status(user) == Some(ConnectionStatus::Revoked)),
        "a revocation is unfinished"
    );
    let lost = connections.iter().filter(|own| own.status == ConnectionStatus::ReconnectRequired).count();
    assert!(
        connections.iter().all(|own| own.status != ConnectionStatus::Revoking
            && own.provider_revocation != Some(ProviderRevocation::Failed))
    );
    assert!(
        uses.lock().unwrap().values().all(|uses| uses.len() == 1 || uses[0] < calm_since),
        "a token was used twice after the last kill"
    );
    // For each token that was used twice, how far its first use was from a kill.
    let distance = |at: Instant| {
        windows.iter().map(|(began, ended)| began.duration_since(at).max(at.duration_since(*ended))).min().unwrap()
    };
    let mut distances: Vec<Duration> =
        uses.lock().unwrap().values().filter(|uses| uses.len() > 1).map(|uses| distance(uses[0])).collect();
    distances.sort();
    assert!(lost <= distances.len(), "a grant was lost, though no refresh token was used twice");
    println!("Tokens used twice, by how far from a kill the first use was: {distances:.0?}");
    println!(
        "{kills} kills: {} connections, {} revocations, {} writes, {refreshes} refreshes, {} grants lost",
        connected.len(),
        revoked.len(),
        sent.len(),
        distances.len()
    );
}
