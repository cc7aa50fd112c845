//! An OpenAPI app from its document to its tools.

use super::*;

#[tokio::test]
async fn writes_appear_once_the_connection_allows_them() {
    let world = open_world().await;
    let (_, connection) = world.pets(PETS).await;
    let create = json!({ "operation": "createPet", "arguments": { "body": { "name": "Rex", "mother": null } } });
    assert_eq!(world.tool_names().await, ["pets__call", "pets__describe", "pets__search"]);
    assert_eq!(strings(&world.search("pet").await["actions"], "effect"), ["read"; 3]);
    for tool in ["pets__call", "pets__call_write"] {
        assert_eq!(code(world.call(tool, create.clone()).await), "read_only");
    }
    assert_eq!(code(world.call("pets_createPet", create["arguments"].clone()).await), "read_only");
    assert_eq!(code(world.call("pets__describe", json!({ "operation": "createPet" })).await), "read_only");
    assert_eq!(world.upstream.lines(), [""; 0]);

    assert!(world.ann().edit(&connection.id).allow_writes(true).await.unwrap().allow_writes);
    world.ann().reconnect(&connection.id).with_keys([("key", KEY)]).await.unwrap();
    assert!(world.tool_names().await.contains(&"pets__call_write".into()));
    assert_eq!(code(world.call("pets__call", create.clone()).await), "invalid_arguments");
    world.call("pets__call_write", create).await.unwrap();
    assert_eq!(world.upstream.last().json(), json!({ "name": "Rex", "mother": null }));
    let logged = world.calls().await.pop().unwrap();
    assert_eq!(logged.action.as_deref(), Some("pets_createPet"));
}

#[tokio::test]
async fn policy_sees_the_operation_whichever_tool_reaches_it() {
    let world = open_world().await;
    world.pets(PETS).await;
    let policy = Policy::from_toml("[[rules]]\nname = 'r'\ndecision = 'deny'\nactions = ['pets_getPet']").unwrap();
    world.project(DEFAULT_PROJECT).set_policy(policy).await.unwrap();
    for operation in ["getPet", "pets_getPet", "GET /pets/{id}"] {
        let call = json!({ "operation": operation, "arguments": { "id": "1" } });
        assert_eq!(code(world.call("pets__call", call).await), "policy_denied");
    }
    let found = world.call("pets__search", json!({ "query": "get a pet" })).await.unwrap().json().unwrap();
    assert!(!strings(&found["actions"], "name").contains(&"pets_getPet".into()));
    assert_eq!(code(world.call("pets__call", json!({ "operation": "pets__call" })).await), "unknown_action");
}

#[tokio::test]
async fn a_big_schema_is_shortened_and_can_be_read_in_parts() {
    let fields = |each: Value| (0..60).map(|number| (format!("field{number}"), each.clone())).collect::<Value>();
    let inner = json!({ "properties": fields(json!({ "type": "integer", "description": "A count of something." })) });
    let body = json!({ "name": "b", "in": "body", "schema": { "properties": fields(json!({ "$ref": "#/definitions/Inner" })) } });
    let world = open_world().await;
    let (_, connection) = world.pets(json!({ "swagger": "2.0", "paths": { "/big": { "post": { "parameters": [body] } } }, "definitions": { "Inner": inner } })).await;
    world.ann().edit(&connection.id).allow_writes(true).await.unwrap();

    let found = world.search("big").await["actions"][0].take();
    assert!(found["inputSchema"].to_string().len() <= 4_000);
    assert_has(found["note"].as_str().unwrap(), "pets__describe");
    let part = world.call("pets__describe", json!({ "operation": found["name"], "part": "body.field7" })).await;
    assert_eq!(part.unwrap().json().unwrap()["inputSchema"], inner);
    let wrong = world.call("pets_post_big", json!({ "body": { "field7": { "field9": "many" } } })).await;
    assert_has(wrong.unwrap_err().message(), "body/field7/field9");
}

