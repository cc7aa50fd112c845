//! The tools that a caller has right now.

use super::finder::ActionFinder;
use crate::{
    base::{error::Result, text::shortened},
    engine::apps::catalogs::unpack_all,
    engine::calls::{admitted::Admitted, usable_connection::UsableConnection},
    engine::gate::handler::ActionSet,
    model::{
        catalog::{Entry, ListedAction, Tool, ToolMode, built_in},
        policy::Decision,
    },
};

const MAX_DESCRIPTION_BYTES: usize = 1_500;

impl ActionFinder<'_> {
    /// Returns the caller's tools, in the project's tool mode.
    pub(crate) async fn tools(&self) -> Result<Vec<Tool>> {
        let built_ins = self.visible_tools(ActionSet::Local(&self.gate.handlers.built_ins));
        let (mut tools, others): (Vec<Tool>, Vec<Tool>) = built_ins.partition(|tool| built_in::is_meta(&tool.name));
        tools.sort_by_key(|tool| tool.name != built_in::SEARCH_ACTIONS);
        if !others.is_empty() {
            let names: Vec<&str> = others.iter().map(|tool| tool.name.as_str()).collect();
            tools.iter_mut().for_each(|tool| tool.description += &format!(" Built-in actions: {}.", names.join(", ")));
        }
        if self.admitted.settings.tool_mode == ToolMode::Direct {
            tools.extend(self.actions().await?);
        }
        Ok(tools)
    }

    /// One tool for each thing that can be done, whatever the tool mode.
    pub(crate) async fn actions(&self) -> Result<Vec<Tool>> {
        let Self { gate, admitted } = *self;
        let built_ins = self.visible_tools(ActionSet::Local(&gate.handlers.built_ins));
        let mut tools: Vec<Tool> = built_ins.filter(|tool| !built_in::is_meta(&tool.name)).collect();
        tools.extend(self.visible_tools(ActionSet::Local(&gate.handlers.capabilities)));
        for usable in
            &gate.visibility.usable_among(admitted, gate.visibility.live_connections(admitted, None).await?).await?
        {
            if !usable.app.app.browsed {
                unpack_all(&usable.catalog).await;
                tools.extend(self.visible_tools(ActionSet::Connection(usable)));
                continue;
            }
            let generic = || usable.catalog.listed().filter(|listed| listed.is_generic()).map(ListedAction::entry);
            let raw_tools = generic().filter(|entry| !entry.is_navigation());
            tools.extend(
                raw_tools.filter_map(|entry| self.visible_tool(ActionSet::Connection(usable), entry, &about(usable))),
            );
            let shown = generic().filter(|entry| entry.is_navigation() && self.leads_anywhere(usable, entry));
            tools.extend(shown.filter_map(|entry| {
                Some(tool(
                    admitted,
                    entry,
                    Some(usable),
                    gate.visibility.tool_name(usable, entry)?,
                    &about(usable),
                    false,
                ))
            }));
        }
        Ok(tools)
    }

    fn visible_tools(&self, set: ActionSet<'_>) -> impl Iterator<Item = Tool> {
        let postscript = set.connection().map(about).unwrap_or_default();
        set.catalog().entries().filter_map(move |entry| self.visible_tool(set, entry, &postscript))
    }

    fn visible_tool(&self, set: ActionSet<'_>, entry: &Entry, postscript: &str) -> Option<Tool> {
        let Self { gate, admitted } = *self;
        let (name, verdict) = gate.visibility.visible(admitted, set.target(&gate.handlers, entry))?;
        Some(tool(admitted, entry, set.connection(), name, postscript, verdict.decision == Decision::Ask))
    }
}

fn tool(
    admitted: &Admitted,
    entry: &Entry,
    connection: Option<&UsableConnection>,
    name: String,
    postscript: &str,
    requires_approval: bool,
) -> Tool {
    let words = entry.name.replace('_', " ");
    let title = match connection {
        Some(usable) => {
            match usable.connection.label.as_ref().map(|label| label.as_str()).or(usable.namespace().label) {
                Some(label) => format!("{} ({label}): {words}", usable.app.app.name),
                None => format!("{}: {words}", usable.app.app.name),
            }
        }
        None => words,
    };
    let held = if requires_approval { " A person must approve each call." } else { "" };
    Tool {
        name,
        title,
        description: shortened(&entry.action.description, MAX_DESCRIPTION_BYTES) + held + postscript,
        input_schema: entry.input_schema().clone(),
        effect: admitted.effects(entry).strongest(),
        requires_approval,
    }
}

/// Lets an agent choose between two accounts on one app.
fn about(UsableConnection { app, connection, is_shared, .. }: &UsableConnection) -> String {
    let account = connection.account.iter().map(|account| format!("account {:?}", account.name));
    let tags = (!connection.tags.is_empty()).then(|| format!("tags {}", connection.tags.join(", ")));
    let owner = is_shared.then(|| format!("shared by {}", connection.owner));
    let facts: Vec<String> = [app.app.name.clone()]
        .into_iter()
        .chain(owner)
        .chain(account)
        .chain(connection.description.clone())
        .chain(tags)
        .collect();
    format!(" [{}]", facts.join("; "))
}
