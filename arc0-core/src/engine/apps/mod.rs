//! The apps that the host registered, and those that a project defined.

pub(crate) mod catalogs;
mod from_catalog;
pub(crate) mod info;
pub(crate) mod oauth_clients;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use self::{from_catalog::CatalogApps, info::AppInfo};
use super::{
    environment::Environment,
    projects::{Projects, settings::Settings},
    served_app::ServedApp,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ProjectId},
        text::quoted,
    },
    catalog::Service,
    connectors::definition::new_app::NewApp,
    model::{catalog::Catalog, connection::Connection},
    provider::Provider,
};

const APPS_IN_MESSAGE: usize = 40;
const NEAREST_IN_MESSAGE: usize = 8;

/// Finds an app among a project's own, the host's and the catalog's.
pub(crate) struct Apps {
    env: Arc<Environment>,
    projects: Arc<Projects>,
    served: BTreeMap<AppId, Arc<ServedApp>>,
    /// MCP servers and the catalog's documents, which each project reads for itself when someone first connects.
    offers: BTreeMap<AppId, NewApp>,
    catalog: CatalogApps,
}

impl Apps {
    /// Makes the registry. An offered OpenAPI document is read now.
    pub(crate) async fn new(
        env: Arc<Environment>,
        projects: Arc<Projects>,
        providers: Vec<Arc<dyn Provider>>,
        offers: Vec<NewApp>,
        catalog: Vec<&'static Service>,
    ) -> Result<Self> {
        let mut apps = Self {
            env,
            projects,
            served: BTreeMap::new(),
            offers: BTreeMap::new(),
            catalog: CatalogApps::new(catalog),
        };
        for provider in providers {
            let app = provider.app();
            apps.add(&app.id.clone(), ServedApp::new(app, provider.actions(), provider))?;
        }
        for offer in offers.into_iter().map(NewApp::trusted) {
            match offer.unread().transpose() {
                Some(unread) => {
                    let id = apps.add(&offer.id, unread.and_then(ServedApp::of))?;
                    apps.offers.insert(id, offer);
                }
                None => _ = apps.add(&offer.id, ServedApp::offered(&offer, &apps.env.network).await)?,
            }
        }
        Ok(apps)
    }

    /// A project's own app comes first, so that one which the host adds later takes no connection over.
    pub(crate) fn get<'a>(&'a self, settings: &'a Settings, id: &str) -> Option<&'a Arc<ServedApp>> {
        self.beside_catalog(settings, id).or_else(|| self.catalog.get(id)?.served())
    }

    /// Returns the project's or the host's app, which hides a service of the catalog that has its id.
    fn beside_catalog<'a>(&'a self, settings: &'a Settings, id: &str) -> Option<&'a Arc<ServedApp>> {
        let is_offered = || {
            self.offers.contains_key(id)
                || (!self.is_hosts(id) && self.catalog.get(id).is_some_and(|own| own.is_copied()))
        };
        let counts = |own: &&Arc<ServedApp>| own.definition.as_ref().is_some_and(|own| !own.offered || is_offered());
        settings.apps.get(id).filter(counts).or_else(|| self.served.get(id))
    }

    pub(super) fn offer(&self, id: &AppId) -> Option<NewApp> {
        if self.is_hosts(id.as_str()) { self.offers.get(id).cloned() } else { self.catalog.get(id.as_str())?.offer() }
    }

    /// Returns true if the id stands for a service of the catalog in this project.
    pub(super) fn is_from_catalog(&self, settings: &Settings, id: &str) -> bool {
        let is_own = settings.apps.get(id).and_then(|own| own.definition.as_ref()).is_some_and(|own| !own.offered);
        !is_own && !self.is_hosts(id) && self.catalog.get(id).is_some()
    }

