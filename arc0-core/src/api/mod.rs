//! The host's API. It assembles the rest.

mod activity;
pub(crate) mod admin_keys;
pub(crate) mod agent;
pub(crate) mod approvals;
pub(crate) mod builder;
pub(crate) mod connect;
pub(crate) mod edit;
pub(crate) mod endpoint;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
#[cfg(feature = "server")]
pub(crate) mod hand_off;
mod lists;
mod members;
mod offering;
mod operations;
#[cfg(feature = "server")]
mod pages;
pub(crate) mod project;
mod revocations;
#[cfg(feature = "server")]
pub(crate) mod routes;
mod triggers;
mod upstream_changes;
pub(crate) mod user;
mod webhooks;

use std::sync::Arc;

use tokio_util::sync::DropGuard;

use self::{builder::Builder, project::Project, user::User};
#[cfg(feature = "server")]
use crate::server::router::Server;
use crate::{
    base::{error::Result, ids::DEFAULT_PROJECT},
    engine::Engine,
};

/// A running arc0. It is cheap to clone.
#[derive(Clone)]
pub struct Arc0(Arc<Running>);

struct Running {
    engine: Arc<Engine>,
    #[cfg(feature = "server")]
    server: Arc<Server>,
    /// Stops the worker once the last handle and router are gone.
    worker: Arc<DropGuard>,
}

impl Arc0 {
    /// Starts to set one up. `public_url` is where browsers and agents reach it, and may have a path.
    pub fn builder(public_url: impl Into<String>) -> Builder {
        Builder::new(public_url.into())
    }

    /// A project. It needs no provisioning: it starts from the builder's defaults.
    pub fn project(&self, id: impl Into<String>) -> Project {
        Project { arc0: self.clone(), id: id.into(), acting: activity::Acting::default(), if_revision: None }
    }

    /// A user of the default project, for a host that has no tenants.
    pub fn user(&self, id: impl Into<String>) -> User {
        self.project(DEFAULT_PROJECT).user(id)
    }

    /// Does one batch of the background work that is due, and returns how many things that was.
    ///
    /// A host that chose [`Builder::without_worker`] calls this every few seconds, and again at once
    /// while it returns more than zero. A refresh or revocation that takes over five seconds goes on afterwards.
    pub async fn work(&self) -> Result<usize> {
        self.engine().worker.work_once().await
    }

    /// Stops the worker, and waits for it and for the calls under way. Call it after the HTTP server
    /// has stopped. Work that is still queued stays in storage.
    pub async fn shutdown(&self) {
        self.0.worker.token().cancel();
        self.engine().env.tasks.close();
        self.engine().env.tasks.wait().await;
    }

    #[cfg(feature = "admin-api")]
    pub(crate) fn server(&self) -> &Server {
        &self.0.server
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }
}

impl std::fmt::Debug for Arc0 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Arc0").field(&self.engine().env.public_url.url().as_str()).finish()
    }
}
