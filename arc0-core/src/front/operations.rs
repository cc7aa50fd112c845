//! What an operator does to a whole deployment.

use super::Arc0;
use crate::{
    engine::{
        health::Health,
        sealing::{keyring::VaultKey, reseal::ResealProgress},
        store::kind,
    },
    storage::Storage,
    types::error::{Error, Result},
};

impl Arc0 {
    /// Whether an arc0 has ever started on this storage, so that it needs the master key that it had then.
    pub async fn has_used(storage: &dyn Storage) -> Result<bool> {
        let keys = storage.scan(kind::VAULT_KEY, None, 1).await;
        keys.map(|keys| !keys.is_empty()).map_err(|error| Error::unavailable("storage", error))
    }

    /// The time by its clock.
    pub fn now(&self) -> time::OffsetDateTime {
        self.engine().now()
    }

    /// Tries storage and the vault, and looks for overdue background work. It writes nothing.
    pub async fn health(&self) -> Health {
        self.engine().health().await
    }

    /// The vault's active key, and every key that stored data may need.
    pub async fn vault_keys(&self) -> Result<Vec<VaultKey>> {
        self.engine().vault_keys().await
    }

    /// Moves every stored secret to the vault's active key, while calls go on. Every replica must
    /// have that key first.
    ///
    /// `report` is called after each 100 records. If this is stopped, calling it again on any replica
    /// goes on from there.
    pub async fn reseal(&self, report: impl FnMut(&ResealProgress)) -> Result<ResealProgress> {
        self.engine().reseal(report).await
    }

    /// Declares that a key is no longer needed, so that arc0 starts without it. It fails with
    /// [`KeyInUse`](crate::ErrorCode::KeyInUse) while anything is sealed with it.
    pub async fn retire_key(&self, id: &str) -> Result<()> {
        self.engine().retire_key(id).await
    }
}
