//! The stage that asks the host's policy and the project's about a call.

use std::{borrow::Cow, sync::Arc};

use super::handler::Target;
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
    },
    engine::{
        calls::admitted::Admitted,
        concurrency::{ConcurrencyLimit, ConcurrencyLimiter, too_busy},
        environment::Environment,
    },
    model::{
        action::{Arguments, Effect},
        catalog::Entry,
        effect_overrides::Effects,
        policy::{Approver, Budget, Decision, Policies, Policy, Verdict},
    },
    provider::Prepared,
};

/// How many calls of one project may wait for a long evaluation.
const MAX_WAITING: usize = 256;

/// What policy needs to know of an action. It borrows nothing from a catalog, so it can go to another thread.
#[derive(Clone)]
pub(super) struct JudgedAction<'a> {
    pub(super) action: Cow<'a, str>,
    pub(super) effects: Effects,
    pub(super) is_built_in: bool,
    needs_admin: bool,
}

impl JudgedAction<'_> {
    pub(super) fn into_owned(self) -> JudgedAction<'static> {
        JudgedAction { action: Cow::Owned(self.action.into_owned()), ..self }
    }
}

/// Evaluates the host's policy and a project's.
pub(crate) struct PolicyEvaluator {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) host_policy: Policy,
    /// Whether a project's policy may allow destructive actions of which the host's says nothing.
    pub(in crate::engine) projects_set_defaults: bool,
    pub(in crate::engine) long_evaluations: ConcurrencyLimiter<ProjectId>,
}

impl PolicyEvaluator {
    /// Returns the mildest verdict that any arguments could get.
    pub(crate) fn best_case_verdict(&self, admitted: &Admitted, target: Target<'_>) -> Verdict {
        let judged = self.judged(admitted, target);
        let verdict = |effect| self.verdict(admitted, &judged, effect, None, &admitted.budget);
        let declared = target.entry.action.effect;
        judged
            .effects
            .declared()
            .filter(|effect| *effect > declared)
            .map(verdict)
            .fold(verdict(declared), Verdict::milder)
    }

    /// Returns the verdict on one call.
    ///
    /// If its conditions take more than a moment, they are evaluated again where they hold up no other project.
    pub(crate) async fn judge(
        self: &Arc<Self>,
        admitted: &Admitted,
        target: Target<'_>,
        call: &Prepared,
    ) -> Result<Verdict> {
        let (judged, budget) = (self.judged(admitted, target), Budget::quick());
        let verdict = self.strictest(admitted, &judged, call, &budget);
        if !budget.is_spent() {
            return Ok(verdict);
        }
        let (judged, call) = (judged.into_owned(), call.clone());
        let again =
            move |evaluator: &Self, admitted: &Admitted| evaluator.strictest(admitted, &judged, &call, &Budget::full());
        Box::pin(self.evaluate_off_runtime(admitted, again)).await
    }

    /// Runs a long evaluation off the runtime's threads. Each project gets one at a time.
    pub(super) async fn evaluate_off_runtime<T: Send + 'static>(
        self: &Arc<Self>,
        admitted: &Admitted,
        evaluate: impl FnOnce(&Self, &Admitted) -> T + Send + 'static,
    ) -> Result<T> {
        let limit = ConcurrencyLimit { at_once: 1, waiting: MAX_WAITING, wait: self.env.limits.provider_timeout / 6 };
        let permit = self.long_evaluations.acquire(&admitted.caller.project, limit).await;
        let _permit = permit.ok_or_else(|| too_busy("This project's policy is busy with other large calls."))?;
        let (evaluator, admitted) = (self.clone(), admitted.clone());
        let evaluating = tokio::task::spawn_blocking(move || evaluate(&evaluator, &admitted));
        evaluating.await.map_err(|error| Error::internal("Policy could not be evaluated.", error))
    }

    /// Where a server could read a call in several ways, the strictest verdict holds.
    pub(super) fn strictest(
        &self,
        admitted: &Admitted,
        judged: &JudgedAction<'_>,
        call: &Prepared,
        budget: &Budget,
    ) -> Verdict {
        let verdict = |reading| self.verdict(admitted, judged, call.effect, Some(reading), budget);
        call.readings().iter().map(verdict).reduce(Verdict::tightened).unwrap_or_else(|| verdict(&call.arguments))
    }

    pub(super) fn judged<'a>(
        &self,
        admitted: &Admitted,
        Target { handler, entry, .. }: Target<'a>,
    ) -> JudgedAction<'a> {
        JudgedAction {
            action: Cow::Borrowed(&entry.policy_name),
            effects: admitted.effects(entry),
            is_built_in: handler.is_built_in(),
            needs_admin: handler.needs_admin(entry),
        }
    }

    /// `prepared` is the effect that the provider gives the call, before the project's corrections.
    fn verdict(
        &self,
        admitted: &Admitted,
        judged: &JudgedAction<'_>,
        prepared: Effect,
        arguments: Option<&Arguments>,
        budget: &Budget,
    ) -> Verdict {
        let policies = Policies { budget, ..self.policies(admitted, judged.is_built_in) };
        let under = |effect| policies.decide(admitted.subject(&judged.action, effect), arguments);
        let own = under(judged.effects.of_call(prepared));
        let verdict = judged.effects.also_judged(prepared).map(under).fold(own, Verdict::at_least);
        if judged.needs_admin {
            return verdict.tightened(Verdict::new(Decision::Ask, Approver::Admin, "capability.admin_approval".into()));
        }
        verdict
    }

    pub(crate) fn policies<'a>(&'a self, admitted: &'a Admitted, by_name_only: bool) -> Policies<'a> {
        Policies {
            host: &self.host_policy,
            project: admitted.settings.policy.as_ref(),
            by_name_only,
            project_sets_defaults: self.projects_set_defaults,
            budget: &admitted.budget,
        }
    }
}

/// Turns a verdict that denies into the refusal that the agent gets.
pub(crate) fn enforce(verdict: Verdict, entry: &Entry) -> Result<Verdict> {
    if verdict.decision != Decision::Deny {
        return Ok(verdict);
    }
    let message = format!(
        "Policy does not allow this call of {} ({}). Don't try another way: tell the user, who can ask an administrator.",
        entry.policy_name,
        verdict.rules.join(", "),
    );
    Err(Error::new(ErrorCode::PolicyDenied, message).with_detail("rules", verdict.rules))
}
