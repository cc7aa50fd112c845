//! The seam between the gate and whatever runs an action.

use std::sync::Arc;

use async_trait::async_trait;

use super::{
    call_audit::CallAudit,
    call_reply::CallReply,
    pipeline::{AuthorizedCall, Gate},
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        text::quoted,
    },
    engine::{
        calls::{admitted::Admitted, usable_connection::UsableConnection},
        served_app::ServedApp,
    },
    model::{
        action::{Arguments, Effect},
        catalog::{Catalog, Entry},
    },
    provider::Prepared,
};

/// Runs one sort of action, and tells the gate what is particular to that sort.
#[async_trait]
pub(crate) trait ActionHandler: Send + Sync + 'static {
    /// Returns true for arc0's own tools. Policy judges those only by rules that name them, and they log their own changes.
    fn is_built_in(&self) -> bool {
        false
    }

    /// Returns true if an admin must approve each call of this action, whatever policy says.
    fn needs_admin(&self, _entry: &Entry) -> bool {
        false
    }

    /// Refuses a call with this effect if the caller's permissions or the connection's controls don't let it through.
    fn check_access(&self, admitted: &Admitted, target: Target<'_>, effect: Effect) -> Result<()>;

    /// Returns the call as it will be made, from arguments that have passed the action's schema.
    fn prepare(&self, target: Target<'_>, arguments: Arguments) -> Result<Prepared>;

    /// Runs a call that has passed every stage. `gate` is for actions that look at other actions, or call them.
    async fn run(&self, gate: &Arc<Gate>, call: AuthorizedCall<'_>, audit: &mut CallAudit<'_>) -> Result<CallReply>;
}

/// The gate's handlers.
pub(crate) struct Handlers {
    pub(crate) built_ins: LocalActions,
    pub(crate) capabilities: LocalActions,
    /// It runs the actions of connections.
    pub(crate) providers: Arc<dyn ActionHandler>,
}

/// Actions that need no connection.
pub(crate) struct LocalActions {
    /// The app that a search says they belong to.
    pub(crate) app: &'static str,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) handler: Arc<dyn ActionHandler>,
}

/// The actions of one catalog, with where they come from.
#[derive(Clone, Copy)]
pub(crate) enum ActionSet<'a> {
    Local(&'a LocalActions),
    Connection(&'a UsableConnection),
}

/// An action, with its handler and with where it comes from.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) handler: &'a dyn ActionHandler,
    pub(crate) app: Option<&'a ServedApp>,
    /// An app's action lacks one only while a call is being explained.
    pub(crate) connection: Option<&'a UsableConnection>,
}

impl Handlers {
    /// Returns the built-in or capability of that name, with the set that it is in.
    pub(crate) fn local(&self, name: &str) -> Option<(&LocalActions, &Arc<Entry>)> {
        [&self.built_ins, &self.capabilities].into_iter().find_map(|local| Some((local, local.catalog.named(name)?)))
    }

    pub(crate) fn of_connection<'a>(&'a self, usable: &'a UsableConnection, entry: &'a Entry) -> Target<'a> {
        Target { connection: Some(usable), ..self.of_app(&usable.app, entry) }
    }

    /// The tools that only lead to an app's other actions are built in.
    pub(super) fn of_app<'a>(&'a self, app: &'a ServedApp, entry: &'a Entry) -> Target<'a> {
        let handler = if entry.is_navigation() { &self.built_ins.handler } else { &self.providers };
        Target { entry, handler: &**handler, app: Some(app), connection: None }
    }
}

impl LocalActions {
    pub(crate) fn target<'a>(&'a self, entry: &'a Entry) -> Target<'a> {
        Target { entry, handler: &*self.handler, app: None, connection: None }
    }
}

impl<'a> ActionSet<'a> {
    pub(crate) fn catalog(self) -> &'a Catalog {
        match self {
            Self::Local(local) => &local.catalog,
            Self::Connection(usable) => &usable.catalog,
        }
    }

    pub(crate) fn connection(self) -> Option<&'a UsableConnection> {
        match self {
            Self::Local(_) => None,
            Self::Connection(usable) => Some(usable),
        }
    }

    pub(crate) fn target(self, handlers: &'a Handlers, entry: &'a Entry) -> Target<'a> {
        match self {
            Self::Local(local) => local.target(entry),
            Self::Connection(usable) => handlers.of_connection(usable, entry),
        }
    }
}

pub(crate) fn unknown_action(tool: &str) -> Error {
    let message = format!(
        "There is no action {} for this user. Find the name with search_actions; the app may not be connected yet.",
        quoted(tool)
    );
    Error::new(ErrorCode::UnknownAction, message)
}
