//! Reads and changes a project's settings, policy and own apps. A project has no record until it changes one of them.

mod changes;
pub(crate) mod pins;
pub(crate) mod records;
pub(crate) mod settings;

use std::sync::{Arc, Weak};

use serde_json::json;

use self::{
    changes::SettingValues,
    records::{Overrides, ProjectRecords, revision_query},
    settings::Settings,
};
use super::{
    audit::AuditLog,
    records::{Store, change::Change, kinds, until_no_conflict},
    served_app::ServedApp,
};
use crate::{
    base::{
        cache::Cache,
        error::{Error, ErrorCode, Result},
        ids::{AppId, ProjectId},
    },
    connectors::definition::Definition,
    model::{effect_overrides::EffectOverrides, policy::Policy},
    storage::{Record, RecordKey, Version},
};

/// It has room for several policies of the largest size, so that none is compiled again for each call.
const CACHE_BYTES: usize = 256 << 20;
/// How long unused settings are cached. Dropping them frees memory, and removes an erased project's settings from it.
const UNUSED_SETTINGS_KEPT: std::time::Duration = std::time::Duration::from_secs(600);
const MAX_REMEMBERED_PROJECTS: usize = 100_000;
/// The memory that it takes to remember a project's newest settings, once they have left the cache.
const REMEMBERED_PROJECT_BYTES: usize = 512;
const UPGRADED_AT_ONCE: usize = 20;

/// Reads and changes projects' settings.
pub(crate) struct Projects {
    store: Arc<Store>,
    audit: Arc<AuditLog>,
    defaults: Arc<Settings>,
    /// Settings by the version of the revision record. That record is still read on every
    /// call, so a change holds at once.
    by_version: Cache<Version, Arc<Settings>>,
    /// Each project's newest settings, with their version. When the settings change, the apps that didn't change are reused
    /// from here, so that they keep their MCP sessions.
    newest: Cache<ProjectId, (Version, Weak<Settings>)>,
}

/// Names a change to a project's settings.
#[derive(Clone, Copy)]
pub(crate) struct SettingsEdit<'a> {
    pub(crate) project: &'a ProjectId,
    /// If it is set, the change is made only while the settings have this revision.
    pub(crate) if_revision: Option<&'a str>,
}

impl<'a> From<&'a ProjectId> for SettingsEdit<'a> {
    fn from(project: &'a ProjectId) -> Self {
        Self { project, if_revision: None }
    }
}

impl Projects {
    pub(crate) fn new(store: Arc<Store>, audit: Arc<AuditLog>, defaults: Settings) -> Self {
        let newest = Cache::new(MAX_REMEMBERED_PROJECTS * REMEMBERED_PROJECT_BYTES, 1);
        let by_version = Cache::new(CACHE_BYTES, 1).time_to_idle(UNUSED_SETTINGS_KEPT);
        Self { store, audit, defaults: Arc::new(defaults), by_version, newest }
    }

    /// Returns the settings of a project that has changed none.
    pub(crate) fn defaults(&self) -> &Settings {
        &self.defaults
    }

    pub(crate) async fn settings(&self, project: &ProjectId) -> Result<Arc<Settings>> {
        let [answer] = self.store.read([revision_query(project)]).await?;
        self.settings_at(project, &answer).await
    }

    /// Returns the settings that go with an answer to [`revision_query`], or newer ones.
    pub(crate) async fn settings_at(&self, project: &ProjectId, answer: &[Record]) -> Result<Arc<Settings>> {
        let Some(revision) = answer.first() else { return Ok(self.defaults.clone()) };
        // Every call comes here, so the large future that loads settings is built and boxed only after a miss.
        match self.by_version.get(&revision.version) {
            Some(settings) => Ok(settings),
            None => {
                let loading = self.by_version.get_or_load(&revision.version, self.load(project, revision.version));
                Box::pin(loading).await.map_err(|error| error.without_source())
            }
        }
    }

