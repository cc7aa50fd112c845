use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use arc0_core::storage::*;

use super::*;

type Plan = Box<dyn FnMut(&Commit) -> Option<Fault> + Send>;

/// A working store that fails when it is told to, and remembers all that it was given.
pub struct Faulty {
    inner: Box<dyn Storage>,
    pub down: AtomicBool,
    pub reads: AtomicUsize,
    pub records_read: AtomicUsize,
    pub commits: Mutex<Vec<Commit>>,
    plan: Mutex<Plan>,
}

#[derive(Clone, Copy)]
pub enum Fault {
    Fails,
    /// Applied, but the answer is lost.
    AnswerLost,
    /// Not applied, and nobody can tell.
    RequestLost,
    /// Applied after this long.
    Slow(std::time::Duration),
}

impl Faulty {
    pub fn new(inner: impl Storage) -> Self {
        let plan: Plan = Box::new(|_| None);
        Self {
            inner: Box::new(inner),
            down: false.into(),
            reads: 0.into(),
            records_read: 0.into(),
            commits: Mutex::default(),
            plan: plan.into(),
        }
    }

    pub fn on_commit(&self, plan: impl FnMut(&Commit) -> Option<Fault> + Send + 'static) {
        *self.plan.lock().unwrap() = Box::new(plan);
    }

    /// Everything that was ever written, as text.
    pub fn dump(&self) -> String {
        let commits = self.commits.lock().unwrap();
        let bodies = commits.iter().flat_map(|commit| &commit.writes).filter_map(|write| match write {
            Write::Put(record, _) => Some(String::from_utf8_lossy(&record.body)),
            _ => None,
        });
        format!("{commits:?}{}", bodies.collect::<String>())
    }

    /// What is stored now.
    pub async fn records(&self) -> Vec<Record> {
        let kinds: std::collections::BTreeSet<String> = self
            .commits
            .lock()
            .unwrap()
            .iter()
            .flat_map(|commit| &commit.writes)
            .map(|write| write.key().kind.clone())
            .collect();
        let mut records = Vec::new();
        for kind in kinds {
            records.extend(self.inner.scan(&kind, None, 100_000).await.unwrap());
        }
        records
    }

    /// Lets other tasks in, as a real database would, so that races happen.
    async fn up(&self) -> Result<&dyn Storage, StorageError> {
        tokio::task::yield_now().await;
        if self.down.load(SeqCst) { Err(StorageError::new("db.internal is down")) } else { Ok(&*self.inner) }
    }
}

#[async_trait]
impl Storage for Faulty {
    async fn read(&self, queries: &[Query]) -> Result<Vec<Vec<Record>>, StorageError> {
        self.reads.fetch_add(1, SeqCst);
        let answers = self.up().await?.read(queries).await?;
        self.records_read.fetch_add(answers.iter().map(Vec::len).sum(), SeqCst);
        Ok(answers)
    }

    async fn commit(&self, commit: &Commit) -> Result<(), CommitError> {
        let inner = self.up().await.map_err(CommitError::Failed)?;
        self.commits.lock().unwrap().push(commit.clone());
        let fault = self.plan.lock().unwrap()(commit);
        match fault {
            None => inner.commit(commit).await,
            Some(Fault::Fails) => Err(CommitError::Failed(StorageError::new("disk full"))),
            Some(Fault::AnswerLost) => {
                inner.commit(commit).await.and(Err(CommitError::Unknown(StorageError::new("reset"))))
            }
            Some(Fault::RequestLost) => Err(CommitError::Unknown(StorageError::new("reset"))),
            Some(Fault::Slow(delay)) => {
                tokio::time::sleep(delay).await;
                inner.commit(commit).await
            }
        }
    }

    async fn scan(&self, kind: &str, after: Option<(&str, &str)>, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.up().await?.scan(kind, after, limit).await
    }

    async fn due(&self, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.up().await?.due(kind, now, limit).await
    }

    async fn audit(&self, project: &str, filter: &AuditFilter, limit: usize) -> Result<Vec<AuditEntry>, StorageError> {
        self.up().await?.audit(project, filter, limit).await
    }

    async fn count(&self, counter: &Counter, amount: u32) -> Result<u64, StorageError> {
        self.up().await?.count(counter, amount).await
    }

    async fn prune(&self, prune: &Prune, limit: usize) -> Result<usize, StorageError> {
        self.up().await?.prune(prune, limit).await
    }
}