    /// Returns the catalog's services that are enabled in a project and that [`all`](Self::all) leaves out. None is parsed.
    pub(crate) fn catalog_services<'a>(
        &'a self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = &'static Service> + 'a {
        let is_enabled = |id: &str| settings.enabled_apps.as_ref().is_none_or(|apps| apps.contains(id));
        let services = self.catalog.iter().map(|entry| entry.service);
        services.filter(move |service| is_enabled(service.id) && self.beside_catalog(settings, service.id).is_none())
    }

    /// Returns those of them that are not waiting for an OAuth client.
    pub(crate) fn connectable_services<'a>(
        &'a self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = &'static Service> + 'a {
        self.catalog_services(settings)
            .filter(|service| !service.needs_oauth_client || settings.oauth_clients.contains_key(service.id))
    }

    /// Returns a catalog with one entry for each service that the host has enabled, which is named by its id.
    pub(crate) fn service_summaries(&self) -> &Arc<Catalog> {
        self.catalog.summaries()
    }

    /// Describes every app that is enabled in a project, the catalog's too.
    pub(crate) fn describe_all(&self, settings: &Settings) -> Vec<AppInfo> {
        let of_catalog =
            self.catalog_services(settings).filter_map(|service| self.catalog.get(service.id)?.described());
        let mut apps: Vec<AppInfo> =
            self.enabled(settings).chain(of_catalog).map(|app| self.app_info(app, settings)).collect();
        apps.sort_by(|a, b| a.id.cmp(&b.id));
        apps
    }

    pub(super) fn is_hosts(&self, id: &str) -> bool {
        self.served.contains_key(id)
    }

    /// Returns the host's and the project's apps. Of the catalog, it has only those that the project has a copy of.
    pub(crate) fn all<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a Arc<ServedApp>> {
        let ids: BTreeSet<&AppId> = self.served.keys().chain(settings.apps.keys()).collect();
        ids.into_iter().filter_map(|id| self.beside_catalog(settings, id.as_str()))
    }

    pub(crate) fn enabled<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a Arc<ServedApp>> {
        self.all(settings).filter(|served| settings.enables(&served.id))
    }

    /// Enabled, and not waiting for an OAuth client.
    pub(super) fn connectable<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a Arc<ServedApp>> {
        self.enabled(settings).filter(|served| settings.usable_methods(served).next().is_some())
    }

    /// The app that someone named, if the project has it and it is enabled.
    pub(crate) fn named<'a>(&'a self, settings: &'a Settings, id: &str) -> Result<&'a Arc<ServedApp>> {
        let served = self.known(settings, id)?;
        if settings.enables(&served.id) { Ok(served) } else { Err(self.unknown(settings, id)) }
    }

    pub(crate) fn known<'a>(&'a self, settings: &'a Settings, id: &str) -> Result<&'a Arc<ServedApp>> {
        let normalized = || self.get(settings, &id.trim().to_lowercase());
        self.get(settings, id).or_else(normalized).ok_or_else(|| self.unknown(settings, id))
    }

    fn unknown(&self, settings: &Settings, id: &str) -> Error {
        let own = self.enabled(settings).map(|served| served.id.as_str());
        let mut known: Vec<&str> =
            own.chain(self.catalog_services(settings).map(|service| -> &str { service.id })).collect();
        let mut listed = "The apps are";
        if known.len() > APPS_IN_MESSAGE {
            let sought: String = id.trim().to_lowercase().chars().take(64).collect();
            known.sort_by(|a, b| strsim::jaro_winkler(b, &sought).total_cmp(&strsim::jaro_winkler(a, &sought)));
            known.truncate(NEAREST_IN_MESSAGE);
            listed = "The nearest names are";
        }
        Error::new(ErrorCode::NotFound, format!("There is no app {} here. {listed}: {}.", quoted(id), known.join(", ")))
    }

    fn add(&mut self, id: &str, served: Result<ServedApp>) -> Result<AppId> {
        let place = format!("app {}", quoted(id));
        let served = served.map_err(|error| error.in_config(&place))?;
        let id = served.id.clone();
        match self.served.insert(id.clone(), Arc::new(served)) {
            Some(_) => Err(Error::config(format!("{place} is added twice"))),
            None => Ok(id),
        }
    }
}

impl Apps {
    /// The app that serves a connection, whether or not it is enabled.
    pub(super) async fn app_of(&self, project: &ProjectId, connection: &Connection) -> Result<Option<Arc<ServedApp>>> {
        Ok(self.get(&*self.projects.settings(project).await?, connection.app.as_str()).cloned())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::engine::{fixture::Fixture, projects::settings::Settings};

    #[tokio::test]
    async fn an_app_that_is_switched_off_is_known_but_not_connectable() {
        let fixture = Fixture::new().await;
        let off = Settings { enabled_apps: Some(BTreeSet::new()), ..Settings::default() };
        assert_eq!([&Settings::default(), &off].map(|settings| fixture.apps.connectable(settings).count()), [1, 0]);
        assert!(fixture.apps.known(&off, "notes").is_ok() && fixture.apps.named(&off, "notes").is_err());
    }
}
