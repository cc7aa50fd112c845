//! Notices when an MCP server or a document changes its tools, and holds those tools if the project has asked for that.
//!
//! An app's pins are stored with its project's settings, and change only together with the project's revision. One
//! conditional commit therefore stores a change with its event and its audit entry, whichever replica sees it first.

mod compare;
pub(crate) mod hold;
mod review;
mod update;

use std::{sync::Arc, time::Duration};

use self::hold::HeldTools;
use super::{
    apps::{Apps, catalogs::Catalogs},
    audit::AuditLog,
    environment::Environment,
    events::Events,
    projects::{Projects, pins::PinsRecord},
    records::Store,
};
use crate::{
    base::{
        cache::Cache,
        error::{BoxError, Error, Result},
        ids::ProjectId,
    },
    model::upstream::pins::Pins,
};

const COMPARED_BYTES: usize = 12 << 20;
/// The memory that an entry of either cache takes, apart from the names in it.
const ENTRY_BYTES: usize = 256;
/// After this long a list is compared again, because there may be room for changes that could not be recorded.
const COMPARED_FOR: Duration = Duration::from_secs(3_600);
const HELD_BYTES: usize = 16 << 20;

/// Compares apps' tools with their pins, and lets admins review the differences.
pub(crate) struct UpstreamChanges {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) audit: Arc<AuditLog>,
    pub(in crate::engine) events: Arc<Events>,
    pub(in crate::engine) projects: Arc<Projects>,
    pub(in crate::engine) apps: Arc<Apps>,
    pub(in crate::engine) catalogs: Arc<Catalogs>,
    pub(in crate::engine) caches: PinCaches,
}

/// What has been worked out from pins and lists. Each key is made of their hashes, so no entry can be out of date.
pub(crate) struct PinCaches {
    /// The lists that have nothing to add to the pins.
    compared: Cache<String, ()>,
    held: Cache<String, HeldTools>,
}

impl Default for PinCaches {
    fn default() -> Self {
        Self { compared: Cache::new(COMPARED_BYTES, 1).time_to_live(COMPARED_FOR), held: Cache::new(HELD_BYTES, 1) }
    }
}

impl UpstreamChanges {
    /// Reads an app's pins. It fails with `revision_conflict` if they have been replaced since `record` was read.
    async fn load(&self, project: &ProjectId, record: &PinsRecord) -> Result<Pins> {
        let text = self.store.listing_text(project, &PinsRecord::chunk_owner(&record.app), &record.listing).await?;
        off_runtime(move || serde_json::from_str(&text).map_err(unusable)).await
    }
}

/// Runs work on a thread apart, because hashing or parsing the tools of a large app takes long.
async fn off_runtime<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(unusable)?
}

fn unusable(cause: impl Into<BoxError>) -> Error {
    Error::internal("An app's tools can't be compared with those that were accepted.", cause)
}
