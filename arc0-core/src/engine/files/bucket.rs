//! Chunks in a bucket of the `object_store` crate.

use std::{ops::Range, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use object_store::{ObjectStore, ObjectStoreExt, path::Path};

use super::{FileOwner, chunk_store::ChunkStore};
use crate::{
    base::{
        error::{Error, Result},
        ids::ProjectId,
    },
    storage::Version,
};

pub(crate) struct Bucket {
    pub(crate) objects: Arc<dyn ObjectStore>,
    /// How long one operation may take.
    pub(crate) timeout: Duration,
}

#[async_trait]
impl ChunkStore for Bucket {
    async fn put(&self, _: &FileOwner, id: &str, position: u64, sealed: Bytes, _: Version) -> Result<()> {
        let stored = self.run(self.objects.put(&path(id, position), sealed.into())).await?;
        stored.map(drop).ok_or_else(|| Error::unavailable("file bucket", "it does not exist"))
    }

    async fn get(&self, _: &ProjectId, id: &str, position: u64) -> Result<Option<Bytes>> {
        self.run(async { self.objects.get(&path(id, position)).await?.bytes().await }).await
    }

    async fn delete(&self, _: &FileOwner, id: &str, positions: Range<u64>) -> Result<()> {
        for position in positions {
            self.run(self.objects.delete(&path(id, position))).await?;
        }
        Ok(())
    }
}

impl Bucket {
    /// Returns `None` if the object doesn't exist.
    async fn run<T>(&self, operation: impl Future<Output = object_store::Result<T>>) -> Result<Option<T>> {
        match tokio::time::timeout(self.timeout, operation).await {
            Ok(Ok(answer)) => Ok(Some(answer)),
            Ok(Err(object_store::Error::NotFound { .. })) => Ok(None),
            Ok(Err(error)) => Err(Error::unavailable("file bucket", error)),
            Err(elapsed) => Err(Error::unavailable("file bucket", elapsed)),
        }
    }
}

/// A handle is random, so it needs no project beside it, and the bucket learns of no tenant.
fn path(id: &str, position: u64) -> Path {
    format!("{id}.{position}").into()
}
