//! A connection's life: labels, rejection, reconnecting and revoking.

use arc0_core::storage::Storage;
use futures_util::future::join_all;

use crate::support::*;

async fn status(world: &World, connection: &ConnectionInfo) -> (ConnectionStatus, Option<ProviderRevocation>) {
    let now = world.ann().connection(&connection.id).await.unwrap();
    (now.status, now.provider_revocation)
}

async fn whose(world: &World, tool: &str) -> Value {
    world.call(tool, json!({})).await.unwrap().json().unwrap()["for"].take()
}

#[tokio::test]
async fn revoking_blocks_every_replica_at_once_and_the_worker_finishes() {
    let world = World::direct().await;
    let connection = world.connect("notes").await;
    let replica = world.replica().app(notes(&world.upstream.url)).build().await.unwrap();
    let client = world.client().await;
    assert!(client.tools().await.contains(&"notes_list_notes".into()));
    assert_eq!(whose(&world, "notes_list_notes").await, "ann");
    world.upstream.take();

    assert_eq!(replica.user("ann").revoke(&connection.id).await.unwrap().status, ConnectionStatus::Revoking);
    assert_eq!(client.refusal("notes_list_notes", json!({})).await, "connection_revoked");
    assert!(!client.tools().await.contains(&"notes_list_notes".into()));
    assert_eq!(world.upstream.lines(), [""; 0]);

    let (one, other) = tokio::join!(world.work(), replica.work());
    assert_eq!(one.unwrap() + other.unwrap(), 1);
    assert_eq!(world.upstream.lines(), ["DELETE /v1/key"]);
    assert_eq!(status(&world, &connection).await, (ConnectionStatus::Revoked, Some(ProviderRevocation::Confirmed)));
    assert!(!format!("{:?}", world.storage.scan("connection", None, 9).await.unwrap()).contains("sealed"));
    assert_eq!(client.refusal("notes_list_notes", json!({})).await, "connection_revoked");
    assert_eq!(world.ann().revoke(&connection.id).await.unwrap().status, ConnectionStatus::Revoked);
    assert_eq!(code(world.ann().reconnect(&connection.id).await), "connection_revoked");
}

#[tokio::test]
async fn the_credential_is_erased_even_if_the_provider_never_confirms() {
    let world = World::new().await;
    let connection = world.connect("notes").await;
    world.upstream.take();
    world.upstream.answer(|_| StatusCode::BAD_GATEWAY);
    world.ann().revoke(&connection.id).await.unwrap();
    for attempt in 0..8 {
        assert_eq!(status(&world, &connection).await, (ConnectionStatus::Revoking, None));
        while world.work().await.unwrap() > 0 {}
        assert_eq!(world.upstream.lines().len(), 1, "one attempt, then a wait");
        world.clock.advance(seconds(60 << attempt));
    }
    assert_eq!(status(&world, &connection).await, (ConnectionStatus::Revoked, Some(ProviderRevocation::Failed)));
}

#[tokio::test]
async fn build_starts_the_worker_and_shutdown_stops_it() {
    let upstream = Upstream::start().await;
    let builder = Arc0::builder("http://localhost")
        .storage(arc0_storage_memory::MemoryStorage::new())
        .vault(LocalVault::ephemeral());
    let arc0 = builder.app(HttpApp::new("acme", &upstream.url)).build().await.unwrap();
    let ann = arc0.user("ann");
    let connection = ReadyConnection::new(ann.connect("acme")).add().await.unwrap();
    ann.revoke(&connection.id).await.unwrap();
    eventually(async || ann.connection(&connection.id).await.unwrap().status == ConnectionStatus::Revoked).await;
    arc0.shutdown().await;
    assert_eq!(upstream.lines(), [""; 0]);
}

#[tokio::test]
async fn a_rejected_key_needs_a_reconnect_of_the_same_account() {
    let world = World::new().await;
    let before = world.ann().connect("notes").label("work").with_keys([("key", KEY)]).await.unwrap();
    world.upstream.answer(|_| StatusCode::UNAUTHORIZED);
    assert_eq!(code(world.call("notes__work__list_notes", json!({})).await), "reconnect_required");
    world.upstream.answer(usual);
    world.upstream.take();
    assert_eq!(code(world.call("notes__work__list_notes", json!({})).await), "reconnect_required");
    assert_eq!(world.upstream.lines(), [""; 0]);
    assert_eq!(status(&world, &before).await.0, ConnectionStatus::ReconnectRequired);

    let (ann, link) = (Browser::of("ann"), world.ann().reconnect(&before.id).await.unwrap());
    assert_has(ann.submit(&link.url, &[("key", BOBS_KEY)]).await.html, "is for the account ann");
    assert_eq!(ann.submit(&link.url, &[("key", "ann-new")]).await.status, 200);
    assert_eq!(world.ann().connections().await.unwrap(), [before]);
    world.call("notes__work__list_notes", json!({})).await.unwrap();
    assert_eq!(world.upstream.last().header("authorization"), "Bearer ann-new");
}

