//! Where sealed chunks are kept: in the host's `Storage`, or in a bucket.

use std::ops::Range;

use async_trait::async_trait;
use bytes::Bytes;

use super::FileOwner;
use crate::{
    base::{error::Result, ids::ProjectId},
    storage::Version,
};

/// Keeps the chunks of files, which are ciphertexts.
#[async_trait]
pub(crate) trait ChunkStore: Send + Sync + 'static {
    /// Stores a chunk. Where it can, it does so only while the file's record has this version, so that a chunk that
    /// comes late is not left behind by the file's removal.
    async fn put(&self, owner: &FileOwner, id: &str, position: u64, sealed: Bytes, file: Version) -> Result<()>;

    async fn get(&self, project: &ProjectId, id: &str, position: u64) -> Result<Option<Bytes>>;

    /// Deletes those of these chunks that exist.
    async fn delete(&self, owner: &FileOwner, id: &str, positions: Range<u64>) -> Result<()>;
}
