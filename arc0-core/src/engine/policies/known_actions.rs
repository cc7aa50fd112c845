//! Every action that a project knows of today, for checking the names that a person wrote and the actions themselves.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use super::PolicyAdmin;
use crate::{
    base::{
        error::{Error, Result},
        ids::ProjectId,
    },
    connectors::definition::Oddity,
    engine::{projects::settings::Settings, served_app::ServedApp},
    model::catalog::{Catalog, Entry, ListedAction, built_in, naming},
};

/// What the host itself offers to agents, as policy sees it.
pub(crate) struct HostActions {
    /// Its capabilities.
    pub(crate) catalog: Arc<Catalog>,
    /// What rules call each of its capabilities, resources and prompts.
    pub(crate) policy_names: BTreeSet<String>,
}

/// The actions of some of a project's apps, with the built-ins and the host's capabilities.
pub(super) struct KnownActions<'a> {
    unconnected: [&'a Catalog; 2],
    apps: Vec<(&'a ServedApp, Arc<Catalog>)>,
}

impl KnownActions<'_> {
    /// Returns the actions that policy can meet, and unpacks none. There may be millions.
    pub(super) fn actions(&self) -> impl Iterator<Item = ListedAction<'_>> {
        // The tools that browse an app resolve to an operation before policy sees them.
        let of_apps = self.apps.iter().flat_map(|(_, catalog)| catalog.listed().filter(|own| !own.is_navigation()));
        self.unconnected.iter().flat_map(|catalog| catalog.listed()).chain(of_apps)
    }

    /// Returns the entries under which policy judges the apps' triggers.
    pub(super) fn triggers(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.apps.iter().flat_map(|(app, _)| app.triggers()).map(|served| &served.entry)
    }
}

impl PolicyAdmin {
    /// Finds the actions of an app whose schemas can't be compiled.
    pub(crate) async fn schema_warnings(&self, project: &ProjectId, app: &str) -> Result<Vec<Oddity>> {
        let settings = self.projects.settings(project).await?;
        let pattern = format!("{}_*", self.apps.known(&settings, app)?.id);
        let known = self.known_actions(project, &settings, vec![&pattern]).await?;
        let catalogs: Vec<Arc<Catalog>> = known.apps.into_iter().map(|(_, catalog)| catalog).collect();
        let compile_each = move || {
            let entries = catalogs.iter().flat_map(|catalog| catalog.operations());
            let faults: BTreeMap<_, _> =
                entries.filter_map(|entry| Some((&entry.policy_name, entry.find_schema_fault()?))).collect();
            let oddity = |(action, fault): (&String, String)| Oddity {
                place: action.clone(),
                problem: format!(
                    "its arguments are checked against a simplified schema, because its own can't be compiled: {fault}"
                ),
                skipped: false,
            };
            faults.into_iter().map(oddity).collect()
        };
        tokio::task::spawn_blocking(compile_each)
            .await
            .map_err(|error| Error::internal("The schemas could not be checked.", error))
    }

    /// Loads the actions that these names or patterns could mean: those of the app that each one starts with, or of
    /// every app if one starts with none. An MCP server's are those that it last listed to the project's connections.
    pub(super) async fn known_actions<'a>(
        &'a self,
        project: &ProjectId,
        settings: &'a Settings,
        names: Vec<&str>,
    ) -> Result<KnownActions<'a>> {
        let mut listing = self.apps_meant(settings, &names);
        listing.retain(|app| app.provider.lists_actions());
        let mut known = self.declared_actions(project, settings, names).await?;
        if listing.is_empty() {
            return Ok(known);
        }
        let mut seen = HashSet::new();
        for connection in self.connections.project_connections(project, false).await? {
            if let Some(app) = listing.iter().find(|app| app.id == connection.app)
                && let Some(tools) = &connection.tools
                && connection.state.is_live()
                && seen.insert((&app.id, tools.listing.digest.as_str().to_owned()))
            {
                known.apps.push((app, self.catalogs.listed_catalog(project, app, &connection, tools).await?));
            }
        }
        Ok(known)
    }

    /// Loads only those that are the same for every connection.
    pub(super) async fn declared_actions<'a>(
        &'a self,
        project: &ProjectId,
        settings: &'a Settings,
        names: Vec<&str>,
    ) -> Result<KnownActions<'a>> {
        let mut apps = Vec::new();
        for app in self.apps_meant(settings, &names) {
            if !app.provider.lists_actions() {
                apps.push((app, settings.catalog(app, self.catalogs.app_catalog(project, app).await?)));
            }
        }
        Ok(KnownActions { unconnected: [&built_in::BUILT_INS, &self.host_actions.catalog], apps })
    }

    fn apps_meant<'a>(&'a self, settings: &'a Settings, names: &[&str]) -> Vec<&'a ServedApp> {
        let app_of = |name: &&str| self.apps.get(settings, naming::app_of(&name.to_lowercase())?);
        let mut meant: BTreeMap<_, _> = names.iter().filter_map(app_of).map(|app| (&app.id, app)).collect();
        if names.iter().any(|name| app_of(name).is_none()) {
            meant.extend(self.apps.all(settings).map(|app| (&app.id, app)));
        }
        meant.into_values().map(|app| &**app).collect()
    }
}
