//! Finding connections, and moving them from state to state.

mod grants;
pub(crate) mod labels;
mod revocation;
mod updates;

use std::sync::Arc;

use futures_util::future::try_join_all;
use time::OffsetDateTime;

use super::{
    apps::Apps,
    audit::AuditLog,
    environment::Environment,
    events::Events,
    members::Members,
    projects::settings::Settings,
    records::{
        Store,
        decoded::DecodeCache,
        entity::{Entity, Stored},
        kind::RecordKind,
        kinds,
    },
    secrets::Secrets,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ConnectionId, ProjectId, UserId},
    },
    host::principals,
    model::{
        connection::{
            Connection, ConnectionInfo, ConnectionSet, ConnectionStatus, HealthStatus, Owner, ProviderRevocation,
        },
        page::{ListPage, page_size},
    },
    storage::Query,
};

/// Finds every connection of a project.
pub(super) const EVERY_CONNECTION: &str = "all";
/// Finds those that a group or the project owns.
const COMMON: &str = "common";

/// How many connections are read in a search for a revoked one, and for how many owners.
const MAX_SEARCHED: usize = 100;
const MAX_PRINCIPALS_SEARCHED: usize = 10;

/// Which to look up of the connections that someone owns, or that are shared with them.
#[derive(Clone, Copy)]
pub(crate) enum Among<'a> {
    /// Revoked ones too.
    All,
    Live,
    /// A call reads only these, so its cost doesn't grow with what else is connected.
    LiveOn(&'a AppId),
}

impl Among<'_> {
    fn lookup(self, owner: &Owner) -> String {
        match self {
            Self::All => owner.key(),
            Self::Live => format!("live:{}", owner.key()),
            Self::LiveOn(app) => ["app:", app.as_str(), ":", &owner.key()].concat(),
        }
    }
}

/// Finds the connections to an app that still have a credential, whoever owns them.
pub(super) fn holders_key(app: &AppId) -> String {
    format!("holds:{app}")
}

/// Apart from the owner's own key, by which an erasure finds what to revoke.
fn shared_key(with: &Owner) -> String {
    format!("shared:{}", with.key())
}

pub(super) fn no_such_connection() -> Error {
    Error::new(ErrorCode::NotFound, "The user has no connection with that id. List their connections to find it.")
}

impl Entity for Connection {
    const KIND: RecordKind = kinds::CONNECTION;

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn lookups(&self) -> Vec<String> {
        let live = if self.state.is_live() { vec![Among::Live, Among::LiveOn(&self.app)] } else { Vec::new() };
        live.into_iter()
            .flat_map(|among| self.audience().map(move |owner| among.lookup(owner)))
            .chain([self.owner.key(), EVERY_CONNECTION.into()])
            .chain(self.owner.user().is_none().then(|| COMMON.into()))
            .chain(self.controls.shared_with.iter().map(shared_key))
            .chain(ConnectionSet::of(self).map(ConnectionSet::lookup))
            .chain(self.state.credential().map(|_| holders_key(&self.app)))
            .collect()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        self.state.due()
    }
}

/// Finds connections and changes their state.
pub(crate) struct Connections {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) secrets: Arc<Secrets>,
    pub(in crate::engine) audit: Arc<AuditLog>,
    pub(in crate::engine) events: Arc<Events>,
    pub(in crate::engine) members: Arc<Members>,
    pub(in crate::engine) apps: Arc<Apps>,
    pub(super) decoded: DecodeCache<Connection>,
}

impl Connections {
    /// One owner's connections, oldest first.
    pub(crate) async fn connections_of(
        &self,
        project: &ProjectId,
        owner: &Owner,
        among: Among<'_>,
    ) -> Result<Vec<Connection>> {
        let found = self.connections_by(project, vec![among.lookup(owner)]).await?;
        Ok(found.into_iter().filter(|connection| connection.owner == *owner).map(Arc::unwrap_or_clone).collect())
    }

