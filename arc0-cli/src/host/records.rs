//! The command's own few records. They sit beside arc0's, so every process and replica sees them.

use std::sync::Arc;

use arc0_core::{
    ErrorCode, OffsetDateTime,
    storage::{Commit, CommitError, Query, Record, RecordKey, Storage, Version, Write},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::failure::{Failure, Result};

const FORMAT: u32 = 1;

#[derive(Clone)]
pub struct Records(pub Arc<dyn Storage>);

#[derive(serde::Deserialize)]
struct Body {
    format: u32,
    value: serde_json::Value,
}

impl Records {
    /// `name` may be a secret: only its hash is stored.
    pub async fn get<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<Option<T>> {
        self.read(kind, name).await?.as_ref().map(decode).transpose()
    }

    /// The last writer wins.
    pub async fn put(
        &self,
        kind: &str,
        name: &str,
        value: &impl Serialize,
        expires_at: Option<OffsetDateTime>,
    ) -> Result {
        loop {
            let body = json!({ "format": FORMAT, "value": value }).to_string().into();
            let record =
                Record { key: key(kind, name), version: Version::random(), body, lookups: Vec::new(), due: expires_at };
            if self.commit(vec![Write::Put(record, self.read(kind, name).await?.map(|old| old.version).into())]).await?
            {
                return Ok(());
            }
        }
    }

    /// Of several who take one at once, one gets it.
    pub async fn take<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<Option<T>> {
        let Some(record) = self.read(kind, name).await? else { return Ok(None) };
        self.commit(vec![Write::Delete(record.key.clone(), record.version)]).await?.then(|| decode(&record)).transpose()
    }

    pub async fn sweep(&self, kind: &str, now: OffsetDateTime) -> Result {
        let expired = self.0.due(kind, now, 100).await.map_err(unavailable)?;
        if !expired.is_empty() {
            self.commit(expired.into_iter().map(|record| Write::Delete(record.key, record.version)).collect()).await?;
        }
        Ok(())
    }

    async fn read(&self, kind: &str, name: &str) -> Result<Option<Record>> {
        Ok(self.0.read(&[Query::Get(key(kind, name))]).await.map_err(unavailable)?.into_iter().flatten().next())
    }

    /// False if someone else came first.
    async fn commit(&self, writes: Vec<Write>) -> Result<bool> {
        match self.0.commit(&Commit { writes, audit: Vec::new() }).await {
            Err(CommitError::Conflict) => Ok(false),
            outcome => outcome.map(|()| true).map_err(unavailable),
        }
    }
}

pub fn hash(text: &str) -> String {
    hex(&Sha256::digest(text))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn key(kind: &str, name: &str) -> RecordKey {
    RecordKey::new("", kind, hash(name))
}

fn decode<T: DeserializeOwned>(record: &Record) -> Result<T> {
    let unreadable = |cause: String| Failure::of(format_args!("A stored {} can't be read", record.key.kind), cause);
    let body: Body = serde_json::from_slice(&record.body).map_err(|error| unreadable(error.to_string()))?;
    if body.format != FORMAT {
        return Err(unreadable(format!("its format is {} and this release reads {FORMAT}; upgrade arc0", body.format)));
    }
    serde_json::from_value(body.value).map_err(|error| unreadable(error.to_string()))
}

fn unavailable(cause: impl std::fmt::Display) -> Failure {
    tracing::error!(%cause, "storage is unavailable");
    Failure::new(ErrorCode::Unavailable, "The storage is unavailable. Try again shortly.")
}
