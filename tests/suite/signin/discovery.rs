use super::*;

fn origin(world: &World) -> &str {
    world.url.trim_end_matches("/agents")
}

#[tokio::test]
async fn the_challenge_leads_to_documents_that_do_not_tell_who_exists() {
    let world = World::with(|builder, _| builder.scope("demos:read", "Read demos")).await;
    world.connect("notes").await;
    let reads = world.storage.reads.load(std::sync::atomic::Ordering::SeqCst);
    for endpoint in ["/mcp", "/u/ann", "/u/no%20such%2Fone"] {
        let refused = Browser::default().send(http().post(format!("{}{endpoint}", world.url))).await;
        let document = format!("{}/.well-known/oauth-protected-resource{endpoint}", world.url);
        assert_eq!(
            (refused.status, refused.header("www-authenticate")),
            (401, &*format!(r#"Bearer resource_metadata="{document}", scope="execute connect demos:read""#))
        );
        for url in [document, format!("{}/.well-known/oauth-protected-resource/agents{endpoint}", origin(&world))] {
            let found = answer(http().get(url)).await.1;
            assert_eq!(
                (&found["resource"], &found["authorization_servers"]),
                (&json!(format!("{}{endpoint}", world.url)), &json!([world.url]))
            );
        }
    }
    assert_eq!(world.storage.reads.load(std::sync::atomic::Ordering::SeqCst), reads);
}

#[tokio::test]
async fn the_servers_document_is_wherever_clients_look() {
    let world = World::new().await;
    for path in [
        "/.well-known/oauth-authorization-server/agents",
        "/.well-known/openid-configuration/agents",
        "/agents/.well-known/openid-configuration",
        "/agents/.well-known/oauth-authorization-server",
        // claude.ai has appended the resource's path, and revision 2025-03-26 drops the path.
        "/.well-known/oauth-authorization-server/agents/mcp",
        "/.well-known/oauth-authorization-server/agents/u/ann",
        "/.well-known/oauth-authorization-server",
    ] {
        let found = answer(http().get(format!("{}{path}", origin(&world)))).await.1;
        assert_eq!(
            (&found["issuer"], &found["code_challenge_methods_supported"]),
            (&json!(world.url), &json!(["S256"])),
            "{path}"
        );
        // claude.ai uses its document only if it sees both.
        assert_eq!(
            (&found["client_id_metadata_document_supported"], &found["token_endpoint_auth_methods_supported"][0]),
            (&json!(true), &json!("none"))
        );
        assert!(
            found["authorization_response_iss_parameter_supported"] == true
                && !found.to_string().contains("null")
                && !found.to_string().contains("offline_access")
        );
    }
    assert_eq!(
        answer(http().get(format!("{}/.well-known/oauth-protected-resource", origin(&world)))).await.1["resource"],
        world.url
    );
}

#[tokio::test]
async fn the_host_chooses_what_is_served_at_its_root() {
    for (settings, expected) in [
        (ClientSignIn::off(), [404, 404, 404, 404, 404]),
        (ClientSignIn::new().root_routes(RootRoutes::Suffixed), [200, 404, 404, 404, 404]),
        (ClientSignIn::new(), [200, 200, 404, 404, 404]),
        (ClientSignIn::new().root_routes(RootRoutes::Aliases), [200, 200, 400, 405, 405]),
    ] {
        let world = World::with(|builder, _| builder.client_sign_in(settings)).await;
        let mut seen = Vec::new();
        for path in [
            "/.well-known/oauth-authorization-server/agents",
            "/.well-known/oauth-authorization-server",
            "/authorize",
            "/token",
            "/register",
        ] {
            seen.push(Browser::default().get(format!("{}{path}", origin(&world))).await.status);
        }
        assert_eq!(seen, expected);
    }
    let world = World::bare(|builder, _| builder).await;
    assert_eq!(
        Browser::default().get(format!("{}/mcp", world.url)).await.header("www-authenticate"),
        "Bearer",
        "with no sign-in there is none to find"
    );
}

#[tokio::test]
async fn browser_clients_can_read_the_challenge_and_no_page_can_read_the_consent() {
    let world = World::with(|builder, _| builder.allow_origin("https://inspector.test")).await;
    let send = async |method: &str, path: &str, from: &str| {
        let request = http().request(method.parse().unwrap(), format!("{}{path}", world.url)).header("origin", from);
        Browser::default()
            .send(
                request
                    .header("access-control-request-headers", "authorization, mcp-name")
                    .header("accept", "application/json"),
            )
            .await
    };
    for from in ["https://inspector.test", "https://claude.ai"] {
        let (before, refused) = (send("OPTIONS", "/mcp", from).await, send("POST", "/mcp", from).await);
        assert_eq!((before.status, before.header("access-control-allow-headers")), (204, "authorization, mcp-name"));
        assert_eq!((refused.status, refused.header("access-control-allow-origin")), (401, from));
        assert_has(refused.header("access-control-expose-headers"), "WWW-Authenticate");
    }
    for path in ["/oauth/token", "/oauth/register", "/oauth/revoke", "/.well-known/oauth-authorization-server"] {
        let before = send("OPTIONS", path, "https://any.test").await;
        assert_eq!((before.status, before.header("access-control-allow-origin")), (204, "*"));
    }
    for (method, path) in [("OPTIONS", "/mcp"), ("GET", "/oauth/authorize"), ("GET", "/oauth/consent/x")] {
        assert!(!send(method, path, "https://any.test").await.headers.contains_key("access-control-allow-origin"));
    }
}
