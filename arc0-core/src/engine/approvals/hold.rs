//! The agent's side: a call is held, and later its outcome is collected.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use time::OffsetDateTime;

use super::{Approval, Contents, KEPT_FOR, no_such_approval, pending_key};
use crate::{
    approval::{ApprovalStatus, HeldCall, State},
    engine::{
        Engine,
        gate::{Admitted, Caller, Cleared, Trail},
        store::{Change, Entity, Stored, kind, until_no_conflict},
    },
    host::EventKind,
    policy::Approver,
    types::{
        error::{Error, ErrorCode, Result},
        ids::ApprovalId,
        output::{Content, Output},
        text::one_line,
        token::Digest,
    },
};

const MAX_ARGUMENT_BYTES: usize = 256 << 10;
const MAX_PENDING: usize = 100;
/// An agent may check and retry in one go. Later, an identical call is a new one.
const RETRY_AFTER_CHECK: Duration = Duration::from_secs(60);

/// Leads an identical call to its approval, until the agent has had the outcome.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Claim {
    id: String,
    caller: Caller,
    approval: ApprovalId,
    #[serde(with = "time::serde::rfc3339")]
    expires_at: OffsetDateTime,
}

impl Entity for Claim {
    const KIND: &'static str = kind::APPROVAL_CLAIM;

    fn id(&self) -> String {
        self.id.clone()
    }

    fn lookups(&self) -> Vec<String> {
        self.caller.lookups()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(self.expires_at)
    }
}

impl Engine {
    /// Refuses with the call's approval, unless that has ended and this is the first retry since.
    pub(in crate::engine) async fn hold(
        &self,
        admitted: &Admitted,
        call: &Cleared<'_>,
        trail: &mut Trail<'_>,
    ) -> Result<Output> {
        if trail.is_approved {
            let message =
                "Policy now wants an admin's approval for this call, so it was not run. Call again to ask for that.";
            return Err(Error::new(ErrorCode::PolicyDenied, message));
        }
        let (definition, [user, agent]) = (call.target.definition(), admitted.caller.identity());
        let via = admitted.via.as_ref().map_or("", |via| &via.name);
        let claim =
            Digest::of(&[user, agent, via, definition.as_str(), call.fingerprint().as_str()]).record_id("claim");
        let (approval, ended) = until_no_conflict(|| self.find_or_hold(admitted, call, &claim, &definition)).await?;
        trail.approval = Some(approval.id.clone());
        let Some(outcome) = ended else { return Err(self.awaiting(&approval)) };
        trail.repeats = true;
        trail.committed();
        let note = "[This is the result of the approved call. It ran once, and has not run again.]";
        outcome.map(|output| Output {
            content: output.content.into_iter().chain([Content::Text(note.into())]).collect(),
            ..output
        })
    }

    pub(in crate::engine) async fn check_approval(&self, admitted: &Admitted, id: &str) -> Result<Output> {
        let approval = self.read_approval(&admitted.caller.project, id).await?.value;
        if approval.caller.identity() != admitted.caller.identity() {
            return Err(no_such_approval());
        }
        let info = self.approval_info(&approval);
        let mut answer = json!({ "approvalId": info.id, "status": info.status, "action": info.call.action });
        let mut add = |name: &str, value: Value| answer.as_object_mut().map(|fields| fields.insert(name.into(), value));
        let mut whole = Output::default();
        match self.outcome(&approval).await? {
            None => _ = (add("url", json!(info.url)), add("note", self.awaiting(&approval).message().into())),
            Some(Err(error)) => _ = add("error", error.to_json().get("error").cloned().unwrap_or_default()),
            // What a capability fetched for itself is not the agent's to see.
            Some(Ok(_)) if approval.via.is_some() => {
                _ = add("note", "This was one step of another action. Call that again to go on.".into())
            }
            Some(Ok(output)) => {
                add("result", output.value());
                whole = output;
            }
        }
        if matches!(approval.state.at(self.now()), State::Ended { .. }) && approval.via.is_none() {
            self.shorten_claim(&approval).await?;
        }
        let mut output = Output::from_structured(answer);
        output.content.extend(whole.attachments().cloned());
        Ok(Output { untrusted_source: whole.untrusted_source, cut: whole.cut, ..output })
    }

