//! Says which of a connection's tools are held until an admin accepts them.

use std::{collections::HashSet, sync::Arc};

use futures_util::FutureExt;

use super::{UpstreamChanges, off_runtime};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ProjectId},
    },
    engine::{projects::settings::Settings, records::until_no_conflict},
    model::{
        catalog::{Catalog, Entry},
        connection::ToolList,
        upstream::version::ToolVersion,
    },
};

/// The tools of one catalog that agents are kept from.
#[derive(Clone, Default)]
pub(crate) struct HeldTools(Option<Arc<HashSet<String>>>);

impl HeldTools {
    pub(crate) fn contains(&self, entry: &Entry) -> bool {
        !entry.action.generic && self.0.as_ref().is_some_and(|names| names.contains(&entry.name))
    }
}

impl UpstreamChanges {
    /// Returns the held tools of `catalog`, which is that of a connection's `list` or else of the app's document. A
    /// replica reads storage for this once for each state of the pins, and only if the project holds changes.
    pub(in crate::engine) async fn held_tools(
        &self,
        project: &ProjectId,
        settings: &Settings,
        app: &AppId,
        catalog: &Arc<Catalog>,
        list: Option<&ToolList>,
    ) -> Result<HeldTools> {
        if !settings.hold_changes || list.is_some_and(|list| !list.is_pinned) {
            return Ok(HeldTools::default());
        }
        match self.held_under(project, settings, app, catalog, list).boxed().await {
            // The pins have been replaced since the caller's settings were read.
            Err(error) if error.code() == ErrorCode::RevisionConflict && list.is_some() => {
                until_no_conflict(|| async {
                    self.held_under(project, &*self.projects.settings(project).await?, app, catalog, list).await
                })
                .boxed()
                .await
            }
            // A document's newer pins may be about a newer document, so they say nothing about this catalog.
            Err(error) if error.code() == ErrorCode::RevisionConflict => Err(Error::unavailable("storage", error)),
            outcome => outcome,
        }
    }

    async fn held_under(
        &self,
        project: &ProjectId,
        settings: &Settings,
        app: &AppId,
        catalog: &Arc<Catalog>,
        list: Option<&ToolList>,
    ) -> Result<HeldTools> {
        let Some(record) = settings.pins.get(app) else { return Ok(HeldTools::default()) };
        let key = [record.listing.digest.as_str(), list.map_or("", |list| list.listing.digest.as_str())].concat();
        let finding = async {
            let (pins, catalog) = (self.load(project, record).await?, catalog.clone());
            let names = off_runtime(move || {
                Ok(if pins.is_document() {
                    pins.changed_tools()
                } else {
                    pins.unaccepted_in(&ToolVersion::all_in(&catalog))
                })
            });
            let names: HashSet<String> = names.await?;
            let bytes = super::ENTRY_BYTES + names.iter().map(|name| size_of::<String>() + name.len()).sum::<usize>();
            Ok((HeldTools(Some(Arc::new(names))), bytes))
        };
        self.caches.held.get_or_load(&key, finding).await.map_err(|error| error.without_source())
    }
}
