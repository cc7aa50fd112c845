//! The host's own parts, each of which can be made slow.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use arc0_core::{secrecy::SecretSlice, storage::*, vault::*};
use arc0_storage_memory::MemoryStorage;
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::*;

#[derive(Clone)]
pub struct Backends {
    storage: MemoryStorage,
    vault: LocalVault,
    slow: Arc<Mutex<(&'static str, Duration)>>,
}

impl Backends {
    /// A world in which Ann has connected `acme`, and `part` then takes `delay` each time.
    pub async fn world(part: &'static str, delay: Duration) -> World {
        let own = Self { storage: MemoryStorage::new(), vault: LocalVault::ephemeral(), slow: Arc::default() };
        let world = World::with(|builder, _| {
            builder.storage(own.clone()).vault(own.clone()).directory(own.clone()).sign_in(own.clone())
        })
        .await;
        world.connect("acme").await;
        *own.slow.lock().unwrap() = (part, delay);
        world
    }

    async fn delay(&self, part: &str) {
        let (slow, delay) = *self.slow.lock().unwrap();
        if slow == part {
            tokio::time::sleep(delay).await;
        }
    }
}

#[async_trait]
impl Storage for Backends {
    async fn read(&self, queries: &[Query]) -> Result<Vec<Vec<Record>>, StorageError> {
        self.delay("reads").await;
        self.storage.read(queries).await
    }

    async fn commit(&self, commit: &Commit) -> Result<(), CommitError> {
        self.delay("commits").await;
        self.storage.commit(commit).await
    }

    async fn scan(&self, kind: &str, after: Option<(&str, &str)>, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.storage.scan(kind, after, limit).await
    }

    async fn due(&self, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.storage.due(kind, now, limit).await
    }

    async fn audit(&self, project: &str, filter: &AuditFilter, limit: usize) -> Result<Vec<AuditEntry>, StorageError> {
        self.storage.audit(project, filter, limit).await
    }

    async fn count(&self, counter: &Counter, amount: u32) -> Result<u64, StorageError> {
        self.storage.count(counter, amount).await
    }

    async fn prune(&self, prune: &Prune, limit: usize) -> Result<usize, StorageError> {
        self.storage.prune(prune, limit).await
    }
}

#[async_trait]
impl Vault for Backends {
    async fn seal(&self, context: &SealContext, plaintext: &[u8]) -> Result<Sealed, VaultError> {
        self.vault.seal(context, plaintext).await
    }

    async fn open(&self, context: &SealContext, sealed: &Sealed) -> Result<SecretSlice<u8>, VaultError> {
        self.delay("vault").await;
        self.vault.open(context, sealed).await
    }
}

#[async_trait]
impl Directory for Backends {
    async fn member(&self, _: &ProjectId, _: &UserId) -> Result<Option<Member>, BoxError> {
        self.delay("directory").await;
        Ok(Some(Member::new()))
    }
}

#[async_trait]
impl SignIn for Backends {
    async fn person(
        &self,
        request: &http::request::Parts,
        project: Option<&ProjectId>,
    ) -> Result<Option<Person>, BoxError> {
        self.delay("sign-in").await;
        FakeSignIn.person(request, project).await
    }

    fn sign_in_url(&self, return_to: &Url) -> String {
        FakeSignIn.sign_in_url(return_to)
    }
}

/// The clock is paused, so no commit ends before every call has queued.
#[tokio::test(start_paused = true)]
#[ignore = "takes large inputs: tests/real/capped"]
async fn audit_entries_that_wait() {
    let world = Backends::world("commits", Duration::from_millis(10)).await;
    bound("waiting entries", 20_000, 30_000, "too many commits are waiting", async |count| {
        let call =
            async |user: String| world.user(user).agent("bot").call("no_such_tool", Value::Null).await.unwrap_err();
        let refusals: Vec<Error> = names(count).into_iter().map(call).collect::<FuturesUnordered<_>>().collect().await;
        refusals
            .iter()
            .find(|error| error.code() != ErrorCode::UnknownAction)
            .map_or(Ok(()), |error| Err(format!("{error:?}")))
    })
    .await;
}