#[tokio::test]
async fn an_odd_operation_costs_only_itself_and_nothing_is_fetched() {
    let world = open_world().await;
    let outside = json!({ "$ref": format!("{}/other.json#/a", world.upstream.url) });
    let paths = json!({
        "/a": { "get": { "operationId": "search" }, "trace": {}, "put": 7 },
        "/b": { "get": { "parameters": [outside] } },
        "/c/{": { "get": {} },
        "/d": { "get": { "operationId": "same", "parameters": [{ "name": "q", "in": "query", "schema": outside }] } },
        "/e": { "get": { "operationId": "same", "parameters": [{ "name": "q", "in": "query", "schema": { "$ref": "#/loop" } }] } },
    });
    let (added, _) = world.pets(json!({ "openapi": "3.1.0", "paths": paths, "loop": { "$ref": "#/loop" } })).await;
    let skipped: Vec<_> = added.oddities.iter().filter(|odd| odd.skipped).map(|odd| odd.place.as_str()).collect();
    assert_eq!((skipped, added.oddities.len()), (vec!["PUT /a", "TRACE /a", "GET /b", "GET /c/{"], 6));
    assert_eq!(strings(&world.search("").await["actions"], "name")[..3], ["pets_get_a", "pets_get_e", "pets_same"]);
    assert_eq!(world.upstream.lines(), [""; 0]);
}

#[tokio::test]
async fn what_is_no_document_is_refused_with_its_cause() {
    let world = open_world().await;
    let bomb: String =
        (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))).collect();
    let wide_bomb = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(1_000));
    for (document, cause) in [
        (" ".repeat((64 << 20) + 1), "too large"),
        ("{\"a\":".repeat(100_000), "nested too deeply"),
        (format!("a: {}", "[".repeat(1_000_000)), "nested too deeply"),
        (format!("a: {}{}", "[".repeat(200), "]".repeat(200)), "nested too deeply"),
        (format!("a0: &a0 lol\n{bomb}"), "YAML aliases"),
        (wide_bomb, "YAML aliases"),
        ("\u{FEFF}\n<!DOCTYPE html><title>Docs</title>".into(), "HTML page"),
        ("{\"openapi\": ".into(), "not valid JSON"),
        ("name: compose".into(), "not an OpenAPI document"),
        ("swagger: '1.2'".into(), "version is `1.2`"),
        ("openapi: 3.0.0\npaths: { /a: { get: {} } }".into(), "give a base URL"),
        (String::new(), "empty"),
    ] {
        assert_has(world.add(NewApp::openapi("bad", document)).await.unwrap_err().message(), cause);
    }
    assert_eq!(world.project(DEFAULT_PROJECT).apps().await.unwrap(), []);
}

