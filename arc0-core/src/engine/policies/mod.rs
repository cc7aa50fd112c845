//! Checks a policy against the actions that it will meet: before it is saved, and when it is shown.

mod effects;
pub(crate) mod known_actions;

use std::{collections::BTreeSet, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use self::known_actions::{HostActions, KnownActions};
use super::{
    apps::{
        Apps,
        catalogs::{Catalogs, unpack_all},
    },
    connections::Connections,
    projects::{Projects, SettingsEdit, records::Overrides, settings::Settings},
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{DEFAULT_PROJECT, ProjectId},
        text::quoted,
    },
    model::{
        catalog::{Entry, built_in, naming},
        policy::{Decision, Policy, Rule, pattern},
    },
};

/// How many actions a message suggests for one pattern.
const MAX_SUGGESTIONS: usize = 5;

/// A rule that matches nothing today, from [`Project::policy_warnings`](crate::Project::policy_warnings).
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PolicyWarning {
    /// The rule's name, or `rule N`.
    pub rule: String,
    /// Whether the rule is the project's own, and not the builder's.
    pub is_projects: bool,
    /// What doesn't match, and what may have been meant.
    pub message: String,
}

impl std::fmt::Display for PolicyWarning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.rule, self.message)
    }
}

/// A pattern that fits no action.
struct Unmatched {
    message: String,
    /// Whether it is surely a mistake. Otherwise it may be meant for an app or a tool that comes later.
    is_mistake: bool,
}

/// Checks and stores a project's policy, and its corrections to effects.
pub(crate) struct PolicyAdmin {
    pub(in crate::engine) projects: Arc<Projects>,
    pub(in crate::engine) apps: Arc<Apps>,
    pub(in crate::engine) catalogs: Arc<Catalogs>,
    pub(in crate::engine) connections: Arc<Connections>,
    pub(in crate::engine) host_policy: Policy,
    pub(in crate::engine) host_actions: HostActions,
}

impl PolicyAdmin {
    /// Stores a project's policy, unless it has a rule that is surely a mistake.
    ///
    /// With `replaces`, the policy that is there must still have that revision. It is compared on the record that the
    /// commit is conditional on, so of two saves only one wins.
    pub(crate) async fn set_policy(
        &self,
        target: SettingsEdit<'_>,
        policy: &Policy,
        replaces: Option<&str>,
    ) -> Result<()> {
        let (project, settings) = (target.project, self.projects.settings(target.project).await?);
        let known = self.known_actions(project, &settings, self.patterns_for_apps(policy)).await?;
        self.check_against(project, &settings, policy, &known).await?;
        let replace = |overrides: &mut Overrides| {
            let current = overrides.policy.replace(policy.clone()).unwrap_or_default().revision();
            if replaces.is_some_and(|expected| expected != current) {
                let message = "The policy has changed since this text was loaded, so nothing was saved.";
                return Err(Error::new(ErrorCode::RevisionConflict, message).with_detail("revision", current));
            }
            Ok(())
        };
        self.projects.change_setting(target, "policy", replace).await
    }

    /// Checks the builder's policy in the same way. It reads nothing stored, so no tenant can keep the host from starting.
    pub(crate) async fn check_builders_policy(&self, defaults: &Settings) -> Result<()> {
        let project = DEFAULT_PROJECT.parse()?;
        let known = self.declared_actions(&project, defaults, self.patterns_for_apps(&self.host_policy)).await?;
        self.check_against(&project, defaults, &self.host_policy, &known).await
    }

    /// Finds the rules of the builder's policy and the project's that match nothing today.
    pub(crate) async fn policy_warnings(&self, project: &ProjectId) -> Result<Vec<PolicyWarning>> {
        let settings = self.projects.settings(project).await?;
        let mut warnings = Vec::new();
        for (policy, is_projects) in
            [(&self.host_policy, false)].into_iter().chain(settings.policy.as_ref().zip(Some(true)))
        {
            let known = self.known_actions(project, &settings, self.patterns_for_apps(policy)).await?;
            for (title, rule) in policy.rules() {
                tokio::task::coop::consume_budget().await;
                let unmatched = rule.patterns().filter_map(|pattern| self.unmatched(&settings, &known, pattern));
                let mut messages: Vec<String> = unmatched.map(|unmatched| unmatched.message).collect();
                if messages.is_empty() && misses_by_effect(&settings, &known, rule) {
                    messages.push("none of its actions has one of its `effects`".into());
                }
                let warning = |message| PolicyWarning { rule: title.clone(), is_projects, message };
                warnings.extend(messages.into_iter().map(warning));
            }
        }
        Ok(warnings)
    }

