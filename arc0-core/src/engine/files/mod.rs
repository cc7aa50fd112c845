//! Holds files and kept results: bytes that belong to one user of one project, sealed in chunks, until they expire.

#[cfg(feature = "object-store")]
pub(crate) mod bucket;
pub(crate) mod chunk_store;
#[cfg(feature = "server")]
pub(crate) mod links;
pub(crate) mod list;
mod read;
mod record;
mod remove;
mod sealer;
pub(crate) mod storage_chunks;
pub(crate) mod write;

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use url::Url;

use self::{chunk_store::ChunkStore, storage_chunks::StorageChunks};
pub(crate) use self::{
    read::OpenFile,
    record::{FileOrigin, FileRecord, FileState},
};
use super::{
    connections::Connections,
    environment::Environment,
    records::{Store, entity::Stored},
    secrets::Secrets,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{ProjectId, UserId},
        text::quoted,
    },
    model::file::is_handle,
};

/// Stores, opens and removes files.
pub(crate) struct FileStore {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) secrets: Arc<Secrets>,
    pub(in crate::engine) connections: Arc<Connections>,
    pub(in crate::engine) storage_chunks: Arc<StorageChunks>,
    /// Where chunks go in place of `storage_chunks`, if the host has given a bucket.
    pub(in crate::engine) bucket: Option<Arc<dyn ChunkStore>>,
}

/// Whose a file is. A project's services, which have no user, share theirs.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct FileOwner {
    pub(crate) project: ProjectId,
    pub(crate) user: Option<UserId>,
}

impl FileStore {
    /// Returns the record of one of the owner's files. Anyone else's gets the same answer as one that never was.
    pub(crate) async fn find(&self, owner: &FileOwner, id: &str) -> Result<Stored<FileRecord>> {
        let id = id.trim();
        let found = if is_handle(id) { self.store.get::<FileRecord>(owner.project.as_str(), id).await? } else { None };
        found.filter(|file| file.user == owner.user && file.is_live(self.env.now())).ok_or_else(|| no_such_file(id))
    }

    /// Returns the page on which the owner downloads a file, or uploads one that is awaited.
    pub(crate) fn page_url(&self, project: &ProjectId, id: &str) -> Url {
        self.env.public_url.route(&format!("/files/{id}-{}", BASE64_URL_SAFE_NO_PAD.encode(project.as_str())))
    }

    /// Returns the project and the handle that the last segment of a page's URL names.
    #[cfg(feature = "server")]
    pub(crate) fn parse_page(segment: &str) -> Option<(ProjectId, &str)> {
        let (id, project) = segment.split_once('-')?;
        Some((str::from_utf8(&BASE64_URL_SAFE_NO_PAD.decode(project).ok()?).ok()?.parse().ok()?, id))
    }

    /// Returns the place that has a file's chunks, unless that is a bucket which this replica was not given.
    fn chunks_of(&self, file: &FileRecord) -> Result<Arc<dyn ChunkStore>> {
        match (file.in_bucket, &self.bucket) {
            (false, _) => Ok(self.storage_chunks.clone()),
            (true, Some(bucket)) => Ok(bucket.clone()),
            (true, None) => Err(Error::config("This file is in a bucket that this process has not been given.")),
        }
    }
}

pub(crate) fn no_such_file(id: &str) -> Error {
    let message = format!("There is no file or result {}. It may have expired: get it from its app again.", quoted(id));
    Error::new(ErrorCode::NotFound, message)
}

#[cfg(test)]
mod tests {
    use super::{write::NewFile, *};
    use crate::{
        engine::fixture::{Fixture, code},
        storage::Storage,
    };

    #[tokio::test]
    async fn a_file_comes_back_whole_to_its_owner_until_it_expires_and_then_leaves_no_chunk() {
        let storage = Arc::new(arc0_storage_memory::MemoryStorage::new());
        let fixture = Fixture::with(|config| config.storage = storage.clone()).await;
        let [ann, bob] = [&fixture.ann, &fixture.bob]
            .map(|user| FileOwner { project: fixture.project.clone(), user: Some(user.clone()) });
        let files = &fixture.gate.file_access.files;
        let bytes: Vec<u8> = (0..600_000_u32).map(|number| (number % 251) as u8).collect();
        let info = files.write(&ann, NewFile::file(), bytes.clone().into()).await.unwrap();

        let opened = files.open(&ann, &[], &info.id).await.unwrap();
        assert_eq!(opened.content.bytes().await.unwrap(), bytes);
        assert_eq!(code(files.open(&bob, &[], &info.id).await), Some(ErrorCode::NotFound));
        assert_eq!(storage.scan("file-chunk", None, 9).await.unwrap().len(), 2);

        fixture.advance(86_400);
        assert_eq!(code(files.open(&ann, &[], &info.id).await), Some(ErrorCode::NotFound));
        fixture.worker.work_once().await.unwrap();
        assert!(storage.scan("file-chunk", None, 9).await.unwrap().is_empty());
    }
}
