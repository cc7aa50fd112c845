//! Runtime keys.

use crate::support::*;

#[tokio::test]
async fn a_key_expires_and_is_swept() {
    let world = World::new().await;
    let endpoint = world.ann().mcp_endpoint("bot").await.unwrap();
    assert_eq!(endpoint.expires_at, world.clock.now() + seconds(3_600));
    world.clock.advance(seconds(3_599));
    assert_eq!(Client::new(&endpoint).status().await, 200);
    world.clock.advance(seconds(1));
    assert_eq!(Client::new(&endpoint).status().await, 401);
    assert_eq!(world.ann().keys().await.unwrap(), []);
    world.work().await.unwrap();
    assert!(world.storage.records().await.iter().all(|record| record.key.kind != "key"));
    assert_eq!(code(world.ann().mcp_endpoint("bot").expires_in(std::time::Duration::MAX).await), "invalid_arguments");
}

#[tokio::test]
async fn a_revoked_key_fails_its_next_call_and_no_other_does() {
    let world = World::new().await;
    let (endpoint, other) = (world.ann().mcp_endpoint("bot").await.unwrap(), world.client().await);
    assert_eq!(Client::new(&endpoint).status().await, 200);
    assert_eq!(code(world.user("bob").revoke_key(&endpoint.id).await), "not_found");
    world.replica().build().await.unwrap().user("ann").revoke_key(&endpoint.id).await.unwrap();
    assert_eq!((Client::new(&endpoint).status().await, other.status().await), (401, 200));
    assert_eq!(world.ann().keys().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_key_goes_in_one_of_two_headers_and_nowhere_else() {
    let world = World::new().await;
    let client = world.client().await;
    let status = async |name: &str, value: String| {
        client.request("tools/list", json!({})).header(name, value).send().await.unwrap().status()
    };
    assert_eq!(status("api-key", client.key.clone()).await, 200);
    assert_eq!(status("authorization", format!("bearer  {}", client.key)).await, 200);
    assert_eq!(status("authorization", format!("Bearer {}", client.key.replacen("_rk_", "_rk_A", 1))).await, 401);

    let in_query = Client { url: format!("{}?api-key={}", client.url, client.key), ..client.clone() };
    let refused = in_query.request("tools/list", json!({})).send().await.unwrap();
    assert_eq!(refused.status(), 401);
    assert!(refused.headers()["www-authenticate"].to_str().unwrap().starts_with("Bearer resource_metadata="));

    let link = world.ann().connect("notes").await.unwrap();
    let link_as_key = link.url.path().rsplit('/').next().unwrap().replace("_ln_", "_rk_");
    assert_eq!(status("api-key", link_as_key).await, 401);
}

#[tokio::test]
async fn permissions_decide_what_a_key_may_do() {
    let world = World::direct().await;
    let id = world.connect("notes").await.id;
    let executes = Client::new(&world.ann().mcp_endpoint("bot").await.unwrap());
    assert_eq!(
        executes.ask("manage_connections", json!({ "operation": "status", "connectionId": id })).await["status"],
        "active"
    );
    for operation in ["connect", "reconnect", "revoke"] {
        let arguments = json!({ "operation": operation, "app": "notes", "connectionId": id, "confirm": true });
        assert_eq!(executes.refusal("manage_connections", arguments).await, "permission_denied");
    }

    let connects = Client::new(&world.ann().mcp_endpoint("bot").permissions([Permission::Connect]).await.unwrap());
    assert!(!connects.tools().await.iter().any(|tool| tool.starts_with("notes")));
    assert_eq!(connects.refusal("notes_list_notes", json!({})).await, "permission_denied");
}