    /// Those that any of `principals` owns, or that are shared with one.
    pub(super) async fn connections_in(
        &self,
        project: &ProjectId,
        principals: &[Owner],
        among: Among<'_>,
    ) -> Result<Vec<Arc<Connection>>> {
        self.connections_by(project, principals.iter().map(|principal| among.lookup(principal)).collect()).await
    }

    /// Returns a bounded number of those that any of `principals` owns or is shared, revoked ones too.
    pub(super) async fn some_connections_in(
        &self,
        project: &ProjectId,
        principals: &[Owner],
    ) -> Result<Vec<Connection>> {
        let lookups = principals
            .iter()
            .take(MAX_PRINCIPALS_SEARCHED)
            .flat_map(|principal| [principal.key(), shared_key(principal)]);
        let each = MAX_SEARCHED / principals.len().clamp(1, MAX_PRINCIPALS_SEARCHED);
        let pages =
            try_join_all(lookups.map(|lookup| self.store.page::<Connection>(project.as_str(), lookup, None, each)));
        Ok(pages.await?.into_iter().flat_map(|(page, _)| page).map(|stored| stored.value).collect())
    }

    /// Those that the user's agents can use, and that the user doesn't own.
    pub(crate) async fn connections_shared_with(&self, project: &ProjectId, user: &UserId) -> Result<Vec<Connection>> {
        let mut connections = self
            .connections_in(project, &principals(Some(user), &self.members.member(project, user).await?), Among::Live)
            .await?;
        connections.retain(|connection| connection.owner.user() != Some(user));
        Ok(connections.into_iter().map(Arc::unwrap_or_clone).collect())
    }

    /// Every connection of the project, or only those of its groups and its own.
    pub(crate) async fn project_connections(&self, project: &ProjectId, only_common: bool) -> Result<Vec<Connection>> {
        let found = self.connections_by(project, vec![if only_common { COMMON } else { EVERY_CONNECTION }.into()]);
        Ok(found.await?.into_iter().map(Arc::unwrap_or_clone).collect())
    }

    async fn connections_by(&self, project: &ProjectId, lookups: Vec<String>) -> Result<Vec<Arc<Connection>>> {
        let records = self.store.find_records::<Connection>(project.as_str(), lookups).await?;
        let mut connections: Vec<_> = records.iter().filter_map(|record| self.decoded.decode(record).ok()).collect();
        connections.sort_by_key(|connection| connection.created_at);
        Ok(connections)
    }

    /// The user's own or, for an admin, a group's or the project's. Another's id gets the same answer
    /// as an unknown one.
    pub(crate) async fn managed_connection(
        &self,
        project: &ProjectId,
        user: &UserId,
        id: &str,
    ) -> Result<Stored<Connection>> {
        let found = self.find_connection(project, id).await?;
        let may_manage = match found.owner.user() {
            Some(owner) => owner == user,
            None => self.members.is_admin(project, user).await?,
        };
        if may_manage { Ok(found) } else { Err(no_such_connection()) }
    }

    /// Returns a connection that one of `principals` owns or is shared. Another's id gets the same answer as an unknown one.
    pub(crate) async fn connection_for(
        &self,
        project: &ProjectId,
        principals: &[Owner],
        id: &ConnectionId,
    ) -> Result<Connection> {
        let found = self.find_connection(project, id.as_str()).await?.value;
        if found.audience().any(|owner| principals.contains(owner)) { Ok(found) } else { Err(no_such_connection()) }
    }

