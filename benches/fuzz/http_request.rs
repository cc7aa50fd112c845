//! The fuzz target for requests to arc0's routes: their paths, headers, cookies, forms and cursors.

use std::sync::{LazyLock, Mutex};

use arc0_core::{Arc0, DEFAULT_PROJECT, ExposeSecret, Limits, LocalVault, testing::FakeSignIn};
use arc0_storage_memory::MemoryStorage;
use axum::{
    Router,
    body::{Body, to_bytes},
    http::{Request, StatusCode},
};
use tokio::{net::TcpListener, runtime::Runtime};
use tower::ServiceExt;

/// A new server takes over after this many requests, so that what they have stored doesn't fill the memory.
const REQUESTS_TO_A_SERVER: usize = 5_000;

struct Server {
    runtime: Runtime,
    router: Router,
    agent_key: String,
    admin_key: String,
    requests: usize,
}

/// The input is a method and a path, lines of headers, a blank line and a body. `$AGENT` and `$ADMIN` stand for keys.
/// No reply may be an internal error, and the routes that need a key must refuse an input that has none.
pub fn fuzz(input: &[u8]) -> Option<StatusCode> {
    static SERVER: LazyLock<Mutex<Server>> = LazyLock::new(|| Server::start().into());
    let mut server = SERVER.lock().unwrap();
    if server.requests == REQUESTS_TO_A_SERVER {
        *server = Server::start();
    }
    server.requests += 1;
    let text = String::from_utf8_lossy(input);
    let request = parse(&text.replace("$AGENT", &server.agent_key).replace("$ADMIN", &server.admin_key))?;
    let needs_key = ["/mcp", "/api/agent/v1/capabilities", "/api/agent/v1/files", "/api/admin/v1/projects"]
        .iter()
        .any(|start| request.uri().path().starts_with(start));
    let needs_key = needs_key && request.method() != "OPTIONS";
    let (status, body) = server.runtime.block_on(async {
        let (head, body) = server.router.clone().oneshot(request).await.unwrap().into_parts();
        // An event stream may never end. The clock is paused, so this wait takes no time.
        (head.status, tokio::time::timeout(std::time::Duration::from_secs(1), to_bytes(body, usize::MAX)).await)
    });
    assert_ne!(status, StatusCode::INTERNAL_SERVER_ERROR, "{body:?}");
    assert!(!(needs_key && status.is_success()) || text.contains("$AGENT") || text.contains("$ADMIN"), "{body:?}");
    Some(status)
}

fn parse(text: &str) -> Option<Request<Body>> {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let mut lines = head.lines();
    let (method, path) = lines.next()?.split_once(' ')?;
    let start = Request::builder().method(method).uri(path).header("host", "localhost");
    let request = lines
        .filter_map(|line| line.split_once(": "))
        .fold(start, |request, (name, value)| request.header(name, value));
    request.body(body.to_owned().into()).ok()
}

impl Server {
    fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build().unwrap();
        let (router, agent_key, admin_key) = runtime.block_on(async {
            // An input may name any address, so all outgoing traffic goes to a proxy that hangs up.
            let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let builder =
                Arc0::builder("http://localhost").dangerous_proxy(format!("http://{}", proxy.local_addr().unwrap()));
            tokio::spawn(async move { while proxy.accept().await.is_ok() {} });
            let mut limits = Limits::default();
            (limits.calls_per_minute, limits.failures_per_minute) = (u32::MAX, u32::MAX);
            let builder = builder.storage(MemoryStorage::new()).vault(LocalVault::ephemeral()).sign_in(FakeSignIn);
            let arc0 = builder.limits(limits).without_worker().build().await.unwrap();
            let agent_key = arc0.user("ann").mcp_endpoint("bot").await.unwrap().key;
            let admin_key = arc0.project(DEFAULT_PROJECT).admin_key("fuzz").await.unwrap().key;
            (
                arc0.router().merge(arc0.admin_router()),
                agent_key.expose_secret().into(),
                admin_key.expose_secret().into(),
            )
        });
        Self { runtime, router, agent_key, admin_key, requests: 0 }
    }
}

/// The seeds, and every input that has found a fault. The name of each starts with the status that it gets.
#[test]
fn no_kept_input_finds_a_fault() {
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/fuzz/inputs/http-request")).unwrap();
    let outcome = |input: std::fs::DirEntry| (fuzz(&std::fs::read(input.path()).unwrap()).unwrap(), input.file_name());
    let mut outcomes: Vec<_> = folder.flatten().map(outcome).collect();
    outcomes.retain(|(status, name)| !name.to_string_lossy().starts_with(status.as_str()));
    assert_eq!(outcomes, []);
}
