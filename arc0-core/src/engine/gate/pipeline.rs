//! The stages of a call, in order.
//!
//! Steps that few calls take are boxed, here and in each stage, because a call's future is copied whole when it starts.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::DropGuard;

use super::{
    admission::Admission,
    call_audit::CallAudit,
    call_reply::CallReply,
    delivery::{Delivery, Recipient},
    file_access::FileAccess,
    handler::{Handlers, Target},
    idempotency::{Attempt, Idempotency},
    policy::{PolicyEvaluator, enforce},
    provider_rate_limit::ProviderRateLimit,
    ranking::Ranker,
    resolve::{ActionRef, Resolver},
    visibility::Visibility,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ConnectionId,
        limits::Limits,
    },
    engine::{
        approvals::{Approval, HeldCalls},
        apps::{Apps, catalogs::Catalogs},
        audit::AuditLog,
        calls::{
            admitted::Admitted,
            judged_call::{ActionDefinition, JudgedCall},
        },
        concurrency::{ConcurrencyLimit, ConcurrencyLimiter, ConcurrencyPermit, too_busy},
        environment::Environment,
        files::FileOrigin,
        projects::Projects,
    },
    model::{action::Effect, output::Output},
    provider::CallContext,
};

/// A call as it is handed to the gate.
pub(crate) struct CallRequest {
    pub(crate) action: ActionRef,
    pub(crate) arguments: Value,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) context: CallContext,
}

/// A call that has passed every stage. A handler runs nothing else, and only this module can make one.
pub(crate) struct AuthorizedCall<'a> {
    pub(crate) call: JudgedCall<'a>,
    pub(crate) context: CallContext,
    _has_passed: (),
}

/// Takes calls through the stages.
pub(crate) struct Gate {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) projects: Arc<Projects>,
    pub(in crate::engine) audit: Arc<AuditLog>,
    pub(in crate::engine) apps: Arc<Apps>,
    pub(in crate::engine) held_calls: Arc<HeldCalls>,
    pub(crate) admission: Arc<Admission>,
    pub(in crate::engine) policy: Arc<PolicyEvaluator>,
    pub(in crate::engine) provider_rate_limit: Arc<ProviderRateLimit>,
    pub(in crate::engine) idempotency: Arc<Idempotency>,
    pub(in crate::engine) handlers: Arc<Handlers>,
    pub(in crate::engine) visibility: Arc<Visibility>,
    pub(in crate::engine) file_access: FileAccess,
    pub(in crate::engine) delivery: Delivery,
    pub(in crate::engine) resolver: Arc<Resolver>,
    pub(in crate::engine) catalogs: Arc<Catalogs>,
    /// The calls under way on each connection.
    pub(in crate::engine) concurrent_calls: ConcurrencyLimiter<ConnectionId>,
    pub(in crate::engine) ranker: Box<dyn Ranker>,
}

impl Gate {
    /// Makes a call. Whatever happens is in the audit log before this returns.
    ///
    /// The call runs in a task of its own, so it is logged to its end even if the caller leaves or stops polling.
    pub(crate) async fn call(self: &Arc<Self>, admitted: Arc<Admitted>, request: CallRequest) -> Result<CallReply> {
        let (calling, cancel_on_drop) = self.logged_call(admitted, request);
        let reply = self.env.run_detached(calling).await;
        cancel_on_drop.disarm();
        reply
    }

    /// Does the same for an HTTP request. The call gets a task of its own only if its client leaves.
    #[cfg(feature = "server")]
    pub(crate) async fn call_for_request(
        self: &Arc<Self>,
        admitted: Arc<Admitted>,
        request: CallRequest,
    ) -> Result<CallReply> {
        let (calling, cancel_on_drop) = self.logged_call(admitted, request);
        let reply = crate::base::finishing::Finishing::new(calling, &self.env.tasks).await;
        cancel_on_drop.disarm();
        reply
    }

    /// Returns the whole of a call's work, and a guard that tells the call when its caller has left.
    fn logged_call(
        self: &Arc<Self>,
        admitted: Arc<Admitted>,
        mut request: CallRequest,
    ) -> (BoxFuture<'static, Result<CallReply>>, DropGuard) {
        let (gate, cancel_on_drop) =
            (self.clone(), request.context.caller_left.get_or_insert_default().clone().drop_guard());
        let calling = Box::pin(async move {
            let mut audit = gate.begin_audit(&admitted, request.action.name());
            let reply = gate.run_stages(&admitted, request, None, &mut audit).await;
            let call_id = audit.cause.call_id.clone();
            let reply = audit.finish(reply).await?;
            Ok(CallReply { output: Output { call_id, ..reply.output }, ..reply })
        });
        (calling, cancel_on_drop)
    }

