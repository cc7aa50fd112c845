//! A proxy on arc0's own HTTP server and client that checks nothing. It shows what those cost without arc0.

use arc0_core::BoxError;
use axum::{Router, body::Bytes, extract::Path, http::StatusCode, routing::post, serve::ListenerExt};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
pub struct Settings {
    upstream: String,
}

pub async fn serve(Settings { upstream }: Settings) -> Result<(), BoxError> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", json!({ "port": listener.local_addr()?.port() }));
    #[expect(clippy::disallowed_methods, reason = "it is measured against the guarded client")]
    let client = reqwest::Client::builder().no_proxy().build()?;
    let pass_on = async move |Path(id): Path<u64>, _: Bytes| {
        let request = client.get(format!("{upstream}/api/{id}")).bearer_auth("upstream-key");
        async { request.send().await?.bytes().await }.await.map_err(|_| StatusCode::BAD_GATEWAY)
    };
    let router = Router::new().route("/{id}", post(pass_on));
    Ok(axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), router).await?)
}
