use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use futures_util::future::join_all;

use super::*;
use crate::control::rest;

#[tokio::test]
async fn a_code_needs_its_verifier_client_and_redirect_and_works_once() {
    let world = World::new().await;
    let (client, other) = (Applicant::register(&world.url).await, Applicant::register(&world.url).await);
    let code = client.code(&[]).await;
    for change in [
        ("code_verifier", ""),
        ("code_verifier", CHALLENGE),
        ("client_id", &other.id),
        ("client_id", ""),
        ("redirect_uri", "http://127.0.0.1:1/callback"),
    ] {
        assert_refused(client.redeem(&code, &[change]).await, "invalid_grant");
    }
    assert_refused(client.redeem(&code, &[("grant_type", "password")]).await, "unsupported_grant_type");
    let tokens = client.redeem(&code, &[("redirect_uri", REDIRECT)]).await.1;
    assert_eq!(client.at("/mcp", &tokens).status().await, 200);
    assert_refused(client.redeem(&code, &[]).await, "invalid_grant");
    assert_eq!(client.at("/mcp", &tokens).status().await, 401, "a second use ends what the first was given");
    assert!(
        [&code, tokens["access_token"].as_str().unwrap(), tokens["refresh_token"].as_str().unwrap()]
            .iter()
            .all(|secret| !world.storage.dump().contains(secret))
    );

    let code = client.code(&[]).await;
    assert_eq!(
        join_all((0..20).map(|_| client.redeem(&code, &[]))).await.iter().filter(|(status, _)| *status == 200).count(),
        1
    );
    let code = client.code(&[]).await;
    world.clock.advance(seconds(300));
    assert_refused(client.redeem(&code, &[]).await, "invalid_grant");
}

#[tokio::test]
async fn a_token_is_bound_to_its_user_project_and_endpoint() {
    let world = World::new().await;
    let client = Applicant::register(&world.url).await;
    for (resource, expected) in [("/u/ann", [401, 200, 403]), ("/mcp/", [200, 401, 401]), ("", [200, 200, 403])] {
        let tokens = client.sign_in(&[("resource", &format!("{}{resource}", world.url))]).await;
        assert_eq!(
            join_all(["/mcp", "/u/ann", "/u/bob"].map(async |route| client.at(route, &tokens).status().await)).await,
            expected
        );
    }
    let code = client.code(&[("resource", &format!("{}/u/ann", world.url))]).await;
    for route in ["/mcp", "/u/bob"] {
        assert_refused(client.redeem(&code, &[("resource", &format!("{}{route}", world.url))]).await, "invalid_target");
    }

    let tokens = client.sign_in(&[]).await;
    let (agent, refresh) = (client.at("/mcp", &tokens), tokens["refresh_token"].as_str().unwrap());
    let payload = BASE64.decode(&agent.key["arc0_at_".len()..]).unwrap();
    let elsewhere =
        format!("arc0_at_{}", BASE64.encode([payload.strip_suffix(b"default").unwrap(), b"other"].concat()));
    for key in [elsewhere, refresh.into(), refresh.replace("_rt_", "_at_"), code] {
        assert_eq!(Client { key, ..agent.clone() }.status().await, 401);
    }
    assert_eq!(answer(rest(&world, &agent.key, "arc0_help")).await.0, 401);
    assert_eq!(http().post(format!("{}?access_token={}", agent.url, agent.key)).send().await.unwrap().status(), 401);
    world.clock.advance(seconds(3_600));
    assert_has(
        agent.send("tools/list", json!({})).await.headers()["www-authenticate"].to_str().unwrap(),
        r#"Bearer error="invalid_token", resource_metadata="#,
    );
}

#[tokio::test]
async fn refreshing_twice_at_once_is_allowed_and_later_reuse_ends_the_grant() {
    let world = World::new().await;
    let client = Applicant::register(&world.url).await;
    let first = client.sign_in(&[]).await;
    let mut siblings = join_all((0..8).map(|_| client.refresh(&first))).await;
    world.clock.advance(seconds(76));
    siblings.push(client.refresh(&first).await);
    for (status, tokens) in &siblings {
        assert_eq!((*status, client.at("/mcp", tokens).status().await), (200, 200));
    }

    // Whichever the client kept, it works when it is next needed.
    world.clock.advance(seconds(20 * 86_400));
    let kept = client.refresh(&siblings[3].1).await.1;
    assert_refused(
        client
            .refresh(&json!({ "refresh_token": kept["access_token"].as_str().unwrap().replace("_at_", "_rt_") }))
            .await,
        "invalid_grant",
    );
    world.clock.advance(seconds(120));
    assert_eq!(client.at("/mcp", &kept).status().await, 200);
    assert_refused(client.refresh(&siblings[4].1).await, "invalid_grant");
    assert_eq!(client.at("/mcp", &kept).status().await, 401);
    assert_refused(client.refresh(&kept).await, "invalid_grant");
    assert_eq!(world.log().await.pop().unwrap().detail["reason"], "refresh_token_reused");
}

