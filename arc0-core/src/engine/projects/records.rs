//! How a project's settings are stored.
//!
//! Every call reads only the project's [`Revision`], which is tiny and is rewritten with each change. The settings, the
//! policy, each app and each app's pins have records of their own, which a replica reads when it meets a revision for the first time.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    pins::PinsRecord,
    settings::{AgentAccess, OAuthClientInfo, revision_of},
};
use crate::{
    base::{
        error::{Error, Result},
        ids::{AppId, ProjectId},
    },
    connectors::definition::Definition,
    engine::records::{
        Store,
        change::Change,
        chunks::ChunkOwner,
        entity::{Entity, Stored},
        kind::RecordKind,
        kinds,
    },
    model::{catalog::ToolMode, effect_overrides::EffectOverrides, policy::Policy},
    storage::{Query, Record, Version},
};

pub(in crate::engine) const ID: &str = "settings";
const EVERY_APP: &str = "all";
/// Above the most apps that a project can have, with its copies of the catalog's.
const MAX_APP_RECORDS: usize = 1_000;

/// What a project has set for itself.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Overrides {
    pub(crate) agent_access: Option<AgentAccess>,
    pub(crate) calls_per_minute: Option<u32>,
    pub(crate) tool_mode: Option<ToolMode>,
    pub(crate) manage_connections: Option<bool>,
    pub(crate) enabled_apps: Option<BTreeSet<AppId>>,
    /// It has a record of its own, except in format 1. So has each app.
    #[serde(default, skip_serializing)]
    pub(crate) policy: Option<Policy>,
    #[serde(default, skip_serializing_if = "EffectOverrides::is_empty")]
    pub(crate) effects: EffectOverrides,
    pub(crate) oauth_clients: BTreeMap<AppId, OAuthClientInfo>,
    pub(crate) users_define_apps: Option<bool>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) raw_requests: BTreeSet<AppId>,
    #[serde(default, skip_serializing)]
    pub(crate) apps: BTreeMap<AppId, Definition>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hold_changes: bool,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) allowed_hosts: BTreeSet<String>,
    /// Each has a record of its own.
    #[serde(skip)]
    pub(crate) pins: BTreeMap<AppId, PinsRecord>,
}

/// The record whose version stands for all of a project's settings.
#[derive(Default, Serialize, Deserialize)]
struct Revision {
    /// All that a record in format 1 held. The project's next change moves it to the other records, in one commit.
    #[serde(default, skip_serializing)]
    inline: Option<Overrides>,
}

/// A project's records, from one snapshot.
pub(super) struct ProjectRecords {
    revision: Option<Stored<Revision>>,
    overrides: Option<Stored<Overrides>>,
    policy: Option<Stored<Policy>>,
    apps: Vec<Record>,
    pins: Vec<Stored<PinsRecord>>,
}

impl Entity for Revision {
    const KIND: RecordKind = kinds::PROJECT;

    fn id(&self) -> String {
        ID.into()
    }
}

impl Entity for Overrides {
    const KIND: RecordKind = kinds::PROJECT_SETTINGS;

    fn id(&self) -> String {
        ID.into()
    }
}

impl Entity for Policy {
    const KIND: RecordKind = kinds::PROJECT_POLICY;

    fn id(&self) -> String {
        ID.into()
    }
}

impl Entity for Definition {
    const KIND: RecordKind = kinds::PROJECT_APP;

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn lookups(&self) -> Vec<String> {
        vec![EVERY_APP.into()]
    }
}

/// Returns the query for the record that every call reads.
pub(crate) fn revision_query(project: &ProjectId) -> Query {
    Revision::get(project.as_str(), ID)
}

impl ProjectRecords {
    pub(super) async fn read(store: &Store, project: &ProjectId) -> Result<Self> {
        let name = project.as_str();
        let (kind, lookup) = (kinds::PROJECT_APP.name.into(), EVERY_APP.into());
        let apps = Query::Lookup { project: name.into(), kind, lookup, after: None, limit: MAX_APP_RECORDS };
        let (kind, lookup) = (kinds::PROJECT_PINS.name.into(), PinsRecord::EVERY_APP.into());
        let pins = Query::Lookup { project: name.into(), kind, lookup, after: None, limit: MAX_APP_RECORDS };
        let queries = [revision_query(project), Overrides::get(name, ID), Policy::get(name, ID), apps, pins];
        let [revision, overrides, policy, apps, pins] = store.read(queries).await?;
        // A policy takes long to parse.
        let decoding = tokio::task::spawn_blocking(move || {
            let (revision, overrides) = (Stored::first(&revision)?, Stored::first(&overrides)?);
            // Pins that can't be read are an error, because leaving them out would release the tools that they hold.
            let pins = pins.iter().map(Stored::decode).collect::<Result<_>>()?;
            Ok(Self { revision, overrides, policy: Stored::first(&policy)?, apps, pins })
        });
        decoding.await.map_err(|error| Error::internal("A project's settings can't be read.", error))?
    }

