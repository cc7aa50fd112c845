//! A connection as one caller can use it.

use std::{borrow::Cow, sync::Arc};

use crate::{
    base::error::{Error, ErrorCode, Result},
    engine::{served_app::ServedApp, upstream_changes::hold::HeldTools},
    model::{
        action::Effect,
        catalog::{Catalog, Entry, naming::Namespace},
        connection::Connection,
    },
};

/// A connection that the caller can use now, with its app and its actions.
pub(crate) struct UsableConnection {
    pub(crate) app: Arc<ServedApp>,
    pub(crate) connection: Arc<Connection>,
    pub(crate) catalog: Arc<Catalog>,
    held: HeldTools,
    /// It is a group's, the project's or another user's.
    pub(crate) is_shared: bool,
    /// The label in its tools' names, for this caller.
    label: Option<String>,
}

/// How a connection's tools are named for one caller.
pub(crate) struct ToolNames<'a> {
    app: &'a str,
    label: Option<Cow<'a, str>>,
}

impl UsableConnection {
    pub(crate) fn new(
        app: Arc<ServedApp>,
        connection: Arc<Connection>,
        catalog: Arc<Catalog>,
        held: HeldTools,
        is_shared: bool,
    ) -> Self {
        let label = ToolNames::of(&connection, is_shared).label.map(Cow::into_owned);
        Self { app, connection, catalog, held, is_shared, label }
    }

    pub(crate) fn namespace(&self) -> Namespace<'_> {
        Namespace { app: self.connection.app.as_str(), label: self.label.as_deref() }
    }

    /// Refuses an action that the connection's scopes or controls don't let through, or whose change is held.
    pub(crate) fn check_controls(&self, entry: &Entry, effect: Effect) -> Result<()> {
        if effect != Effect::Read {
            self.check_writable()?;
        }
        self.check_switched_on(&entry.name)?;
        self.check_scopes(&entry.action.scopes)?;
        if self.held.contains(entry) {
            let message = "The service has added or changed this action, and it is held until an admin accepts that. Tell the user.";
            return self.refuse(ErrorCode::ToolHeld, message);
        }
        Ok(())
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        let message = if self.connection.controls.read_only {
            "This changes data, and the connection is read-only. Its owner can change that in its settings."
        } else if !self.connection.allow_writes {
            "This changes data, and the connection doesn't allow writes. The user can allow them in its settings."
        } else {
            return Ok(());
        };
        self.refuse(ErrorCode::ReadOnly, message)
    }

    pub(crate) fn check_switched_on(&self, action: &str) -> Result<()> {
        if !self.connection.controls.tools_off.contains(action) {
            return Ok(());
        }
        let message = "This action is switched off on this connection. Its owner can switch it on in its settings.";
        self.refuse(ErrorCode::ToolDisabled, message)
    }

    pub(crate) fn check_scopes(&self, scopes: &[String]) -> Result<()> {
        let Some(scope) = self.app.missing_scope(&self.connection, scopes) else { return Ok(()) };
        let message =
            format!("The connection was not granted the scope `{scope}`. The user can reconnect it and grant that.");
        self.refuse(ErrorCode::PermissionDenied, &message)
    }

    fn refuse(&self, code: ErrorCode, message: &str) -> Result<()> {
        Err(Error::new(code, message).with_detail("connectionId", &self.connection.id))
    }
}

impl<'a> ToolNames<'a> {
    pub(crate) fn of(connection: &'a Connection, is_shared: bool) -> Self {
        let own_label = || connection.label.as_ref().map(|label| label.as_str().into());
        let label = if is_shared { Some(connection.shared_label().into()) } else { own_label() };
        Self { app: connection.app.as_str(), label }
    }

    pub(crate) fn namespace(&self) -> Namespace<'_> {
        Namespace { app: self.app, label: self.label.as_deref() }
    }
}
