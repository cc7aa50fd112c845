//! Typed, time-bounded access to the host's [`Storage`].

pub(crate) mod batch;
pub(crate) mod change;
pub(crate) mod chunks;
pub(crate) mod decoded;
pub(crate) mod entity;
pub(crate) mod erasure_block;
pub(crate) mod kind;
pub(crate) mod kinds;
pub(crate) mod kinds_in_use;
mod receipt;
mod tenants;
mod unknown_fields;
mod user_index;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use time::OffsetDateTime;
use tokio::sync::Notify;

use self::{
    change::Change,
    entity::{Entity, Stored},
    kind::{RecordKind, WhenDue},
    receipt::Receipt,
};
use super::environment::Environment;
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
        text::quoted,
    },
    storage::{Commit, CommitError, Counter, Expect, Query, Record, Storage, StorageError, Version, Write},
};

/// How late a commit that got no answer may still land. Linux gives up resending a packet after about this long.
pub(crate) const LATEST_COMMIT: Duration = Duration::from_secs(960);
const PAGE: usize = 500;
const LOOKUPS_AT_ONCE: usize = 100;
/// How long a record that can't be read is put aside, so that it doesn't block the queue.
const UNREADABLE_WAIT: Duration = Duration::from_secs(600);
const MAX_TRIES: u32 = 12;

/// Reads and commits records.
pub(crate) struct Store {
    env: Arc<Environment>,
    storage: Arc<dyn Storage>,
    /// arc0's kinds of record, and then the host's.
    kinds: Vec<RecordKind>,
    /// Wakes the worker's queue for each kind of job.
    wakers: HashMap<&'static str, Notify>,
}

impl Store {
    pub(crate) fn new(env: Arc<Environment>, storage: Arc<dyn Storage>, host_kinds: &[RecordKind]) -> Result<Self> {
        let kinds = [kinds::ALL, host_kinds].concat();
        let mut names = HashSet::new();
        if let Some(twice) = kinds.iter().find(|kind| !names.insert(kind.name)) {
            return Err(Error::config(format!("there is a kind of record {} already", quoted(twice.name))));
        }
        let jobs = kinds.iter().filter(|kind| kind.when_due == WhenDue::RunJob);
        Ok(Self { env, storage, wakers: jobs.map(|kind| (kind.name, Notify::new())).collect(), kinds })
    }

    /// Returns the kinds of record that this replica knows.
    pub(crate) fn kinds(&self) -> &[RecordKind] {
        &self.kinds
    }

    /// Waits until this replica commits a change that called [`Change::wake_worker`] for this kind.
    pub(crate) async fn woken_for(&self, kind: RecordKind) {
        match self.wakers.get(kind.name) {
            Some(waker) => waker.notified().await,
            None => std::future::pending().await,
        }
    }

    /// Has this replica's worker look for due jobs of this kind now.
    #[cfg(feature = "server")]
    pub(crate) fn wake_worker(&self, kind: RecordKind) {
        self.wakers.get(kind.name).into_iter().for_each(Notify::notify_one);
    }

    /// Adds to a counter that all replicas share, and returns its total.
    pub(crate) async fn count(
        &self,
        project: &ProjectId,
        name: String,
        expires_at: OffsetDateTime,
        amount: u32,
    ) -> Result<u64> {
        let counter = Counter { project: project.as_str().into(), name, expires_at };
        self.run(|storage| storage.count(&counter, amount)).await
    }

