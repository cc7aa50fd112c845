//! Each bound on size in `docs/security.md`, just under and far over. `tests/real/capped` runs these with a cap on
//! memory and time. The bounds on waits and lifetimes are tested with their subjects.

use crate::{
    control::{answer, rest},
    services::{modern_server, open_world},
    signin::{REDIRECT, register},
    support::*,
};

/// `attempt` must work at `limit`, and at `far_over` be refused with these words.
async fn bound<T, E: ToString>(
    what: &str,
    limit: usize,
    far_over: usize,
    words: &str,
    attempt: impl AsyncFn(usize) -> Result<T, E>,
) {
    assert_eq!(attempt(limit).await.err().map(|error| error.to_string()), None, "{what} at its limit");
    let refusal = attempt(far_over).await.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(
        !refusal.is_empty() && refusal.contains(words) && refusal.len() < 3_000,
        "{what} far over its limit: {refusal:.3000}"
    );
}

fn text(bytes: usize) -> String {
    "x".repeat(bytes)
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("n{number}")).collect()
}

fn nested(depth: usize) -> String {
    format!("{}{}", "[".repeat(depth), "]".repeat(depth))
}

async fn accepted(request: reqwest::RequestBuilder) -> Result<(), String> {
    // A server may close the connection on a body that it won't read.
    let response = request.send().await.map_err(|_| "413 too large".to_owned())?;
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
    bound("nesting", 120, 1_000_000, "recursion", async |depth| {
        post(call(&format!(r#"{{"a":{}}}"#, nested(depth)))).await
    })
    .await;
    bound("a batch", 20, 50_000, "20", async |count| {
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
async fn replies() {
    let world = World::new().await;
    world.connect("acme").await;
    let is_whole = async |path: String| {
        let output = world.call("acme__get", json!({ "path": path })).await.map_err(|error| error.to_string())?;
        if output.cut { Err("cut".to_owned()) } else { Ok(()) }
    };
    world.upstream.answer(|seen| {
        let (kind, number) = seen.uri.path()[4..]
            .split_once('/')
            .map(|(kind, number)| (kind, number.parse::<usize>().unwrap()))
            .unwrap();
        match kind {
            "redirects" if number > 0 => {
                axum::response::Redirect::temporary(&format!("/v1/redirects/{}", number - 1)).into_response()
            }
            "image" => ([("content-type", "image/png")], vec![0; number]).into_response(),
            "packed" => {
                let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
                std::io::Write::write_all(&mut packer, &vec![b'x'; 1 << 20]).unwrap();
                (
                    [("content-encoding", "gzip"), ("content-type", "text/plain")],
                    packer.finish().unwrap().repeat(number),
                )
                    .into_response()
            }
            _ => text(number).into_response(),
        }
    });
    bound("a result", 60_000, 100 << 20, "cut", async |size| is_whole(format!("/text/{size}")).await).await;
    bound("a file", 3_900_000, 100 << 20, "cut", async |size| is_whole(format!("/image/{size}")).await).await;
    bound("redirects", 5, 1_000, "307", async |count| is_whole(format!("/redirects/{count}")).await).await;
    assert!(is_whole("/packed/4096".into()).await.is_err());
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn connections_keys_and_ids() {
    let world = World::new().await;
    let (ann, id) = (world.ann(), world.connect("acme").await.id);
    bound("a description", 1_000, 1 << 24, "1000", async |size| ann.edit(&id).description(text(size)).await).await;
    bound("tags", 100, 100_000, "100", async |count| ann.edit(&id).tags(names(count)).await).await;
    bound("agents", 100, 100_000, "100", async |count| ann.edit(&id).only_agents(names(count)).await).await;
    bound("shares", 100, 2_000, "100", async |count| {
        names(count).into_iter().fold(ann.edit(&id), |edit, name| edit.share_with_user(name, true)).await
    })
    .await;
    bound("a label", 32, 1 << 24, "32", async |size| ann.rename(&id, Some(&text(size))).await).await;
    bound("a key", 8_192, 1 << 24, "8", async |size| ann.reconnect(&id).with_keys([("key", text(size))]).await).await;
    bound("a project's id", 128, 1 << 24, "128", async |size| world.project(text(size)).settings().await).await;
    bound("a user's id", 255, 1 << 24, "255", async |size| world.user(text(size)).mcp_endpoint("bot").await).await;
    bound("an agent's name", 255, 1 << 24, "255", async |size| ann.mcp_endpoint(text(size)).await).await;
    bound("permissions", 200, 100_000, "200", async |count| ann.mcp_endpoint("bot").permissions(names(count)).await)
        .await;
    bound("a key's days", 366, usize::MAX / 86_400, "366", async |days| {
        ann.mcp_endpoint("bot").expires_in(seconds(days as u64 * 86_400)).await
    })
    .await;
    bound("connections", 200, 1_000, "200", async |count| {
        for label in names(count) {
            world.user(count.to_string()).connect("acme").label(label).with_keys([("key", KEY)]).await?;
        }
        Ok::<_, Error>(())
    })
    .await;
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn policies() {
    let world = World::new().await;
    let set = async |text: String| world.project(DEFAULT_PROJECT).set_policy(Policy::from_toml(&text)?).await;
    let when = |condition: String| set(format!("[[rules]]\ndecision = 'deny'\nwhen = '{condition}'"));
    bound("a policy", (512 << 10) - 1, 64 << 20, "512 KiB", async |size| set(format!("#{}", text(size))).await).await;
    bound("rules", 2_000, 10_000, "2000", async |count| {
        set("[[rules]]\ndecision='deny'\nusers=['u']\n".repeat(count)).await
    })
    .await;
    bound("a condition", 1_980, 400_000, "000", async |size| when(format!("args.a == \"{}\"", text(size))).await).await;
    bound("a condition's nesting", 20, 900, "24", async |depth| {
        when(format!("{}args.a{}", "(".repeat(depth), ")".repeat(depth))).await
    })
    .await;
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn apps() {
    let world = open_world().await;
    let add = async |document: String| {
        let added = world
            .add(NewApp::openapi("shop", document).base_url(&world.upstream.url))
            .await
            .map_err(|error| error.to_string())?;
        added.oddities.first().map_or(Ok(()), |oddity| Err(oddity.problem.clone()))
    };
    let document = |paths: String, rest: &str| {
        format!(r#"{{"openapi":"3.0.3","info":{{"title":"Shop"}},"paths":{{{paths}}}{rest}}}"#)
    };
    let one = |operation: String| format!(r#""/a":{{"get":{{{operation}}}}}"#);
    bound("a document", (64 << 20) - 200, 256 << 20, "64 MiB", async |size| {
        add(document(one(String::new()), &format!(r#","x":"{}""#, text(size)))).await
    })
    .await;
    bound("its nesting", 120, 1_000_000, "", async |depth| {
        add(document(one(String::new()), &format!(r#","x":{}"#, nested(depth)))).await
    })
    .await;
    bound("operations", 19_990, 200_000, "20", async |count| {
        add(document(
            names(count).iter().map(|name| format!(r#""/{name}":{{"get":{{}}}}"#)).collect::<Vec<_>>().join(","),
            "",
        ))
        .await
    })
    .await;
    let parameters = |count: usize| {
        json!(names(count).iter().map(|name| json!({ "name": name, "in": "query" })).collect::<Vec<_>>())
    };
    bound("parameters", 1_000, 100_000, "1", async |count| {
        add(document(one(format!(r#""parameters":{}"#, parameters(count))), "")).await
    })
    .await;
    let aliases = |depth: usize| {
        (1..=depth)
            .map(|level| format!("x{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)))
            .collect::<String>()
    };
    bound("aliases", 3, 40, "alias", async |depth| {
        add(format!("openapi: 3.0.3\npaths: {{ /a: {{ get: {{}} }} }}\nx0: &a0 x\n{}", aliases(depth))).await
    })
    .await;

    let file = |size: usize| {
        format!("id = 'filed'\nbase_url = '{}'\n[[auth]]\nid = 'none'\n#{}", world.upstream.url, text(size))
    };
    bound("an app file", (1 << 20) - 200, 64 << 20, "1 MiB", async |size| NewApp::from_toml(&file(size))).await;
    bound("an address", 1_950, 1 << 24, "2", async |size| {
        world.add(NewApp::api("long", format!("{}/{}", world.upstream.url, text(size)))).await
    })
    .await;
    bound("an MCP server's tools", 5_000, 100_000, "000", async |count| {
        let tools = json!({ "tools": names(count).iter().map(|name| json!({ "name": name })).collect::<Vec<_>>() });
        world.upstream.answer(move |seen| match seen.header("mcp-method") {
            "tools/list" => {
                axum::Json(json!({ "jsonrpc": "2.0", "id": seen.json()["id"], "result": tools })).into_response()
            }
            _ => modern_server(seen),
        });
        world.add(NewApp::mcp("wiki", &world.upstream.url).auth(Auth::None)).await.unwrap();
        world.user(count.to_string()).connect("wiki").without_keys().await.map_err(|error| error.to_json())
    })
    .await;
    bound("apps", 200, 1_000, "200", async |count| {
        for name in names(count) {
            world.project(count.to_string()).add_app(NewApp::api(name, &world.upstream.url)).await?;
        }
        Ok::<_, Error>(())
    })
    .await;
}
