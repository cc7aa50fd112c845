//! Finds the action that a call means. Every call comes here, however it names its action.

use std::sync::Arc;

use serde_json::Value;

use super::{
    call_audit::CallAudit,
    handler::{Handlers, LocalActions, Target, unknown_action},
    visibility::Visibility,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ConnectionId,
        text::quoted,
    },
    engine::{
        apps::{Apps, catalogs::Catalogs},
        calls::{admitted::Admitted, usable_connection::UsableConnection},
        connections::{Among, Connections},
        served_app::ServedApp,
        tool_lists::ToolLists,
    },
    model::{
        action::{Arguments, Effect},
        action_role::{Forwarded, ResultOptions, Role},
        catalog::{
            Catalog, Entry, browse, naming,
            naming::{Labelled, Namespace},
        },
        connection::{Connection, SHARED_LABEL},
    },
};

/// How a call names its action.
pub(crate) enum ActionRef {
    /// By any name that an agent would use.
    Tool(String),
    /// By its name within the app of one connection.
    OnConnection { connection: ConnectionId, action: String },
    /// By a tool's name or a rule's, for a call that is only being explained. Its app needn't be connected.
    Unconnected(String),
}

/// An action that has been found.
pub(super) struct Resolved<'a> {
    origin: ActionOrigin<'a>,
    pub(super) entry: Arc<Entry>,
}

/// Where an action comes from.
enum ActionOrigin<'a> {
    Local(&'a LocalActions),
    Connection(Box<UsableConnection>),
    /// With the catalog and the label under which the action was found.
    App(Arc<ServedApp>, Arc<Catalog>, Option<String>),
}

/// Finds the action that a call means.
pub(crate) struct Resolver {
    pub(in crate::engine) apps: Arc<Apps>,
    pub(in crate::engine) catalogs: Arc<Catalogs>,
    pub(in crate::engine) connections: Arc<Connections>,
    pub(in crate::engine) tool_lists: Arc<ToolLists>,
    pub(in crate::engine) handlers: Arc<Handlers>,
    pub(in crate::engine) visibility: Arc<Visibility>,
}

impl Resolver {
    /// Returns the action and its arguments, if any were given. If the name is that of a tool which stands for another
    /// action, such as `execute_action`, they are that action's.
    pub(super) async fn resolve(
        &self,
        admitted: &Admitted,
        action: ActionRef,
        mut arguments: Value,
        audit: &mut CallAudit<'_>,
    ) -> Result<(Resolved<'_>, Option<Arguments>, ResultOptions)> {
        let mut resolved = self.find_or_suggest(admitted, &action, audit).await?;
        let mut options = ResultOptions::default();
        loop {
            let given = match arguments {
                Value::Object(given) => Some(given),
                Value::Null => None,
                _ => return Err(Error::invalid("The arguments must be a JSON object.")),
            };
            let (role, is_explained) = (resolved.entry.action.role, matches!(action, ActionRef::Unconnected(_)));
            if !role.forwards() || (is_explained && given.is_none() && role == Role::RunsTool) {
                return Ok((resolved, given, options));
            }
            if !is_explained {
                self.visibility.check_visible(admitted, resolved.target(&self.handlers))?;
            }
            let mut given = given.unwrap_or_default();
            let extra_fields = resolved.entry.take_extra_fields(&mut given);
            let forwarded = role.forwarded(resolved.entry.accept(given)?);
            let Forwarded { name, arguments: inner, options: own } =
                forwarded.ok_or_else(|| unknown_action(&resolved.entry.name))?;
            (arguments, options) = (inner, own);
            resolved = match role {
                Role::RunsOperation { reads } => self.operation_of(admitted, resolved, &name, reads, audit)?,
                _ if name == resolved.entry.name => {
                    return Err(Error::invalid(format!(
                        "{name} can't run itself. Pass the name of an action from search_actions."
                    )));
                }
                _ => {
                    audit.asked_for(&name);
                    let inner = if is_explained { ActionRef::Unconnected(name) } else { ActionRef::Tool(name) };
                    self.find_or_suggest(admitted, &inner, audit).await?
                }
            };
            check_not_misplaced(&extra_fields, &resolved.entry, &arguments)?;
            pass_on_select(&resolved.entry, &mut options, &mut arguments);
        }
    }

