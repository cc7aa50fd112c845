//! Everything that decides. This is the only code that uses storage and the vault.
//!
//! Each folder is a part: a struct that is handed the parts that it uses. [`assembly`] makes them in order, and
//! `docs/architecture.md` says what each is for.

mod activity;
pub(crate) mod admin;
pub(crate) mod approvals;
pub(crate) mod apps;
pub(crate) mod assembly;
pub(crate) mod audit;
pub(crate) mod calls;
mod concurrency;
pub(crate) mod connect;
pub(crate) mod connection_admin;
pub(crate) mod connections;
pub(crate) mod credentials;
pub(crate) mod definitions;
mod embeddings;
pub(crate) mod environment;
pub(crate) mod events;
pub(crate) mod files;
#[cfg(test)]
mod fixture;
pub(crate) mod gate;
pub(crate) mod health;
pub(crate) mod host_records;
pub(crate) mod host_rules;
mod job;
pub(crate) mod keys;
pub(crate) mod members;
#[cfg(feature = "server")]
pub(crate) mod oauth_server;
mod overview;
pub(crate) mod policies;
pub(crate) mod projects;
pub(crate) mod records;
pub(crate) mod secrets;
mod served_app;
pub(crate) mod sessions;
mod tool_lists;
pub(crate) mod triggers;
mod upstream_changes;
pub(crate) mod worker;

use std::sync::Arc;

use self::{
    activity::ActivityLog,
    admin::keys::AdminKeys,
    approvals::HeldCalls,
    apps::Apps,
    audit::AuditLog,
    connect::{intent::Intents, links::Links, verify::CredentialVerifier},
    connection_admin::ConnectionAdmin,
    connections::Connections,
    definitions::AppDefinitions,
    environment::Environment,
    events::project_webhooks::ProjectWebhooks,
    files::FileStore,
    gate::pipeline::Gate,
    health::HealthCheck,
    keys::Keys,
    members::Members,
    overview::{lists::ProjectLists, totals::RunningTotals},
    policies::PolicyAdmin,
    projects::Projects,
    records::Store,
    secrets::Secrets,
    triggers::Triggers,
    upstream_changes::UpstreamChanges,
    worker::{Worker, erasure::Erasures},
};
#[cfg(feature = "server")]
use self::{
    calls::cancellations::Cancellations, files::links::FileLinks, gate::capabilities::Capabilities,
    oauth_server::OAuthServer, sessions::Sessions,
};

/// The parts that the API and the server call. It has no logic of its own.
pub(crate) struct Engine {
    pub(crate) env: Arc<Environment>,
    pub(crate) store: Arc<Store>,
    pub(crate) projects: Arc<Projects>,
    #[cfg(feature = "server")]
    pub(crate) capabilities: Arc<Capabilities>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) audit: Arc<AuditLog>,
    #[cfg(feature = "server")]
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) admin_keys: AdminKeys,
    #[cfg(feature = "admin-api")]
    pub(crate) admin_replies: admin::replies::AdminReplies,
    pub(crate) members: Arc<Members>,
    pub(crate) webhooks: Arc<ProjectWebhooks>,
    pub(crate) apps: Arc<Apps>,
    pub(crate) connections: Arc<Connections>,
    pub(crate) connection_admin: Arc<ConnectionAdmin>,
    pub(crate) definitions: Arc<AppDefinitions>,
    pub(crate) upstream_changes: Arc<UpstreamChanges>,
    pub(crate) policies: Arc<PolicyAdmin>,
    pub(crate) intents: Arc<Intents>,
    pub(crate) verifier: Arc<CredentialVerifier>,
    pub(crate) links: Arc<Links>,
    #[cfg(feature = "server")]
    pub(crate) oauth_server: Arc<OAuthServer>,
    #[cfg(feature = "server")]
    pub(crate) cancellations: Cancellations,
    #[cfg(feature = "server")]
    pub(crate) file_links: FileLinks,
    pub(crate) held_calls: Arc<HeldCalls>,
    pub(crate) activity: Arc<ActivityLog>,
    pub(crate) lists: Arc<ProjectLists>,
    pub(crate) totals: Arc<RunningTotals>,
    pub(crate) files: Arc<FileStore>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) triggers: Arc<Triggers>,
    pub(crate) erasures: Arc<Erasures>,
    pub(crate) worker: Arc<Worker>,
    pub(crate) health: Arc<HealthCheck>,
}
