//! Agents' rate limits. Each user's agent has a counter for each minute, in storage, so a limit holds
//! across replicas and no two agents contend for a row.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::call_audit::{CallAudit, unadmitted};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
        token::Digest,
    },
    engine::{
        audit::{AuditLog, Cause, Outcome},
        calls::admitted::Purpose,
        environment::Environment,
        job::Job,
        projects::settings::Settings,
        records::{
            Store,
            change::Change,
            entity::{Entity, Stored},
            kind::RecordKind,
            kinds,
        },
    },
    model::caller::Caller,
};

const WINDOW: Duration = Duration::from_secs(60);
/// A client needs a few requests to start, however low the limit on calls is.
const FEWEST_OTHER_REQUESTS: u32 = 120;
/// How long a count of refusals waits for the worker.
const TALLY_KEPT: Duration = Duration::from_secs(86_400);

/// A window in which an agent was refused. When it is over, the worker logs how often.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RefusalCount {
    counter: String,
    caller: Caller,
    #[serde(with = "time::serde::rfc3339")]
    ends_at: OffsetDateTime,
}

impl Entity for RefusalCount {
    const KIND: RecordKind = kinds::TALLY;

    fn id(&self) -> String {
        self.counter.clone()
    }

    fn lookups(&self) -> Vec<String> {
        self.caller.lookups()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(self.ends_at)
    }
}

/// Counts each agent's requests, and refuses those past its limit.
pub(crate) struct CallerRateLimit {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) audit: Arc<AuditLog>,
}

impl CallerRateLimit {
    pub(super) async fn count_request(&self, caller: &Caller, settings: &Settings, purpose: Purpose<'_>) -> Result<()> {
        let (class, limit) = match purpose {
            Purpose::Again(_) | Purpose::Deferred => return Ok(()),
            _ if caller.in_background => ("jobs", self.env.limits.service_calls_per_minute),
            Purpose::Call(_) => ("calls", settings.calls_per_minute),
            Purpose::Other => ("other", settings.calls_per_minute.max(FEWEST_OTHER_REQUESTS)),
        };
        let now = self.env.now();
        let ends_at = now.truncate_to_minute() + WINDOW;
        let window = format!("{}/{}", Digest::of(&caller.identity()).short(24), ends_at.unix_timestamp());
        let counting = self.store.count(&caller.project, [class, "/", &window].concat(), ends_at, 1);
        if counting.await.map_err(unadmitted)? <= limit.into() {
            return Ok(());
        }
        let tally = RefusalCount { counter: format!("refused/{window}"), caller: caller.clone(), ends_at };
        Box::pin(self.refuse(tally, limit, purpose, now)).await
    }

    /// Counts a refusal. The first of its window is logged too.
    async fn refuse(&self, tally: RefusalCount, limit: u32, purpose: Purpose<'_>, now: OffsetDateTime) -> Result<()> {
        let (caller, ends_at) = (&tally.caller, tally.ends_at);
        let message = format!(
            "This agent is at its limit of {limit} requests a minute. Nothing was done. Wait retryAfterSeconds."
        );
        let refusal = Error::new(ErrorCode::RateLimited, message).retry_at(ends_at, now);
        if self.store.count(&caller.project, tally.id(), ends_at + TALLY_KEPT, 1).await? > 1 {
            return Err(refusal);
        }
        let mut change = self.store.begin_addition(&caller.project, caller.user.as_ref()).await?;
        change.create(&tally)?;
        self.store.commit(change).await?;
        CallAudit::new(&self.audit, caller, purpose.tool()).finish(Err(refusal)).await
    }

    pub(crate) async fn log_refusals(&self, project: &ProjectId, tally: Stored<RefusalCount>) -> Result<()> {
        let refusals = self.store.count(project, tally.id(), tally.ends_at + TALLY_KEPT, 0).await?;
        let cause = Cause { agent: Some(tally.caller.agent.clone()), call_id: None };
        let audit_entry = self.audit.entry(project.as_str(), "rate_limit.exceeded").outcome(Outcome::Refused);
        let mut change = Change::new(project.as_str());
        change.delete(&tally);
        // Counters need not be durable.
        change.audit(audit_entry.user(tally.caller.user.as_ref()).cause(&cause).detail("refusals", refusals.max(1)));
        self.store.commit(change).await
    }
}

impl Job for CallerRateLimit {
    type Record = RefusalCount;
    const POLL: Duration = WINDOW;

    async fn run(self: &Arc<Self>, project: &ProjectId, refusals: Stored<RefusalCount>) -> Result<()> {
        self.log_refusals(project, refusals).await
    }
}