    async fn check_against(
        &self,
        project: &ProjectId,
        settings: &Settings,
        policy: &Policy,
        known: &KnownActions<'_>,
    ) -> Result<()> {
        // A copy shares its compiled conditions with the original.
        let copy = policy.clone();
        let checking = tokio::task::spawn_blocking(move || copy.check());
        checking.await.map_err(|error| Error::internal("The policy could not be checked.", error))??;
        for (title, rule) in policy.rules() {
            tokio::task::coop::consume_budget().await;
            let refuse = |fault: String| Err(Error::config(format!("policy: {title}: {fault}")));
            let unheld = [built_in::SEARCH_ACTIONS, built_in::EXECUTE_ACTION, built_in::CHECK_APPROVAL];
            if let Some(name) = unheld.iter().find(|name| rule.decision == Decision::Ask && rule.names(name)) {
                return refuse(format!("`{name}` can't be held. Name the actions that it reaches"));
            }
            if rule.names(built_in::EXECUTE_ACTION) && !rule.argument_names().is_empty() {
                return refuse("conditions see the action that `execute_action` reaches, so name that".into());
            }
            let mistake = |pattern| self.unmatched(settings, known, pattern).filter(|unmatched| unmatched.is_mistake);
            if let Some(mistake) = rule.patterns().find_map(mistake) {
                return refuse(mistake.message);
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

    fn patterns_for_apps<'a>(&self, policy: &'a Policy) -> Vec<&'a str> {
        let patterns = policy.rules().flat_map(|(_, rule)| rule.patterns());
        patterns.filter(|pattern| pattern.contains('*') || !self.fits_unconnected(pattern)).collect()
    }

    /// Returns true if the pattern fits a built-in, or one of the host's capabilities, resources or prompts.
    fn fits_unconnected(&self, pattern: &str) -> bool {
        let built_ins = built_in::BUILT_INS.entries().map(|entry| entry.policy_name.as_str());
        built_ins
            .chain(self.host_actions.policy_names.iter().map(String::as_str))
            .any(|name| pattern::fits(pattern, name))
    }

    /// Says why a pattern fits no action. `None` if it fits one.
    fn unmatched(&self, settings: &Settings, known: &KnownActions<'_>, pattern: &str) -> Option<Unmatched> {
        if self.fits_unconnected(pattern)
            || known.actions().any(|listed| pattern::fits(pattern, &listed.policy_name()))
            || known.triggers().any(|entry| pattern::fits(pattern, &entry.policy_name))
        {
            return None;
        }
        let (lower, shown) = (pattern.to_lowercase(), quoted(pattern));
        let (message, is_mistake) = match naming::app_of(&lower).and_then(|id| self.apps.get(settings, id)) {
            Some(app) if app.provider.lists_actions() => {
                (format!("the pattern {shown} fits none of the tools that {} has listed so far", app.app.name), false)
            }
            Some(_) => (format!("the pattern {shown} fits none of its app's actions"), true),
            None => match meant_by(known, pattern) {
                Some(meant) => (
                    format!("the pattern {shown} lacks its app. Rules see `{{app}}_{{action}}`, so write {meant}"),
                    !pattern.contains('*'),
                ),
                None => (format!("the pattern {shown} fits no action of any app here"), false),
            },
        };
        Some(Unmatched { message, is_mistake })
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
        for pattern in rule
            .patterns()
            .map(str::to_lowercase)
            .filter(|pattern| built_in::named(pattern).or(self.host_actions.catalog.named(pattern)).is_none())
        {
            match naming::app_of(&pattern).and_then(|id| self.apps.get(settings, id)) {
                Some(app) if !app.provider.lists_actions() => {
                    let catalog = self.catalogs.app_catalog(project, app).await?;
                    unpack_all(&catalog).await;
                    catalogs.push(catalog);
                }
                _ => return Ok(None),
            }
        }
        let own = [&**built_in::BUILT_INS, &*self.host_actions.catalog];
        let entries = catalogs.iter().map(|catalog| &**catalog).chain(own).flat_map(|catalog| catalog.entries());
        let covered: Vec<_> = entries.filter(|entry| rule.covers(&entry.policy_name)).collect();
        let names: Option<Vec<Vec<String>>> = covered.iter().map(|entry| entry.argument_names()).collect();
        if covered.is_empty() {
            return Ok(None);
        }
        Ok(names.map(|names| {
            let mut names = names.concat();
            names.extend(covered.iter().any(|entry| entry.action.generic).then(|| "method".into()));
            names.sort();
            names.dedup();
            names
        }))
    }
}

/// Lists the actions whose own name, without their app's, fits the pattern.
fn meant_by(known: &KnownActions<'_>, pattern: &str) -> Option<String> {
    let fitting = known.actions().filter(|listed| pattern::fits(pattern, listed.name()));
    let names: BTreeSet<String> = fitting.map(|listed| format!("`{}`", listed.policy_name())).collect();
    let shown: Vec<String> = names.into_iter().take(MAX_SUGGESTIONS).collect();
    (!shown.is_empty()).then(|| shown.join(" or "))
}

/// Returns true if the rule names actions and effects, and no call of those actions has one of those effects.
fn misses_by_effect(settings: &Settings, known: &KnownActions<'_>, rule: &Rule) -> bool {
    let mut covered = known.actions().filter(|listed| rule.covers(&listed.policy_name())).peekable();
    let can_match = |entry: &Entry| {
        let effects = settings.effects.of(entry);
        let mut judged = effects.declared().flat_map(|own| effects.also_judged(own).chain([effects.of_call(own)]));
        // A raw request's path can raise its effect.
        entry.action.generic || judged.any(|effect| rule.covers_effect(effect))
    };
    rule.patterns().next().is_some()
        && covered.peek().is_some()
        && !covered.any(|listed| listed.with_names_and_effects(can_match))
}

#[cfg(test)]
mod tests {
    use crate::{
        engine::fixture::Fixture,
        model::policy::{Policy, Rule},
    };

    #[tokio::test]
    async fn a_rule_that_names_an_action_without_its_app_is_refused() {
        let fixture = Fixture::new().await;
        let set = async |action| {
            let policy = Policy::new().rule(Rule::deny("no").actions([action]));
            fixture.policies.set_policy(fixture.settings_edit(), &policy, None).await
        };
        assert!(set("empty_trash").await.unwrap_err().message().contains("notes_empty_trash"));
        set("notes_empty_trash").await.unwrap();
    }
}
