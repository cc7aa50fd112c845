//! Bounds the calls that one agent has waiting for approval.

use serde::{Deserialize, Serialize};
use serde_json::json;
use time::OffsetDateTime;

use super::{Approval, HeldCalls, pending_key};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
    },
    engine::{
        concurrency::{ConcurrencyLimit, ConcurrencyPermit, too_busy},
        records::{change::Change, entity::Entity, kind::RecordKind, kinds},
    },
    model::{action::Arguments, approval::ENDED_KEPT_FOR, caller::Caller},
};

const MAX_ARGUMENT_BYTES: usize = 256 << 10;
const MAX_PENDING: usize = 100;
const MAX_PENDING_BYTES: usize = 2 << 20;

/// Each commit that holds a call of an agent's writes this record. So of two that counted the same calls, one must
/// count again.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lock {
    caller: Caller,
    #[serde(with = "time::serde::rfc3339")]
    expires_at: OffsetDateTime,
}

impl Entity for Lock {
    const KIND: RecordKind = kinds::APPROVAL_LOCK;

    fn id(&self) -> String {
        pending_key(&self.caller)
    }

    fn lookups(&self) -> Vec<String> {
        self.caller.lookups()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(self.expires_at)
    }
}

impl HeldCalls {
    /// Has an agent's calls held one after another on this replica, so that they don't all have to count again.
    pub(super) async fn acquire_permit(&self, caller: &Caller) -> Result<ConcurrencyPermit<'_, (ProjectId, String)>> {
        let allowance =
            ConcurrencyLimit { at_once: 1, waiting: 10 * MAX_PENDING, wait: self.env.limits.provider_timeout };
        let permit = self.concurrent_holds.acquire(&(caller.project.clone(), pending_key(caller)), allowance).await;
        permit.ok_or_else(|| too_busy("Too many of this agent's calls are being held for approval at once."))
    }

    /// Refuses if there is no room to hold one more call. Otherwise `change` commits only while there still is.
    pub(super) async fn check_pending_limit(
        &self,
        caller: &Caller,
        arguments: &Arguments,
        change: &mut Change<'_>,
    ) -> Result<()> {
        let refused = |why: &str| Err(Error::new(ErrorCode::LimitExceeded, why));
        if json!(arguments).to_string().len() > MAX_ARGUMENT_BYTES {
            return refused("This call needs approval, and its arguments are over the 256 KiB that can be held.");
        }
        let (project, key) = (caller.project.as_str(), pending_key(caller));
        let lock = self.store.get::<Lock>(project, &key).await?;
        let pending = self.store.find::<Approval>(project, &key).await?;
        let pending_bytes: usize = pending.iter().map(|own| own.contents.data.len()).sum();
        if pending.len() >= MAX_PENDING || pending_bytes >= MAX_PENDING_BYTES {
            return refused(
                "This agent has 100 calls, or 2 MiB of them, waiting for approval. Ask the user to have those decided first.",
            );
        }
        change
            .overwrite(
                &Lock { caller: caller.clone(), expires_at: self.env.after(ENDED_KEPT_FOR) },
                lock.map(|old| old.original),
            )
            .map(drop)
    }
}