#[tokio::test]
async fn one_forbidden_path_does_not_take_a_connection_down() {
    let world = World::new().await;
    let connection = world.connect("acme").await;
    world
        .upstream
        .answer(|seen| if seen.uri.path() == "/v1/admin" { StatusCode::UNAUTHORIZED } else { StatusCode::NOT_FOUND });
    assert_has(
        world.call("acme__get", json!({ "path": "/admin" })).await.unwrap_err().message(),
        "If its other calls fail",
    );
    assert_eq!(status(&world, &connection).await.0, ConnectionStatus::Active);
}

#[tokio::test]
async fn a_revocation_during_a_reconnect_wins() {
    let world = World::new().await;
    let connection = world.connect("notes").await;
    let (ann, id) = (world.ann(), connection.id.clone());
    world.upstream.answer_later(move |seen| {
        let (ann, id) = (ann.clone(), id.clone());
        async move { ann.revoke(id).await.map(|_| usual(&seen)).unwrap() }
    });
    assert_eq!(code(world.ann().reconnect(&connection.id).with_keys([("key", "ann-new")]).await), "connection_revoked");
    assert_eq!(status(&world, &connection).await.0, ConnectionStatus::Revoking);
}

#[tokio::test]
async fn a_name_never_drifts_to_another_account() {
    let world = World::new().await;
    let connect = async |key| world.ann().connect("notes").with_keys([("key", key)]).await.unwrap();
    let (anns, bobs) = (connect(KEY).await, connect(BOBS_KEY).await);
    assert_eq!(
        [whose(&world, "notes_list_notes").await, whose(&world, "notes__bob__list_notes").await],
        ["ann", "bob"]
    );

    world.ann().revoke(&anns.id).await.unwrap();
    world.ann().revoke(&bobs.id).await.unwrap();
    assert_eq!(connect(BOBS_KEY).await.label.unwrap(), "bob");
    assert_eq!(code(world.call("notes_list_notes", json!({})).await), "connection_revoked");
    assert_eq!(connect(KEY).await.label, None);
    assert_eq!(whose(&world, "notes_list_notes").await, "ann");
}

#[tokio::test]
async fn a_label_has_one_holder_even_in_a_race() {
    let world = World::new().await;
    let attempts =
        join_all((0..6).map(|_| world.ann().connect("notes").label(" Work").with_keys([("key", KEY)]))).await;
    let mut outcomes: Vec<String> = attempts
        .into_iter()
        .map(|attempt| attempt.map_or_else(|error| error.code().to_string(), |made| made.label.unwrap().to_string()))
        .collect();
    outcomes.sort();
    assert_eq!(outcomes, ["label_taken", "label_taken", "label_taken", "label_taken", "label_taken", "work"]);

    let unlabelled = join_all((0..4).map(|_| world.connect("acme"))).await;
    assert_eq!(
        unlabelled.iter().map(|connection| &connection.label).collect::<std::collections::HashSet<_>>().len(),
        4
    );
}

#[tokio::test]
async fn a_user_has_a_bounded_number_of_connections() {
    let mut limits = Limits::default();
    limits.connections_per_user = 1;
    let world = World::with(|builder, _| builder.limits(limits)).await;
    let first = world.connect("notes").await;
    assert_eq!(code(world.ann().connect("acme").await), "limit_exceeded");
    world.ann().revoke(first.id).await.unwrap();
    world.connect("acme").await;
}

#[tokio::test]
async fn accounts_are_told_apart_even_if_their_ids_are_keys() {
    let world = World::new().await;
    world.upstream.answer(|seen| axum::Json(json!({ "id": seen.header("authorization") })));
    let connection = world.connect("notes").await;
    assert_eq!(code(world.ann().reconnect(&connection.id).with_keys([("key", BOBS_KEY)]).await), "account_mismatch");
    world.ann().reconnect(&connection.id).with_keys([("key", KEY)]).await.unwrap();
}

#[tokio::test]
async fn a_person_can_move_a_name_to_another_account() {
    let (world, none) = (World::new().await, None);
    let (anns, bobs) = (
        world.connect("notes").await.id,
        world.ann().connect("notes").with_keys([("key", BOBS_KEY)]).await.unwrap().id,
    );
    assert_eq!(code(world.ann().rename(&bobs, none).await), "label_taken");
    world.ann().rename(&anns, Some("Old")).await.unwrap();
    assert_eq!(code(world.call("notes_list_notes", json!({})).await), "unknown_action");
    world.ann().rename(&bobs, none).await.unwrap();
    assert_eq!(
        [whose(&world, "notes_list_notes").await, whose(&world, "notes__old__list_notes").await],
        ["bob", "ann"]
    );
}

#[tokio::test]
async fn a_key_that_another_connection_has_too_is_not_cancelled() {
    let world = World::new().await;
    let mut ids = Vec::new();
    for (user, key) in [("x", KEY), ("y", KEY), ("z", "ann-another")] {
        ids.push((user, world.project(user).user(user).connect("notes").with_keys([("key", key)]).await.unwrap().id));
    }
    for ((user, id), outcome) in ids.into_iter().zip([ProviderRevocation::Shared, ProviderRevocation::Confirmed]) {
        let user = world.project(user).user(user);
        user.revoke(&id).await.unwrap();
        world.work().await.unwrap();
        assert_eq!(user.connection(id).await.unwrap().provider_revocation, Some(outcome));
    }
}