    /// Changes one setting, and logs what that did. `edit` may refuse, and is called again after a conflict.
    pub(crate) async fn change_setting(
        &self,
        target: SettingsEdit<'_>,
        name: &str,
        edit: impl Fn(&mut Overrides) -> Result<()>,
    ) -> Result<()> {
        until_no_conflict(|| async { self.store.commit(self.begin_change(target, name, &edit).await?).await }).await
    }

    /// Does the same, but returns the change uncommitted so that more can be added to it.
    pub(crate) async fn begin_change<'a>(
        &self,
        SettingsEdit { project, if_revision }: SettingsEdit<'a>,
        name: &str,
        edit: impl FnOnce(&mut Overrides) -> Result<()>,
    ) -> Result<Change<'a>> {
        let records = ProjectRecords::read(&self.store, project).await?;
        if if_revision.is_some_and(|expected| expected != records.revision()) {
            let message = "The project's settings have changed since they were read, so nothing was saved.";
            return Err(Error::new(ErrorCode::RevisionConflict, message).with_detail("revision", records.revision()));
        }
        let mut overrides = records.overrides();
        let before = SettingValues::of(&overrides);
        edit(&mut overrides)?;
        let mut change = self.store.begin_addition(project, None).await?;
        records.write(&self.store, project, &overrides, &mut change).await?;
        let entry = self.audit.entry(project.as_str(), "project.changed").detail("setting", name);
        change.audit(entry.setting_changes(&before, &SettingValues::of(&overrides)));
        Ok(change)
    }

    /// Starts a change to what arc0 itself keeps with the settings, which is not logged as a change of a setting.
    pub(crate) async fn begin_unlogged_change<'a>(
        &self,
        project: &'a ProjectId,
        edit: impl FnOnce(&mut Overrides) -> Result<()>,
    ) -> Result<Change<'a>> {
        let records = ProjectRecords::read(&self.store, project).await?;
        let mut overrides = records.overrides();
        edit(&mut overrides)?;
        let mut change = self.store.begin_addition(project, None).await?;
        records.write(&self.store, project, &overrides, &mut change).await?;
        Ok(change)
    }

    /// Moves each project that is still in format 1 to today's records, and returns how many that was. Each project moves
    /// in one commit, so a crash leaves it whole in one format or the other.
    pub(crate) async fn upgrade_all(&self) -> Result<usize> {
        let (mut upgraded, mut last): (usize, Option<RecordKey>) = (0, None);
        loop {
            let after = last.as_ref().map(|key| (key.project.as_str(), key.id.as_str()));
            let page = self.store.run(|storage| storage.scan(kinds::PROJECT.name, after, UPGRADED_AT_ONCE)).await?;
            if page.is_empty() {
                return Ok(upgraded);
            }
            for record in page {
                let project = record.key.project.parse()?;
                upgraded += usize::from(until_no_conflict(|| self.upgrade(&project)).await?);
                last = Some(record.key);
            }
        }
    }

    async fn upgrade(&self, project: &ProjectId) -> Result<bool> {
        let records = ProjectRecords::read(&self.store, project).await?;
        if !records.is_in_format_1() {
            return Ok(false);
        }
        let mut change = match self.store.begin_addition(project, None).await {
            // It is being erased.
            Err(error) if error.code() == ErrorCode::PermissionDenied => return Ok(false),
            change => change?,
        };
        let overrides = records.overrides();
        records.write(&self.store, project, &overrides, &mut change).await?;
        self.store.commit(change).await.map(|()| true)
    }

    /// Reads and compiles a project's settings. A policy can take long to compile, so that is done off the runtime's threads.
    async fn load(&self, project: &ProjectId, version: Version) -> Result<(Arc<Settings>, usize)> {
        let records = ProjectRecords::read(&self.store, project).await?;
        let (earlier_version, previous) = self.newest.get(project).unzip();
        let (previous, is_newest) =
            (previous.and_then(|settings| settings.upgrade()), records.version() == Some(version));
        let defaults = self.defaults.clone();
        let compiling = tokio::task::spawn_blocking(move || compile(&records, &defaults, previous.as_deref()));
        let loaded = compiling.await.map_err(|error| Error::internal("A project's settings can't be read.", error))?;
        if is_newest {
            self.newest.insert(project.clone(), (version, Arc::downgrade(&loaded.0)), REMEMBERED_PROJECT_BYTES);
            earlier_version.filter(|earlier| *earlier != version).inspect(|earlier| self.by_version.remove(earlier));
        }
        Ok(loaded)
    }
}

