//! Removes a file: when it expires, when its owner says so, and when its owner is erased.

use std::sync::Arc;

use super::{
    FileOwner, FileStore,
    record::{FileRecord, FileState},
};
use crate::{
    base::{
        error::{ErrorCode, Result},
        ids::ProjectId,
    },
    engine::{
        job::Job,
        records::{
            change::Change,
            entity::{Entity, Stored},
            until_no_conflict,
        },
    },
};

impl FileStore {
    pub(crate) async fn delete(&self, owner: &FileOwner, id: &str) -> Result<()> {
        let removing =
            until_no_conflict(|| async { self.mark_removing(&owner.project, self.find(owner, id).await?).await });
        self.finish_removal(&owner.project, removing.await?).await
    }

    /// Returns false if the file is in a bucket that only another replica has.
    pub(crate) fn can_remove(&self, file: &FileRecord) -> bool {
        file.bytes == 0 || self.chunks_of(file).is_ok()
    }

    /// Deletes a file's chunks, and then its record. If that stops half-way, the worker goes on later.
    pub(crate) async fn remove(&self, project: &ProjectId, file: Stored<FileRecord>) -> Result<()> {
        self.finish_removal(project, self.mark_removing(project, file).await?).await
    }

    /// Removes a file whose writing has failed. The worker does what can't be done now.
    pub(super) async fn discard(&self, owner: &FileOwner, file: Stored<FileRecord>) {
        let record = file.value.clone();
        // An erasure has taken the record, and a bucket has gone on taking chunks since.
        if self.remove(&owner.project, file).await.is_err_and(|error| error.code() == ErrorCode::RevisionConflict)
            && self.find(owner, &record.id).await.is_err_and(|error| error.code() == ErrorCode::NotFound)
        {
            let _ = self.delete_chunks(&owner.project, &record).await;
        }
    }

    pub(super) async fn delete_chunks(&self, project: &ProjectId, file: &FileRecord) -> Result<()> {
        if file.bytes == 0 {
            return Ok(());
        }
        let owner = FileOwner { project: project.clone(), user: file.user.clone() };
        self.chunks_of(file)?.delete(&owner, &file.id, 0..file.chunks()).await
    }

    /// Deletes the file's key, and keeps other workers and any writer away from it.
    async fn mark_removing(&self, project: &ProjectId, file: Stored<FileRecord>) -> Result<Stored<FileRecord>> {
        let expires_at = self.env.after(self.env.longest_call());
        let value = FileRecord { state: FileState::Removing, contents: None, expires_at, ..file.value };
        let mut change = Change::new(project.as_str());
        let original = change.put(&value, file.original)?;
        self.store.commit(change).await.map(|()| Stored { value, original })
    }

    async fn finish_removal(&self, project: &ProjectId, file: Stored<FileRecord>) -> Result<()> {
        self.delete_chunks(project, &file).await?;
        let mut change = Change::new(project.as_str());
        change.delete(&file);
        self.store.commit(change).await
    }
}

impl Job for FileStore {
    type Record = FileRecord;

    async fn run(self: &Arc<Self>, project: &ProjectId, file: Stored<FileRecord>) -> Result<()> {
        if self.can_remove(&file) {
            return self.remove(project, file).await;
        }
        let [found] = self.store.read([FileRecord::get(project.as_str(), &file.id)]).await?;
        self.store.put_aside(found).await
    }
}
