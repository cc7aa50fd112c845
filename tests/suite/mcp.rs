//! The endpoint's wire, in each revision.

use crate::support::*;

#[tokio::test]
async fn every_revision_is_served_at_one_url_with_no_session() {
    let world = World::direct().await;
    world.connect("notes").await;
    let [new, old @ ..] = world.client().await.in_each_revision();
    let mut supported = new.result("server/discover", json!({})).await["supportedVersions"].as_array().unwrap().clone();
    supported.reverse();
    assert_eq!(supported, REVISIONS);
    let list = new.result("tools/list", json!({})).await;
    assert_eq!(
        (&list["ttlMs"], &list["cacheScope"], &list["nextCursor"]),
        (&json!(0), &json!("private"), &Value::Null)
    );

    for client in &old {
        let hello = json!({ "protocolVersion": client.revision, "capabilities": {}, "clientInfo": { "name": "c", "version": "1" } });
        let response = client.send("initialize", hello).await;
        assert!(!response.headers().contains_key("mcp-session-id"));
        assert_eq!(response.json::<Value>().await.unwrap()["result"]["protocolVersion"], client.revision);
    }
    for client in old.iter().chain([&new]) {
        assert_eq!(client.tools().await, strings(&list["tools"], "name"));
        assert_eq!(client.call("notes_list_notes", json!({})).await["content"][0]["text"], r#"{"for":"ann"}"#);
    }
    assert_eq!(http().get(&new.url).bearer_auth(&new.key).send().await.unwrap().status(), 405);
}

#[tokio::test]
async fn a_batch_is_answered_in_order_and_a_revocation_in_it_holds() {
    let world = World::new().await;
    let id = world.connect("notes").await.id;
    let client = world.client().await;
    let call = |id: u8, name: &str, arguments| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let post = |batch: Value| http().post(&client.url).bearer_auth(&client.key).json(&batch);

    let revoke = json!({ "operation": "revoke", "connectionId": id, "confirm": true });
    let batch = json!([call(1, "notes_list_notes", json!({})), notification, call(2, "manage_connections", revoke), call(3, "notes_list_notes", json!({})), { "id": 4 }]);
    let replies: Vec<Value> = post(batch.clone()).send().await.unwrap().json().await.unwrap();
    let outcomes: Value =
        replies.iter().map(|reply| json!([reply["id"], reply["result"]["isError"], reply["error"]["code"]])).collect();
    assert_eq!(outcomes, json!([[1, false, null], [2, false, null], [3, true, null], [4, null, -32600]]));

    assert_eq!(post(json!([notification])).send().await.unwrap().status(), 202);
    assert_eq!(post(vec![notification; 21].into()).send().await.unwrap().status(), 400);
    assert_eq!(post(batch).header("mcp-protocol-version", "2025-06-18").send().await.unwrap().status(), 400);
}

#[tokio::test]
async fn foreign_origins_and_hosts_are_refused_unless_allowed() {
    let world =
        World::with(|builder, _| builder.allow_origin("https://Claude.test/").allow_host_header("backend:8080")).await;
    let client = world.client().await;
    for (name, value, status) in [
        ("origin", world.url.trim_end_matches("/agents"), 200),
        ("origin", "https://claude.test", 200),
        ("origin", "https://claude.test:444", 403),
        ("origin", "https://evil.test", 403),
        ("origin", "null", 403),
        ("host", "backend", 200),
        ("host", "localhost:1", 200),
        ("host", "evil.test", 403),
        ("accept", "application/json", 200),
    ] {
        let response =
            client.request("tools/list", json!({})).bearer_auth(&client.key).header(name, value).send().await.unwrap();
        assert_eq!(response.status(), status, "{name}: {value}");
    }
}

#[tokio::test]
async fn a_request_is_bounded_and_malformed_ones_are_refused() {
    let mut limits = Limits::default();
    limits.request_bytes = 10_000;
    let world = World::with(|builder, _| builder.limits(limits)).await;
    let client = world.client().await;
    let large =
        client.send("tools/call", json!({ "name": "arc0_help", "arguments": { "query": "x".repeat(10_000) } })).await;
    assert_eq!(large.status(), 413);
    assert_has(large.text().await.unwrap(), "larger than 10000 bytes");
    for body in ["", "{", "7", &"[".repeat(5_000), &"{\"a\":".repeat(1_000)] {
        let request = http()
            .post(&client.url)
            .bearer_auth(&client.key)
            .header("content-type", "application/json")
            .body(body.to_owned());
        assert!(request.send().await.unwrap().status().is_client_error());
    }
}

#[tokio::test]
async fn the_short_way_answers_as_rmcp_does() {
    let world = World::direct().await;
    world.connect("notes").await;
    let requests = [
        ("tools/list", json!({})),
        ("tools/list", json!({ "cursor": "x" })),
        ("tools/call", json!({ "name": "notes_list_notes" })),
        ("tools/call", json!({ "name": "notes_list_notes", "arguments": null })),
        ("tools/call", json!({ "name": "notes_create_note", "arguments": { "text": 5 } })),
        ("tools/call", json!({ "name": "notes_list_notes", "arguments": [] })),
        ("tools/call", json!({ "name": "notes_list_notes", "_meta": { "progressToken": 1 } })),
        (
            "tools/call",
            json!({ "name": "notes_delete_note", "arguments": { "id": "1" }, "_meta": { "elicitation": { "url": {} } } }),
        ),
        ("tools/call", json!({ "name": "search_actions", "arguments": { "query": "note" } })),
        ("tools/call", json!({ "name": "nothing" })),
        ("tools/call", json!({})),
    ];
    for client in world.client().await.in_each_revision() {
        for (method, params) in &requests {
            let answer = async |unusual: &str| {
                let response = client
                    .request(method, params.clone())
                    .header(unusual, "1")
                    .bearer_auth(&client.key)
                    .send()
                    .await
                    .unwrap();
                let (status, kind) = (response.status(), response.headers().get("content-type").cloned());
                let text = response.text().await.unwrap();
                (
                    status,
                    kind,
                    text.split("call_")
                        .map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit()))
                        .collect::<String>(),
                )
            };
            assert_eq!(answer("x-plain").await, answer("mcp-unusual").await, "{} {params}", client.revision);
        }
    }
}