    /// Any operation of the storage, with a bound on the wait.
    pub(crate) async fn run<'a, T, F>(&'a self, operation: impl FnOnce(&'a dyn Storage) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, StorageError>>,
    {
        self.env.with_timeout("storage", operation(&*self.storage)).await
    }

    pub(crate) async fn read<const N: usize>(&self, queries: [Query; N]) -> Result<[Vec<Record>; N]> {
        let answers = self.run(|storage| storage.read(&queries)).await?;
        answers.try_into().map_err(|_| Error::unavailable("storage", "it did not answer each query"))
    }

    pub(crate) async fn get<T: Entity>(&self, project: &str, id: &str) -> Result<Option<Stored<T>>> {
        let [found] = self.read([T::get(project, id)]).await?;
        Stored::first(&found)
    }

    /// Every record with this lookup key. One that can't be read is logged and left out, so that it
    /// doesn't take the others with it.
    pub(crate) async fn find<T: Entity>(&self, project: &str, lookup: &str) -> Result<Vec<Stored<T>>> {
        self.find_any(project, &[lookup.to_owned()]).await
    }

    /// Reads up to `limit` of them, from the first id after `after`. Also returns the last id, if there may be more.
    pub(crate) async fn page<T: Entity>(
        &self,
        project: &str,
        lookup: String,
        after: Option<String>,
        limit: usize,
    ) -> Result<(Vec<Stored<T>>, Option<String>)> {
        let [page] = self
            .read([Query::Lookup { project: project.into(), kind: T::KIND.name.into(), lookup, after, limit }])
            .await?;
        let last = if page.len() < limit { None } else { page.last().map(|record| record.key.id.clone()) };
        Ok((page.iter().filter_map(|record| Stored::decode(record).ok()).collect(), last))
    }

    /// Like [`Self::find`] for several keys, mostly in one read. Each record comes once, in order of id.
    pub(crate) async fn find_any<T: Entity>(&self, project: &str, lookups: &[String]) -> Result<Vec<Stored<T>>> {
        let records = self.find_records::<T>(project, lookups.to_vec()).await?;
        Ok(records.iter().filter_map(|record| Stored::decode(record).ok()).collect())
    }

    /// Like [`Self::find_any`], but leaves the decoding to the caller.
    pub(crate) async fn find_records<T: Entity>(
        &self,
        project: &str,
        lookups: impl IntoIterator<Item = String>,
    ) -> Result<Vec<Record>> {
        let query = |lookup, after| Query::Lookup {
            project: project.into(),
            kind: T::KIND.name.into(),
            lookup,
            after,
            limit: PAGE,
        };
        let mut unread: Vec<Query> = lookups.into_iter().map(|lookup| query(lookup, None)).collect();
        let mut found = Vec::new();
        while !unread.is_empty() {
            let batch = unread.split_off(unread.len().saturating_sub(LOOKUPS_AT_ONCE));
            let pages = self.run(|storage| storage.read(&batch)).await?;
            for (asked, page) in batch.into_iter().zip(pages) {
                if let (Query::Lookup { lookup, .. }, Some(last)) = (asked, page.get(PAGE - 1)) {
                    unread.push(query(lookup, Some(last.key.id.clone())));
                }
                found.extend(page);
            }
        }
        // Of a record that two lookups have found, the later reading is kept.
        found.reverse();
        found.sort_by(|a, b| a.key.id.cmp(&b.key.id));
        found.dedup_by(|a, b| a.key.id == b.key.id);
        Ok(found)
    }

    /// Fails with `revision_conflict` if a record has changed since it was read.
    pub(crate) async fn commit(&self, mut change: Change<'_>) -> Result<()> {
        if let Some(receipt) = Receipt::needed_by(&change.commit, || self.env.now()) {
            change.create(&receipt)?;
        }
        let commit = change.commit;
        let outcome = match self.try_commit(&commit).await {
            Err(CommitError::Unknown(_)) => Box::pin(self.settle(&commit)).await?,
            outcome => outcome,
        };
        change.wakes.iter().filter_map(|kind| self.wakers.get(kind)).for_each(Notify::notify_one);
        outcome.map_err(|error| match error {
            CommitError::Conflict => {
                Error::new(ErrorCode::RevisionConflict, "Someone else changed this at the same moment. Try again.")
                    .retryable()
            }
            CommitError::Failed(cause) | CommitError::Unknown(cause) => Error::unavailable("storage", cause),
        })
    }

    /// Makes records that this replica can't work on due again much later.
    pub(super) async fn put_aside(&self, records: Vec<Record>) -> Result<()> {
        self.postpone(records.into_iter().map(|record| (record, self.env.after(UNREADABLE_WAIT))).collect()).await
    }

    /// Changes nothing but each record's due time, and only if none of them has changed since it was read.
    pub(crate) async fn postpone(&self, records: Vec<(Record, OffsetDateTime)>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut change = Change::across_projects();
        for (record, due) in records {
            let read = Expect::Version(record.version);
            change.write(Write::Put(Record { version: Version::random(), due: Some(due), ..record }, read));
        }
        self.commit(change).await
    }

    async fn try_commit(&self, commit: &Commit) -> Result<(), CommitError> {
        let attempt = tokio::time::timeout(self.env.limits.backend_timeout, self.storage.commit(commit)).await;
        attempt.unwrap_or_else(|elapsed| Err(CommitError::Unknown(StorageError::new(elapsed))))
    }

    /// Reading alone can't settle an unknown commit, which may still be on its way. Sending it again
    /// can: its conditions let only one of the two apply. After a conflict, the versions tell
    /// whether the winner was the first copy or someone else.
    async fn settle(&self, commit: &Commit) -> Result<Result<(), CommitError>> {
        let again = self.try_commit(commit).await;
        if !matches!(again, Err(CommitError::Conflict)) {
            return Ok(again);
        }
        let puts: Vec<&Record> = commit
            .writes
            .iter()
            .filter_map(|write| if let Write::Put(record, _) = write { Some(record) } else { None })
            .collect();
        let queries: Vec<Query> = puts.iter().map(|record| Query::Get(record.key.clone())).collect();
        let found = self.run(|storage| storage.read(&queries)).await?;
        let applied =
            puts.iter().zip(&found).any(|(put, found)| found.iter().any(|record| record.version == put.version));
        Ok(if applied { Ok(()) } else { again })
    }
}

/// Runs a read-then-commit step again for as long as others change its records first.
pub(crate) async fn until_no_conflict<T, F: Future<Output = Result<T>>>(mut step: impl FnMut() -> F) -> Result<T> {
    for tried in 1..MAX_TRIES {
        match step().await {
            // One with a `revision` is about what the caller read earlier, so another try can't help.
            Err(error) if error.code() == ErrorCode::RevisionConflict && error.detail("revision").is_none() => {
                tokio::time::sleep(Duration::from_micros(rand::random_range(0..250 << tried.min(8)))).await;
            }
            outcome => return outcome,
        }
    }
    step().await
}

#[cfg(test)]
mod tests {
    use super::change::Change;
    use crate::{
        base::error::ErrorCode,
        engine::fixture::{Fixture, code},
        model::policy::Policy,
    };

    #[tokio::test]
    async fn a_write_applies_only_to_the_version_that_was_read() {
        let fixture = Fixture::new().await;
        let put = async |read| {
            let mut change = Change::new("acme");
            let written = change.overwrite(&Policy::new(), read)?;
            fixture.store.commit(change).await.map(|()| written)
        };
        let first = put(None).await.unwrap();
        assert_eq!(code(put(None).await), Some(ErrorCode::RevisionConflict));
        put(Some(first.clone())).await.unwrap();
        assert_eq!(code(put(Some(first)).await), Some(ErrorCode::RevisionConflict));
    }
}
