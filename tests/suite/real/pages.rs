//! The hosted pages in Chromium.

use axum::{Router, response::Html, routing::get};

use super::process::{Chromium, Driven, node};
use crate::support::*;

/// A single-page app: it has a bearer token, and no cookie.
const APP: &str = r#"<script>
    const challenge = new URLSearchParams(location.search).get("arc0_challenge");
    fetch("/spa", { method: "POST", headers: { Authorization: "Bearer ann" }, body: challenge })
        .then((reply) => reply.text())
        .then((url) => location.replace(url));
</script>"#;

pub fn single_page_app(arc0: Arc0) -> Router {
    let confirm = async move |headers: axum::http::HeaderMap, challenge: String| {
        let person = Person::new(headers["authorization"].to_str().unwrap().trim_start_matches("Bearer "));
        let person = person.project(DEFAULT_PROJECT, "Main").project("other", "Other");
        arc0.sign_in_challenge(&challenge).unwrap().confirm(person).await.unwrap().to_string()
    };
    Router::new().route("/spa", get(Html(APP)).post(confirm))
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn a_single_page_app_on_another_site_hands_its_user_over() {
    let (listener, origin) = listen().await;
    let page = format!("{}/spa", origin.replace("127.0.0.1", "localhost"));
    let world = World::bare(|builder, upstream| builder.sign_in_hand_off(page).app(notes(&upstream.url))).await;
    serve(listener, single_page_app(world.arc0.clone()));

    let (mut browser, link) = (Chromium::start(), world.ann().connect("notes").await.unwrap());
    browser.step("open", link.url.as_str()).await;
    browser.step("until", "form").await;
    browser.step("type", KEY).await;
    assert_has(browser.text_after("press", "Enter").await, "Notes is connected");
    browser.step("screenshot", "connected").await;
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn the_other_pages_fit_a_phone() {
    let world = World::with(|builder, _| builder.brand(Brand::new("Acme"))).await;
    let mut browser = Chromium::signed_in(&world.url, "ann").await;
    let connection = world.ann().connect("notes").label("work").with_keys([("key", KEY)]).await.unwrap();
    let agent = world.ann().agent("<img src=x onerror=alert(1)>").permissions([Permission::Connect]);
    let reconnect = agent
        .call("manage_connections", json!({ "operation": "reconnect", "connectionId": connection.id }))
        .await
        .unwrap();
    let bobs = world.user("bob").connect("notes").await.unwrap();
    let expiring = world.ann().connect("notes").return_to("/").await.unwrap();
    for (name, url, text) in [
        ("reconnect", reconnect.json().unwrap()["url"].as_str().unwrap(), "<img src=x onerror=alert(1)>"),
        ("help", &format!("{}/help", world.url), "Disconnect and revoke access"),
        ("someone-else", bobs.url.as_str(), "made for someone else"),
        ("expired", expiring.url.as_str(), "Back to Acme"),
    ] {
        assert_has(browser.text_after("open", url).await, text);
        browser.step("screenshot", name).await;
        world.clock.advance(seconds(200));
    }
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn an_approval_shows_markup_and_hidden_characters_as_text() {
    let world = World::with(|builder, _| builder.brand(Brand::new("Acme"))).await;
    world.connect("acme").await;
    let text = format!(
        "</pre><script>throw 1</script><img src=x onerror=alert(1)> é\u{202E}gpj.exe\u{200B}\u{E0041} {}",
        "w".repeat(200)
    );
    let arguments = json!({ "method": "DELETE", "path": "/notes/1", "body": { "<b>": text } });
    let held = world.ann().agent("<i>bot</i>").call("acme__request", arguments.clone()).await.unwrap_err();
    let mut browser = Chromium::signed_in(&world.url, "ann").await;
    let shown = browser.text_after("open", held.detail("url").unwrap().clone()).await;
    assert_has(&shown, "<i>bot</i>");
    assert_has(&shown, r"</pre><script>throw 1</script><img src=x onerror=alert(1)> é\u202egpj.exe\u200b\udb40\udc41");
    let json = &shown[shown.find('{').unwrap()..=shown.rfind('}').unwrap()];
    assert_eq!(serde_json::from_str::<Value>(json).unwrap(), arguments);
    browser.step("screenshot", "approval").await;

    assert_has(browser.text_after("click", "button[value=approve]").await, "Approved and done");
    assert_eq!(world.upstream.last().json(), arguments["body"]);
    browser.step("screenshot", "approved").await;
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn the_official_client_opens_an_approval_by_url_elicitation() {
    let world = World::new().await;
    world.connect("notes").await;
    let Endpoint { url, key, .. } = world.ann().mcp_endpoint("bot").await.unwrap();
    let mut client = Driven::start(
        node("client.mjs").args([url.as_str(), "2026-07-28"]).env("KEY", key.expose_secret()).env("ELICIT", "1"),
    );
    client.read().await;
    let asked = client.ask(json!({ "tool": "notes_delete_note", "arguments": { "id": "1" } })).await;
    Browser::of("ann").submit(&asked["open"].as_str().unwrap().parse().unwrap(), &[("decision", "approve")]).await;
    assert_eq!(client.ask(json!({ "action": "accept" })).await["content"][0]["text"], r#"{"for":"ann"}"#);
    assert_eq!(world.upstream.lines().pop().unwrap(), "DELETE /v1/notes/1");
}
