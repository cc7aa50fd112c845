//! An API and an MCP server, each with a reply of 1 KB. Both want the key `Bearer upstream-key…`.
//! The API's items -1, -2 and -3 hang, drip and never end. Its other replies are under `/api/escaped`, `/api/long`,
//! `/api/file` and `/api/list`.

use std::{sync::LazyLock, time::Duration};

use arc0_core::BoxError;
use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

/// A mebibyte that is not text.
static FILE: LazyLock<Bytes> =
    LazyLock::new(|| (0..1_u32 << 20).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect());

pub async fn serve() -> Result<(), BoxError> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", json!({ "port": listener.local_addr()?.port() }));
    let api = async |headers: HeaderMap, Path(path): Path<String>| match has_key(&headers) {
        true => match path.rsplit('/').next().unwrap_or_default() {
            "-1" => std::future::pending().await,
            "-2" => endless(1, Duration::from_millis(100)),
            "-3" => endless(1 << 16, Duration::ZERO),
            _ if path.starts_with("file/") => {
                ([(header::CONTENT_TYPE, "application/pdf")], FILE.clone()).into_response()
            }
            id => ([(header::CONTENT_TYPE, "application/json")], json_at(&path, id)).into_response(),
        },
        false => StatusCode::UNAUTHORIZED.into_response(),
    };
    let router = Router::new().route("/api/{*path}", get(api).post(api)).route("/mcp/{tools}", post(mcp));
    Ok(axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), router).await?)
}

fn endless(bytes: usize, pause: Duration) -> Response {
    let piece = Bytes::from(vec![b'x'; bytes]);
    Body::from_stream(stream::repeat(piece).then(move |piece| async move {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        Ok::<_, BoxError>(piece)
    }))
    .into_response()
}

fn has_key(headers: &HeaderMap) -> bool {
    headers.get(header::AUTHORIZATION).is_some_and(|key| key.as_bytes().starts_with(b"Bearer upstream-key"))
}

fn json_at(path: &str, id: &str) -> String {
    /// As a mail or a web page has them: JSON's escapes, percent signs and HTML's entities.
    const WITH_ESCAPES: &str = r#"\"Caf\u00e9\" &amp; tea\r\nhttps:\/\/a.example\/?q=a%20b+c"#;
    match path.split('/').next() {
        Some("escaped") => order(id, 10, WITH_ESCAPES),
        Some("long") => order(id, 1_250, PLAIN),
        Some("list") => order(id, 20, PLAIN),
        _ => item(id),
    }
}

const PLAIN: &str = "A line of an order, much like any other.";

fn item(id: &str) -> String {
    order(id, 12, PLAIN)
}

fn order(id: &str, lines: usize, text: &str) -> String {
    let lines: Vec<String> =
        (0..lines).map(|line| format!(r#"{{"line":{line},"sku":"A-{line}","text":"{text}"}}"#)).collect();
    format!(
        r#"{{"id":"item-{id}-end","url":"https://shop.example/orders?id={id}&view=full","lines":[{}]}}"#,
        lines.join(",")
    )
}

async fn mcp(Path(tools): Path<usize>, headers: HeaderMap, Json(message): Json<Value>) -> Response {
    if !has_key(&headers) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let (info, capabilities) = (json!({ "name": "upstream", "version": "1" }), json!({ "tools": {} }));
    let tool = |number: usize| {
        json!({
            "name": format!("get_item_{number}"),
            "description": format!("Reads one item of kind {number} by its id, with all of its lines."),
            "inputSchema": { "type": "object", "properties": { "id": { "type": "integer", "description": "The item's id." } }, "required": ["id"] },
            "annotations": { "readOnlyHint": true },
        })
    };
    let mut result = match message["method"].as_str().unwrap_or_default() {
        _ if message["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        "initialize" => json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "serverInfo": info }),
        "server/discover" => {
            json!({ "supportedVersions": ["2026-07-28", "2025-11-25"], "capabilities": capabilities, "serverInfo": info })
        }
        "tools/list" => json!({ "tools": (0..tools).map(tool).collect::<Vec<_>>() }),
        "tools/call" => {
            json!({ "content": [{ "type": "text", "text": item(&message["params"]["arguments"]["id"].to_string()) }] })
        }
        _ => json!({}),
    };
    result["resultType"] = "complete".into();
    Json(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result })).into_response()
}
