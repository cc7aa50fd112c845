//! One replica's view of the storage, the vault and the host. A replica that has stopped gets no answer from
//! anything and can change nothing, which is all that others can tell of a dead process.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use arc0_core::{
    secrecy::SecretSlice,
    storage::{Commit, CommitError, Counter, Prune, Query, Record, Storage, StorageError},
    vault::{SealContext, Sealed, Vault, VaultError},
    *,
};
use tokio::time::sleep;

use crate::{ledger::Fate, world::Shared};

#[derive(Clone)]
pub struct Ports {
    pub shared: Arc<Shared>,
    pub has_stopped: Arc<AtomicBool>,
}

/// Whether the operation may have been done.
pub struct Lost {
    pub is_unknown: bool,
}

impl Ports {
    /// Does `operation` after a moment's delay, as the dice say.
    pub async fn attempt<T>(&self, operation: impl Future<Output = T>) -> Result<T, Lost> {
        match self.fate().await {
            Fate::Fails => Err(Lost { is_unknown: false }),
            Fate::Unanswered(_) => (operation.await, Err(Lost { is_unknown: true })).1,
            _ => Ok(operation.await),
        }
    }

    async fn fate(&self) -> Fate {
        let (fate, latency) = {
            let mut ledger = self.shared.ledger();
            (ledger.fate(), Duration::from_millis(ledger.roll(4) as u64))
        };
        sleep(if let Fate::Stalls(wait) = fate { wait } else { latency }).await;
        if self.has_stopped.load(Relaxed) {
            std::future::pending::<()>().await;
        }
        fate
    }

    async fn stored<T>(&self, operation: impl Future<Output = Result<T, StorageError>>) -> Result<T, StorageError> {
        self.attempt(operation).await.unwrap_or_else(|_| Err(StorageError::new("it failed")))
    }

    async fn sealed<T>(&self, operation: impl Future<Output = Result<T, VaultError>>) -> Result<T, VaultError> {
        self.attempt(operation).await.unwrap_or_else(|_| Err(VaultError::Unavailable("it failed".into())))
    }
}

#[async_trait]
impl Storage for Ports {
    async fn read(&self, queries: &[Query]) -> Result<Vec<Vec<Record>>, StorageError> {
        let answers = self.stored(self.shared.storage.read(queries)).await?;
        // On its way back, an answer grows stale.
        self.stored(async { Ok(answers) }).await
    }

    async fn commit(&self, commit: &Commit) -> Result<(), CommitError> {
        let (storage, commit) = (self.shared.storage.clone(), commit.clone());
        if commit.writes.iter().any(|write| write.key().kind == "host-delivery") {
            self.shared.ledger().note_claim();
        }
        self.shared.ledger().kinds_written.extend(commit.writes.iter().map(|write| write.key().kind.clone()));
        match self.fate().await {
            Fate::Fails => Err(CommitError::Failed(StorageError::new("it failed"))),
            Fate::Unanswered(wait) => {
                // It may land after its caller has looked, and after its replica has stopped.
                tokio::spawn(async move { (sleep(wait).await, storage.commit(&commit).await) });
                Err(CommitError::Unknown(StorageError::new("no answer")))
            }
            _ => storage.commit(&commit).await,
        }
    }

    async fn scan(&self, kind: &str, after: Option<(&str, &str)>, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.stored(self.shared.storage.scan(kind, after, limit)).await
    }

    async fn due(&self, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.stored(self.shared.storage.due(kind, now, limit)).await
    }

    async fn audit(&self, project: &str, filter: &AuditFilter, limit: usize) -> Result<Vec<AuditEntry>, StorageError> {
        self.stored(self.shared.storage.audit(project, filter, limit)).await
    }

    async fn count(&self, counter: &Counter, amount: u32) -> Result<u64, StorageError> {
        self.stored(self.shared.storage.count(counter, amount)).await
    }

    async fn prune(&self, prune: &Prune, limit: usize) -> Result<usize, StorageError> {
        self.stored(self.shared.storage.prune(prune, limit)).await
    }
}

#[async_trait]
impl Vault for Ports {
    async fn seal(&self, context: &SealContext, plaintext: &[u8]) -> Result<Sealed, VaultError> {
        self.sealed(self.shared.vault.seal(context, plaintext)).await
    }

    async fn open(&self, context: &SealContext, sealed: &Sealed) -> Result<SecretSlice<u8>, VaultError> {
        self.sealed(self.shared.vault.open(context, sealed)).await
    }
}

#[async_trait]
impl Directory for Ports {
    async fn member(&self, project: &ProjectId, user: &UserId) -> Result<Option<Member>, BoxError> {
        let has_left = self
            .attempt(async { self.shared.ledger().ended.contains(&format!("{project}/{user}")) })
            .await
            .map_err(|_| "it failed")?;
        Ok((!has_left).then(Member::new))
    }
}

#[async_trait]
impl SignIn for Ports {
    async fn person(
        &self,
        request: &http::request::Parts,
        project: Option<&ProjectId>,
    ) -> Result<Option<Person>, BoxError> {
        let (own, user) = request.headers["x-person"].to_str()?.split_once('/').ok_or("no user")?;
        Ok(project.is_none_or(|project| *project == own).then(|| Person::new(user).project(own, own)))
    }

    fn sign_in_url(&self, _: &Url) -> String {
        "/login".into()
    }
}

impl Clock for Ports {
    fn now(&self) -> OffsetDateTime {
        OffsetDateTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000) + self.shared.elapsed()
    }
}
