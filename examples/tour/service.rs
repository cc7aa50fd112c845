//! The sample service that the user connects: a task list behind an API key.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{Result, listen};

pub const KEY: &str = "todo-4f9a1c7e";

type Tasks = Arc<Mutex<Vec<Value>>>;

pub async fn start() -> Result<String> {
    let (listener, url) = listen().await?;
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer).with_state(Tasks::default())).into_future());
    Ok(url)
}

async fn answer(
    State(tasks): State<Tasks>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> std::result::Result<Json<Value>, StatusCode> {
    if headers.get("x-api-key").is_none_or(|key| key != KEY) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let mut tasks = tasks.lock().await;
    Ok(Json(match (method, uri.path()) {
        (Method::GET, "/api/me") => json!({ "id": 1, "email": "demo@example.com" }),
        (Method::GET, "/api/tasks") => json!(*tasks),
        (Method::POST, "/api/tasks") => {
            tasks.push(serde_json::from_str(&body).map_err(|_| StatusCode::BAD_REQUEST)?);
            // Careless on purpose, as real services sometimes are.
            json!({ "added": tasks.last(), "usingKey": KEY })
        }
        (Method::POST, "/api/finish") => json!({ "finished": tasks.pop() }),
        (Method::DELETE, "/api/tasks") => json!({ "deleted": tasks.drain(..).count() }),
        // The one key stays good, so that it can be connected again.
        (Method::DELETE, "/api/key") => json!({}),
        _ => return Err(StatusCode::NOT_FOUND),
    }))
}
