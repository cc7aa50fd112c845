//! Adds apps, users, connections and keys to a store. On the memory store it then serves them; on another,
//! `arc0 serve` does.

use std::{path::PathBuf, sync::Arc, time::Instant};

use arc0_core::{
    Arc0, Auth, BoxError, DEFAULT_PROJECT, ExposeSecret, LocalVault, NewApp, Policy, ToolMode, storage::Storage,
};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::json;

/// The second rule's condition is evaluated on every call of an item.
const POLICY: &str = r#"
    [[rules]]
    decision = "deny"
    actions = ["*_drop_*"]

    [[rules]]
    decision = "deny"
    actions = ["shop_*_item*"]
    when = "args.id > 1000000"
"#;

#[derive(Deserialize)]
pub struct Settings {
    /// A PostgreSQL URL or a SQLite file, with its keyring.
    database: Option<(String, String)>,
    apps: Vec<App>,
    users: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum App {
    File(String),
    Mcp(String),
    Document { path: PathBuf, base_url: String },
}

pub async fn run(settings: Settings) -> Result<(), BoxError> {
    let (storage, vault): (Arc<dyn Storage>, _) = match &settings.database {
        None => (Arc::new(arc0_storage_memory::MemoryStorage::new()), LocalVault::ephemeral()),
        Some((url, keys)) if url.starts_with("postgres") => {
            (Arc::new(arc0_storage_postgres::PostgresStorage::connect(url).await?), LocalVault::from_base64(keys)?)
        }
        Some((path, keys)) => {
            (Arc::new(arc0_storage_sqlite::SqliteStorage::open(path).await?), LocalVault::from_base64(keys)?)
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let arc0 =
        Arc0::builder(format!("http://{}", listener.local_addr()?)).storage(storage).vault(vault).build().await?;
    let (project, began, mut apps) = (arc0.project(DEFAULT_PROJECT), Instant::now(), Vec::new());
    for app in settings.apps {
        let new = match app {
            App::File(source) => NewApp::from_toml(&source)?,
            App::Mcp(url) => NewApp::mcp("shop", url).auth(Auth::Bearer),
            App::Document { path, base_url } => {
                NewApp::openapi(path.file_stem().ok_or("no name")?.to_string_lossy(), std::fs::read(&path)?)
                    .base_url(base_url)
                    .auth(Auth::Bearer)
            }
        };
        apps.push(project.add_app(new.trusted().in_place_of_hosts()).await?.app);
    }
    project.set_policy(Policy::from_toml(POLICY)?).await?;
    project.set_tool_mode(ToolMode::Direct).await?;
    // Every call is still counted.
    project.set_rate_limit(u32::MAX).await?;

    let add_user = async |number: usize| {
        let user = project.user(format!("user-{number}"));
        for app in &apps {
            let key = (&app.methods[0].keys[0].name, format!("upstream-key-{number:08}-of-32-letters"));
            user.connect(app.id.as_str()).allow_writes().with_keys([key]).await?;
        }
        Ok::<_, BoxError>(user.mcp_endpoint("bench").await?.key.expose_secret().to_owned())
    };
    let keys: Vec<String> = stream::iter(0..settings.users).map(add_user).buffered(8).try_collect().await?;
    // So that the time includes the catalogs and their search indexes.
    project.user("user-0").agent("bench").call("search_actions", json!({ "query": "item" })).await?;
    println!(
        "{}",
        json!({ "port": listener.local_addr()?.port(), "keys": keys, "seconds": began.elapsed().as_secs_f64() })
    );
    if settings.database.is_none() {
        axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), arc0.router()).await?;
    }
    arc0.shutdown().await;
    Ok(())
}
