//! What agents, clients and browsers send.

use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::sync::Semaphore;

use super::*;
use crate::{
    control::{answer, relay, rest},
    signin::{Applicant, REDIRECT, register},
};

async fn accepted(request: reqwest::RequestBuilder) -> Result<(), String> {
    // A server may close the connection on a body that it won't read.
    let response = request
        .send()
        .await
        .map_err(|error| if error.is_connect() { error.to_string() } else { "413, or closed".into() })?;
    let (status, body) = (response.status(), response.text().await.unwrap_or_default());
    if status.is_success() && !body.contains(r#""error""#) { Ok(()) } else { Err(format!("{status} {body}")) }
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn requests() {
    let world = World::new().await;
    world.connect("notes").await;
    world.connect("acme").await;
    let client = world.client().await;
    let post = |body: String| {
        accepted(
            http().post(&client.url).bearer_auth(&client.key).header("content-type", "application/json").body(body),
        )
    };
    let call = |arguments: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"acme__request","arguments":{{"method":"POST","path":"/","body":{arguments}}}}}}}"#
        )
    };
    bound("a request", (4 << 20) - 200, 64 << 20, "413", async |size| post(call("{}") + &" ".repeat(size)).await).await;
    bound("nesting", 120, 200_000, "recursion", async |depth| {
        post(call(&format!(r#"{{"a":{}}}"#, nested(depth)))).await
    })
    .await;
    let post_to_rest = |body: String| accepted(rest(&world, &client.key, "acme__request").body(body));
    let arguments = |body: &str| format!(r#"{{"method":"POST","path":"/","body":{{"a":{body}}}}}"#);
    bound("a REST request", (4 << 20) - 200, 64 << 20, "413", async |size| {
        post_to_rest(arguments("1") + &" ".repeat(size)).await
    })
    .await;
    bound("its nesting", 120, 200_000, "recursion", async |depth| post_to_rest(arguments(&nested(depth))).await).await;
    bound("values", 249_000, 6_000_000, "250000 JSON values", async |count| {
        post(call(&format!(r#"{{"a":{}}}"#, dense(count)))).await
    })
    .await;
    bound("values over REST", 249_000, 6_000_000, "250000 JSON values", async |count| {
        post_to_rest(arguments(&dense(count))).await
    })
    .await;
    bound("values in a quoted body", 249_000, 4_000_000, "250000 JSON values", async |count| {
        world.call("acme__request", json!({ "method": "POST", "path": "/", "body": dense(count) })).await
    })
    .await;
    bound("a batch", 20, 15_000, "20", async |count| {
        post(format!("[{}]", vec![r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#; count].join(","))).await
    })
    .await;
    bound("a query", 1_000, 1 << 20, "1000", async |size| {
        world.call("search_actions", json!({ "query": text(size) })).await
    })
    .await;
    bound("a URL", 32_000, 3 << 20, "32 KiB", async |size| {
        world.call("acme__get", json!({ "path": text(size) })).await
    })
    .await;
    bound("an idempotency key", 255, 30_000, "255", async |size| {
        accepted(rest(&world, &client.key, "notes_list_notes").header("idempotency-key", text(size))).await
    })
    .await;

    let hold = async |id: String| match world.call("notes_delete_note", json!({ "id": id })).await {
        Err(held) if held.code() != ErrorCode::ApprovalRequired => Err(held),
        _ => Ok(()),
    };
    bound("held arguments", (256 << 10) - 20, 3 << 20, "256 KiB", async |size| hold(text(size)).await).await;
    bound("held calls", 99, 400, "100 calls", async |count| {
        for id in names(count) {
            hold(id).await?;
        }
        Ok::<_, Error>(())
    })
    .await;

    let registered = async |metadata: Value| {
        Some(register(&world.url, metadata).await)
            .filter(|(status, _)| *status != 201)
            .map_or(Ok(()), |(_, body)| Err(body))
    };
    bound("client metadata", 32_000, 60_000, "32 KiB", async |size| {
        registered(json!({ "redirect_uris": [REDIRECT], "x": text(size) })).await
    })
    .await;
    bound("redirect URIs", 20, 800, "20", async |count| registered(json!({ "redirect_uris": names(count).iter().map(|name| format!("https://{name}.test")).collect::<Vec<_>>() })).await).await;
    assert_eq!(answer(rest(&world, &client.key, "notes_list_notes")).await.0, 200);
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn forms_and_sign_ins() {
    let world = World::with(|builder, upstream| builder.allow_host(upstream.host())).await;
    let browser = Browser::of("ann");
    bound("a form", (128 << 10) - 200, 300_000, "128 KiB", async |size| {
        let link = world.ann().connect("acme").label(size.to_string()).await.unwrap();
        shown(browser.submit(&link.url, &[("key", KEY), ("x", &text(size))]).await)
    })
    .await;
    bound("tries of a link", 19, 200, "too many times", async |count| {
        let link = world.ann().connect("notes").label(count.to_string()).await.unwrap();
        let form = browser.get(link.url.clone()).await;
        for _ in 0..count {
            browser.post(&link.url, &form, &[("key", "mistyped")]).await;
        }
        shown(browser.post(&link.url, &form, &[("key", KEY)]).await)
    })
    .await;

    let client = Applicant::register(&world.url).await;
    bound("an authorization request", 2_300, 30_000, "2,600", async |size| {
        shown(browser.get(client.authorize_url(&[("state", &text(size))])).await)
    })
    .await;
    let origin = world.upstream.url.clone();
    world.upstream.answer(move |seen| {
        axum::Json(
            json!({ "client_id": format!("{origin}{}", seen.uri), "client_name": "A", "redirect_uris": [REDIRECT], "x": text(seen.uri.path()[1..].parse().unwrap_or(0)) }),
        )
    });
    bound("a client's document", 32_500, 64 << 20, "32 KiB", async |size| {
        shown(
            Applicant::known(&world.url, &format!("{}/{size}", world.upstream.url))
                .ask(&Browser::of("bob"), &[])
                .await
                .1,
        )
    })
    .await;
    bound("new documents in a minute", 10, 100, "Too many", async |count| {
        for name in names(count) {
            shown(Applicant::known(&world.url, &format!("{}/{name}", world.upstream.url)).ask(&browser, &[]).await.1)?;
        }
        Ok::<_, String>(())
    })
    .await;
    bound("personal tokens", 200, 1_000, "200", async |count| {
        for name in names(count) {
            world.user(count.to_string()).personal_token(name).await?;
        }
        Ok::<_, Error>(())
    })
    .await;
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn calls() {
    let sized = Resource::new("sized", "test://{size}", "Text.", async |_, values| Ok(text(values["size"].parse()?)));
    let world = World::with(|builder, _| builder.capability(relay("host_relay", Effect::Read)).resource(sized)).await;
    world.connect("notes").await;
    bound("nested capabilities", 4, 50, "four deep", async |depth| {
        let innermost = json!({ "tool": "notes_list_notes", "arguments": {} });
        let outermost = (1..depth).fold(innermost, |inner, _| json!({ "tool": "host_relay", "arguments": inner }));
        world.call("host_relay", outermost).await
    })
    .await;
    let client = world.client().await;
    bound("a resource", 4 << 20, 256 << 20, "4 MiB", async |size| {
        let reply = client.send("resources/read", json!({ "uri": format!("test://{size}") })).await;
        reply.json::<Value>().await.unwrap().get("error").map_or(Ok(()), |error| Err(error.clone()))
    })
    .await;
    bound("held calls of 250,000 bytes", 8, 100, "2 MiB", async |count| {
        let agent = world.ann().agent(count.to_string());
        for name in names(count) {
            match agent.call("notes_delete_note", json!({ "id": name + &text(250_000) })).await {
                Err(held) if held.code() != ErrorCode::ApprovalRequired => return Err(held),
                _ => {}
            }
        }
        Ok(())
    })
    .await;
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn calls_at_once() {
    let world = World::new().await;
    world.connect("acme").await;
    let gate = Arc::new(Semaphore::new(0));
    let held = gate.clone();
    world.upstream.answer_later(move |seen| held.clone().acquire_owned().map(move |_| usual(&seen)));
    let call = |number: usize| world.ann().agent((number % 10).to_string());
    let mut calls: FuturesUnordered<_> =
        (0..2_000).map(async |number| call(number).call("acme__get", json!({ "path": "/" })).await).collect();
    // Those past the queue are refused at once, and those in it after five seconds.
    let refused: Vec<_> = calls.by_ref().take(2_000 - 64).map(code).collect().await;
    assert_eq!((refused, world.upstream.take().len()), (vec!["rate_limited"; 2_000 - 64], 64));
    gate.add_permits(64);
    assert!(calls.all(async |call| call.is_ok()).await);
    let just_under = (0..256).map(async |number| call(number).call("acme__get", json!({ "path": "/" })).await);
    futures_util::future::try_join_all(just_under).await.unwrap();
}
