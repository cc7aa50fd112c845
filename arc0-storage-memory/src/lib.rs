//! arc0's [`Storage`] in memory, for tests and first runs. Everything is lost with the process.

mod records;

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard},
};

use arc0_storage::{
    AuditEntry, AuditFilter, Commit, CommitError, Counter, OffsetDateTime, Prune, Query, Record, Storage, StorageError,
    Write, async_trait,
};

use crate::records::RecordTable;

/// Older entries give way, so that a long run doesn't fill the memory.
pub const MAX_AUDIT_ENTRIES_PER_PROJECT: usize = 100_000;

/// A store in memory. Its clones share their data, as replicas share a database.
#[derive(Clone, Default)]
pub struct MemoryStorage(Arc<Data>);

/// The total and the expiry, by project and name.
type Counters = HashMap<(String, String), (u64, OffsetDateTime)>;

#[derive(Default)]
struct Data {
    records: RwLock<RecordTable>,
    /// By project, then by id.
    audit: Mutex<HashMap<String, BTreeMap<String, AuditEntry>>>,
    counters: Mutex<Counters>,
}

impl MemoryStorage {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn records(&self) -> RwLockReadGuard<'_, RecordTable> {
        self.0.records.read().unwrap_or_else(PoisonError::into_inner)
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[async_trait]
impl Storage for MemoryStorage {
    async fn read(&self, queries: &[Query]) -> Result<Vec<Vec<Record>>, StorageError> {
        let records = self.records();
        Ok(queries.iter().map(|query| records.answer(query)).collect())
    }

    async fn commit(&self, commit: &Commit) -> Result<(), CommitError> {
        // A call's audit entries change no record, so they keep no read waiting.
        let mut records =
            (!commit.writes.is_empty()).then(|| self.0.records.write().unwrap_or_else(PoisonError::into_inner));
        if let Some(records) = &mut records {
            if commit.writes.iter().any(|write| records.found(write.key()) != write.expects()) {
                return Err(CommitError::Conflict);
            }
            for write in &commit.writes {
                match write {
                    Write::Put(record, _) => records.put(record.clone()),
                    Write::Delete(key, _) => records.remove(key),
                    Write::Check(..) => {}
                }
            }
        }
        let mut audit = locked(&self.0.audit);
        for entry in &commit.audit {
            let log = audit.entry(entry.project.clone()).or_default();
            log.entry(entry.id.clone()).or_insert_with(|| entry.clone());
            if log.len() > MAX_AUDIT_ENTRIES_PER_PROJECT {
                log.pop_first();
            }
        }
        Ok(())
    }

    async fn scan(&self, kind: &str, after: Option<(&str, &str)>, limit: usize) -> Result<Vec<Record>, StorageError> {
        Ok(self.records().of_kind(kind, after).take(limit).cloned().collect())
    }

    async fn due(&self, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>, StorageError> {
        Ok(self.records().due(kind, now).take(limit).cloned().collect())
    }

    async fn audit(&self, project: &str, filter: &AuditFilter, limit: usize) -> Result<Vec<AuditEntry>, StorageError> {
        let audit = locked(&self.0.audit);
        let ids = (Bound::Unbounded, filter.before_id.as_deref().map_or(Bound::Unbounded, Bound::Excluded));
        let newest_first = audit.get(project).into_iter().flat_map(|log| log.range::<str, _>(ids).rev());
        Ok(newest_first.map(|(_, entry)| entry).filter(|entry| filter.matches(entry)).take(limit).cloned().collect())
    }

    async fn count(&self, counter: &Counter, amount: u32) -> Result<u64, StorageError> {
        let mut counters = locked(&self.0.counters);
        let (total, _) =
            counters.entry((counter.project.clone(), counter.name.clone())).or_insert((0, counter.expires_at));
        *total += u64::from(amount);
        Ok(*total)
    }

    async fn prune(&self, prune: &Prune, limit: usize) -> Result<usize, StorageError> {
        let mut audit = locked(&self.0.audit);
        Ok(match prune {
            Prune::CountersExpiredBy(now) => {
                locked(&self.0.counters).extract_if(|_, (_, expiry)| *expiry <= *now).take(limit).count()
            }
            Prune::AuditBefore(time) => {
                let old = audit.values_mut().flat_map(|log| {
                    std::iter::from_fn(|| {
                        log.first_entry().filter(|oldest| oldest.get().at < *time).map(|oldest| oldest.remove())
                    })
                });
                old.take(limit).count()
            }
            Prune::AuditOf { project, user } => audit.get_mut(project).map_or(0, |log| {
                log.extract_if(.., |_, entry| user.is_none() || entry.user == *user).take(limit).count()
            }),
        })
    }
}

impl std::fmt::Debug for MemoryStorage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MemoryStorage").finish_non_exhaustive()
    }
}
