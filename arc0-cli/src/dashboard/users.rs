//! Users. arc0 keeps no list of them, so these are the ones who have a connection or a key.

use std::collections::BTreeMap;

use arc0_core::{KeyInfo, OffsetDateTime};
use askama::Template;
use axum::response::Response;

use super::{
    access::remove,
    connections::{Row, rows},
    visit::{Paged, Visit},
};
use crate::{failure::Result, words};

#[derive(Template)]
#[template(path = "users.html")]
struct List<'a> {
    visit: &'a Visit,
    users: Paged<(String, Tally)>,
}

#[derive(Default)]
struct Tally {
    connections: usize,
    agents: usize,
    last_used_at: Option<OffsetDateTime>,
}

#[derive(Template)]
#[template(path = "user.html")]
struct One<'a> {
    visit: &'a Visit,
    id: &'a str,
    connections: Vec<Row>,
    keys: Paged<KeyInfo>,
}

pub(super) async fn list(visit: Visit) -> Response {
    visit.show(load_list(&visit).await)
}

pub(super) async fn one(mut visit: Visit) -> Response {
    let outcome = remove(&visit).await;
    match visit.settle(outcome) {
        Some(done) => done,
        None => visit.show(load_one(&visit).await),
    }
}

async fn load_list(visit: &Visit) -> Result<List<'_>> {
    visit.need_admin()?;
    let mut users = BTreeMap::from([(visit.session.user.clone(), Tally::default())]);
    for connection in visit.project.connections().await?.into_iter().filter(words::is_live) {
        connection
            .owner
            .user()
            .into_iter()
            .for_each(|user| users.entry(user.to_string()).or_default().connections += 1);
    }
    for key in visit.project.keys().await? {
        if let Some(user) = key.user {
            let tally = users.entry(user.to_string()).or_default();
            (tally.agents, tally.last_used_at) = (tally.agents + 1, tally.last_used_at.max(key.last_used_at));
        }
    }
    Ok(List {
        visit,
        users: visit.paged(users.into_iter().filter(|(id, _)| words::matches(visit.asked("q"), &[id])).collect()),
    })
}

async fn load_one(visit: &Visit) -> Result<One<'_>> {
    visit.need_admin()?;
    let id = visit.asked("id");
    let (user, apps) = (visit.project.user(id), visit.project.apps().await?);
    Ok(One {
        visit,
        id,
        connections: rows(visit, &apps, user.connections().await?),
        keys: visit.paged(user.keys().await?),
    })
}