#[tokio::test]
async fn a_document_means_the_same_however_it_was_saved() {
    let merged = PETS.replace(
        "get: { operationId: getPet,",
        "GET: { <<: { operationId: getPet }, x-big: -99999999999999999999, 200: !odd a,",
    );
    let utf16 = format!("\u{FEFF}{PETS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = yaml_serde::from_str::<Value>(PETS).unwrap().to_string();
    let mut seen = Vec::new();
    for document in [
        PETS.into(),
        format!("\u{FEFF}{}", PETS.replace('\n', " \r\n")).into_bytes(),
        utf16,
        format!("\u{FEFF} {json}").into(),
        merged.into(),
    ] {
        let world = open_world().await;
        world.add(NewApp::openapi("pets", document)).await.unwrap();
        ReadyConnection::new(world.ann().connect("pets").allow_writes()).add().await.unwrap();
        let mut found = world.search("pet").await;
        found["actions"].as_array_mut().unwrap().iter_mut().for_each(|action| drop(action["connection"].take()));
        seen.push(found);
    }
    seen.dedup();
    assert_eq!(seen.len(), 1);
}

#[tokio::test]
async fn a_documents_servers_are_not_trusted_and_a_new_one_needs_a_reconnect() {
    let (world, other) = (World::new().await, Upstream::start().await);
    let document = PETS.replace("https://{region}.pets.test", &other.url);
    world.upstream.answer(move |_| document.clone());
    let at_mock = || NewApp::openapi_at("pets", format!("{}/spec", world.upstream.url));
    assert_has(world.add(at_mock()).await.unwrap_err().message(), "not a public address");
    assert_eq!(world.upstream.lines(), [""; 0]);
    assert_has(world.add(at_mock().trusted()).await.unwrap_err().message(), other.host());

    let (_, connection) = world.pets(PETS).await;
    world.add(at_mock().base_url(&other.url).trusted()).await.unwrap();
    assert_eq!(code(world.call("pets_listPets", json!({})).await), "reconnect_required");
    assert_eq!(world.ann().connection(&connection.id).await.unwrap().status, ConnectionStatus::ReconnectRequired);
    assert_eq!(other.lines(), [""; 0]);
}

#[tokio::test]
async fn an_app_belongs_to_its_project_on_every_replica_until_it_is_removed() {
    let world = World::new().await;
    let (project, (_, connection)) = (world.project(DEFAULT_PROJECT), world.pets(PETS).await);
    let replica = world.replica().build().await.unwrap();
    replica.user("ann").agent("bot").call("pets_listPets", json!({})).await.unwrap();
    assert_eq!(code(world.project("other").user("ann").connect("pets").await), "not_found");
    assert_has(world.add(NewApp::api("notes", "https://a.test")).await.unwrap_err().message(), "is taken");

    assert_has(project.remove_app("pets").await.unwrap_err().message(), "Revoke them first");
    world.ann().revoke(&connection.id).await.unwrap();
    assert_eq!(code(world.call("pets_listPets", json!({})).await), "connection_revoked");
    world.work().await.unwrap();
    project.remove_app("pets").await.unwrap();
    assert!(world.storage.records().await.iter().all(|record| record.key.kind != "chunk"));
}

#[tokio::test]
async fn the_builder_offers_a_document_to_every_project() {
    let world =
        World::bare(|builder, upstream| builder.offer(NewApp::openapi("pets", PETS).base_url(&upstream.url))).await;
    let user = world.project("any").user("ann");
    user.connect("pets").with_keys([("key", KEY)]).await.unwrap();
    assert_eq!(
        user.agent("bot").call("pets_getPet", json!({ "id": "7" })).await.unwrap().json(),
        Some(json!({ "for": "ann" }))
    );
}

#[tokio::test]
async fn one_operations_401_does_not_end_the_connection() {
    let world = open_world().await;
    world.pets(PETS).await;
    world.upstream.answer(|seen| if seen.uri.path() == "/v1/me" { StatusCode::OK } else { StatusCode::UNAUTHORIZED });
    assert_eq!(code(world.call("pets_listPets", json!({})).await), "provider_error");
    world.upstream.answer(|_| StatusCode::UNAUTHORIZED);
    assert_eq!(code(world.call("pets_listPets", json!({})).await), "reconnect_required");
}

#[tokio::test]
async fn schemas_that_circle_or_run_on_still_check_a_call() {
    let to = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    let link = |number: usize| (number.to_string(), json!({ "properties": { "next": to(&(number + 1).to_string()) } }));
    let mut definitions: Value = (0..2_000).map(link).collect();
    definitions["Pet"] = json!({ "oneOf": [to("Cat")], "properties": { "chain": to("0") } });
    definitions["Cat"] = json!({ "allOf": [to("Pet"), { "properties": { "lives": { "type": "integer" } } }] });
    let paths = json!({ "/a": { "post": { "parameters": [{ "name": "b", "in": "body", "schema": to("Pet") }] } } });
    let world = open_world().await;
    let (_, connection) = world.pets(json!({ "swagger": "2.0", "paths": paths, "definitions": definitions })).await;
    world.ann().edit(&connection.id).allow_writes(true).await.unwrap();
    world.upstream.answer(|_| "ok");
    world.call("pets_post_a", json!({ "body": { "lives": 9 } })).await.unwrap();
    assert_eq!(code(world.call("pets_post_a", json!({ "body": { "lives": "nine" } })).await), "invalid_arguments");
}