    pub(super) fn revision(&self) -> String {
        revision_of(self.version())
    }

    pub(super) fn version(&self) -> Option<Version> {
        self.revision.as_ref().map(|stored| stored.original.version)
    }

    pub(super) fn is_in_format_1(&self) -> bool {
        self.inline().is_some()
    }

    /// Returns all that the project has set. An app that can't be read is logged and left out, and its record stays.
    pub(super) fn overrides(&self) -> Overrides {
        if let Some(inline) = self.inline() {
            let split = |definition: &Definition| {
                definition.clone().with_file_as_listing().unwrap_or_else(|_| definition.clone())
            };
            let apps = inline.apps.iter().map(|(id, definition)| (id.clone(), split(definition))).collect();
            return Overrides { apps, ..inline.clone() };
        }
        Overrides {
            policy: self.policy.as_deref().cloned(),
            apps: self.stored_apps().map(|stored| (stored.id.clone(), stored.value)).collect(),
            pins: self.pins.iter().map(|stored| (stored.app.clone(), stored.value.clone())).collect(),
            ..self.overrides.as_deref().cloned().unwrap_or_default()
        }
    }

    /// Adds to `change` the writes that store `new`, on condition that the project is still at this revision.
    pub(super) async fn write(
        self,
        store: &Store,
        project: &ProjectId,
        new: &Overrides,
        change: &mut Change<'_>,
    ) -> Result<()> {
        let mut stored_apps: BTreeMap<AppId, _> =
            self.stored_apps().map(|stored| (stored.id.clone(), stored)).collect();
        let inline_apps = self.inline().map(|inline| &inline.apps);
        let ids = stored_apps.keys().chain(inline_apps.into_iter().flat_map(BTreeMap::keys)).chain(new.apps.keys());
        for id in ids.cloned().collect::<BTreeSet<_>>() {
            let (stored, new) = (stored_apps.remove(&id), new.apps.get(&id));
            let old = stored.as_deref().or_else(|| inline_apps?.get(&id));
            let [old_listing, new_listing] = [old, new].map(|definition| definition?.listing.as_ref());
            store.replace_listing(project, &ChunkOwner::app(&id), old_listing, new_listing, change).await?;
            write_if_changed(stored, new, change)?;
        }
        let mut stored_pins: BTreeMap<AppId, _> =
            self.pins.into_iter().map(|stored| (stored.app.clone(), stored)).collect();
        for id in stored_pins.keys().chain(new.pins.keys()).cloned().collect::<BTreeSet<_>>() {
            let (stored, new) = (stored_pins.remove(&id), new.pins.get(&id));
            let [old_listing, new_listing] = [stored.as_deref(), new].map(|pins| Some(&pins?.listing));
            store.replace_listing(project, &PinsRecord::chunk_owner(&id), old_listing, new_listing, change).await?;
            write_if_changed(stored, new, change)?;
        }
        write_if_changed(self.policy, new.policy.as_ref(), change)?;
        change.put(new, self.overrides.map(|stored| stored.original))?;
        change.overwrite(&Revision::default(), self.revision.map(|stored| stored.original)).map(drop)
    }

    fn inline(&self) -> Option<&Overrides> {
        self.revision.as_ref()?.inline.as_ref()
    }

    fn stored_apps(&self) -> impl Iterator<Item = Stored<Definition>> {
        self.apps.iter().filter_map(|record| Stored::decode(record).ok())
    }
}

fn write_if_changed<T: Entity + PartialEq>(
    stored: Option<Stored<T>>,
    new: Option<&T>,
    change: &mut Change<'_>,
) -> Result<()> {
    match (stored, new) {
        (stored, new) if stored.as_deref() == new => {}
        (stored, Some(new)) => _ = change.put(new, stored.map(|stored| stored.original))?,
        (stored, None) => stored.iter().for_each(|stored| change.delete(stored)),
    }
    Ok(())
}