    /// Logs a call that was refused before it could be handed to the gate, such as one whose arguments can't be read.
    #[cfg(feature = "server")]
    pub(crate) async fn refuse(&self, admitted: &Admitted, tool: &str, fault: Error) -> Error {
        let Err(logged) = self.begin_audit(admitted, tool).finish::<std::convert::Infallible>(Err(fault)).await;
        logged
    }

    pub(crate) fn begin_audit<'a>(&'a self, admitted: &'a Admitted, action: &str) -> CallAudit<'a> {
        CallAudit::new(&self.audit, &admitted.caller, Some(action)).within(admitted.via.as_ref())
    }

    /// Takes an admitted call through each stage. `approved` is set if the call is the run of one that was held.
    pub(super) async fn run_stages(
        self: &Arc<Self>,
        mut admitted: &Admitted,
        CallRequest { action, arguments, idempotency_key, mut context }: CallRequest,
        approved: Option<&Approval>,
        audit: &mut CallAudit<'_>,
    ) -> Result<CallReply> {
        // 1. Find the action, and check that the caller can use its connection.
        let (mut resolved, arguments, options) = self.resolver.resolve(admitted, action, arguments, audit).await?;

        // 2. Wait for room on the connection. An approved call got its permit before it was approved.
        let permit = if approved.is_some() { None } else { self.acquire_permit(resolved.connection_id()).await? };
        let readmitted;
        if permit.as_ref().is_some_and(|permit| permit.has_waited) {
            // Authority may have been withdrawn during the wait.
            readmitted = Box::pin(self.admission.readmit(admitted, &resolved.entry.policy_name)).await?;
            admitted = &readmitted;
            (resolved, ..) =
                Box::pin(self.resolver.resolve(admitted, resolved.action_ref(), Value::Null, audit)).await?;
        }
        let target = resolved.target(&self.handlers);
        approved.map_or(Ok(()), |approval| check_unchanged(approval, target))?;

        // 3. Refuse an action that is hidden from this caller, before an error could reveal its schema.
        self.visibility.check_visible(admitted, target)?;

        // 4. Convert and validate the arguments, unless that was done before the call was held. Open the files that they name.
        let arguments = arguments.unwrap_or_default();
        let mut given = if approved.is_some() { arguments } else { target.entry.accept(arguments)? };
        audit.schema_fault = target.entry.schema_fault().map(String::from);
        let files = self.file_access.open_named(admitted, &mut given).await?;
        let files_expire_at = files.iter().map(|file| file.expires_at).min();
        context.files = files.into_iter().map(|file| file.content).collect();
        context.follows_download_link = options.download || approved.is_some_and(|held| held.follows_download_link);

        // 5. Prepare the call as it will be sent. Its arguments may raise its effect past what the controls allow.
        let prepared = target.handler.prepare(target, given.clone())?;
        let effect = admitted.effects(target.entry).of_call(prepared.effect);
        audit.effect = (!target.handler.is_built_in()).then_some(effect);
        target.handler.check_access(admitted, target, effect)?;
        if effect != Effect::Read {
            context.caller_left = None;
        }

        // 6. Ask policy.
        let verdict = enforce(self.policy.judge(admitted, target, &prepared).await?, target.entry)?;
        audit.rules.clone_from(&verdict.rules);
        let Target { entry, connection, handler, .. } = target;
        let call = JudgedCall {
            admitted,
            entry,
            connection,
            arguments: prepared.arguments,
            given,
            follows_download_link: context.follows_download_link,
            effect,
            verdict,
            files_expire_at,
        };

        // 7. Answer a call that is sent again with its first outcome.
        let attempt = match self.idempotency.begin(idempotency_key.as_deref(), &call).await? {
            Attempt::Repeat(outcome) => return audit.repeat(outcome.into_result()).map(CallReply::from),
            Attempt::First(attempt) => attempt,
        };
        let running = async {
            // 8. Hold the call for approval, or answer it with the outcome of the one that was held.
            let key = idempotency_key.as_deref();
            let held_outcome = self.check_approval(&call, handler, key, approved.is_some(), audit).await?;
            let is_bounded = held_outcome.is_some() || handler.is_built_in();
            let reply = if let Some(output) = held_outcome {
                output.into()
            } else {
                // 9. Keep within the provider's rate limit.
                self.provider_rate_limit.check(&admitted.caller.project, connection, entry).await?;

                // 10. Log a call that changes data before it is made.
                audit.start().await?;

                // 11. Run it. For a connection's action that is: get a fresh credential, send, and scrub the result.
                handler.run(self, AuthorizedCall { call, context: context.clone(), _has_passed: () }, audit).await?
            };

            // 12. Select from the result, and keep what is too long for the caller or is a file.
            if self.delivery.is_plain(&reply, &options.select) {
                return Ok(reply);
            }
            let origin = FileOrigin {
                connection: connection.map(|usable| usable.connection.id.clone()),
                action: admitted.via.is_none().then(|| entry.name.clone()),
            };
            let (has_changed_data, is_stored) = (effect != Effect::Read, approved.is_some() || key.is_some());
            let to = Recipient {
                admitted,
                origin,
                context,
                select: &options.select,
                has_changed_data,
                is_stored,
                is_bounded,
            };
            Box::pin(self.delivery.deliver(to, reply)).await
        };
        let reply = running.await;
        self.idempotency.settle(attempt, reply.as_ref().map(|reply| &reply.output), audit.has_started()).await;
        reply
    }

