//! Corrections to the effects that actions declare. The host sets an effect, and a project's admin can only raise one.

use super::PolicyAdmin;
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
        text::quoted,
    },
    engine::projects::{SettingsEdit, settings::Settings},
    model::{
        action::Effect,
        catalog::{ListedAction, built_in},
        effect_overrides::EffectOverrides,
    },
};

impl PolicyAdmin {
    /// Sets an action's effect as the host, in place of what an admin has raised. `None` clears both.
    pub(crate) async fn set_effect(
        &self,
        target: SettingsEdit<'_>,
        action: &str,
        effect: Option<Effect>,
    ) -> Result<()> {
        let project = target.project;
        let settings = self.projects.settings(project).await?;
        let action = match effect {
            Some(_) => self.action_to_correct(project, &settings, action).await?.0,
            None => corrected_name(&settings.effects, action)?,
        };
        self.projects
            .change_setting(target, "effects", |settings| {
                settings.effects.raised.remove(&action);
                match effect {
                    Some(effect) => settings.effects.set.insert(action.clone(), effect),
                    None => settings.effects.set.remove(&action),
                };
                Ok(())
            })
            .await
    }

    /// Raises an action's effect as a project's admin. Going back to the effect that it had undoes the raise.
    pub(crate) async fn raise_effect(&self, target: SettingsEdit<'_>, action: &str, effect: Effect) -> Result<()> {
        let project = target.project;
        let settings = self.projects.settings(project).await?;
        let (action, base) = self.action_to_correct(project, &settings, action).await?;
        if effect < base {
            let message =
                format!("The effect of {action} is `{base}`. An admin can raise it, and only the host can lower it.");
            return Err(Error::new(ErrorCode::PermissionDenied, message));
        }
        self.projects
            .change_setting(target, "effects", |settings| {
                if effect == base {
                    settings.effects.raised.remove(&action);
                } else {
                    settings.effects.raised.insert(action.clone(), effect);
                }
                Ok(())
            })
            .await
    }

    /// Returns the name that rules know the action by, and its effect before any raise.
    async fn action_to_correct(
        &self,
        project: &ProjectId,
        settings: &Settings,
        name: &str,
    ) -> Result<(String, Effect)> {
        let name = name.trim();
        if built_in::named(&name.to_lowercase()).is_some() {
            return Err(Error::invalid(format!("{} is built in, and its effect can't be changed.", quoted(name))));
        }
        let known = self.known_actions(project, settings, vec![name]).await?;
        let found = known.actions().filter(|listed| listed.policy_name().eq_ignore_ascii_case(name));
        // An action may be on several connections' lists. The mildest is the one that a raise is for.
        let found =
            found.map(ListedAction::entry).map(|entry| (entry.policy_name.clone(), settings.effects.of(entry).base));
        found.min_by_key(|(own, base)| (own != name, *base)).ok_or_else(|| {
            let message =
                format!("There is no action {}. Write it as a rule would: `{{app}}_{{action}}`.", quoted(name));
            Error::new(ErrorCode::UnknownAction, message)
        })
    }
}

/// Finds a correction by its own name, so that it can be cleared after its action has gone.
fn corrected_name(effects: &EffectOverrides, name: &str) -> Result<String> {
    let mut names = effects.set.keys().chain(effects.raised.keys());
    names
        .find(|own| own.eq_ignore_ascii_case(name.trim()))
        .cloned()
        .ok_or_else(|| Error::new(ErrorCode::NotFound, format!("The effect of {} has not been changed.", quoted(name))))
}
