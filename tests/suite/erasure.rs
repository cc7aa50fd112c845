//! Erasing a user or a project.

use std::sync::{Arc, Mutex};

use crate::support::*;

const WHO: &str = "erika@example.test";

/// Gives the user something of every kind.
async fn populate(user: &User) -> Client {
    user.connect("notes").with_keys([("key", format!("ann-{}", new_master_key()))]).await.unwrap();
    user.connect("acme").with_keys([("key", KEY)]).await.unwrap();
    user.connect("acme").await.unwrap();
    let client = Client::new(&user.mcp_endpoint("bot").await.unwrap());
    client.call("notes_list_notes", json!({})).await;
    client
}

async fn everything(world: &World) -> String {
    format!("{:?}{:?}", world.storage.records().await, world.log().await)
}

async fn let_time_pass(arc0: &Arc0, clock: &TestClock) {
    clock.advance(seconds(2_000));
    while arc0.work().await.unwrap() > 0 {}
}

#[tokio::test]
async fn erasing_a_user_leaves_no_trace_of_them_and_touches_nobody_else() {
    let world = World::new().await;
    let (user, others) =
        (world.user(WHO), [populate(&world.ann()).await, populate(&world.project("other").user("ann")).await]);
    let (client, link) = (populate(&user).await, user.connect("notes").await.unwrap());
    world.upstream.take();

    let erasure = user.erase().await.unwrap();
    assert_eq!((erasure.stage, json!(erasure.unconfirmed_apps)), (ErasureStage::Deleted, json!(["acme"])));
    assert_eq!(world.upstream.lines(), ["DELETE /v1/key"]);
    assert_eq!(client.status().await, 401);
    assert_eq!(Browser::of(WHO).get(link.url).await.status, 404);
    assert_eq!(user.erase().await.unwrap(), erasure);

    let_time_pass(&world, &world.clock).await;
    assert_eq!(user.erasure().await.unwrap(), None);
    assert!(!everything(&world).await.contains(WHO));
    assert_eq!(world.log().await.pop().unwrap().event, "user.erased");
    assert_eq!(world.calls().await.len(), 1);
    for other in others {
        assert_eq!(other.call("notes_list_notes", json!({})).await["isError"], false);
    }
    assert_eq!(populate(&user).await.status().await, 200, "the id can be used afresh");
}

#[tokio::test]
async fn the_block_comes_first_and_a_provider_that_is_down_is_waited_for() {
    let world = World::new().await;
    let user = world.user(WHO);
    let (client, link) = (populate(&user).await, user.connect("notes").await.unwrap());
    world.upstream.answer(|_| StatusCode::BAD_GATEWAY);
    assert_eq!(user.erase().await.unwrap().stage, ErasureStage::Revoking);

    assert_eq!(client.status().await, 401);
    assert_eq!(Browser::of(WHO).get(link.url).await.status, 403);
    assert_eq!(code(user.agent("bot").call("arc0_help", json!({ "query": "x" })).await), "permission_denied");
    assert_eq!(code(user.mcp_endpoint("bot").await), "permission_denied");
    assert_eq!(code(user.connect("acme").await), "permission_denied");
    assert_eq!(code(user.connect("acme").with_keys([("key", KEY)]).await), "permission_denied");

    world.upstream.answer(usual);
    world.upstream.take();
    let_time_pass(&world, &world.clock).await;
    assert_eq!(world.upstream.lines(), ["DELETE /v1/key"]);
    assert_eq!(json!(user.erasure().await.unwrap()), json!({ "stage": "deleted", "unconfirmedApps": ["acme"] }));
}

#[tokio::test]
async fn an_erasure_that_is_cut_short_anywhere_is_finished_by_another_replica() {
    for survives in 1..12 {
        let world = World::new().await;
        populate(&world.user(WHO)).await;
        world.upstream.take();
        let mut commits = 0;
        world.storage.on_commit(move |_| {
            commits += 1;
            (commits > survives).then_some(Fault::Fails)
        });
        let _ = world.user(WHO).erase().await;

        world.storage.on_commit(|_| None);
        let acme = HttpApp::new("acme", format!("{}/v1", world.upstream.url));
        let replica = world.replica().app(notes(&world.upstream.url)).app(acme).build().await.unwrap();
        let_time_pass(&replica, &world.clock).await;
        let_time_pass(&replica, &world.clock).await;
        assert!(!everything(&world).await.contains(WHO), "after {survives} commits");
        assert!(world.upstream.lines().contains(&"DELETE /v1/key".into()));
    }
}

