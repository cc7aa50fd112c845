//! Events reach the host at least once, and only for changes that happened.

use std::sync::{Arc, Mutex};

use arc0_core::storage::Write;

use crate::support::*;

const SECRETS: [&str; 2] = ["whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1u", "whsec_bm1sa2ppaGdmZWRjYmE5ODc2NTQzMjEw"];

#[derive(Clone, Default)]
pub struct Heard(Arc<Mutex<Vec<Event>>>);

impl Heard {
    pub fn take(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().drain(..).map(|event| event.kind.as_str()).collect()
    }
}

#[async_trait]
impl EventHandler for Heard {
    async fn handle(&self, event: Event) -> Result<(), BoxError> {
        self.0.lock().unwrap().push(event);
        Ok(())
    }
}

#[tokio::test]
async fn each_change_in_a_connections_life_is_an_event_in_the_same_commit() {
    let heard = Heard::default();
    let world = World::with(|builder, _| builder.on_event(heard.clone())).await;
    let next = async || world.work().await.map(|_| heard.kinds()).unwrap();
    let connection = world.connect("notes").await;
    let last = world.storage.commits.lock().unwrap().pop().unwrap();
    let puts: Vec<&str> =
        last.writes.iter().filter(|write| matches!(write, Write::Put(..))).map(|write| &*write.key().kind).collect();
    assert!(puts.contains(&"connection") && puts.contains(&"event"));
    assert_eq!(next().await, ["connection.created"]);

    world.upstream.answer(|_| StatusCode::UNAUTHORIZED);
    world.call("notes_list_notes", json!({})).await.unwrap_err();
    assert_eq!(next().await, ["connection.reconnect_required"]);
    world.upstream.answer(usual);
    world.ann().reconnect(&connection.id).with_keys([("key", KEY)]).await.unwrap();
    assert_eq!(next().await, ["connection.reconnected"]);

    world.storage.on_commit(|_| Some(Fault::Fails));
    world.ann().revoke(&connection.id).await.unwrap_err();
    world.storage.on_commit(|_| None);
    assert_eq!(next().await, [""; 0]);
    world.ann().revoke(&connection.id).await.unwrap();
    let mut last = next().await;
    last.sort();
    assert_eq!(last, ["connection.revoked", "connection.revoking"]);
}

#[tokio::test]
async fn a_webhook_is_signed_and_retried_with_back_off_while_others_hear_once() {
    let (receiver, heard) = (Upstream::start().await, Heard::default());
    let webhook = Webhook::new(format!("{}/hook?team=1", receiver.url), SECRETS[0]).also_sign_with(SECRETS[1]);
    let world = World::with(|builder, _| builder.webhook(webhook).on_event(heard.clone())).await;
    receiver.answer(|_| StatusCode::INTERNAL_SERVER_ERROR);
    let connection = world.connect("notes").await;
    for wait in [5, 30, 120] {
        assert_eq!(world.work().await.unwrap(), 1);
        world.clock.advance(seconds(wait * 4 / 5 - 1));
        assert_eq!(world.work().await.unwrap(), 0);
        world.clock.advance(seconds(wait / 5 + 1));
    }
    receiver.answer(|_| StatusCode::NO_CONTENT);
    world.work().await.unwrap();
    world.clock.advance(seconds(86_400));
    world.work().await.unwrap();

    let seen = receiver.take();
    assert_eq!((seen.len(), heard.kinds().len()), (4, 1));
    for (request, secret) in seen.iter().zip(SECRETS.iter().cycle()) {
        standardwebhooks::Webhook::new(secret).unwrap().verify(request.body.as_bytes(), &request.headers).unwrap();
        assert_eq!(
            (request.line().as_str(), request.header("webhook-id"), &request.body),
            ("POST /hook?team=1", seen[0].header("webhook-id"), &seen[0].body)
        );
    }
    let body = seen[0].json();
    assert_eq!(
        (&body["type"], &body["project"], &body["data"]),
        (&json!("connection.created"), &json!("default"), &json!({ "connection": connection }))
    );
    crate::secrets::assert_clean(&seen[0].body);
}

