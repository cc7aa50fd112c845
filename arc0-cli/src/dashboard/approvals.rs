//! The calls that wait for the visitor.

use arc0_core::{ApprovalDetails, ApprovalStatus};
use askama::Template;
use axum::response::Response;

use super::visit::{Paged, Visit};
use crate::{
    failure::{Failure, Result},
    words,
};

#[derive(Template)]
#[template(path = "approvals.html")]
struct Page<'a> {
    visit: &'a Visit,
    held: Paged<ApprovalDetails>,
}

pub(super) async fn page(mut visit: Visit) -> Response {
    let outcome = decide(&visit).await;
    match visit.settle(outcome) {
        Some(done) => done,
        None => visit.show(load(&visit).await),
    }
}

async fn load(visit: &Visit) -> Result<Page<'_>> {
    let approvals = visit.approvals();
    let Paged { rows: pending, range, previous, next } = visit.paged(approvals.pending().await?);
    let mut rows = Vec::new();
    for held in pending {
        rows.push(approvals.get(&held.id).await?);
    }
    Ok(Page { visit, held: Paged { rows, range, previous, next } })
}

async fn decide(visit: &Visit) -> Result<Option<Response>> {
    let (approvals, id) = (visit.approvals(), visit.sent("id"));
    let decided = match visit.pressed() {
        "approve" => approvals.approve(id).await?,
        "deny" => approvals.deny(id).await?,
        _ => return Ok(None),
    };
    match decided.status {
        ApprovalStatus::Completed => visit.did("approved"),
        ApprovalStatus::Denied => visit.did("denied"),
        _ => Err(Failure::of_approval(&approvals.get(id).await?)),
    }
}