    async fn find_or_suggest(
        &self,
        admitted: &Admitted,
        action: &ActionRef,
        audit: &mut CallAudit<'_>,
    ) -> Result<Resolved<'_>> {
        match (self.find(admitted, action, audit).await, action) {
            (Err(error), ActionRef::Tool(name)) if error.code() == ErrorCode::UnknownAction => {
                Err(Box::pin(self.visibility.with_nearest_names(admitted, name, error)).await)
            }
            (found, _) => found,
        }
    }

    async fn find(&self, admitted: &Admitted, action: &ActionRef, audit: &mut CallAudit<'_>) -> Result<Resolved<'_>> {
        let name = action.name();
        let connection = match (action, self.handlers.local(name)) {
            (ActionRef::OnConnection { connection, .. }, _) => {
                Box::pin(self.visibility.visible_connection(admitted, connection)).await?
            }
            (_, Some((local, entry))) => {
                audit.resolved_to(entry);
                return Ok(Resolved { origin: ActionOrigin::Local(local), entry: entry.clone() });
            }
            (ActionRef::Tool(_), None) => self.connection_named(admitted, name).await?,
            (ActionRef::Unconnected(_), None) => return Box::pin(self.find_unconnected(admitted, name)).await,
        };
        audit.connection = Some(connection.id.clone());
        let entry_in = |catalog: &Catalog, namespace: Namespace<'_>| match action {
            ActionRef::OnConnection { .. } => {
                catalog.named(name).or_else(|| catalog.operation(namespace, name)).cloned()
            }
            _ => catalog.resolve(namespace, name).cloned(),
        };
        let usable = match self.visibility.usable(admitted, connection.clone()).await {
            Ok(usable) => usable,
            Err(refusal) => {
                // The log still names the action where the connection's app declares it.
                let app = self.apps.named(&admitted.settings, connection.app.as_str())?;
                let declared = admitted.catalog(app, self.catalogs.app_catalog(&admitted.caller.project, app).await?);
                entry_in(&declared, admitted.names(&connection).namespace()).inspect(|entry| audit.resolved_to(entry));
                return Err(refusal);
            }
        };
        let entry = entry_in(&usable.catalog, usable.namespace()).ok_or_else(|| unknown_action(name))?;
        audit.resolved_to(&entry);
        Ok(Resolved { origin: ActionOrigin::Connection(usable.into()), entry })
    }

    /// Looks among the app's own actions, and then among those that the caller's connections to it have listed.
    async fn find_unconnected(&self, admitted: &Admitted, name: &str) -> Result<Resolved<'_>> {
        let project = &admitted.caller.project;
        let app = naming::app_of(name)
            .and_then(|id| self.apps.get(&admitted.settings, id))
            .ok_or_else(|| unknown_action(name))?;
        let mut catalogs = vec![(admitted.catalog(app, self.catalogs.app_catalog(project, app).await?), None)];
        for connection in self.visibility.live_connections(admitted, Some(&app.id)).await? {
            let label = admitted.names(&connection).namespace().label.map(String::from);
            catalogs.push((self.tool_lists.catalog_of(project, app, &connection).await?, label));
        }
        let found = catalogs.into_iter().find_map(|(catalog, label)| {
            let as_tool = catalog.resolve(Namespace { app: app.id.as_str(), label: label.as_deref() }, name);
            let in_policy = || Some(catalog.listed().find(|listed| listed.policy_name() == name)?.entry());
            let entry = as_tool.or_else(in_policy)?.clone();
            Some(Resolved { origin: ActionOrigin::App(app.clone(), catalog, label), entry })
        });
        found.ok_or_else(|| unknown_action(name))
    }

    /// Returns the operation that a call of `tool` stands for. Reads and changes have different tools, so that a client can
    /// ask its user before a change.
    fn operation_of<'a>(
        &self,
        admitted: &Admitted,
        tool: Resolved<'a>,
        name: &str,
        is_for_reads: bool,
        audit: &mut CallAudit<'_>,
    ) -> Result<Resolved<'a>> {
        let entry = match &tool.origin {
            ActionOrigin::Connection(usable) => usable.catalog.operation(usable.namespace(), name),
            ActionOrigin::App(app, catalog, label) => {
                catalog.operation(Namespace { app: app.id.as_str(), label: label.as_deref() }, name)
            }
            ActionOrigin::Local(_) => None,
        };
        let operation =
            Resolved { entry: entry.ok_or_else(|| self.unknown_operation(admitted, &tool, name))?.clone(), ..tool };
        let reads = admitted.effects(&operation.entry).least() == Effect::Read;
        if reads != is_for_reads && operation.connection_id().is_some() {
            self.visibility.check_visible(admitted, operation.target(&self.handlers))?;
            let (does, other) = if reads { ("only reads", browse::CALL) } else { ("changes data", browse::CALL_WRITE) };
            return Err(Error::invalid(format!("This operation {does}, so it goes through the app's `{other}` tool.")));
        }
        audit.resolved_to(&operation.entry);
        Ok(operation)
    }

    fn unknown_operation(&self, admitted: &Admitted, tool: &Resolved<'_>, name: &str) -> Error {
        match &tool.origin {
            ActionOrigin::Connection(usable) => {
                self.visibility.with_nearest_among(admitted, name, std::slice::from_ref(usable), unknown_action(name))
            }
            _ => unknown_action(name),
        }
    }

    /// Returns the connection that a tool's name belongs to. It may be one that can't be used, whose reason the agent needs.
    async fn connection_named(&self, admitted: &Admitted, tool: &str) -> Result<Arc<Connection>> {
        let project = &admitted.caller.project;
        let app = naming::app_of(tool).and_then(|id| self.apps.get(&admitted.settings, id));
        let app = app.filter(|app| admitted.settings.enables(&app.id)).ok_or_else(|| unknown_action(tool))?;
        let catalog = if app.provider.lists_actions() {
            None
        } else {
            Some(admitted.catalog(app, self.catalogs.app_catalog(project, app).await?))
        };
        let names_it = |connection: &Connection| match &catalog {
            Some(catalog) => catalog.resolve(admitted.names(connection).namespace(), tool).is_some(),
            None => admitted.names(connection).namespace().may_hold(tool),
        };
        // Only one form of name can be a group's or the project's, so most calls needn't look there.
        let may_be_common = tool.split_once("__").is_some_and(|(_, label)| label.starts_with(SHARED_LABEL));
        let mut principals = admitted.principals();
        principals.retain(|principal| may_be_common || principal.user().is_some());

        let mut live = self.connections.connections_in(project, &principals, Among::LiveOn(&app.id)).await?;
        live.retain(|connection| names_it(connection));
        // Two long labels may be cut to the same stem, and then only their lists can tell.
        if live.len() > 1 {
            let usable = Box::pin(self.visibility.usable_among(admitted, live.clone())).await?;
            if let Some(found) = usable.into_iter().find(|own| own.catalog.resolve(own.namespace(), tool).is_some()) {
                return Ok(found.connection);
            }
        }
        if let Some(connection) = live.pop() {
            return Ok(connection);
        }
        // Clients keep old lists, so a revoked connection's name deserves its reason. Revoked connections pile up, so
        // only the last holder of the label is read or, where the name doesn't tell whose it is, a bounded number.
        let user = admitted.caller.user.as_ref();
        let earlier = match (naming::label_in(app.id.as_str(), tool), user) {
            (Labelled::Whole(label), Some(user)) if !may_be_common => {
                Box::pin(self.connections.last_holder(project, user, &app.id, label)).await?.into_iter().collect()
            }
            (Labelled::Whole(_), None) if !may_be_common => Vec::new(),
            _ => Box::pin(self.connections.some_connections_in(project, &principals)).await?,
        };
        earlier
            .into_iter()
            .rfind(|own| own.app == app.id && !own.state.is_live() && names_it(own))
            .map(Arc::new)
            .ok_or_else(|| unknown_action(tool))
    }
}