#[tokio::test]
async fn what_is_under_way_during_an_erasure_leaves_nothing_behind() {
    for connecting in [true, false] {
        let world = World::new().await;
        let user = world.user(WHO);
        user.connect("acme").with_keys([("key", KEY)]).await.unwrap();
        let erased = user.clone();
        world.upstream.answer_later(move |seen| {
            let erased = erased.clone();
            async move { erased.erase().await.map(|_| usual(&seen)).unwrap() }
        });
        if connecting {
            assert_eq!(code(user.connect("notes").with_keys([("key", KEY)]).await), "permission_denied");
        } else {
            user.agent("bot").call("acme__get", json!({ "path": "/" })).await.unwrap();
        }
        let_time_pass(&world, &world.clock).await;
        assert!(!everything(&world).await.contains(WHO));
    }
}

#[tokio::test]
async fn erasing_a_project_takes_all_of_it_and_the_host_still_hears() {
    let heard = Arc::new(Mutex::new(0));
    let count = heard.clone();
    let world = World::with(|builder, _| {
        builder.on_event(move |event: Event| {
            *count.lock().unwrap() += usize::from(event.kind == EventKind::ConnectionRevoked);
            async { Ok(()) }
        })
    })
    .await;
    let (project, neighbour) = (world.project("doomed"), populate(&world.project("doomed-not").user("ann")).await);
    project.set_tool_mode(ToolMode::Direct).await.unwrap();
    let client = populate(&project.user("ann")).await;
    for number in 0..230 {
        ReadyConnection::new(project.user(number.to_string()).connect("acme")).add().await.unwrap();
    }

    assert_eq!(project.erase().await.unwrap().stage, ErasureStage::Deleted);
    assert_eq!(client.status().await, 401);
    assert_eq!(code(project.user("new").mcp_endpoint("bot").await), "permission_denied");
    assert_eq!(code(project.set_tool_mode(ToolMode::Meta).await), "permission_denied");
    while world.work().await.unwrap() > 0 {}
    assert_eq!(*heard.lock().unwrap(), 232);

    let_time_pass(&world, &world.clock).await;
    assert!(world.storage.records().await.iter().all(|record| record.key.project != "doomed"));
    assert_eq!(project.audit(&AuditFilter::default(), 9).await.unwrap(), []);
    assert_eq!(neighbour.call("notes_list_notes", json!({})).await["isError"], false);
}

#[tokio::test]
async fn a_users_erasure_that_ends_after_their_projects_leaves_no_audit_entry() {
    let world = World::new().await;
    let project = world.project("doomed");
    project.erase().await.unwrap();
    world.clock.advance(seconds(1_000));
    project.user("ann").erase().await.unwrap();
    for _ in 0..40 {
        world.clock.advance(seconds(100));
        while world.work().await.unwrap() > 0 {}
    }
    assert_eq!(project.erasure().await.unwrap(), None);
    assert_eq!(project.audit(&AuditFilter::default(), 9).await.unwrap(), []);
}

#[tokio::test]
async fn a_script_that_erases_leaves_the_events_for_replicas_that_listen() {
    let (world, heard) = (World::new().await, crate::events::Heard::default());
    populate(&world.user(WHO)).await;
    world.user(WHO).erase().await.unwrap();
    let listening = world.replica().on_event(heard.clone()).build().await.unwrap();
    let_time_pass(&listening, &world.clock).await;
    assert_eq!(heard.kinds().iter().filter(|kind| **kind == "connection.revoked").count(), 2);
    let_time_pass(&listening, &world.clock).await;
    assert!(!everything(&world).await.contains(WHO));
}

#[tokio::test]
async fn a_connection_that_cannot_be_read_delays_an_erasure_by_a_day_at_most() {
    use arc0_core::storage::*;

    let world = World::new().await;
    let key = RecordKey::new(DEFAULT_PROJECT, "connection", "conn_damaged");
    let record =
        Record { key, version: Version::random(), body: "?".into(), lookups: vec![format!("user:{WHO}")], due: None };
    world
        .storage
        .commit(&Commit { writes: vec![Write::Put(record, Expect::Absent)], audit: Vec::new() })
        .await
        .unwrap();
    assert_eq!(world.user(WHO).erase().await.unwrap().stage, ErasureStage::Revoking);
    world.clock.advance(seconds(86_400));
    let_time_pass(&world, &world.clock).await;
    let_time_pass(&world, &world.clock).await;
    assert!(!everything(&world).await.contains(WHO));
}
