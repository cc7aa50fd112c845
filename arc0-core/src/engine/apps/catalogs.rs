//! Loads the catalogs that are stored as listings. Each is compiled once, and shared by its hash.
//!
//! There are two caches. One holds outlines: a catalog's names, search index and compressed actions, which are small but
//! slow to compile. The other holds open catalogs, which grow as their actions are unpacked. An open catalog that is
//! evicted is quickly made again from its outline.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use crate::{
    base::{
        cache::Cache,
        error::{Error, Result},
        ids::ProjectId,
    },
    connectors::definition::effects,
    engine::{
        records::{Store, chunks::ChunkOwner},
        served_app::ServedApp,
    },
    model::{
        catalog::{Catalog, outline::Outline, packed::PackableActions},
        connection::{Connection, ToolList},
        listing::Listing,
    },
};

const OUTLINES_BYTES: usize = 192 << 20;
/// An open catalog counts with its outline, which it keeps in memory.
const OPEN_BYTES: usize = 256 << 20;
/// The catalogs are measured again each time that they have grown by this much together.
const MEASURED_EVERY_BYTES: usize = 8 << 20;
/// How long unused catalogs and outlines are cached. Dropping them frees memory, and removes an erased project's apps from it.
const UNUSED_CATALOG_KEPT: Duration = Duration::from_secs(600);
const UNUSED_OUTLINE_KEPT: Duration = Duration::from_secs(3_600);

/// The caches of compiled catalogs.
pub(crate) struct Catalogs {
    store: Arc<Store>,
    outlines: Cache<CatalogKey, Arc<Outline>>,
    open: Cache<CatalogKey, Arc<Catalog>>,
    /// The bytes that catalogs have gained since they were last measured.
    growth: Arc<AtomicUsize>,
}

/// Every input of compiling a listing. Projects with the same key share one catalog, which is safe because the catalog
/// holds only what each of them has stored.
#[derive(Clone, PartialEq, Eq, Hash)]
struct CatalogKey {
    /// See [`ServedApp::listing_settings`].
    app: Arc<str>,
    listing: String,
    has_old_effects: bool,
}

impl Catalogs {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        let outlines = Cache::new(OUTLINES_BYTES, 1).time_to_idle(UNUSED_OUTLINE_KEPT);
        let open = Cache::new(OPEN_BYTES, 1).time_to_idle(UNUSED_CATALOG_KEPT);
        Self { store, outlines, open, growth: Arc::default() }
    }

    /// Returns the catalog of a list that a connection has stored, without asking its provider.
    pub(crate) async fn listed_catalog(
        &self,
        project: &ProjectId,
        app: &ServedApp,
        connection: &Connection,
        tools: &ToolList,
    ) -> Result<Arc<Catalog>> {
        self.get(project, app, || ChunkOwner::connection(connection), &tools.listing, tools.effect_rules).await
    }

    pub(crate) async fn app_catalog(&self, project: &ProjectId, app: &ServedApp) -> Result<Arc<Catalog>> {
        match app.stored_listing() {
            Some(listing) => self.get(project, app, || ChunkOwner::app(&app.id), listing, ToolList::EFFECT_RULES).await,
            None => Ok(app.catalog.clone()),
        }
    }

    async fn get(
        &self,
        project: &ProjectId,
        app: &ServedApp,
        holder: impl FnOnce() -> ChunkOwner,
        listing: &Listing,
        effect_rules: u8,
    ) -> Result<Arc<Catalog>> {
        if self.growth.load(Relaxed) > MEASURED_EVERY_BYTES && self.growth.swap(0, Relaxed) > MEASURED_EVERY_BYTES {
            self.outlines.measure_again(|outline| outline.bytes());
            self.open.measure_again(|catalog| catalog.bytes());
        }
        // Outlines are looked at only when a catalog is opened, which may be too seldom to free the expired ones.
        self.outlines.sweep();
        let has_old_effects = effect_rules < ToolList::EFFECT_RULES;
        let key =
            CatalogKey { app: app.listing_settings.clone(), listing: listing.digest.as_str().into(), has_old_effects };
        // Every call comes here, so the large future that loads a catalog is built and boxed only after a miss.
        match self.open.get(&key) {
            Some(catalog) => Ok(catalog),
            None => Box::pin(self.load(project, app, &holder(), listing, &key)).await,
        }
    }

    async fn load(
        &self,
        project: &ProjectId,
        app: &ServedApp,
        holder: &ChunkOwner,
        listing: &Listing,
        key: &CatalogKey,
    ) -> Result<Arc<Catalog>> {
        let compiling = async {
            let text = self.store.listing_text(project, holder, listing).await?;
            let (definition, app, has_old_effects) = (app.definition.clone(), app.app.clone(), key.has_old_effects);
            let compile = move || {
                let mut packable = match &definition {
                    Some(definition) => definition.actions(&text)?,
                    None => PackableActions::as_json(Listing::actions(&text).map_err(unreadable)?),
                };
                if let Some(definition) = &definition {
                    effects::raise_operations(definition, &mut packable.actions);
                    if has_old_effects {
                        effects::raise_listed_tools(definition, &app, &mut packable.actions);
                    }
                }
                Outline::packed(&app, packable)
            };
            let outline = tokio::task::spawn_blocking(compile).await.map_err(unreadable)??;
            let bytes = outline.bytes();
            Ok((Arc::new(outline), bytes))
        };
        let opening = async {
            let outline = self.outlines.get_or_load(key, compiling).await.map_err(|error| error.without_source())?;
            let growth = self.growth.clone();
            let catalog = tokio::task::spawn_blocking(|| Catalog::open(outline, growth)).await.map_err(unreadable)?;
            let bytes = catalog.bytes();
            Ok((Arc::new(catalog), bytes))
        };
        self.open.get_or_load(key, opening).await.map_err(|error| error.without_source())
    }
}

/// Builds a catalog's search index if it has none, on a thread where that can't hold up other calls.
pub(crate) async fn build_index(catalog: &Arc<Catalog>) {
    if !catalog.has_index() {
        let catalog = catalog.clone();
        // If the thread is lost, whoever needs the index builds it.
        let _ = tokio::task::spawn_blocking(move || _ = catalog.index()).await;
    }
}

/// Unpacks a catalog's actions for a caller that needs them all, on a thread where that can't hold up other calls.
pub(crate) async fn unpack_all(catalog: &Arc<Catalog>) {
    if catalog.has_packed_actions() {
        let catalog = catalog.clone();
        // If the thread is lost, whoever needs an action unpacks it.
        let _ = tokio::task::spawn_blocking(move || catalog.entries().for_each(drop)).await;
    }
}

fn unreadable(cause: impl Into<crate::base::error::BoxError>) -> Error {
    Error::internal("An app's actions can't be read.", cause)
}
