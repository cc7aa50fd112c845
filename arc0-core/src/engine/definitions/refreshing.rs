//! Reads an app's document again from its address, and puts the new version in place of the stored one.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    AppDefinitions,
    clients::{DefineReason, secret_addresses},
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
        text::quoted,
    },
    connectors::{
        definition::{Definition, Oddity, effects, new_app::IfTaken},
        discovery::inspect::Inspected,
        http::file::ParsedFile,
    },
    engine::{
        apps::{catalogs::unpack_all, info::AppInfo},
        projects::SettingsEdit,
        served_app::ServedApp,
    },
    model::{
        action::{Action, Effect},
        upstream::UpstreamChange,
    },
};

/// What [`Project::refresh_app`](crate::Project::refresh_app) found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RefreshedApp {
    /// The app.
    pub app: AppInfo,
    /// The changes that were not known before.
    pub changes: Vec<UpstreamChange>,
    /// Whether the document names other servers or other ways to sign in, so that connections may need a reconnect. If its token URL
    /// has moved, the project's OAuth client has been removed too.
    pub may_need_reconnect: bool,
    /// What could not be used of the document.
    pub oddities: Vec<Oddity>,
    /// The policy rules that may no longer match.
    pub rules_at_risk: Vec<String>,
}

impl AppDefinitions {
    pub(crate) async fn refresh_app(
        &self,
        target: SettingsEdit<'_>,
        id: &str,
        if_taken: IfTaken,
    ) -> Result<RefreshedApp> {
        let project = target.project;
        let old = self.apps.known(&*self.projects.settings(project).await?, id)?.clone();
        let stored = old.definition.as_ref().ok_or_else(|| not_refreshable(&old))?;
        let new = stored.to_refresh()?.ok_or_else(|| not_refreshable(&old))?;
        let Inspected { definition, oddities } = new.inspect(&self.env.network).await?;
        let definition = Definition { offered: stored.offered, ..definition };

        // Read again, because an inspection may take minutes, and the app may have been replaced or removed meanwhile.
        let settings = self.projects.settings(project).await?;
        if settings.apps.get(&old.id) != Some(&old) {
            let message = "The app was changed while its document was being read. Try again.";
            return Err(Error::new(ErrorCode::RevisionConflict, message).retryable());
        }
        let rules_at_risk =
            self.check_replacement(project, &settings, &definition, if_taken).await.map_err(reworded)?;
        if if_taken != IfTaken::Replace {
            self.check_file_fits(project, &old, &definition, &oddities).await?;
        }
        let known = self.upstream_changes.open_changes(project, id).await?;
        let known: HashSet<String> = known.into_iter().map(|change| change.hash).collect();
        let served = self.define(target, &settings, definition, None, DefineReason::Refreshed).await?;

        let mut changes = self.upstream_changes.open_changes(project, id).await?;
        changes.retain(|change| !known.contains(&change.hash));
        let lost_method = old.app.auth_methods.iter().any(|method| served.app.method(&method.id).is_err());
        let has_new_server = served.app.base_urls.iter().any(|url| !old.app.base_urls.contains(url));
        Ok(RefreshedApp {
            app: self.apps.app_info(&served, &*self.projects.settings(project).await?),
            changes,
            may_need_reconnect: lost_method || has_new_server || secret_addresses(&old)? != secret_addresses(&served)?,
            oddities,
            rules_at_risk,
        })
    }

    /// Refuses a document's new version if its app file would then hide less, or lower the effect of another request.
    pub(super) async fn check_file_fits(
        &self,
        project: &ProjectId,
        old: &ServedApp,
        new: &Definition,
        oddities: &[Oddity],
    ) -> Result<()> {
        let Some(file) = new.file() else { return Ok(()) };
        let left_out =
            ParsedFile::parse(file)?.file.document.map(|table| table.into_inner().except).unwrap_or_default();
        let dead = oddities.iter().filter(|oddity| left_out.contains(&oddity.place));
        let mut faults: Vec<_> =
            dead.map(|oddity| format!("{} in `except` fits no operation", quoted(&oddity.place))).collect();
        let before = self.catalogs.app_catalog(project, old).await?;
        let after = self.catalogs.app_catalog(project, &ServedApp::defined(new.clone())?).await?;
        unpack_all(&before).await;
        unpack_all(&after).await;
        for entry in after.operations() {
            let mut unlowered =
                Action { operation: entry.action.operation.clone(), ..Action::new("", Effect::Read, "") };
            effects::raise_operation(&mut unlowered);
            let has_moved = before.named(&entry.name).is_some_and(|old| old.action.operation != entry.action.operation);
            if has_moved && entry.action.effect < unlowered.effect {
                let request = quoted(&unlowered.operation.unwrap_or_default());
                faults.push(format!(
                    "the file makes {} a {}, and that is now {request}",
                    entry.name, entry.action.effect
                ));
            }
        }
        if faults.is_empty() {
            return Ok(());
        }
        faults.truncate(super::replacing::RULES_IN_MESSAGE);
        let message = format!(
            "The document's new version was not taken in, because its app file no longer fits it: {}.",
            faults.join("; ")
        );
        Err(Error::new(ErrorCode::ConfirmationRequired, message))
    }
}

fn not_refreshable(app: &ServedApp) -> Error {
    let reason = if app.definition.is_none() && app.provider.lists_actions() {
        "Nobody has connected it in this project yet, so nothing has been read."
    } else if app.provider.lists_actions() {
        "Its tools are listed again whenever a connection is checked, or is used with a list that is five minutes old."
    } else if app.definition.is_none() {
        "It is one of the host's apps, which are read when the host starts."
    } else {
        "No address is stored for one. Add the app again, and its new version is compared with the old."
    };
    Error::invalid(format!("{} has no document to read again. {reason}", app.app.name))
}

/// Says in the words of a refresh that rules could stop matching. Any other error is returned as it is.
fn reworded(error: Error) -> Error {
    let Some(rules) = error.detail("rules").and_then(|rules| rules.as_array()) else { return error };
    let named: Vec<&str> =
        rules.iter().filter_map(|rule| rule.as_str()).take(super::replacing::RULES_IN_MESSAGE).collect();
    let message = format!(
        "The document's new version was not taken in, because policy rules could stop matching, such as: {}. Calls that \
         they hold or deny today could then run unasked.",
        named.join(", ")
    );
    Error::new(error.code(), message).with_detail("rules", rules)
}
