//! What a caller can see. Listing, search and calls all ask here, so what is hidden is also refused.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{
    handler::{ActionSet, Handlers, Target},
    policy::{PolicyEvaluator, enforce},
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ConnectionId},
    },
    engine::{
        apps::Apps,
        calls::{admitted::Admitted, usable_connection::UsableConnection},
        connections::{Among, Connections},
        keys::PERSONAL,
        members::Members,
        tool_lists::ToolLists,
    },
    model::{
        catalog::{Entry, ListedAction},
        connection::Connection,
        permission::Permission,
        policy::Verdict,
    },
};

/// Says which connections and actions a caller can use.
pub(crate) struct Visibility {
    pub(in crate::engine) members: Arc<Members>,
    pub(in crate::engine) apps: Arc<Apps>,
    pub(in crate::engine) connections: Arc<Connections>,
    pub(in crate::engine) tool_lists: Arc<ToolLists>,
    pub(in crate::engine) policy: Arc<PolicyEvaluator>,
    pub(in crate::engine) handlers: Arc<Handlers>,
}

impl Visibility {
    /// Checks that the caller can use a connection now, and loads its actions.
    pub(crate) async fn usable(&self, admitted: &Admitted, connection: Arc<Connection>) -> Result<UsableConnection> {
        let refused = |message: &str| {
            Err(Error::new(ErrorCode::PermissionDenied, message).with_detail("connectionId", &connection.id))
        };
        // In a nested call the host's code chose the action, and the capability's scopes were the authority.
        if admitted.via.is_none() {
            admitted.caller.require(&Permission::Execute)?;
            if connection.controls.capabilities_only {
                return refused("This connection is only for the application's own actions. Search for one of those.");
            }
        }
        // A personal token is accepted only from the connection's owner. Users choose these names, so anyone could create
        // `personal:laptop`.
        let is_namesake = connection.controls.agents.is_some()
            && admitted.caller.agent.as_str().starts_with(PERSONAL)
            && !admitted.owns(&connection.owner);
        if is_namesake || !connection.controls.admits(&admitted.caller.agent) {
            return refused("This connection is limited to other agents. Its owner can change that in its settings.");
        }
        if let Some(owner) = connection.owner.user()
            && !admitted.owns(&connection.owner)
        {
            match Box::pin(self.members.member(&admitted.caller.project, owner)).await {
                Err(error) if error.code() == ErrorCode::PermissionDenied => {
                    return refused("Whoever shared this connection has left the project.");
                }
                member => _ = member?,
            }
        }
        let app = self.apps.named(&admitted.settings, connection.app.as_str())?;
        app.check_active(&connection)?;
        app.agreed_destinations(&connection).ok_or_else(|| app.reconnect_required(&connection))?;
        let (catalog, held) = self
            .tool_lists
            .catalog_and_held_tools(&admitted.caller.project, &admitted.settings, app, &connection)
            .await?;
        let is_shared = !admitted.owns(&connection.owner);
        Ok(UsableConnection::new(app.clone(), connection, admitted.catalog(app, catalog), held, is_shared))
    }

    /// Does the same for a connection that is known by its id.
    pub(crate) async fn usable_by_id(&self, admitted: &Admitted, id: &ConnectionId) -> Result<UsableConnection> {
        self.usable(admitted, self.visible_connection(admitted, id).await?).await
    }

    /// Returns a connection that the caller owns or is shared, whatever its state.
    pub(super) async fn visible_connection(&self, admitted: &Admitted, id: &ConnectionId) -> Result<Arc<Connection>> {
        self.connections.connection_for(&admitted.caller.project, &admitted.principals(), id).await.map(Arc::new)
    }

    /// Returns the live connections that the caller owns or is shared, to one app or to all.
    pub(crate) async fn live_connections(
        &self,
        admitted: &Admitted,
        app: Option<&AppId>,
    ) -> Result<Vec<Arc<Connection>>> {
        self.connections
            .connections_in(&admitted.caller.project, &admitted.principals(), app.map_or(Among::Live, Among::LiveOn))
            .await
    }

    /// Returns those of `connections` that can be used. An outage is an error, so that no client keeps a list with tools
    /// missing.
    pub(crate) async fn usable_among(
        &self,
        admitted: &Admitted,
        connections: Vec<Arc<Connection>>,
    ) -> Result<Vec<UsableConnection>> {
        let each = join_all(connections.into_iter().map(|connection| self.usable(admitted, connection))).await;
        each.into_iter()
            .filter(|usable| usable.as_ref().err().is_none_or(|error| error.code() == ErrorCode::Unavailable))
            .collect()
    }

    /// Returns an action's tool name and the mildest verdict that a call of it can get, if the caller can see it.
    pub(crate) fn visible(&self, admitted: &Admitted, target: Target<'_>) -> Option<(String, Verdict)> {
        let verdict = self.check_visible(admitted, target).ok()?;
        let name = match target.connection {
            Some(usable) => self.tool_name(usable, target.entry)?,
            None => target.entry.name.clone(),
        };
        Some((name, verdict))
    }

    /// Returns the entry of an action, unless the action is known to be hidden without being unpacked. The
    /// entry may still be hidden for want of a scope.
    pub(crate) fn unpack_unless_hidden<'a>(
        &self,
        admitted: &Admitted,
        set: ActionSet<'_>,
        listed: ListedAction<'a>,
    ) -> Option<&'a Arc<Entry>> {
        let is_visible = |entry: &Entry| self.check_visible(admitted, set.target(&self.handlers, entry)).is_ok();
        (!listed.is_packed() || listed.with_names_and_effects(is_visible)).then(|| listed.entry())
    }

    /// Returns the tool name of a connection's action, unless that name reaches something else.
    pub(crate) fn tool_name(&self, usable: &UsableConnection, entry: &Entry) -> Option<String> {
        usable.catalog.tool_name(usable.namespace(), entry).filter(|name| self.handlers.local(name).is_none())
    }

    /// Refuses an action that no arguments could get past the scopes, the controls and the policy.
    pub(crate) fn check_visible(&self, admitted: &Admitted, target: Target<'_>) -> Result<Verdict> {
        target.handler.check_access(admitted, target, admitted.effects(target.entry).least())?;
        enforce(self.policy.best_case_verdict(admitted, target), target.entry)
    }
}
