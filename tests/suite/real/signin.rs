//! The official clients sign in from nothing but a URL, with a person in Chromium.

use std::process::Stdio;

use arc0_storage_memory::MemoryStorage;
use axum::Router;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{
    pages::single_page_app,
    process::{Chromium, Driven, fixture, node, tool},
    servers::free_port,
};
use crate::{signin::TwoProjects, support::*};

#[derive(Clone, Copy, PartialEq)]
enum Mount {
    Root,
    Prefix,
    /// With nothing at the host's root.
    Nested,
    HandOff,
}

async fn sign_in_refresh_and_be_removed(language: &str, mount: Mount) {
    let ((listener, origin), upstream, clock) = (listen().await, Upstream::start().await, TestClock::new());
    let url = if mount == Mount::Root { origin.clone() } else { format!("{origin}/agents") };
    let builder = Arc0::builder(&url).storage(MemoryStorage::new()).vault(LocalVault::ephemeral()).clock(clock.clone());
    let builder = if mount == Mount::HandOff { builder.sign_in_hand_off("/spa") } else { builder.sign_in(TwoProjects) };
    let arc0 = builder.brand(Brand::new("Acme")).app(notes(&upstream.url)).build().await.unwrap();
    let routes =
        if mount == Mount::Nested { Router::new().nest_service("/agents", arc0.service()) } else { arc0.router() };
    serve(listener, routes.merge(single_page_app(arc0.clone())));
    let ann = arc0.project("other").user("ann");
    ann.connect("notes").with_keys([("key", KEY)]).await.unwrap();

    let mut command = node("signin.mjs");
    if language == "python" {
        command = tokio::process::Command::new(tool("venv/bin/python"));
        command.arg(fixture("signin.py"));
    }
    let mut client =
        Driven::start(command.arg(if mount == Mount::Root { format!("{url}/mcp") } else { ann.mcp_url().into() }));
    let mut browser =
        if mount == Mount::HandOff { Chromium::start() } else { Chromium::signed_in(&origin, "ann").await };
    browser.step("open", client.read().await["open"].take()).await;
    assert_has(browser.text_after("until", "form").await, "</b> wants to act for you");
    browser.step("choose", ["#project", "other"].as_slice()).await;
    browser.step("tap", "[name='scope.connect']").await;
    browser.step("screenshot", "consent").await;
    browser.step("click", "button[value=allow]").await;
    client.read().await;

    let call = json!({ "tool": "notes_list_notes" });
    for _ in 0..3 {
        assert_eq!(client.ask(call.clone()).await["content"][0]["text"], r#"{"for":"ann"}"#);
        clock.advance(seconds(3_600));
    }
    let [key] = ann.keys().await.unwrap().try_into().unwrap();
    assert_eq!(
        (key.permissions, key.expires_at - key.created_at),
        ([Permission::Execute].into(), time::Duration::hours(30 * 24 + 2))
    );
    ann.revoke_key(key.id).await.unwrap();
    upstream.take();
    assert!(client.ask(call).await["open"].is_string(), "it has to ask the person again");
    assert_eq!(upstream.lines(), [""; 0]);
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn the_typescript_client_signs_in_however_arc0_is_mounted() {
    for mount in [Mount::Root, Mount::Prefix, Mount::Nested, Mount::HandOff] {
        sign_in_refresh_and_be_removed("typescript", mount).await;
    }
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn the_python_client_signs_in_however_arc0_is_mounted() {
    for mount in [Mount::Root, Mount::Prefix, Mount::Nested, Mount::HandOff] {
        sign_in_refresh_and_be_removed("python", mount).await;
    }
}

#[tokio::test]
#[ignore = "needs real servers and clients: tests/real/run"]
async fn the_conformance_suites_authorization_scenarios_pass() {
    let known = ClientSignIn::new().client(McpClient::new("suite", "Suite", ["http://127.0.0.1/callback"]));
    let world = World::with(|builder, _| builder.client_sign_in(known)).await;
    let mut command = node("node_modules/.bin/conformance");
    command.args(["authorization", "--url", &world.url, "--client-id", "suite", "--port", &free_port().to_string()]);
    let mut suite = command
        .args(["--resource", &format!("{}/mcp", world.url)])
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let (mut lines, mut printed) = (BufReader::new(suite.stdout.take().unwrap()).lines(), String::new());
    let mut browser = Chromium::signed_in(&world.url, "ann").await;
    while let Some(line) = lines.next_line().await.unwrap() {
        if line.starts_with(&format!("{}/oauth/authorize", world.url)) {
            browser.step("open", line.as_str()).await;
            browser.step("click", "button[value=allow]").await;
        }
        printed += &(line + "\n");
    }
    assert!(suite.wait().await.unwrap().success(), "{printed}");
    ["✓ authorization-server-metadata-endpoint", "✓ authorization-code-grant", " 0 failed"]
        .iter()
        .for_each(|passed| assert_has(&printed, passed));
    assert_eq!(world.ann().keys().await.unwrap()[0].agent, "suite");
}
