//! Makes the engine's parts, and hands each the ones that it uses. A part can use only those that are made before it.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    Engine,
    activity::ActivityLog,
    admin::keys::AdminKeys,
    approvals::HeldCalls,
    apps::{Apps, catalogs::Catalogs, oauth_clients::OAuthClients},
    audit::AuditLog,
    connect::{intent::Intents, links::Links, verify::CredentialVerifier},
    connection_admin::ConnectionAdmin,
    connections::Connections,
    credentials::Credentials,
    definitions::AppDefinitions,
    embeddings::Embeddings,
    environment::Environment,
    events::{Events, Sink, project_webhooks::ProjectWebhooks},
    files::{FileStore, chunk_store::ChunkStore, storage_chunks::StorageChunks},
    gate::{
        admission::Admission,
        built_ins::BuiltIns,
        caller_rate_limit::CallerRateLimit,
        capabilities::{Capabilities, Offered},
        delivery::Delivery,
        dispatch::Dispatcher,
        file_access::FileAccess,
        handler::{Handlers, LocalActions},
        idempotency::Idempotency,
        pipeline::Gate,
        policy::PolicyEvaluator,
        provider_rate_limit::ProviderRateLimit,
        ranking::HybridRanker,
        resolve::Resolver,
        visibility::Visibility,
    },
    health::HealthCheck,
    host_records::Records,
    keys::Keys,
    members::Members,
    overview::{lists::ProjectLists, totals::RunningTotals},
    policies::{PolicyAdmin, known_actions::HostActions},
    projects::{Projects, settings::Settings},
    records::{Store, kind::RecordKind},
    secrets::Secrets,
    sessions::{Sessions, SignInMode},
    tool_lists::ToolLists,
    triggers::{TriggerParts, TriggerSettings, Triggers, delivery::Deliverer, poller::Poller},
    upstream_changes::UpstreamChanges,
    worker::{Worker, erasure::Erasures, queue::JobQueue},
};
#[cfg(feature = "server")]
use crate::engine::{
    calls::cancellations::Cancellations,
    files::links::FileLinks,
    oauth_server::{KnownClients, OAuthServer, settings::ClientSignIn},
};
use crate::{
    base::error::Result,
    connectors::definition::new_app::NewApp,
    host::{Directory, Embedder},
    model::{catalog::built_in, policy::Policy},
    provider::Provider,
    storage::Storage,
    vault::Vault,
};

/// What the builder has been given.
pub(crate) struct EngineConfig {
    pub(crate) env: Environment,
    pub(crate) storage: Arc<dyn Storage>,
    pub(crate) record_kinds: Vec<RecordKind>,
    pub(crate) vault: Arc<dyn Vault>,
    pub(crate) file_bucket: Option<Arc<dyn ChunkStore>>,
    pub(crate) audit_retention: Option<Duration>,
    pub(crate) sinks: Vec<Sink>,
    pub(crate) project_webhooks: bool,
    pub(crate) directory: Option<Arc<dyn Directory>>,
    pub(crate) embedder: Option<Arc<dyn Embedder>>,
    /// Ends the background work that is not worth finishing at a shutdown.
    pub(crate) stop: CancellationToken,
    pub(crate) sign_in: Option<SignInMode>,
    pub(crate) defaults: Settings,
    pub(crate) providers: Vec<Arc<dyn Provider>>,
    pub(crate) offers: Vec<NewApp>,
    pub(crate) catalog: Vec<&'static crate::catalog::Service>,
    pub(crate) offered: Offered,
    pub(crate) policy: Policy,
    pub(crate) projects_set_defaults: bool,
    pub(crate) registry: Option<Url>,
    pub(crate) admin_contact: Option<String>,
    pub(crate) trigger_settings: TriggerSettings,
    #[cfg(feature = "server")]
    pub(crate) client_sign_in: ClientSignIn,
}

