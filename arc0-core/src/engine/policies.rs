//! Checks a policy against the actions that it will meet, before it is saved.

use super::{Engine, projects::Settings};
use crate::{
    catalog::{Entry, built_in, naming},
    policy::{Decision, Policy, Rule},
    types::{
        error::{Error, Result},
        ids::ProjectId,
        text::quoted,
    },
};

impl Engine {
    pub(crate) async fn check_policy(&self, project: &ProjectId, settings: &Settings, policy: &Policy) -> Result<()> {
        policy.check()?;
        for (title, rule) in policy.rules() {
            let refuse = |fault: String| Err(Error::config(format!("policy: {title}: {fault}")));
            let unheld = [built_in::SEARCH_ACTIONS, built_in::EXECUTE_ACTION, built_in::CHECK_APPROVAL];
            if let Some(name) = unheld.iter().find(|name| rule.decision == Decision::Ask && rule.names(name)) {
                return refuse(format!("`{name}` can't be held. Name the actions that it reaches"));
            }
            if rule.names(built_in::EXECUTE_ACTION) && !rule.argument_names().is_empty() {
                return refuse("conditions see the action that `execute_action` reaches, so name that".into());
            }
            if let Some(typo) = self.dead_pattern(project, settings, rule).await? {
                return refuse(format!("the pattern {} fits none of its app's actions", quoted(typo)));
            }
            let Some(known) = self.arguments_met(project, settings, rule).await? else { continue };
            if let Some(typo) = rule.argument_names().iter().find(|name| !known.contains(name)) {
                return refuse(format!(
                    "`when`: none of its actions has an argument {}. They have: {}",
                    quoted(typo),
                    known.join(", ")
                ));
            }
        }
        Ok(())
    }

    async fn dead_pattern<'a>(
        &self,
        project: &ProjectId,
        settings: &Settings,
        rule: &'a Rule,
    ) -> Result<Option<&'a str>> {
        for pattern in rule.patterns() {
            let lower = pattern.to_lowercase();
            let Some(app) = naming::app_of(&lower).and_then(|id| self.apps.get(settings, id)) else { continue };
            if app.provider.lists_actions() {
                continue;
            }
            let (catalog, alone) = (self.app_catalog(project, app).await?, Rule::deny("").actions([pattern]));
            // The tools that browse an app resolve to an operation before policy sees them.
            let own = catalog.entries().iter().filter(|entry| !(app.app.browsed && entry.action.generic));
            let mut all = own.chain(built_in::BUILT_INS.entries()).chain(self.capabilities.catalog.entries());
            if !all.any(|entry| alone.covers(&entry.policy_name)) {
                return Ok(Some(pattern));
            }
        }
        Ok(None)
    }

    /// The arguments of the actions that a rule covers, if all of those can be known.
    async fn arguments_met(
        &self,
        project: &ProjectId,
        settings: &Settings,
        rule: &Rule,
    ) -> Result<Option<Vec<String>>> {
        if rule.argument_names().is_empty() || rule.patterns().next().is_none() {
            return Ok(None);
        }
        let mut catalogs = Vec::new();
        for pattern in rule.patterns().map(str::to_lowercase).filter(|pattern| self.unconnected(pattern).is_none()) {
            match naming::app_of(&pattern).and_then(|id| self.apps.get(settings, id)) {
                Some(app) if !app.provider.lists_actions() => catalogs.push(self.app_catalog(project, app).await?),
                _ => return Ok(None),
            }
        }
        let own = [&*built_in::BUILT_INS, &self.capabilities.catalog];
        let entries = catalogs.iter().map(|catalog| &**catalog).chain(own).flat_map(|catalog| catalog.entries());
        let covered: Vec<&Entry> = entries.filter(|entry| rule.covers(&entry.policy_name)).collect();
        let names: Option<Vec<Vec<String>>> = covered.iter().map(|entry| entry.argument_names()).collect();
        Ok(names.filter(|_| !covered.is_empty()).map(|names| {
            let mut names = names.concat();
            names.extend(covered.iter().any(|entry| entry.action.generic).then(|| "method".into()));
            names.sort();
            names.dedup();
            names
        }))
    }
}
