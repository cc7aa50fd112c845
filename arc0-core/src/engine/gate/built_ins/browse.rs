//! The tools with which an agent looks through an app that has too many operations to list.

use serde_json::{Value, json};

use super::finder::ActionFinder;
use crate::{
    base::{
        error::{Error, Result},
        text::quoted,
    },
    engine::gate::handler::ActionSet,
    engine::{calls::usable_connection::UsableConnection, gate::handler::unknown_action},
    model::{
        action::{Arguments, Effect},
        action_role::Role,
        catalog::{Entry, browse},
        output::Output,
    },
};

impl ActionFinder<'_> {
    /// Answers a call of an app's `search` or `describe` tool.
    pub(super) async fn browse(
        &self,
        usable: &UsableConnection,
        tool: &Entry,
        arguments: &Arguments,
    ) -> Result<Output> {
        let Self { gate, admitted } = *self;
        let text = |name: &str| arguments.get(name).and_then(Value::as_str).unwrap_or_default().trim();
        if tool.name == browse::SEARCH {
            return Ok(self.search_in(ActionSet::Connection(usable), text("query"), None).await);
        }
        let named = text("operation");
        let entry = usable.catalog.operation(usable.namespace(), named).ok_or_else(|| unknown_action(named))?;
        gate.visibility.check_visible(admitted, gate.handlers.of_connection(usable, entry))?;
        let (schema, shortened) = entry.schema_part(text("part")).ok_or_else(|| {
            Error::invalid(format!("The operation's arguments have no part {}.", quoted(text("part"))))
        })?;
        let note = shortened.then_some("The schema is shortened. Ask for a `part` of it to see more.");
        let about = json!({
            "name": usable.catalog.tool_name(usable.namespace(), entry),
            "operation": entry.action.operation,
            "description": entry.action.description,
            "effect": admitted.effects(entry).least(),
            "inputSchema": schema,
            "note": note,
        });
        Ok(Output { untrusted_source: Some(usable.app.app.name.clone()), ..Output::from_structured(about) })
    }

    /// Returns true if the caller can reach some operation through one of an app's four tools.
    pub(super) fn leads_anywhere(&self, usable: &UsableConnection, tool: &Entry) -> bool {
        let Self { gate, admitted } = *self;
        let is_reached = |entry: &Entry| match tool.action.role {
            Role::RunsOperation { reads } => reads == (admitted.effects(entry).least() == Effect::Read),
            _ => true,
        };
        let is_visible =
            |entry| gate.visibility.check_visible(admitted, gate.handlers.of_connection(usable, entry)).is_ok();
        // Without this, each write of a large API would be checked in turn and refused.
        let may_be_used = tool.action.role != Role::RunsOperation { reads: false } || usable.connection.allow_writes;
        let operations = usable.catalog.listed().filter(|listed| !listed.is_generic());
        let mut entries = operations
            .filter_map(|listed| gate.visibility.unpack_unless_hidden(admitted, ActionSet::Connection(usable), listed));
        may_be_used && entries.any(|entry| is_reached(entry) && is_visible(entry))
    }
}
