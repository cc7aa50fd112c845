//! Where sealed chunks are kept: in the host's `Storage`, or in a bucket.

use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use tokio::sync::Semaphore;

use super::record::CHUNK_BYTES;
use crate::{
    base::{error::Result, ids::ProjectId},
    engine::{
        environment::Environment,
        records::{Store, change::Change, kinds},
    },
    storage::{Expect, Query, Record, RecordKey, Version, Write},
};

/// Keeps the chunks of files, which are ciphertexts.
#[async_trait]
pub(crate) trait ChunkStore: Send + Sync + 'static {
    /// Stores a chunk. Where it can, it does so only while the file's record has this version, so that a chunk that
    /// comes late is not left behind by the file's removal.
    async fn put(&self, project: &ProjectId, id: &str, position: u64, sealed: Bytes, file: Version) -> Result<()>;

    async fn get(&self, project: &ProjectId, id: &str, position: u64) -> Result<Option<Bytes>>;

    /// Deletes those of these chunks that exist.
    async fn delete(&self, project: &ProjectId, id: &str, positions: Range<u64>) -> Result<()>;
}

/// Keeps chunks as records in the host's `Storage`.
pub(in crate::engine) struct StorageChunks {
    env: Arc<Environment>,
    store: Arc<Store>,
    /// Has a permit for each byte of one full chunk, which is the most that a replica writes or deletes at a time. Every
    /// call commits its audit entry to the same database, and would otherwise wait behind a chunk of each file in transit.
    bytes_in_flight: Semaphore,
}

impl StorageChunks {
    pub(in crate::engine) fn new(env: Arc<Environment>, store: Arc<Store>) -> Self {
        Self { env, store, bytes_in_flight: Semaphore::new(CHUNK_BYTES) }
    }

    /// Commits a change that writes or deletes a chunk of this size, once the chunks that came before it have left room.
    async fn commit_in_turn(&self, change: Change<'_>, bytes: usize) -> Result<()> {
        let waiting = self.bytes_in_flight.acquire_many(bytes.min(CHUNK_BYTES) as u32);
        let _permits = self.env.with_timeout("storage", waiting).await?;
        self.store.commit(change).await
    }
}

#[async_trait]
impl ChunkStore for StorageChunks {
    async fn put(&self, project: &ProjectId, id: &str, position: u64, sealed: Bytes, file: Version) -> Result<()> {
        let (key, bytes) = (chunk_key(project, id, position), sealed.len());
        let chunk = Record { key, version: Version::random(), body: sealed, lookups: Vec::new(), due: None };
        let mut change = Change::new(project.as_str());
        change.write(Write::Check(kinds::FILE.key(project.as_str(), id), Expect::Version(file)));
        change.write(Write::Put(chunk, Expect::Absent));
        self.commit_in_turn(change, bytes).await
    }

    async fn get(&self, project: &ProjectId, id: &str, position: u64) -> Result<Option<Bytes>> {
        let [mut found] = self.store.read([Query::Get(chunk_key(project, id, position))]).await?;
        Ok(found.pop().map(|chunk| chunk.body))
    }

    async fn delete(&self, project: &ProjectId, id: &str, positions: Range<u64>) -> Result<()> {
        for position in positions {
            let [mut found] = self.store.read([Query::Get(chunk_key(project, id, position))]).await?;
            let Some(Record { key, version, body, .. }) = found.pop() else { continue };
            let mut change = Change::new(project.as_str());
            change.write(Write::Delete(key, version));
            self.commit_in_turn(change, body.len()).await?;
        }
        Ok(())
    }
}

fn chunk_key(project: &ProjectId, id: &str, position: u64) -> RecordKey {
    kinds::FILE_CHUNK.key(project.as_str(), &format!("{id}:{position}"))
}
