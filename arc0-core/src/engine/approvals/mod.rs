//! Calls that are held until a person decides.

pub(crate) mod audit;
mod collect;
pub(crate) mod decide;
pub(crate) mod hold;
mod limit;
pub(crate) mod list;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::{
    audit::AuditLog,
    calls::stored_outcome::StoredOutcome,
    concurrency::ConcurrencyLimiter,
    environment::Environment,
    events::Events,
    job::Job,
    members::Members,
    records::{
        Store,
        change::Change,
        entity::{Entity, Stored},
        kind::RecordKind,
        kinds,
    },
    secrets::Secrets,
    sessions::Sessions,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{ApprovalId, ProjectId, UserId},
        secret::Sealed,
        token::Digest,
    },
    host::{EventData, EventKind},
    model::{
        action::Arguments,
        approval::{ApprovalInfo, ApprovalState, ApprovalStatus, CallWording, ENDED_KEPT_FOR, HeldCall},
        caller::Caller,
    },
};

const PENDING: &str = "pending";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Approval {
    pub(super) id: ApprovalId,
    pub(crate) caller: Caller,
    pub(super) call: HeldCall,
    /// Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wording: Option<CallWording>,
    /// The id of the call that was held, which links its audit entries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) call_id: Option<String>,
    /// The action's name in its catalog.
    pub(super) entry: String,
    pub(super) definition: Digest,
    /// The caller wanted the file that the result links to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) follows_download_link: bool,
    /// Names its [`hold::ApprovalClaim`].
    claim: String,
    contents: Sealed,
    state: ApprovalState,
    decided_by: Option<UserId>,
    #[serde(with = "time::serde::rfc3339")]
    created_at: OffsetDateTime,
}

/// The sealed part.
#[derive(Serialize, Deserialize)]
struct SealedCall {
    arguments: Arguments,
    outcome: Option<StoredOutcome>,
}

impl Entity for Approval {
    const KIND: RecordKind = kinds::APPROVAL;

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn lookups(&self) -> Vec<String> {
        let mut lookups = self.caller.lookups();
        if self.state.status() == ApprovalStatus::Pending {
            lookups.extend([PENDING.into(), pending_key(&self.caller)]);
        }
        lookups
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(match self.state {
            ApprovalState::Pending { expires_at } => expires_at,
            ApprovalState::Running { given_up_at } => given_up_at,
            ApprovalState::Ended { at, .. } => at + ENDED_KEPT_FOR,
        })
    }
}

/// Stores the calls that wait for a person, and what became of them.
pub(crate) struct HeldCalls {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) secrets: Arc<Secrets>,
    pub(in crate::engine) audit: Arc<AuditLog>,
    pub(in crate::engine) events: Arc<Events>,
    pub(in crate::engine) members: Arc<Members>,
    pub(in crate::engine) sessions: Arc<Sessions>,
    /// The calls of each agent that are being held just now.
    pub(in crate::engine) concurrent_holds: ConcurrencyLimiter<(ProjectId, String)>,
}

impl HeldCalls {
    /// Writes down what time has done to an approval, and in the end deletes it.
    pub(super) async fn expire(&self, project: &ProjectId, stored: Stored<Approval>) -> Result<()> {
        let mut change = Change::new(project.as_str());
        let event = match stored.state {
            ApprovalState::Pending { .. } => EventKind::ApprovalExpired,
            ApprovalState::Running { .. } => EventKind::ApprovalFinished,
            ApprovalState::Ended { .. } => {
                change.delete(&stored);
                return self.store.commit(change).await;
            }
        };
        let approval = Approval { state: stored.state.at(self.env.now()), ..stored.value };
        change.put(&approval, stored.original)?;
        self.announce_approval(&mut change, event, &approval, None)?;
        self.store.commit(change).await
    }

    pub(crate) fn approval_info(&self, approval: &Approval) -> ApprovalInfo {
        let state = approval.state.at(self.env.now());
        ApprovalInfo {
            id: approval.id.clone(),
            status: state.status(),
            url: self.sessions.is_set_up().then(|| self.env.public_url.route(&format!("/approvals/{}", approval.id))),
            user: approval.caller.user.clone(),
            agent: approval.caller.agent.clone(),
            call: approval.call.clone(),
            decided_by: approval.decided_by.clone(),
            created_at: approval.created_at,
            expires_at: if let ApprovalState::Pending { expires_at } = state { Some(expires_at) } else { None },
        }
    }

    /// Adds the audit entry and the event. `failure` is why its run failed.
    fn announce_approval(
        &self,
        change: &mut Change<'_>,
        kind: EventKind,
        approval: &Approval,
        failure: Option<&Error>,
    ) -> Result<()> {
        let info = self.approval_info(approval);
        change.audit(self.approval_entry(kind.as_str(), approval).detail("code", failure.map(Error::code)));
        self.events.raise(change, &approval.caller.project, kind, EventData::Approval(info))
    }

    async fn read_approval(&self, project: &ProjectId, id: &str) -> Result<Stored<Approval>> {
        let id: ApprovalId = id.trim().parse().map_err(|_| no_such_approval())?;
        self.store.get(project.as_str(), id.as_str()).await?.ok_or_else(no_such_approval)
    }

    async fn contents(&self, approval: &Approval) -> Result<SealedCall> {
        self.secrets.open_json::<Approval, _>(&approval.caller.project, approval.id.as_str(), &approval.contents).await
    }
}

fn pending_key(caller: &Caller) -> String {
    Digest::of(&caller.identity()).record_id(PENDING)
}

pub(crate) fn no_such_approval() -> Error {
    Error::new(
        ErrorCode::NotFound,
        "There is no such approval here. It may be someone else's, or have ended over a day ago.",
    )
    .shown_as("error-no-approval")
}

impl Job for HeldCalls {
    type Record = Approval;

    async fn run(self: &Arc<Self>, project: &ProjectId, held: Stored<Approval>) -> Result<()> {
        self.expire(project, held).await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::decide::Decider;
    use crate::{
        base::error::ErrorCode,
        engine::fixture::{Fixture, KEY, code},
    };

    #[tokio::test]
    async fn a_held_call_is_decided_once_and_only_by_its_own_user() {
        let fixture = Fixture::new().await;
        fixture.connect(None, KEY).await.unwrap();
        let held = fixture.call("notes_empty_trash", json!({})).await.unwrap_err();
        let id = held.detail("approvalId").unwrap().as_str().unwrap();
        let deny = async |user: &str| {
            let person = Decider { user: Some(user.parse().unwrap()), admin: false };
            code(fixture.held_calls.record_decision(&person, &fixture.project, id, false).await)
        };
        assert_eq!(
            [deny("bob").await, deny("ann").await, deny("ann").await],
            [Some(ErrorCode::NotFound), None, Some(ErrorCode::AlreadyDecided)]
        );
    }
}