    /// Returns up to `limit` connections in order of id, revoked ones too: the owner's, or with none everyone's.
    pub(crate) async fn page(
        &self,
        project: &ProjectId,
        owner: Option<&Owner>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<ListPage<Connection>> {
        let lookup = owner.map_or(EVERY_CONNECTION.into(), Owner::key);
        let (stored, next) = self.store.page(project.as_str(), lookup, after.map(Into::into), page_size(limit)).await?;
        Ok(ListPage { items: stored.into_iter().map(|stored: Stored<Connection>| stored.value).collect(), next })
    }

    /// Returns the owner's other live connections that reach the same account as `connection`.
    pub(crate) async fn sharing_account(
        &self,
        project: &ProjectId,
        connection: &Connection,
    ) -> Result<Vec<Connection>> {
        let mut others = self.connections_of(project, &connection.owner, Among::LiveOn(&connection.app)).await?;
        let own = ConnectionInfo::from(connection);
        others.retain(|other| own.shares_account_with(&other.into()));
        Ok(others)
    }

    pub(crate) async fn has_connections(&self, project: &ProjectId, app: &AppId) -> Result<bool> {
        let query = Query::Lookup {
            project: project.to_string(),
            kind: kinds::CONNECTION.name.into(),
            lookup: holders_key(app),
            after: None,
            limit: 1,
        };
        Ok(self.store.read([query]).await?.iter().any(|found| !found.is_empty()))
    }

    pub(crate) async fn find_connection(&self, project: &ProjectId, id: &str) -> Result<Stored<Connection>> {
        let id: ConnectionId = id.trim().parse().map_err(|_| no_such_connection())?;
        self.store.get(project.as_str(), id.as_str()).await?.ok_or_else(no_such_connection)
    }

    /// The connection as callers find it. If its app has moved, it needs a reconnect, though
    /// nothing is written: the host may yet put the app back.
    pub(crate) fn describe(&self, settings: &Settings, connection: &Connection) -> ConnectionInfo {
        let info = ConnectionInfo::from(connection);
        let app = self.apps.get(settings, connection.app.as_str());
        match (info.status, app) {
            (ConnectionStatus::Active, Some(app)) if app.agreed_destinations(connection).is_none() => ConnectionInfo {
                status: ConnectionStatus::ReconnectRequired,
                health_status: HealthStatus::Degraded,
                ..info
            },
            (ConnectionStatus::Revoking, Some(app)) if !app.can_revoke(connection) => {
                ConnectionInfo { provider_revocation: Some(ProviderRevocation::Unsupported), ..info }
            }
            _ => info,
        }
    }

    pub(super) async fn check_connection_limit(&self, project: &ProjectId, owner: &Owner) -> Result<()> {
        let limit = self.env.limits.connections_per_user;
        if self.connections_of(project, owner, Among::Live).await?.len() >= limit {
            return Err(Error::new(
                ErrorCode::LimitExceeded,
                format!("One owner can have {limit} connections. Revoke one first."),
            )
            .shown_as("error-too-many-connections"));
        }
        Ok(())
    }

    pub(super) async fn connection(&self, project: &ProjectId, id: &ConnectionId) -> Result<Stored<Connection>> {
        let stored = self.store.get(project.as_str(), id.as_str()).await?;
        stored.ok_or_else(|| Error::new(ErrorCode::NotFound, "The connection no longer exists."))
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        base::error::ErrorCode,
        engine::{
            audit::Cause,
            fixture::{Fixture, KEY, code},
        },
    };

    #[tokio::test]
    async fn a_label_has_one_live_holder() {
        let fixture = Fixture::new().await;
        let first = fixture.connect(Some("work"), KEY).await.unwrap();
        assert_eq!(code(fixture.connect(Some("work"), KEY).await), Some(ErrorCode::LabelTaken));
        fixture.connections.revoke(&fixture.project, &fixture.ann, first.id.as_str(), Cause::NONE).await.unwrap();
        fixture.connect(Some("work"), KEY).await.unwrap();
    }

    #[tokio::test]
    async fn another_users_connection_is_not_found() {
        let fixture = Fixture::new().await;
        let id = fixture.connect(None, KEY).await.unwrap().id;
        let found = fixture.connections.managed_connection(&fixture.project, &fixture.bob, id.as_str()).await;
        assert_eq!(code(found), Some(ErrorCode::NotFound));
    }
}