#[tokio::test]
async fn a_webhook_gets_the_pause_that_it_asks_for_and_nothing_more_once_it_is_gone() {
    let receiver = Upstream::start().await;
    let webhook = Webhook::new(&receiver.url, SECRETS[0]);
    let world = World::with(|builder, _| builder.webhook(webhook.clone())).await;
    let requests_after = async |arc0: &Arc0, wait| {
        world.clock.advance(seconds(wait));
        arc0.work().await.unwrap();
        receiver.take().len()
    };
    receiver.answer(|_| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1000")]));
    world.connect("acme").await;
    assert_eq!(requests_after(&world, 0).await, 1);
    let other = world.replica().webhook(webhook).build().await.unwrap();
    assert_eq!(requests_after(&other, 995).await, 0);
    world.connect("notes").await;
    assert_eq!(requests_after(&world, 0).await, 0, "a later event waits too");

    receiver.answer(|_| StatusCode::GONE);
    // Only the second event is due when the pause ends, because the first one's wait was lengthened at random.
    assert_eq!(requests_after(&world, 5).await, 1);
    assert_eq!(requests_after(&world, 86_400).await, 0);
    receiver.answer(|_| StatusCode::OK);
    assert_eq!(requests_after(&other, 3_600).await, 2, "the events were kept");
}

#[tokio::test]
async fn events_that_failed_together_come_back_apart() {
    let world = World::with(|builder, _| builder.on_event(|_: Event| async { Err("no".into()) })).await;
    for user in 0..8 {
        world.user(format!("u{user}")).connect("acme").with_keys([("key", KEY)]).await.unwrap();
    }
    world.work().await.unwrap();
    let records = world.storage.records().await;
    let events = records.iter().filter(|record| record.key.kind == "event");
    let next_attempts: std::collections::BTreeSet<_> = events.map(|record| record.due).collect();
    assert!(next_attempts.len() > 1, "{next_attempts:?}");
}

#[tokio::test]
async fn an_event_outlives_a_crash_and_is_claimed_by_one_replica_at_a_time() {
    let (world, heard) = (World::new().await, Heard::default());
    world.connect("notes").await;
    assert_eq!(world.work().await.unwrap(), 0, "a process with no handler leaves it for one that has");

    let panics = world.replica().on_event(|_: Event| async { panic!("a bug") }).build().await.unwrap();
    assert_eq!(panics.work().await.unwrap(), 1);
    world.clock.advance(seconds(5));

    let replica = async || world.replica().on_event(heard.clone()).build().await.unwrap();
    let (one, other) = (replica().await, replica().await);
    world.storage.on_commit(|commit| {
        commit.writes.iter().any(|write| matches!(write, Write::Delete(..))).then_some(Fault::Fails)
    });
    let _ = tokio::join!(one.work(), other.work());
    assert_eq!(heard.kinds().len(), 1);

    world.storage.on_commit(|_| None);
    world.clock.advance(seconds(60));
    other.work().await.unwrap();
    assert_eq!(heard.kinds().len(), 1, "its delivery was never recorded, so it comes again");
}

#[tokio::test]
async fn events_that_nobody_takes_go_after_a_week() {
    for listening in [false, true] {
        let refuses = |_: Event| async { Err("no".into()) };
        let world = World::with(|builder, _| if listening { builder.on_event(refuses) } else { builder }).await;
        world.connect("notes").await;
        for (wait, left) in [(7 * 86_400 - 1, 1), (3_600, 0)] {
            world.clock.advance(seconds(wait));
            world.work().await.unwrap();
            assert_eq!(world.storage.records().await.iter().filter(|record| record.key.kind == "event").count(), left);
        }
    }
}

#[tokio::test]
async fn a_handler_that_hangs_holds_up_no_revocation() {
    let (upstream, (started, mut has_started)) = (Upstream::start().await, tokio::sync::mpsc::unbounded_channel());
    let hangs = move |_: Event| {
        let (mut waiting, is_waiting) = tokio::sync::oneshot::channel::<()>();
        started.send(is_waiting).unwrap();
        async move {
            waiting.closed().await;
            Ok(())
        }
    };
    let builder = Arc0::builder("http://localhost")
        .storage(arc0_storage_memory::MemoryStorage::new())
        .vault(LocalVault::ephemeral());
    let ann = builder.app(notes(&upstream.url)).on_event(hangs).build().await.unwrap().user("ann");
    let connection = ann.connect("notes").with_keys([("key", KEY)]).await.unwrap();
    let mut first = has_started.recv().await.unwrap();
    ann.revoke(&connection.id).await.unwrap();
    eventually(async || ann.connection(&connection.id).await.unwrap().status == ConnectionStatus::Revoked).await;
    assert_eq!(
        first.try_recv(),
        Err(tokio::sync::oneshot::error::TryRecvError::Empty),
        "the first delivery is still under way"
    );
}

#[tokio::test]
async fn a_handler_that_has_hung_is_passed_over_for_a_while() {
    let (heard, (tried, tries)) = (Heard::default(), tokio::sync::mpsc::unbounded_channel());
    let hangs = move |_: Event| {
        tried.send(()).unwrap();
        std::future::pending()
    };
    let world = World::with(|builder, _| builder.on_event(hangs).on_event(heard.clone())).await;
    tokio::time::pause();
    for _ in 0..3 {
        world.connect("acme").await;
        world.work().await.unwrap();
    }
    assert_eq!((tries.len(), heard.kinds().len()), (1, 3));
}