/// Returns the settings that a project's records give, and roughly the memory that they hold.
fn compile(records: &ProjectRecords, defaults: &Settings, previous: Option<&Settings>) -> (Arc<Settings>, usize) {
    let own = records.overrides();
    let stored_bytes = json!([&own, &own.policy, &own.apps, &own.pins]).to_string().len();
    let serve = |(id, definition): (AppId, Definition)| {
        let unchanged = previous.and_then(|previous| previous.apps.get(&id));
        if let Some(served) = unchanged.filter(|served| served.definition.as_ref() == Some(&definition)) {
            return Some((id, served.clone()));
        }
        let served = ServedApp::defined(definition);
        let served = served.inspect_err(|error| tracing::warn!(app = %id, %error, "a project's app can't be served"));
        Some((id, Arc::new(served.ok()?)))
    };
    // A copy shares its compiled conditions with the original.
    let unchanged_policy = previous.map(|previous| &previous.policy).filter(|policy| **policy == own.policy);
    let raised_upstream = own.pins.values().flat_map(|pins| pins.raised_effects.clone()).collect();
    let settings = Settings {
        revision: records.revision(),
        agent_access: own.agent_access.unwrap_or_default().min(defaults.agent_access),
        calls_per_minute: own.calls_per_minute.unwrap_or(defaults.calls_per_minute),
        tool_mode: own.tool_mode.unwrap_or(defaults.tool_mode),
        manage_connections: own.manage_connections.unwrap_or(defaults.manage_connections),
        enabled_apps: own.enabled_apps.or_else(|| defaults.enabled_apps.clone()),
        policy: unchanged_policy.cloned().unwrap_or(own.policy),
        effects: EffectOverrides { raised_upstream, ..own.effects },
        oauth_clients: own.oauth_clients,
        users_define_apps: own.users_define_apps.unwrap_or(defaults.users_define_apps),
        raw_requests: own.raw_requests,
        allowed_hosts: own.allowed_hosts,
        hold_changes: own.hold_changes,
        pins: own.pins,
        apps: own.apps.into_iter().filter_map(serve).collect(),
    };
    let bytes = 16 * stored_bytes + settings.policy.as_ref().map_or(0, Policy::compile);
    (Arc::new(settings), bytes)
}

#[cfg(test)]
mod tests {
    use super::SettingsEdit;
    use crate::{
        base::error::ErrorCode,
        engine::fixture::{Fixture, code},
    };

    #[tokio::test]
    async fn a_change_makes_a_new_revision_and_one_on_an_old_revision_is_refused() {
        let fixture = Fixture::new().await;
        let settings = async || fixture.projects.settings(&fixture.project).await.unwrap();
        let before = settings().await;
        let edit = SettingsEdit { if_revision: Some(&before.revision), ..fixture.settings_edit() };
        let set = async |calls| {
            let changing = fixture.projects.change_setting(edit, "callsPerMinute", |own| {
                own.calls_per_minute = Some(calls);
                Ok(())
            });
            changing.await
        };
        set(7).await.unwrap();
        assert_eq!(code(set(8).await), Some(ErrorCode::RevisionConflict));
        assert_eq!(settings().await.calls_per_minute, 7);
    }
}
