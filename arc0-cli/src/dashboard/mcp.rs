//! The endpoint, the tool mode and the clients that have signed in.

use arc0_core::{KeyInfo, KeyKind, ToolMode, Url};
use askama::Template;
use axum::response::Response;

use super::{
    access::{keys, remove},
    visit::{Paged, Visit},
};
use crate::failure::Result;

#[derive(Template)]
#[template(path = "mcp.html")]
struct Page<'a> {
    visit: &'a Visit,
    url: Url,
    is_direct: bool,
    clients: Paged<KeyInfo>,
}

pub(super) async fn page(mut visit: Visit) -> Response {
    let outcome = change(&visit).await;
    match visit.settle(outcome) {
        Some(done) => done,
        None => visit.show(load(&visit).await),
    }
}

async fn load(visit: &Visit) -> Result<Page<'_>> {
    let mut clients = keys(visit).await?;
    clients.retain(|key| key.kind == KeyKind::Client);
    let is_direct = visit.project.settings().await?.tool_mode == ToolMode::Direct;
    Ok(Page { visit, url: visit.user.mcp_url(), is_direct, clients: visit.paged(clients) })
}

async fn change(visit: &Visit) -> Result<Option<Response>> {
    if visit.pressed() != "mode" {
        return remove(visit).await;
    }
    visit.need_admin()?;
    visit.project.set_tool_mode(visit.sent("mode").parse()?).await?;
    visit.did("saved")
}
