use super::*;

#[tokio::test]
async fn a_limit_holds_across_replicas_and_doors_and_says_when_to_retry() {
    let (world, _) = governed("", |builder| builder).await;
    let project = world.project(DEFAULT_PROJECT);
    assert_eq!(project.settings().await.unwrap().calls_per_minute, 600);
    project.set_rate_limit(4).await.unwrap();
    world.clock.set(world.clock.now().truncate_to_minute() + seconds(80));
    let (other, client) =
        (world.replica().app(notes(&world.upstream.url)).build().await.unwrap(), world.client().await);
    let elsewhere = other.user("ann").agent("bot");
    let calls = futures_util::future::join_all(
        (0..5)
            .flat_map(|_| [elsewhere.clone(), world.ann().agent("bot")])
            .map(async |agent| agent.call("notes_list_notes", json!({})).await),
    );
    assert_eq!((calls.await.iter().filter(|call| call.is_ok()).count(), world.upstream.lines().len()), (4, 4));

    for client in client.in_each_revision() {
        let error = client.call("notes_list_notes", json!({})).await["structuredContent"]["error"].take();
        assert_eq!((&error["code"], &error["retryAfterSeconds"]), (&json!("rate_limited"), &json!(40)));
    }
    let refused = rest(&world, &client.key, "notes_list_notes").send().await.unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers()["retry-after"].to_str().unwrap()), (429, "40"));
    assert_eq!(client.status().await, 200, "a client can still start");
    world.ann().agent("other").call("notes_list_notes", json!({})).await.unwrap();
    world.ann().service("bot").call("notes_list_notes", json!({})).await.unwrap();
    world.user("bob").agent("bot").call("arc0_help", json!({ "query": "" })).await.unwrap();

    world.clock.advance(seconds(40));
    world.call("notes_list_notes", json!({})).await.unwrap();
    while world.work().await.unwrap() > 0 {}
    let refusals: Value = world
        .log()
        .await
        .into_iter()
        .filter(|entry| entry.outcome == "refused")
        .map(|entry| json!([entry.event, entry.detail.get("refusals")]))
        .collect();
    assert_eq!(refusals, json!([["call", null], ["rate_limit.exceeded", 11]]));
}

#[tokio::test]
async fn strangers_are_bounded_and_cannot_shut_others_out() {
    let mut limits = Limits::default();
    limits.failures_per_minute = 3;
    let address = |request: &http::request::Parts| request.headers.get("x-real-ip")?.to_str().ok()?.parse().ok();
    let (world, _) = governed("", |builder| builder.limits(limits).client_address(address)).await;
    let status = async |path: &str, from: &str| {
        http()
            .post(format!("{}{path}", world.url))
            .header("x-real-ip", from)
            .bearer_auth("wrong")
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    let paths = ["/mcp", "/connect/x", "/approvals/x", "/api/agent/v1/capabilities/x"];
    let mut seen = Vec::new();
    for (number, path) in paths.iter().chain(&paths).enumerate() {
        seen.push(status(path, &format!("2001:db8::{number}")).await);
    }
    assert_eq!(seen, [401, 404, 404, 429, 429, 429, 429, 429]);
    assert_eq!(status("/mcp", "192.0.2.1").await, 401);
    let client = world.client().await;
    assert_eq!(answer(rest(&world, &client.key, "notes_list_notes").header("x-real-ip", "2001:db8::1")).await.0, 200);
    world.clock.advance(seconds(60));
    assert_eq!(status("/mcp", "2001:db8::1").await, 401);
}
