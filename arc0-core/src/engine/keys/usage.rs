//! Notes when a key was last used.

use std::{sync::Arc, time::Duration};

use time::OffsetDateTime;

use super::AgentKey;
use crate::{
    base::{
        cache::Cache,
        error::{ErrorCode, Result},
        ids::ProjectId,
    },
    engine::records::{Store, batch::Batcher, change::Change, entity::Stored},
    storage::{Record, Version, Write},
};

/// How stale a key's last use may be, so that few calls pay for a write.
const NOTED_EVERY: Duration = Duration::from_secs(300);
const REMEMBERED_VERSIONS: usize = 1_000;

/// Writes the time of a key's use into its record. With many keys in use that is a write for many calls, so they share commits.
pub(crate) struct KeyUsage {
    store: Arc<Store>,
    batcher: Arc<Batcher<Vec<Write>>>,
    /// The versions of key records that this replica has set out to replace. Calls that read a key at the same time would
    /// otherwise each write it, and all but the first would make a batch fail.
    replaced: Cache<Version, ()>,
}

impl KeyUsage {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self {
            batcher: Batcher::new(store.clone(), one_write_for_each_key),
            store,
            replaced: Cache::new(REMEMBERED_VERSIONS, 1),
        }
    }

    /// `key` is what `record` holds. A failure is no reason to refuse the call, and the next call tries again.
    pub(in crate::engine) async fn note(
        &self,
        project: &ProjectId,
        key: &AgentKey,
        record: &Record,
        now: OffsetDateTime,
    ) {
        if key.info.last_used_at.is_none_or(|at| at + NOTED_EVERY <= now)
            && self.replaced.get(&record.version).is_none()
        {
            self.replaced.insert(record.version, (), 1);
            if Box::pin(self.write(project, record, now)).await.is_err() {
                self.replaced.remove(&record.version);
            }
        }
    }

    async fn write(&self, project: &ProjectId, record: &Record, now: OffsetDateTime) -> Result<()> {
        let Stored { value: mut key, original } = Stored::<AgentKey>::decode(record)?;
        key.info.last_used_at = Some(now);
        let mut change = Change::new(project.as_str());
        change.put(&key, original)?;
        let writes = change.into_writes();
        match self.batcher.commit(writes.clone()).await {
            // It may have been another key of the batch that had changed.
            Err(error) if error.code() == ErrorCode::RevisionConflict => {
                self.store.commit(one_write_for_each_key(vec![writes])).await
            }
            outcome => outcome,
        }
    }
}

fn one_write_for_each_key(writes: Vec<Vec<Write>>) -> Change<'static> {
    let mut writes: Vec<Write> = writes.into_iter().flatten().collect();
    writes.sort_by(|a, b| a.key().cmp(b.key()));
    writes.dedup_by(|a, b| a.key() == b.key());
    let mut change = Change::across_projects();
    writes.into_iter().for_each(|write| change.write(write));
    change
}
