//! What it costs to give a new app the id of another. Policy rules name actions as `{app}_{action}`, and the new app's
//! actions have names and arguments of their own. A rule for the old app may then match nothing, and the write that it
//! held or denied would run unasked.

use std::{collections::HashMap, sync::Arc};

use super::AppDefinitions;
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ProjectId},
        text::quoted,
    },
    connectors::definition::{Definition, new_app::IfTaken},
    engine::{apps::catalogs::unpack_all, projects::settings::Settings, served_app::ServedApp},
    model::{
        catalog::{Catalog, Entry},
        policy::{Decision, Rule},
    },
};

/// How many rules a message names. The error's `rules` detail has them all.
pub(super) const RULES_IN_MESSAGE: usize = 20;

/// An app's actions, by the lower-case names that rules see. `None` where each connection lists its own.
type Actions<'a> = Option<HashMap<String, &'a Entry>>;

impl AppDefinitions {
    /// Refuses `new` if it would replace another app in a way that `if_taken` doesn't allow. Otherwise returns the
    /// names of the rules that could stop matching.
    pub(super) async fn check_replacement(
        &self,
        project: &ProjectId,
        settings: &Settings,
        new: &Definition,
        if_taken: IfTaken,
    ) -> Result<Vec<String>> {
        let Some(old) = self.apps.get(settings, new.id.as_str()) else { return Ok(Vec::new()) };
        if old.definition.as_ref().is_some_and(|old| old.is_same_service(new)) {
            return Ok(Vec::new());
        }
        let at_risk = self.rules_at_risk(project, settings, old, new).await?;
        let loosens = at_risk.iter().any(|(_, decision)| *decision != Decision::Allow);
        let names: Vec<String> = at_risk.into_iter().map(|(name, _)| name).collect();
        // Nobody is connected to a service of the catalog that is replaced, so only rules on it are at stake.
        let is_unused = self.apps.is_from_catalog(settings, new.id.as_str()) && names.is_empty();
        let code = match if_taken {
            _ if is_unused => return Ok(names),
            IfTaken::Refuse => ErrorCode::RevisionConflict,
            IfTaken::ReplaceIfSafe if loosens => ErrorCode::ConfirmationRequired,
            IfTaken::ReplaceIfSafe | IfTaken::Replace => return Ok(names),
        };
        Err(refusal(code, old, &names))
    }

    /// The builder's and the project's rules that could stop matching, each with its name and its decision.
    async fn rules_at_risk(
        &self,
        project: &ProjectId,
        settings: &Settings,
        old: &ServedApp,
        new: &Definition,
    ) -> Result<Vec<(String, Decision)>> {
        let old_server = old.definition.as_ref().and_then(Definition::mcp_server);
        if old_server.zip(new.mcp_server()).is_some_and(|(old, new)| old.url == new.url) {
            return Ok(Vec::new());
        }
        let new = ServedApp::defined(new.clone())?;
        let old_catalog = self.catalogs.app_catalog(project, old).await?;
        let new_catalog = self.catalogs.app_catalog(project, &new).await?;
        unpack_all(&old_catalog).await;
        unpack_all(&new_catalog).await;
        let (before, after) = (actions_of(old, &old_catalog), actions_of(&new, &new_catalog));

        let hosts = self.host_policy.rules().map(|(name, rule)| (format!("{name} (the host's)"), rule));
        let projects = settings.policy.iter().flat_map(|policy| policy.rules());
        Ok(hosts
            .chain(projects)
            .filter(|(_, rule)| {
                loses_action(rule, &old.id, &before, &after) || loses_argument(rule, &old.id, &before, &after)
            })
            .map(|(name, rule)| (name, rule.decision))
            .collect())
    }
}

fn actions_of<'a>(app: &ServedApp, catalog: &'a Arc<Catalog>) -> Actions<'a> {
    if app.provider.lists_actions() {
        return None;
    }
    // The tools that browse an app resolve to an operation before policy sees them.
    let entries = catalog.entries().filter(|entry| !entry.is_navigation());
    Some(entries.map(|entry| (entry.policy_name.to_lowercase(), &**entry)).collect())
}

/// Whether the rule covers every action that the app could have. No pattern holds a `?`, so only a `*` can fit it.
fn covers_whole_app(rule: &Rule, app: &AppId) -> bool {
    rule.covers(&format!("{app}_?"))
}

/// The rule's patterns that could fit one of the app's actions, in lower case.
fn patterns_for(rule: &Rule, app: &AppId) -> Vec<String> {
    let prefix = format!("{app}_");
    let could_fit = |pattern: &String| {
        pattern.starts_with(&prefix) || pattern.split_once('*').is_some_and(|(head, _)| prefix.starts_with(head))
    };
    rule.patterns().map(str::to_lowercase).filter(could_fit).collect()
}

/// Whether the rule picks out, by name, an action that the new app is not known to have.
fn loses_action(rule: &Rule, app: &AppId, before: &Actions<'_>, after: &Actions<'_>) -> bool {
    if covers_whole_app(rule, app) {
        return false;
    }
    let is_gone = |name: &str| after.as_ref().is_none_or(|after| !after.contains_key(name));
    match before {
        Some(before) => before.keys().any(|name| is_gone(name) && rule.covers(name)),
        None => patterns_for(rule, app).iter().any(|pattern| is_gone(pattern)),
    }
}

/// Whether the rule's condition reads an argument that the old app's actions take, and the new one's are not known to.
fn loses_argument(rule: &Rule, app: &AppId, before: &Actions<'_>, after: &Actions<'_>) -> bool {
    let takes = |entry: &Entry, argument: &str| {
        entry.action.input_schema.get("properties").is_some_and(|properties| properties.get(argument).is_some())
    };
    // An action's successor is the one with its name. If there is none, any that the rule covers may be.
    let survives = |name: Option<&String>, argument: &str| {
        after.as_ref().is_some_and(|after| match name.and_then(|name| after.get(name)) {
            Some(successor) => takes(successor, argument),
            None => after.iter().any(|(name, entry)| takes(entry, argument) && rule.covers(name)),
        })
    };
    rule.argument_names().iter().any(|argument| match before {
        Some(before) => before
            .iter()
            .any(|(name, entry)| takes(entry, argument) && rule.covers(name) && !survives(Some(name), argument)),
        None => (covers_whole_app(rule, app) || !patterns_for(rule, app).is_empty()) && !survives(None, argument),
    })
}

fn refusal(code: ErrorCode, old: &ServedApp, rules: &[String]) -> Error {
    let is_projects = old.definition.as_ref().is_some_and(|old| !old.offered);
    let id = quoted(old.id.as_str());
    let mut message = if is_projects {
        format!("The project has a different app {id} already, which this would replace.")
    } else {
        format!("This would replace the built-in app {id} in this project.")
    };
    if !rules.is_empty() {
        let named: Vec<&str> = rules.iter().take(RULES_IN_MESSAGE).map(String::as_str).collect();
        message += &format!(" These policy rules could stop matching: {}", named.join(", "));
        if rules.len() > named.len() {
            message += &format!(" and {} more", rules.len() - named.len());
        }
        message += ". Calls that they hold or deny today could then run unasked.";
    }
    Error::new(code, message)
        .with_detail("replaces", if is_projects { "project" } else { "host" })
        .with_detail("rules", rules)
}