    async fn find_or_hold(
        &self,
        admitted: &Admitted,
        call: &Cleared<'_>,
        claim_id: &str,
        definition: &Digest,
    ) -> Result<(Approval, Option<Result<Output>>)> {
        let Caller { project, user, .. } = &admitted.caller;
        let claim = self.store.get::<Claim>(project.as_str(), claim_id).await?;
        let earlier = match claim.as_ref().filter(|claim| self.now() < claim.expires_at) {
            Some(claim) => self.store.get::<Approval>(project.as_str(), claim.approval.as_str()).await?,
            None => None,
        };
        let mut change = self.addition(project, user.as_ref()).await?;
        let earlier = earlier.filter(|earlier| earlier.state.at(self.now()).status() != ApprovalStatus::Expired);
        if let Some((claim, Stored { value: mut approval, version })) = claim.as_ref().zip(earlier) {
            let outcome = self.outcome(&approval).await?;
            if outcome.is_some() {
                change.delete(claim);
                change.audit(self.approval_note("approval.collected", &approval));
            } else if approval.state.status() == ApprovalStatus::Pending
                && (approval.caller.key != admitted.caller.key || approval.call.approver != approver(admitted, call))
            {
                // The agent has a newer key, or the rules have changed who decides.
                approval.state = State::Pending { expires_at: self.expiry(admitted, approval.created_at) };
                approval.caller = admitted.caller.clone();
                (approval.call.approver, approval.call.rules) = (approver(admitted, call), call.verdict.rules.clone());
                change.put(&approval, version)?;
            } else {
                return Ok((approval, None));
            }
            return self.store.commit(change).await.map(|()| (approval, outcome));
        }

        self.check_room_to_hold(&admitted.caller, call).await?;
        let (id, now) = (ApprovalId::random(project), self.now());
        let contents = Contents { arguments: call.arguments.clone(), outcome: None };
        let approval = Approval {
            contents: self.seal_json::<Approval>(project, id.as_str(), &contents, &mut change).await?,
            id: id.clone(),
            caller: admitted.caller.clone(),
            via: admitted.via.clone(),
            call: self.held_call(admitted, call),
            entry: call.target.entry.name.clone(),
            definition: definition.clone(),
            claim: claim_id.into(),
            state: State::Pending { expires_at: self.expiry(admitted, now) },
            decided_by: None,
            created_at: now,
        };
        let expires_at = self.after(self.limits.approval_lifetime + KEPT_FOR);
        change.put(
            &Claim { id: claim_id.into(), caller: admitted.caller.clone(), approval: id, expires_at },
            claim.map(|old| old.version),
        )?;
        change.create(&approval)?;
        self.announce_approval(&mut change, EventKind::ApprovalRequested, &approval, user.as_ref())?;
        self.store.commit(change).await.map(|()| (approval, None))
    }