    /// Waits for room for one more call on a connection. The wait is short, so that no write goes out after its client
    /// has given up.
    pub(super) async fn acquire_permit(
        &self,
        connection: Option<&ConnectionId>,
    ) -> Result<Option<ConcurrencyPermit<'_, ConnectionId>>> {
        let Some(connection) = connection else { return Ok(None) };
        let Limits { calls_at_once: at_once, provider_timeout, .. } = self.env.limits;
        let limit = ConcurrencyLimit { at_once, waiting: WAITING_FOR_EACH * at_once, wait: provider_timeout / 6 };
        let permit = self.concurrent_calls.acquire(connection, limit).await;
        permit.map(Some).ok_or_else(|| too_busy("Too many calls on this connection are under way."))
    }
}

/// How many calls may wait on a connection, for each that may be under way.
const WAITING_FOR_EACH: usize = 3;

/// Refuses an approved call whose action no longer means what was approved.
fn check_unchanged(approval: &Approval, target: Target<'_>) -> Result<()> {
    if ActionDefinition(target.entry, target.connection).has_digest(&approval.definition) {
        Ok(())
    } else {
        Err(action_has_changed())
    }
}

pub(super) fn action_has_changed() -> Error {
    Error::new(ErrorCode::RevisionConflict, "The action has changed since the call was held, so it was not run.")
}

impl CallRequest {
    /// A call of a tool, by any of its names.
    pub(crate) fn new(tool: impl Into<String>, arguments: Value) -> Self {
        Self { action: ActionRef::Tool(tool.into()), arguments, idempotency_key: None, context: CallContext::default() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{
        base::error::ErrorCode,
        engine::fixture::{Fixture, KEY, code},
        model::policy::{Policy, Rule},
    };

    #[tokio::test]
    #[cfg(not(feature = "json-schema"))]
    async fn a_reduced_build_refuses_a_call_whose_arguments_it_cannot_check() {
        let fixture = Fixture::new().await;
        fixture.connect(None, KEY).await.unwrap();
        let refusal = fixture.call("notes_list", json!({})).await.unwrap_err();
        assert!(refusal.message().contains("json-schema"), "{refusal}");
        assert_eq!(fixture.outcomes("call").await, ["refused"]);
    }

    #[tokio::test]
    async fn a_result_comes_back_without_the_credential() {
        let fixture = Fixture::new().await;
        fixture.connect(None, KEY).await.unwrap();
        let text = fixture.call("notes_list", json!({ "text": "hello" })).await.unwrap().text();
        assert!(text.contains("hello") && !text.contains(KEY), "{text}");
    }

    #[tokio::test]
    async fn a_hidden_action_is_refused_before_its_arguments_are_checked() {
        let fixture =
            Fixture::with(|config| config.policy = Policy::new().rule(Rule::deny("no").actions(["notes_write"]))).await;
        fixture.connect(None, KEY).await.unwrap();
        assert_eq!(code(fixture.call("notes_write", json!({ "text": [] })).await), Some(ErrorCode::PolicyDenied));
        assert_eq!(code(fixture.call("notes_list", json!({ "text": [] })).await), Some(ErrorCode::InvalidArguments));
        assert_eq!(fixture.outcomes("call").await, ["refused", "refused"]);
    }
}
