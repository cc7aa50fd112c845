//! The audit log comes before a write, and before every reply.

use crate::support::*;

fn fail_entries(world: &World, outcome: &'static str) {
    world
        .storage
        .on_commit(move |commit| commit.audit.iter().any(|entry| entry.outcome == outcome).then_some(Fault::Fails));
}

#[tokio::test]
async fn a_write_is_logged_before_it_is_sent() {
    let world = World::new().await;
    let connection = world.connect("notes").await;
    let project = world.project(DEFAULT_PROJECT);
    world.upstream.answer_later(move |_| {
        let project = project.clone();
        async move { project.audit(&AuditFilter::default(), 1).await.unwrap().remove(0).outcome.into_response() }
    });
    let arguments = json!({ "action": "notes_create_note", "arguments": { "text": "private words" } });
    assert_eq!(world.call("execute_action", arguments).await.unwrap().text(), "started");

    let [started, done] = &world.calls().await[..] else { panic!("not two entries") };
    assert!(started.call_id.is_some() && started.call_id == done.call_id);
    let fields = [&done.user, &done.agent, &done.action, &done.connection].map(|field| field.as_deref().unwrap());
    assert_eq!((fields, done.outcome.as_str()), (["ann", "bot", "notes_create_note", connection.id.as_str()], "ok"));
    assert_eq!(done.detail["rules"], json!(["default.write"]));
    assert!(!world.storage.dump().contains("private words"));
}

#[tokio::test]
async fn refusals_failures_and_changes_are_logged() {
    let world = World::new().await;
    let connection = world.connect("notes").await;
    world.upstream.answer(|_| StatusCode::NOT_FOUND);
    for tool in ["notes_delete_note", "no\0such\ntool", "notes_list_notes"] {
        world.call(tool, json!({})).await.unwrap_err();
    }
    world.upstream.answer(usual);
    world
        .client()
        .await
        .ask("manage_connections", json!({ "operation": "revoke", "connectionId": connection.id, "confirm": true }))
        .await;
    world.work().await.unwrap();

    let line = |entry: &AuditEntry| {
        let parts = [
            Some(&*entry.event),
            Some(&*entry.outcome),
            entry.action.as_deref(),
            entry.detail.get("code").and_then(Value::as_str),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let expected = [
        "connection.created ok",
        "call refused notes_delete_note invalid_arguments",
        "call refused no such tool unknown_action",
        "call failed notes_list_notes provider_error",
        "key.issued ok",
        "connection.revoking ok",
        "call ok manage_connections",
        "connection.revoked ok",
    ];
    assert_eq!(world.log().await.iter().map(line).collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn what_cannot_be_logged_is_not_sent_or_shown() {
    let world = World::new().await;
    world.connect("notes").await;
    world.upstream.take();
    fail_entries(&world, "started");
    assert!(world.call("notes_create_note", json!({ "text": "x" })).await.unwrap_err().is_retryable());
    assert_eq!(world.upstream.lines(), [""; 0]);

    fail_entries(&world, "ok");
    assert_eq!(code(world.call("notes_list_notes", json!({})).await), "unavailable");
    let written = world.call("notes_create_note", json!({ "text": "x" })).await;
    assert_eq!(written.unwrap().json(), Some(json!({ "for": "ann" })), "a write that happened keeps its result");
}

#[tokio::test]
async fn a_call_is_logged_to_its_end_when_the_caller_leaves() {
    let world = World::new().await;
    world.connect("notes").await;
    world.upstream.take();
    let release = std::sync::Arc::new(tokio::sync::Notify::new());
    let held = release.clone();
    world.upstream.answer_later(move |_| {
        futures_util::FutureExt::map(held.clone().notified_owned(), |()| "done".into_response())
    });
    tokio::select! {
        _ = world.call("notes_create_note", json!({ "text": "x" })) => panic!("it was held"),
        () = eventually(async || !world.upstream.take().is_empty()) => {}
    }
    release.notify_one();
    world.shutdown().await;
    assert_eq!(world.calls().await.pop().unwrap().outcome, "ok");
}

#[tokio::test]
async fn a_redirected_write_may_have_been_made_and_odd_arguments_are_logged() {
    let world = World::new().await;
    world.connect("notes").await;
    world.upstream.answer(|_| axum::response::Redirect::to("/v1/notes/7"));
    assert_has(
        world.call("notes_create_note", json!({ "text": "x" })).await.unwrap_err().message(),
        "may have been made",
    );
    assert_eq!(code(world.call("notes_list_notes", json!("text")).await), "invalid_arguments");
    assert_eq!(
        world.calls().await.iter().map(|entry| &entry.outcome).collect::<Vec<_>>(),
        ["started", "unknown", "refused"]
    );
}

#[tokio::test]
async fn concurrent_calls_share_commits_and_each_waits_for_its_own_entry() {
    let world = World::new().await;
    world.storage.commits.lock().unwrap().clear();
    let logged_by_then = async |project: usize| {
        let project = world.project(format!("p{}", project % 3));
        let call_id =
            project.user("ann").agent("bot").call("arc0_help", json!({ "query": "x" })).await.unwrap().call_id;
        assert_eq!(project.audit(&AuditFilter { call_id, ..AuditFilter::default() }, 9).await.unwrap().len(), 1);
    };
    futures_util::future::join_all((0..200).map(logged_by_then)).await;
    let commits = world.storage.commits.lock().unwrap().len();
    assert!(commits <= 20, "{commits} commits");

    world.connect("notes").await;
    world.upstream.take();
    fail_entries(&world, "started");
    let writes =
        futures_util::future::join_all((0..20).map(|_| world.call("notes_create_note", json!({ "text": "x" })))).await;
    assert!(writes.iter().all(Result::is_err));
    assert_eq!(world.upstream.lines(), [""; 0]);
}

#[tokio::test]
async fn entries_are_kept_for_ever_unless_retention_is_set() {
    let world = World::new().await;
    world.call("old_call", json!({})).await.unwrap_err();
    world.clock.advance(seconds(3_650 * 86_400));
    world.call("new_call", json!({})).await.unwrap_err();
    world.work().await.unwrap();
    assert_eq!(world.calls().await.len(), 2);
    world.replica().audit_retention(seconds(86_400)).build().await.unwrap().work().await.unwrap();
    assert_eq!(
        world.calls().await.iter().map(|entry| entry.action.as_deref().unwrap()).collect::<Vec<_>>(),
        ["new_call"]
    );
}

#[tokio::test]
async fn the_log_is_read_by_time_and_by_page() {
    let world = World::new().await;
    let start = world.clock.now();
    for tool in ["a", "b", "c", "d"] {
        world.call(tool, json!({})).await.unwrap_err();
        world.clock.advance(seconds(1));
    }
    let mut filter =
        AuditFilter { since: Some(start + seconds(1)), until: Some(start + seconds(3)), ..AuditFilter::default() };
    let mut actions = Vec::new();
    while let Some(entry) = world.project(DEFAULT_PROJECT).audit(&filter, 1).await.unwrap().pop() {
        actions.extend(entry.action);
        filter.before_id = Some(entry.id);
    }
    assert_eq!(actions, ["c", "b"]);
}