    async fn check_room_to_hold(&self, caller: &Caller, call: &Cleared<'_>) -> Result<()> {
        let fault = if json!(call.arguments).to_string().len() > MAX_ARGUMENT_BYTES {
            "This call needs approval, and its arguments are over the 256 KiB that can be held."
        } else if self.store.find::<Approval>(caller.project.as_str(), &pending_key(caller)).await?.len() >= MAX_PENDING
        {
            "This agent has 100 calls waiting for approval. Ask the user to have those decided first."
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorCode::LimitExceeded, fault))
    }

    /// Once its key has expired the call would be refused, so nobody is asked to approve it then.
    fn expiry(&self, admitted: &Admitted, created_at: OffsetDateTime) -> OffsetDateTime {
        let longest = (created_at + self.limits.approval_lifetime).truncate_to_microsecond();
        admitted.key_expires_at.map_or(longest, |expiry| expiry.min(longest))
    }

    fn held_call(&self, admitted: &Admitted, call: &Cleared<'_>) -> HeldCall {
        let (entry, connection) = (call.target.entry, call.target.connection());
        let account = connection.map(|connection| {
            let account = connection.account.iter().map(|account| account.name.clone());
            let label = connection.label.iter().map(|label| format!("labelled {label}"));
            let owner = (!admitted.owns(&connection.owner)).then(|| format!("shared by {}", connection.owner));
            account.chain(label).chain(owner).collect::<Vec<_>>().join(", ")
        });
        HeldCall {
            action: entry.policy_name.clone(),
            description: one_line(&entry.action.description, 300),
            effect: call.effect,
            app: call.target.source.reach().map_or(&self.host_name, |reach| &reach.app.app.name).clone(),
            connection_id: connection.map(|connection| connection.id.clone()),
            account: account.filter(|account| !account.is_empty()),
            approver: approver(admitted, call),
            rules: call.verdict.rules.clone(),
        }
    }

    /// What the agent is to be told, once it has ended.
    async fn outcome(&self, approval: &Approval) -> Result<Option<Result<Output>>> {
        let error = match approval.state.at(self.now()).status() {
            ApprovalStatus::Pending | ApprovalStatus::Running => return Ok(None),
            ApprovalStatus::Denied => Error::new(
                ErrorCode::ApprovalDenied,
                "A person denied this call. Don't try another way: tell the user.",
            ),
            ApprovalStatus::Expired => Error::new(
                ErrorCode::ApprovalDenied,
                "Nobody decided in time, so the call was not run. Call again to ask anew.",
            ),
            _ => match self.contents(approval).await?.outcome.map(|kept| kept.into_result()) {
                Some(Ok(output)) => return Ok(Some(Ok(output))),
                Some(Err(error)) => error,
                None => {
                    let message = "The call was approved and begun, but never reported back. It will not be repeated. Check whether it was made.";
                    Error::new(ErrorCode::ProviderError, message).outcome_unknown()
                }
            },
        };
        Ok(Some(Err(error.with_detail("approvalId", &approval.id))))
    }

    fn awaiting(&self, approval: &Approval) -> Error {
        let info = self.approval_info(approval);
        let who = if info.call.approver == Approver::Admin { "an admin" } else { "the user" };
        let message = match (info.status, &info.url) {
            (ApprovalStatus::Running, _) => {
                "This call has been approved, and is running. Get its result with check_approval.".into()
            }
            (_, Some(_)) => format!(
                "This call is held until {who} approves it at `url`. Give them the link; nothing that you send can approve it. Then get the result with check_approval."
            ),
            (_, None) => format!(
                "This call is held until {who} approves it in the application; nothing that you send can. Then get the result with check_approval."
            ),
        };
        let expires_at = info.expires_at.and_then(|at| at.format(&time::format_description::well_known::Rfc3339).ok());
        let error = Error::new(ErrorCode::ApprovalRequired, message)
            .with_detail("approvalId", info.id)
            .with_detail("url", info.url);
        error
            .with_detail("status", info.status)
            .with_detail("approver", info.call.approver)
            .with_detail("expiresAt", expires_at)
    }

    async fn shorten_claim(&self, approval: &Approval) -> Result<()> {
        let (project, expires_at) = (approval.caller.project.as_str(), self.after(RETRY_AFTER_CHECK));
        until_no_conflict(|| async {
            let claim = self.store.get::<Claim>(project, &approval.claim).await?;
            let Some(claim) = claim.filter(|claim| claim.approval == approval.id && expires_at < claim.expires_at)
            else {
                return Ok(());
            };
            let mut change = Change::new(project);
            change.put(&Claim { expires_at, ..claim.value }, claim.version)?;
            self.store.commit(change).await
        })
        .await
    }
}

/// A service has no user to ask.
fn approver(admitted: &Admitted, call: &Cleared<'_>) -> Approver {
    if admitted.caller.user.is_some() { call.verdict.approver } else { Approver::Admin }
}
