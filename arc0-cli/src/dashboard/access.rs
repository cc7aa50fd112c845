//! Agent access: personal tokens, service credentials and keys.

use std::time::Duration;

use arc0_core::{Endpoint, ErrorCode, ExposeSecret, KeyInfo, KeyKind};
use askama::Template;
use axum::response::Response;

use super::visit::{Paged, Visit};
use crate::failure::{Failure, Result};

#[derive(Template)]
#[template(path = "access.html")]
struct Page<'a> {
    visit: &'a Visit,
    issued: Option<Endpoint>,
    keys: Paged<KeyInfo>,
}

pub(super) async fn page(mut visit: Visit) -> Response {
    let outcome = remove(&visit).await;
    if let Some(done) = visit.settle(outcome) {
        return done;
    }
    let outcome = issue(&visit).await;
    let issued = visit.settle(outcome);
    let page = keys(&visit).await.map(|mut keys| {
        keys.retain(|key| key.kind != KeyKind::Client);
        Page { visit: &visit, issued, keys: visit.paged(keys) }
    });
    visit.show(page)
}

/// Those that the visitor may see, newest first.
pub(super) async fn keys(visit: &Visit) -> Result<Vec<KeyInfo>> {
    let mut keys = if visit.session.admin { visit.project.keys().await? } else { visit.user.keys().await? };
    keys.reverse();
    Ok(keys)
}

pub(super) async fn remove(visit: &Visit) -> Result<Option<Response>> {
    match visit.pressed() {
        "remove" if visit.session.admin => visit.project.revoke_key(visit.sent("key")).await?,
        "remove" => visit.user.revoke_key(visit.sent("key")).await?,
        _ => return Ok(None),
    }
    visit.did("removed")
}

async fn issue(visit: &Visit) -> Result<Option<Endpoint>> {
    let name = visit.sent("name").trim();
    let new = match visit.pressed() {
        "personal" => visit.user.personal_token(name),
        "service" => visit.need_admin().map(|()| visit.project.service_credential(name))?,
        _ => return Ok(None),
    };
    let scopes = visit.arc0().scopes().into_iter().map(|(scope, _)| scope);
    let scopes: Vec<_> = scopes.filter(|scope| visit.sent_all("scope").any(|sent| sent == scope.as_str())).collect();
    if scopes.is_empty() || name.is_empty() {
        return Err(Failure::new(
            ErrorCode::InvalidArguments,
            "Give it a name, and at least one thing that it may do.",
        ));
    }
    let days: u32 = visit
        .sent("days")
        .parse()
        .map_err(|_| Failure::new(ErrorCode::InvalidArguments, "Its lifetime must be a number of days."))?;
    Ok(Some(new.permissions(scopes).expires_in(Duration::from_secs(86_400) * days).await?))
}
