//! The application that embeds arc0. This file is all that a host has to write.

use arc0_core::{
    Arc0, BoxError, Brand, HttpApp, LocalVault, Person, Policy, ProjectId, Rule, SignIn, Url, async_trait,
    http::request::Parts,
};
use arc0_storage_memory::MemoryStorage;
use axum::{Router, routing::get};

use crate::{Result, listen};

pub const USER: &str = "demo";

pub async fn start(service_url: &str) -> Result<Arc0> {
    let (listener, url) = listen().await?;
    let arc0 = Arc0::builder(format!("{url}/agents"))
        .storage(MemoryStorage::new())
        .vault(LocalVault::ephemeral())
        .sign_in(OneUser)
        .brand(Brand::new("Tour").accent("#0f766e"))
        .app(HttpApp::from_toml(include_str!("todo.toml"))?.with_field("url", service_url)?)
        .policy(
            Policy::new()
                .rule(Rule::deny("bots-keep-tasks").actions(["todo_clear_*"]).agents(["tour-bot"]))
                .rule(Rule::ask("user-confirms").actions(["todo_finish_task"])),
        )
        .build()
        .await?;

    let router =
        Router::new().route("/", get("This is the host's own page. Go back to your agent.")).merge(arc0.router());
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(arc0)
}

/// The tour has one user, who is always signed in. A real host reads its session from the request.
struct OneUser;

#[async_trait]
impl SignIn for OneUser {
    async fn person(
        &self,
        _request: &Parts,
        _project: Option<&ProjectId>,
    ) -> std::result::Result<Option<Person>, BoxError> {
        Ok(Some(Person::new(USER)))
    }

    fn sign_in_url(&self, _return_to: &Url) -> String {
        "/".into()
    }
}
