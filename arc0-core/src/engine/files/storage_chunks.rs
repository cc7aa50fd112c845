//! Chunks as records in the host's `Storage`.
//!
//! Every call commits its audit entry to the same database, and must not wait behind a chunk of each file in transit. So
//! a replica writes or deletes at most one full chunk's bytes at a time, and the files' owners take turns.

use std::{ops::Range, pin::pin, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use tokio::sync::Semaphore;

use super::{FileOwner, chunk_store::ChunkStore, record::CHUNK_BYTES};
use crate::{
    base::{
        error::{Error, Result},
        ids::ProjectId,
    },
    engine::{
        concurrency::{ConcurrencyLimit, ConcurrencyLimiter},
        records::{Store, change::Change, kinds},
    },
    storage::{Expect, Query, Record, RecordKey, Version, Write},
};

const FOR_AN_OWNER: ConcurrencyLimit = ConcurrencyLimit { at_once: 1, waiting: 10_000, wait: Duration::from_secs(300) };
/// It is more than one so that small chunks can share a commit.
const FOR_A_PROJECT: ConcurrencyLimit = ConcurrencyLimit { at_once: 8, ..FOR_AN_OWNER };
/// The next chunk is sent after this time even if the commit before it has no answer, as when one connection has stalled.
const LONGEST_TURN: Duration = Duration::from_secs(1);

pub(in crate::engine) struct StorageChunks {
    store: Arc<Store>,
    by_owner: ConcurrencyLimiter<FileOwner>,
    by_project: ConcurrencyLimiter<ProjectId>,
    /// Has a permit for each byte of one full chunk.
    bytes_in_flight: Semaphore,
}

impl StorageChunks {
    pub(in crate::engine) fn new(store: Arc<Store>) -> Self {
        let (by_owner, by_project) = Default::default();
        Self { store, by_owner, by_project, bytes_in_flight: Semaphore::new(CHUNK_BYTES) }
    }

    /// Commits a change that writes or deletes a chunk of this size, once it is the owner's turn.
    async fn commit_in_turn(&self, owner: &FileOwner, change: Change<'_>, bytes: usize) -> Result<()> {
        let too_busy = || Error::unavailable("storage", "too many chunks of files are waiting for it");
        let turn = (
            self.by_owner.acquire(owner, FOR_AN_OWNER).await.ok_or_else(too_busy)?,
            self.by_project.acquire(&owner.project, FOR_A_PROJECT).await.ok_or_else(too_busy)?,
            self.bytes_in_flight.acquire_many(bytes.min(CHUNK_BYTES) as u32).await,
        );
        let mut commit = pin!(self.store.commit(change));
        let within_turn = tokio::time::timeout(LONGEST_TURN, &mut commit).await;
        drop(turn);
        match within_turn {
            Ok(outcome) => outcome,
            Err(_) => commit.await,
        }
    }
}

#[async_trait]
impl ChunkStore for StorageChunks {
    async fn put(&self, owner: &FileOwner, id: &str, position: u64, sealed: Bytes, file: Version) -> Result<()> {
        let (key, bytes) = (chunk_key(&owner.project, id, position), sealed.len());
        let chunk = Record { key, version: Version::random(), body: sealed, lookups: Vec::new(), due: None };
        let mut change = Change::new(owner.project.as_str());
        change.write(Write::Check(kinds::FILE.key(owner.project.as_str(), id), Expect::Version(file)));
        change.write(Write::Put(chunk, Expect::Absent));
        self.commit_in_turn(owner, change, bytes).await
    }

    async fn get(&self, project: &ProjectId, id: &str, position: u64) -> Result<Option<Bytes>> {
        let [mut found] = self.store.read([Query::Get(chunk_key(project, id, position))]).await?;
        Ok(found.pop().map(|chunk| chunk.body))
    }

    async fn delete(&self, owner: &FileOwner, id: &str, positions: Range<u64>) -> Result<()> {
        for position in positions {
            let [mut found] = self.store.read([Query::Get(chunk_key(&owner.project, id, position))]).await?;
            let Some(Record { key, version, body, .. }) = found.pop() else { continue };
            let mut change = Change::new(owner.project.as_str());
            change.write(Write::Delete(key, version));
            self.commit_in_turn(owner, change, body.len()).await?;
        }
        Ok(())
    }
}

fn chunk_key(project: &ProjectId, id: &str, position: u64) -> RecordKey {
    kinds::FILE_CHUNK.key(project.as_str(), &format!("{id}:{position}"))
}
