//! Envelope encryption under the transit engine of HashiCorp Vault or OpenBao.
//!
//! Credentials are sealed in this process under a data key, and the data key, wrapped by the transit
//! key, is stored beside each. All replicas settle on one data key for each version of the transit
//! key, so one round trip serves every call until the cache expires.

pub(crate) mod api;
mod options;

use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretSlice;

use self::api::{Api, DataKey};
pub use self::options::TransitOptions;
use super::{SealContext, Vault, VaultError};
use crate::base::{cache::Cache, error::Result, secret::Sealed};

/// The memory that one data key takes.
const DATA_KEY_BYTES: usize = 1 << 10;

/// A vault whose master key never leaves HashiCorp Vault or OpenBao. It is cheap to clone.
///
/// ```
/// let vault = arc0_core::vault::TransitVault::options("https://vault.example.com:8200", "arc0")
///     .token_file("/run/secrets/vault-token")
///     .build()?;
/// # Ok::<(), arc0_core::Error>(())
/// ```
///
/// Its token needs `update` on `transit/datakey/plaintext/{key}` and on `transit/decrypt/{key}`.
#[derive(Clone)]
pub struct TransitVault {
    api: Arc<Api>,
    /// By their wrapped form.
    unwrapped: Arc<Cache<String, Arc<DataKey>, VaultError>>,
    /// The one that seals.
    current: Arc<Cache<(), Arc<DataKey>, VaultError>>,
}

impl TransitVault {
    /// Starts to set one up, for the server at `address` and the transit key named `key`.
    pub fn options(address: impl Into<String>, key: impl Into<String>) -> TransitOptions {
        TransitOptions::new(address.into(), key.into())
    }

    /// A data key under the newest version of the transit key: one that is in use, if there is one.
    async fn newest(&self) -> Result<Arc<DataKey>, VaultError> {
        let fresh = self.api.generate().await?;
        let key = self.unwrapped.values().find(|known| known.id == fresh.id).unwrap_or_else(|| Arc::new(fresh));
        self.unwrapped.insert(key.wrapped.clone(), key.clone(), DATA_KEY_BYTES);
        Ok(key)
    }
}

#[async_trait]
impl Vault for TransitVault {
    async fn seal(&self, context: &SealContext, plaintext: &[u8]) -> Result<Sealed, VaultError> {
        let newest = async { Ok((self.newest().await?, DATA_KEY_BYTES)) };
        let key = self.current.get_or_load(&(), newest).await.map_err(shared)?;
        Ok(Sealed {
            key: key.id.clone(),
            data: [key.wrapped.as_bytes(), b"\n", &key.cipher.seal(context, plaintext)?].concat(),
        })
    }

    async fn open(&self, context: &SealContext, sealed: &Sealed) -> Result<SecretSlice<u8>, VaultError> {
        if !self.api.owns(&sealed.key) {
            return Err(VaultError::UnknownKey(sealed.key.clone()));
        }
        let mut parts = sealed.data.splitn(2, |byte| *byte == b'\n');
        let (wrapped, data) = parts
            .next()
            .and_then(|wrapped| str::from_utf8(wrapped).ok())
            .zip(parts.next())
            .ok_or(VaultError::Mismatch)?;
        let unwrap = async { Ok((Arc::new(self.api.unwrap(wrapped).await?), DATA_KEY_BYTES)) };
        self.unwrapped.get_or_load(wrapped, unwrap).await.map_err(shared)?.cipher.open(context, data)
    }

    async fn active_key(&self) -> Result<String, VaultError> {
        let key = self.newest().await?;
        self.current.insert((), key.clone(), DATA_KEY_BYTES);
        Ok(key.id.clone())
    }
}

impl std::fmt::Debug for TransitVault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TransitVault").finish_non_exhaustive()
    }
}

/// One request's failure, for each caller that waited on it.
fn shared(error: Arc<VaultError>) -> VaultError {
    match *error {
        VaultError::Unavailable(_) => VaultError::Unavailable(error.into()),
        _ => VaultError::Mismatch,
    }
}
