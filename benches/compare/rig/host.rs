//! arc0 as a library in a host of its own. On the memory store it serves what it has been filled with. On a database it
//! only fills it, and `arc0 serve` serves it.

use std::{path::PathBuf, sync::Arc, time::Instant};

use arc0_core::{Arc0, BoxError, DEFAULT_PROJECT, ExposeSecret, LocalVault, storage::Storage, testing::FakeSignIn};
use axum::{Json, Router, extract::State, routing::post, serve::ListenerExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::seed::{Population, export_users};

#[derive(Deserialize)]
pub struct Settings {
    #[serde(flatten)]
    population: Population,
    /// A PostgreSQL URL or a SQLite file.
    database: Option<String>,
    keyring: Option<String>,
    /// Where to write the users' records, in place of serving them.
    export: Option<PathBuf>,
    root_certificate: Option<String>,
}

/// Calls to make through the Rust API. One request asks for many, so that its own cost hardly counts.
#[derive(Deserialize)]
struct RustCalls {
    user: String,
    action: String,
    arguments: Value,
    times: usize,
}

pub async fn run(settings: Settings) -> Result<(), BoxError> {
    let storage: Arc<dyn Storage> = match &settings.database {
        None => Arc::new(arc0_storage_memory::MemoryStorage::new()),
        Some(url) if url.starts_with("postgres") => {
            Arc::new(arc0_storage_postgres::PostgresStorage::connect(url).await?)
        }
        Some(path) => Arc::new(arc0_storage_sqlite::SqliteStorage::open(path).await?),
    };
    let vault = settings.keyring.as_deref().map_or_else(|| Ok(LocalVault::ephemeral()), LocalVault::from_base64)?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let mut limits = arc0_core::Limits::default();
    (limits.calls_per_minute, limits.connections_per_user) = (u32::MAX, 1_000);
    let builder = Arc0::builder(format!("http://{}", listener.local_addr()?)).limits(limits).sign_in(FakeSignIn);
    let builder = settings.root_certificate.into_iter().fold(builder, |builder, pem| builder.root_certificate(pem));
    let arc0 = builder.storage(storage.clone()).vault(vault).build().await?;

    let began = Instant::now();
    let keys = settings.population.add_to(&arc0).await?;
    // So that the time includes the catalogs and their search indexes.
    arc0.user("user-0").agent("bench").call("search_actions", json!({ "query": "item" })).await?;
    let seconds = began.elapsed().as_secs_f64();
    if let Some(path) = &settings.export {
        export_users(&*storage, path).await?;
    }
    let admin_key = arc0.project(DEFAULT_PROJECT).admin_key("bench").await?.key;
    let port = listener.local_addr()?.port();
    println!("{}", json!({ "port": port, "keys": keys, "adminKey": admin_key.expose_secret(), "seconds": seconds }));
    if settings.database.is_none() && settings.export.is_none() {
        let router = Router::new().route("/rust-calls", post(call_in_process)).with_state(arc0.clone());
        let router = router.merge(arc0.router()).merge(arc0.admin_router());
        axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), router).await?;
    }
    arc0.shutdown().await;
    Ok(())
}

async fn call_in_process(State(arc0): State<Arc0>, Json(calls): Json<RustCalls>) -> String {
    let (agent, mut last) = (arc0.user(calls.user).agent("bench"), None);
    for _ in 0..calls.times {
        match agent.call(&calls.action, calls.arguments.clone()).await {
            Ok(output) => last = Some(output),
            Err(error) => return error.to_string(),
        }
    }
    last.map(|output| output.text()).unwrap_or_default()
}