impl Engine {
    /// Makes the parts. It reads nothing from storage.
    pub(crate) async fn new(config: EngineConfig) -> Result<Self> {
        let EngineConfig {
            env,
            storage,
            record_kinds,
            vault,
            file_bucket,
            audit_retention,
            sinks,
            project_webhooks,
            directory,
            embedder,
            stop,
            sign_in,
            defaults,
            providers,
            offers,
            catalog,
            offered,
            policy,
            projects_set_defaults,
            registry,
            admin_contact,
            trigger_settings,
            #[cfg(feature = "server")]
            client_sign_in,
        } = config;
        let env = Arc::new(env);
        let store = Arc::new(Store::new(env.clone(), storage, &record_kinds)?);
        let secrets =
            Arc::new(Secrets { env: env.clone(), store: store.clone(), vault, fingerprints: Default::default() });
        let audit = Arc::new(AuditLog {
            env: env.clone(),
            store: store.clone(),
            batcher: AuditLog::batcher(store.clone()),
            default_retention: audit_retention,
        });
        let webhooks = Arc::new(ProjectWebhooks {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            audit: audit.clone(),
            are_served: project_webhooks,
        });
        let events =
            Arc::new(Events { env: env.clone(), store: store.clone(), sinks, project_webhooks: webhooks.clone() });
        let members = Arc::new(Members { env: env.clone(), store: store.clone(), audit: audit.clone(), directory });
        let sessions = Arc::new(Sessions {
            env: env.clone(),
            #[cfg(feature = "server")]
            store: store.clone(),
            sign_in,
        });
        let keys = Arc::new(Keys { env: env.clone(), store: store.clone(), audit: audit.clone() });
        let projects = Arc::new(Projects::new(store.clone(), audit.clone(), defaults));
        let apps = Arc::new(Apps::new(env.clone(), projects.clone(), providers, offers, catalog).await?);
        let capabilities = Arc::new(Capabilities::new(offered, &apps, &env.host_name)?);
        let catalogs = Arc::new(Catalogs::new(store.clone()));
        let embeddings = embedder.map(|embedder| Arc::new(Embeddings::new(env.clone(), store.clone(), embedder, stop)));
        let oauth_clients = Arc::new(OAuthClients { store: store.clone(), secrets: secrets.clone() });
        let connections = Arc::new(Connections {
            decoded: Default::default(),
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            audit: audit.clone(),
            events: events.clone(),
            members: members.clone(),
            apps: apps.clone(),
        });
        let credentials = Arc::new(Credentials {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            apps: apps.clone(),
            oauth_clients: oauth_clients.clone(),
            connections: connections.clone(),
        });
        let files = Arc::new(FileStore {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            connections: connections.clone(),
            storage_chunks: Arc::new(StorageChunks::new(store.clone())),
            bucket: file_bucket,
        });
        let upstream_changes = Arc::new(UpstreamChanges {
            env: env.clone(),
            store: store.clone(),
            audit: audit.clone(),
            events: events.clone(),
            projects: projects.clone(),
            apps: apps.clone(),
            catalogs: catalogs.clone(),
            caches: Default::default(),
        });
        let tool_lists = Arc::new(ToolLists {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            catalogs: catalogs.clone(),
            embeddings: embeddings.clone(),
            connections: connections.clone(),
            credentials: credentials.clone(),
            projects: projects.clone(),
            upstream_changes: upstream_changes.clone(),
        });
        let connection_admin = Arc::new(ConnectionAdmin {
            store: store.clone(),
            projects: projects.clone(),
            secrets: secrets.clone(),
            audit: audit.clone(),
            members: members.clone(),
            apps: apps.clone(),
            connections: connections.clone(),
            credentials: credentials.clone(),
            tool_lists: tool_lists.clone(),
        });
        let definitions = Arc::new(AppDefinitions {
            env: env.clone(),
            store: store.clone(),
            projects: projects.clone(),
            apps: apps.clone(),
            catalogs: catalogs.clone(),
            oauth_clients: oauth_clients.clone(),
            connections: connections.clone(),
            upstream_changes: upstream_changes.clone(),
            host_policy: policy.clone(),
            document_reads: Default::default(),
            registry,
        });
        let policies = Arc::new(PolicyAdmin {
            projects: projects.clone(),
            apps: apps.clone(),
            catalogs: catalogs.clone(),
            connections: connections.clone(),
            host_policy: policy.clone(),
            host_actions: HostActions {
                catalog: capabilities.catalog.clone(),
                policy_names: capabilities.policy_names.clone(),
            },
        });
        let intents = Arc::new(Intents {
            env: env.clone(),
            store: store.clone(),
            projects: projects.clone(),
            members: members.clone(),
            sessions: sessions.clone(),
            apps: apps.clone(),
            connections: connections.clone(),
            definitions: definitions.clone(),
            admin_contact,
        });
        let verifier = Arc::new(CredentialVerifier {
            env: env.clone(),
            store: store.clone(),
            projects: projects.clone(),
            secrets: secrets.clone(),
            oauth_clients: oauth_clients.clone(),
            connections: connections.clone(),
            credentials: credentials.clone(),
            tool_lists: tool_lists.clone(),
            intents: intents.clone(),
        });
        let links = Arc::new(Links {
            env: env.clone(),
            store: store.clone(),
            #[cfg(feature = "server")]
            projects: projects.clone(),
            #[cfg(feature = "server")]
            secrets: secrets.clone(),
            audit: audit.clone(),
            sessions: sessions.clone(),
            #[cfg(feature = "server")]
            oauth_clients: oauth_clients.clone(),
            #[cfg(feature = "server")]
            connections: connections.clone(),
            #[cfg(feature = "server")]
            credentials: credentials.clone(),
            #[cfg(feature = "server")]
            intents: intents.clone(),
            #[cfg(feature = "server")]
            verifier: verifier.clone(),
        });
        #[cfg(feature = "server")]
        let oauth_server = Arc::new(OAuthServer {
            env: env.clone(),
            store: store.clone(),
            members: members.clone(),
            sessions: sessions.clone(),
            keys: keys.clone(),
            clients: KnownClients::new(client_sign_in)?,
            host_scopes: capabilities.scopes.clone(),
        });
        let held_calls = Arc::new(HeldCalls {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            audit: audit.clone(),
            events: events.clone(),
            members: members.clone(),
            sessions: sessions.clone(),
            concurrent_holds: Default::default(),
        });
        let activity = Arc::new(ActivityLog { env: env.clone(), audit: audit.clone(), held_calls: held_calls.clone() });
        let lists = Arc::new(ProjectLists {
            env: env.clone(),
            store: store.clone(),
            keys: keys.clone(),
            connections: connections.clone(),
        });
        let totals = Arc::new(RunningTotals { env: env.clone(), store: store.clone(), audit: audit.clone() });
        let caller_rate_limit =
            Arc::new(CallerRateLimit { env: env.clone(), store: store.clone(), audit: audit.clone() });
        let admission = Arc::new(Admission {
            env: env.clone(),
            store: store.clone(),
            projects: projects.clone(),
            audit: audit.clone(),
            members: members.clone(),
            #[cfg(feature = "server")]
            key_usage: super::keys::usage::KeyUsage::new(store.clone()),
            decoded_keys: Default::default(),
            caller_rate_limit: caller_rate_limit.clone(),
        });
        let policy = Arc::new(PolicyEvaluator {
            env: env.clone(),
            host_policy: policy,
            projects_set_defaults,
            long_evaluations: Default::default(),
        });
        let provider_rate_limit =
            Arc::new(ProviderRateLimit { env: env.clone(), store: store.clone(), connections: connections.clone() });
        let idempotency = Arc::new(Idempotency { env: env.clone(), store: store.clone(), secrets: secrets.clone() });
        let dispatcher = Arc::new(Dispatcher {
            secrets: secrets.clone(),
            connections: connections.clone(),
            credentials: credentials.clone(),
            tool_lists: tool_lists.clone(),
            provider_rate_limit: provider_rate_limit.clone(),
        });
        let trigger_parts = TriggerParts {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            audit: audit.clone(),
            events: events.clone(),
            projects: projects.clone(),
            apps: apps.clone(),
            connections: connections.clone(),
            dispatcher: dispatcher.clone(),
        };
        let triggers = Arc::new(Triggers::new(trigger_parts, trigger_settings));
        let built_ins = Arc::new(BuiltIns {
            triggers: triggers.clone(),
            env: env.clone(),
            apps: apps.clone(),
            connections: connections.clone(),
            intents: intents.clone(),
            links: links.clone(),
            sessions: sessions.clone(),
        });
        let handlers = Arc::new(Handlers {
            built_ins: LocalActions { app: built_in::APP, catalog: built_in::BUILT_INS.clone(), handler: built_ins },
            capabilities: LocalActions {
                app: built_in::HOST_APP,
                catalog: capabilities.catalog.clone(),
                handler: capabilities.clone(),
            },
            providers: dispatcher,
        });
        let visibility = Arc::new(Visibility {
            members: members.clone(),
            apps: apps.clone(),
            connections: connections.clone(),
            tool_lists: tool_lists.clone(),
            policy: policy.clone(),
            handlers: handlers.clone(),
        });
        let resolver = Arc::new(Resolver {
            apps: apps.clone(),
            catalogs: catalogs.clone(),
            connections: connections.clone(),
            tool_lists: tool_lists.clone(),
            handlers: handlers.clone(),
            visibility: visibility.clone(),
        });
        let gate = Arc::new(Gate {
            env: env.clone(),
            projects: projects.clone(),
            audit: audit.clone(),
            apps: apps.clone(),
            held_calls: held_calls.clone(),
            admission: admission.clone(),
            policy: policy.clone(),
            provider_rate_limit: provider_rate_limit.clone(),
            idempotency: idempotency.clone(),
            handlers: handlers.clone(),
            visibility: visibility.clone(),
            file_access: FileAccess { files: files.clone(), visibility: visibility.clone() },
            delivery: Delivery { env: env.clone(), files: files.clone() },
            resolver: resolver.clone(),
            catalogs: catalogs.clone(),
            concurrent_calls: Default::default(),
            ranker: Box::new(HybridRanker { embeddings }),
        });
        let erasures = Arc::new(Erasures {
            env: env.clone(),
            store: store.clone(),
            audit: audit.clone(),
            events: events.clone(),
            connections: connections.clone(),
            credentials: credentials.clone(),
            files: files.clone(),
            triggers: triggers.clone(),
        });
        // Each kind of background work is listed here.
        let jobs: Vec<Arc<dyn JobQueue>> = vec![
            held_calls.clone(),
            credentials.clone(),
            erasures.clone(),
            events.clone(),
            files.clone(),
            caller_rate_limit,
            totals.clone(),
            Arc::new(Poller::new(triggers.clone(), gate.clone())),
            Arc::new(Deliverer::<true> { triggers: triggers.clone(), gate: gate.clone() }),
            Arc::new(Deliverer::<false> { triggers: triggers.clone(), gate: gate.clone() }),
        ];
        let worker = Arc::new(Worker::new(env.clone(), store.clone(), audit.clone(), jobs));
        let health = Arc::new(HealthCheck {
            env: env.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            worker: worker.clone(),
            last_probe: Default::default(),
        });
        Ok(Self {
            #[cfg(feature = "server")]
            cancellations: Cancellations { env: env.clone(), store: store.clone() },
            #[cfg(feature = "server")]
            file_links: FileLinks { files: files.clone(), members: members.clone(), audit: audit.clone() },
            admin_keys: AdminKeys { env: env.clone(), store: store.clone(), audit: audit.clone() },
            #[cfg(feature = "admin-api")]
            admin_replies: super::admin::replies::AdminReplies {
                env: env.clone(),
                store: store.clone(),
                secrets: secrets.clone(),
            },
            members,
            webhooks,
            env,
            store,
            projects,
            #[cfg(feature = "server")]
            capabilities,
            secrets,
            audit,
            #[cfg(feature = "server")]
            sessions,
            keys,
            apps,
            connections,
            connection_admin,
            definitions,
            upstream_changes,
            policies,
            intents,
            verifier,
            links,
            #[cfg(feature = "server")]
            oauth_server,
            held_calls,
            activity,
            lists,
            totals,
            files,
            gate,
            triggers,
            erasures,
            worker,
            health,
        })
    }

    /// Returns the handle for the host's own records.
    pub(crate) fn host_records(&self) -> Records {
        Records { store: self.store.clone(), secrets: self.secrets.clone() }
    }
}