#[tokio::test]
async fn an_outage_is_no_reason_for_a_client_to_drop_its_tokens_but_leaving_is() {
    let people = People::new();
    let world = World::with(|builder, _| builder.directory(people.clone())).await;
    let client = Applicant::register(&world.url).await;
    let tokens = client.sign_in(&[]).await;
    world.storage.on_commit(|_| Some(Fault::Fails));
    assert_eq!(client.refresh(&tokens).await.0, 503);
    world.storage.on_commit(|_| None);
    people.set("ann", None);
    assert_refused(client.refresh(&tokens).await, "invalid_grant");
    people.set("ann", Some(Member::new()));
    let tokens = client.refresh(&tokens).await.1;
    assert_eq!(client.at("/mcp", &tokens).status().await, 200);
    world.ann().erase().await.unwrap();
    assert_refused(client.refresh(&tokens).await, "invalid_grant");
}

#[tokio::test]
async fn a_client_can_revoke_its_own_grant_by_either_token() {
    let world = World::new().await;
    let (client, other) = (Applicant::register(&world.url).await, Applicant::register(&world.url).await);
    for kind in ["access_token", "refresh_token"] {
        let tokens = client.sign_in(&[]).await;
        let form = [("token", tokens[kind].as_str().unwrap())];
        assert_refused(answer(other.post("revoke", &form)).await, "invalid_grant");
        assert_eq!(client.at("/mcp", &tokens).status().await, 200);
        assert_eq!(
            [answer(client.post("revoke", &form)).await.0, answer(client.post("revoke", &form)).await.0],
            [200; 2]
        );
        assert_eq!((client.at("/mcp", &tokens).status().await, client.refresh(&tokens).await.0), (401, 400));
    }
}

#[tokio::test]
async fn connected_clients_are_listed_with_their_last_use_and_can_be_removed() {
    let world = World::new().await;
    let (project, client) = (world.project(DEFAULT_PROJECT), Applicant::register(&world.url).await);
    let tokens = client.sign_in(&[]).await;
    world.clock.advance(seconds(1));
    let personal = world.ann().personal_token("trusted-bot").await.unwrap();
    world.clock.advance(seconds(1));
    world.user("bob").mcp_endpoint("bot").await.unwrap();
    client.at("/mcp", &tokens).ask("arc0_help", json!({ "query": "x" })).await;

    let all = project.keys().await.unwrap();
    let listed: Value = all
        .iter()
        .map(|key| json!([key.kind, key.agent, key.client_name, key.last_used_at == Some(world.clock.now())]))
        .collect();
    assert_eq!(
        listed,
        json!([
            ["client", client.id, "<i>Helper</i>", true],
            ["personal", "personal:trusted-bot", null, false],
            ["runtime", "bot", null, false]
        ])
    );
    assert_eq!(
        (world.ann().keys().await.unwrap(), world.calls().await[0].agent.as_ref()),
        (all[..2].to_vec(), Some(&client.id))
    );
    assert_eq!(code(world.user("bob").revoke_key(&all[0].id).await), "not_found");
    project.revoke_key(&all[0].id).await.unwrap();
    assert_eq!((client.at("/mcp", &tokens).status().await, client.refresh(&tokens).await.0), (401, 400));

    let own = Client::new(&personal);
    assert_eq!(
        (own.status().await, Client { url: format!("{}/u/bob", world.url), ..own.clone() }.status().await),
        (200, 403)
    );
    assert_eq!(answer(rest(&world, &own.key, "arc0_help")).await.0, 401);
    world.clock.advance(seconds(30 * 86_400 - 2));
    assert_eq!(own.status().await, 200);
    world.clock.advance(seconds(1));
    assert_eq!(own.status().await, 401);
}
