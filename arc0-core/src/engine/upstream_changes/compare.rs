//! Compares a server's new list of tools, or a document's new version, with the app's pins.

use std::sync::Arc;

use futures_util::FutureExt;

use super::{UpstreamChanges, off_runtime, update::PinsUpdate};
use crate::{
    base::{error::Result, ids::ProjectId},
    engine::{audit::actor::Actor, projects::pins::PinsRecord, records::until_no_conflict, served_app::ServedApp},
    model::{
        catalog::Catalog,
        connection::{Connection, ToolList},
        upstream::{
            pins::Pins,
            version::{ToolVersion, ToolVersions},
        },
    },
};

/// The list that a connection had before its server was asked again.
struct EarlierList {
    catalog: Arc<Catalog>,
    is_pinned: bool,
    has_old_effects: bool,
}

impl UpstreamChanges {
    /// Records how a connection's new list differs from the app's pins. Returns false, and records nothing, if the app
    /// is only proposed so far.
    pub(in crate::engine) async fn compare_list(
        &self,
        project: &ProjectId,
        app: &ServedApp,
        connection: &Connection,
        new: &ToolList,
    ) -> Result<bool> {
        // The server made the change, and not the person whose request happened to notice it.
        let comparing = until_no_conflict(|| self.try_compare_list(project, app, connection, new));
        Actor::default().scope(comparing.boxed()).await
    }

    /// Works out what becomes of an app's pins when `new` takes the place of the app that has its id. Apply the update
    /// in the commit that stores the definition.
    pub(in crate::engine) async fn compare_definition(
        &self,
        project: &ProjectId,
        new: &ServedApp,
    ) -> Result<PinsUpdate> {
        let settings = self.projects.settings(project).await?;
        let mut update = PinsUpdate::unchanged(&settings, &new.id);
        let old = match self.apps.get(&settings, new.id.as_str()) {
            Some(old) if is_same_server(old, new) => return Ok(update),
            Some(old) if is_document(old) && is_document(new) => old,
            // It is another service now, and its first tools are trusted.
            _ => {
                update.new = None;
                return Ok(update);
            }
        };
        if (old.stored_listing(), old.file()) == (new.stored_listing(), new.file()) {
            return Ok(update);
        }
        let mut pins = match &update.read {
            Some(record) => self.load(project, record).await?,
            None => Pins::new(new.id.clone(), true),
        };
        let before = self.catalogs.app_catalog(project, old).await?;
        let (after, now) = (self.catalogs.app_catalog(project, new).await?, self.env.now());
        off_runtime(move || {
            update.found = pins.compare_document(&ToolVersion::all_in(&before), &ToolVersion::all_in(&after), now)?;
            update.set_pins(&pins)?;
            Ok(update)
        })
        .await
    }

    async fn try_compare_list(
        &self,
        project: &ProjectId,
        app: &ServedApp,
        connection: &Connection,
        new: &ToolList,
    ) -> Result<bool> {
        let settings = self.projects.settings(project).await?;
        if !self.apps.get(&settings, app.id.as_str()).is_some_and(|current| is_same_server(current, app)) {
            return Ok(false);
        }
        let mut update = PinsUpdate::unchanged(&settings, &app.id);
        let key = |record: &PinsRecord| {
            [project.as_str(), record.listing.digest.as_str(), new.listing.digest.as_str()].join(" ")
        };
        let is_as_before = connection.tools.as_ref().is_none_or(|old| old.is_pinned && old.listing == new.listing);
        if is_as_before && update.read.as_ref().is_some_and(|record| self.caches.compared.get(&key(record)).is_some()) {
            return Ok(true);
        }

        let pins = match &update.read {
            Some(record) => Some(self.load(project, record).await?),
            None => None,
        };
        let earlier = self.earlier_list(project, app, connection).await?;
        let catalog = self.catalogs.listed_catalog(project, app, connection, new).await?;
        let (id, now) = (app.id.clone(), self.env.now());
        let update = off_runtime(move || {
            let listed = ToolVersion::all_in(&catalog);
            let before = earlier.as_ref().map(|earlier| earlier.versions(&listed)).unwrap_or_default();
            // A list that was in use before it had pins is trusted, and so is the first that the project sees.
            let trusted = match &earlier {
                Some(earlier) if !earlier.is_pinned || pins.is_none() => Some(&before),
                None if pins.is_none() => Some(&listed),
                _ => None,
            };
            let mut pins = pins.unwrap_or_else(|| Pins::new(id, false));
            if let Some(trusted) = trusted {
                pins.trust_list(trusted);
            }
            let raised = pins.raised_effects(&before, &listed);
            update.found = pins.compare_list(&before, &listed, now);
            update.set_pins(&pins)?;
            update.raise_effects(raised);
            Ok(update)
        })
        .await?;

        if !update.changes_nothing() {
            self.store.commit(self.begin_update(project, &update).await?).await?;
        } else if let Some(record) = &update.read {
            self.caches.compared.insert(key(record), (), super::ENTRY_BYTES);
        }
        Ok(true)
    }

    async fn earlier_list(
        &self,
        project: &ProjectId,
        app: &ServedApp,
        connection: &Connection,
    ) -> Result<Option<EarlierList>> {
        let Some(tools) = &connection.tools else { return Ok(None) };
        Ok(Some(EarlierList {
            catalog: self.catalogs.listed_catalog(project, app, connection, tools).await?,
            is_pinned: tools.is_pinned,
            has_old_effects: tools.effect_rules < ToolList::EFFECT_RULES,
        }))
    }
}

impl EarlierList {
    /// Returns its tools' versions. The effects in a list from the first release are cautious guesses, so a milder
    /// effect in the new list is taken to have been there all along.
    fn versions(&self, new: &ToolVersions) -> ToolVersions {
        let mut versions = ToolVersion::all_in(&self.catalog);
        if self.has_old_effects {
            for (name, version) in &mut versions {
                version.effect = new.get(name).map_or(version.effect, |new| new.effect.min(version.effect));
            }
        }
        versions
    }
}

/// Returns true if the app has one stored list of actions for all of its connections.
fn is_document(app: &ServedApp) -> bool {
    !app.provider.lists_actions() && app.stored_listing().is_some()
}

/// An MCP server's address is the last of its app's, because an app file may have a base URL before it.
fn is_same_server(one: &ServedApp, other: &ServedApp) -> bool {
    one.provider.lists_actions()
        && other.provider.lists_actions()
        && one.app.base_urls.last() == other.app.base_urls.last()
}
