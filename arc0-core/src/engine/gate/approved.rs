//! Decides a held call. One that is approved takes the gate again, and runs once.

use std::{sync::Arc, time::Duration};

use super::{
    pipeline::{CallRequest, Gate, action_has_changed},
    resolve::ActionRef,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{ConnectionId, ProjectId},
    },
    engine::{
        approvals::{Approval, decide::Decider},
        audit::actor::Actor,
        calls::admitted::{Admitted, Purpose},
        concurrency::ConcurrencyPermit,
        records::until_no_conflict,
    },
    model::{action::Arguments, approval::ApprovalInfo, catalog::naming, output::Output},
};

/// Milliseconds before each try to store an outcome. After the last it stays unknown.
const STORE_WAITS: [u64; 4] = [0, 100, 500, 2_000];

impl Gate {
    /// Approves or denies a held call. Only an approval whose commit wins runs the call.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        project: ProjectId,
        who: Decider,
        id: String,
        approve: bool,
    ) -> Result<ApprovalInfo> {
        let (gate, actor) = (self.clone(), Actor::current().or(who.user.as_ref()));
        let deciding = async move {
            let held_calls = &gate.held_calls;
            let person = held_calls.with_role(&project, who).await?;
            let pending = if approve { held_calls.decidable(&person, &project, &id).await? } else { None };
            let _permit = match &pending {
                Some(approval) => gate.prepare_to_run(approval).await?,
                None => None,
            };
            let recording = until_no_conflict(|| held_calls.record_decision(&person, &project, &id, approve));
            let (approval, arguments) = actor.scope(recording).await?;
            let Some(arguments) = arguments else { return Ok(held_calls.approval_info(&approval)) };
            let result = gate.run_approved(&approval, arguments.clone()).await;
            for wait in STORE_WAITS {
                tokio::time::sleep(Duration::from_millis(wait)).await;
                if let Ok(finished) =
                    until_no_conflict(|| held_calls.record_outcome(&approval, &arguments, &result)).await
                {
                    return Ok(held_calls.approval_info(&finished));
                }
            }
            Ok(held_calls.approval_info(&approval))
        };
        self.env.run_detached(deciding).await
    }

    /// Checks that this process has the action, and gets a permit on its connection. That is done before the call is
    /// approved, so that it stays pending if it can't run now.
    async fn prepare_to_run(&self, approval: &Approval) -> Result<Option<ConcurrencyPermit<'_, ConnectionId>>> {
        let (settings, call) = (self.projects.settings(&approval.caller.project).await?, &approval.call);
        let is_known = match call.connection_id {
            Some(_) => naming::app_of(&call.action).is_some_and(|app| self.apps.get(&settings, app).is_some()),
            None => self.handlers.local(&approval.entry).is_some(),
        };
        if !is_known {
            let message = format!(
                "{} is not offered by this process, so it can't run here. Approve it on its page.",
                call.action
            );
            return Err(Error::config(message));
        }
        self.acquire_permit(call.connection_id.as_ref()).await.map_err(|_| {
            let message =
                "Too many calls on its connection are under way, so it is still waiting. Approve it again in a moment.";
            Error::new(ErrorCode::RateLimited, message).retryable()
        })
    }

    async fn run_approved(self: &Arc<Self>, approval: &Approval, arguments: Arguments) -> Result<Output> {
        let admitted = self.admission.admit(approval.caller.clone(), Purpose::Deferred).await?;
        let admitted = Admitted { approved_by: Some(approval.call.approver), ..admitted };
        let mut request = CallRequest::new(&approval.entry, arguments.into());
        if let Some(connection) = approval.call.connection_id.clone() {
            request.action = ActionRef::OnConnection { connection, action: approval.entry.clone() };
        }
        let mut audit = self.begin_audit(&admitted, &approval.call.action);
        audit.approval = Some(approval.id.clone());
        if let Some(held_call) = &approval.call_id {
            audit.cause.call_id = Some(held_call.clone());
        }
        let result = match self.run_stages(&admitted, request, Some(approval), &mut audit).await {
            Err(error) if error.code() == ErrorCode::UnknownAction && !audit.has_started() => Err(action_has_changed()),
            result => result.map(|reply| reply.output),
        };
        audit.finish(result).await
    }
}