/// Refuses a call whose arguments stand beside `arguments` and not in it. Ignoring them would run another call.
fn check_not_misplaced(extra_fields: &[(String, Value)], entry: &Entry, arguments: &Value) -> Result<()> {
    const OTHER_WORDS: [&str; 6] = ["args", "input", "inputs", "params", "parameters", "payload"];
    let has_none = arguments.as_object().is_none_or(|given| given.is_empty());
    let is_misplaced = |(name, value): &&(String, Value)| {
        let properties = entry.input_schema().get("properties");
        let takes = |known: Option<&Value>| known.is_some_and(|known| known.get(name).is_some());
        let is_argument = takes(properties) && arguments.get(name).is_none();
        let is_in_body =
            takes(properties.and_then(|own| own.pointer("/body/properties"))) && arguments.get("body").is_none();
        let holds_arguments = value.as_object().is_some_and(|fields| !fields.is_empty()) && !name.starts_with('_');
        is_argument || is_in_body || (has_none && (holds_arguments || OTHER_WORDS.contains(&name.as_str())))
    };
    match extra_fields.iter().find(is_misplaced) {
        Some((name, _)) => {
            Err(Error::invalid(format!("Invalid arguments: {} belongs inside `arguments`.", quoted(name))))
        }
        None => Ok(()),
    }
}

/// Hands `select` to one of arc0's own tools that takes it itself, as `read_result` does.
fn pass_on_select(entry: &Entry, options: &mut ResultOptions, arguments: &mut Value) {
    let takes_it = entry.action.is_own_tool && entry.action.input_schema.pointer("/properties/select").is_some();
    if let Some(given) = arguments.as_object_mut().filter(|given| takes_it && !given.contains_key("select"))
        && !options.select.is_empty()
    {
        given.insert("select".into(), std::mem::take(&mut options.select).into());
    }
}

impl ActionRef {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Tool(name) | Self::OnConnection { action: name, .. } | Self::Unconnected(name) => name,
        }
    }
}

impl Resolved<'_> {
    pub(super) fn target<'a>(&'a self, handlers: &'a Handlers) -> Target<'a> {
        match &self.origin {
            ActionOrigin::Local(local) => local.target(&self.entry),
            ActionOrigin::Connection(usable) => handlers.of_connection(usable, &self.entry),
            ActionOrigin::App(app, ..) => handlers.of_app(app, &self.entry),
        }
    }

    pub(super) fn connection_id(&self) -> Option<&ConnectionId> {
        match &self.origin {
            ActionOrigin::Connection(usable) => Some(&usable.connection.id),
            ActionOrigin::Local(_) | ActionOrigin::App(..) => None,
        }
    }

    /// Returns a reference that finds this very action again.
    pub(super) fn action_ref(&self) -> ActionRef {
        let action = self.entry.name.clone();
        match self.connection_id() {
            Some(connection) => ActionRef::OnConnection { connection: connection.clone(), action },
            None => ActionRef::Tool(action),
        }
    }
}
