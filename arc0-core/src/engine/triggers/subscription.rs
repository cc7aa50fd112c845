//! The record of a subscription, and the events and audit entries about it.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use time::OffsetDateTime;

use super::{approval::GivenApproval, receiver::Receiver, watch::Watch};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{ConnectionId, ProjectId},
        secret::Sealed,
        token::Digest,
    },
    engine::{
        audit::{AuditLog, Cause, EntryBuilder, Outcome},
        environment::Environment,
        events::Events,
        records::{
            Store,
            change::Change,
            entity::{Entity, Stored},
            kind::RecordKind,
            kinds,
        },
        secrets::Secrets,
    },
    host::{EventData, EventKind},
    model::{
        action::Arguments,
        caller::Caller,
        subscription::{SubscriptionError, SubscriptionInfo, SubscriptionStatus},
        trigger::{id_set::IdSet, position::Position},
    },
};

pub(super) const EVERY_SUBSCRIPTION: &str = "all";
/// Finds the subscriptions that have ended or can't deliver, and the watches whose polls fail.
pub(super) const STOPPED: &str = "stopped";
const ENDED_KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);
const STALLED_AFTER: Duration = Duration::from_secs(300);

/// One caller's wish to get the events of a watch.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subscription {
    pub(super) id: String,
    pub(super) caller: Caller,
    /// The trigger's name as the caller gave it.
    pub(super) name: String,
    /// The trigger's name within its app.
    pub(super) trigger: String,
    pub(super) connection: ConnectionId,
    pub(super) watch: String,
    /// A [`SubscriptionContents`].
    pub(super) contents: Sealed,
    /// The origin of its receiver. `None` if its events go to the host.
    pub(super) delivers_to: Option<String>,
    pub(super) approval: Option<GivenApproval>,
    pub(super) catch_up: Option<CatchUp>,
    /// The events that it has had while catching up, which its own polls and its watch's may both find.
    #[serde(default, skip_serializing_if = "IdSet::is_empty")]
    pub(super) already_queued: IdSet,
    /// Its client wants no replay of events from before this.
    #[serde(with = "time::serde::rfc3339::option")]
    pub(super) not_before: Option<OffsetDateTime>,
    pub(super) delivery_error: Option<SubscriptionError>,
    /// The extension's word for how its receiver last failed, while it does.
    pub(super) receiver_fault: Option<String>,
    /// Whether the host has been told that its deliveries fail.
    pub(super) is_reported: bool,
    pub(super) ended: Option<SubscriptionError>,
    #[serde(with = "time::serde::rfc3339::option")]
    pub(super) last_event_at: Option<OffsetDateTime>,
    #[serde(with = "time::serde::rfc3339::option")]
    pub(super) last_gap_at: Option<OffsetDateTime>,
    #[serde(with = "time::serde::rfc3339::option")]
    pub(super) expires_at: Option<OffsetDateTime>,
    #[serde(with = "time::serde::rfc3339")]
    pub(super) created_at: OffsetDateTime,
    /// Tells it from an earlier subscription that had the same id, whose deliveries may still be queued.
    pub(super) instance: u32,
}

/// The state of a subscription that began at another position than its watch's, and so is also polled by itself.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CatchUp {
    /// How often it must still be read to its end. A client's cursor may lie in a scan that began long ago, so that takes two.
    pub(super) scans_left: u8,
    /// Its watch has been read to the end since it joined, so whatever the watch finds from then on is for it too.
    pub(super) shares_polls: bool,
}

/// The sealed part of a subscription.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SubscriptionContents {
    pub(super) arguments: Arguments,
    pub(super) receiver: Option<Receiver>,
    /// Where it is, while it catches up.
    pub(super) own_position: Option<Position>,
    /// A position before which all that was queued for its receiver has been delivered.
    pub(super) watermark: Option<Position>,
}

impl Entity for Subscription {
    const KIND: RecordKind = kinds::SUBSCRIPTION;

    fn id(&self) -> String {
        self.id.clone()
    }

    fn lookups(&self) -> Vec<String> {
        let while_live = self.ended.is_none().then(|| [self.watch.clone(), quota_key(&self.caller)]);
        let always = [EVERY_SUBSCRIPTION.into(), agent_key(&self.caller)];
        let stopped = (self.ended.is_some() || self.delivery_error.is_some()).then(|| STOPPED.into());
        self.caller.lookups().into_iter().chain(always).chain(while_live.into_iter().flatten()).chain(stopped).collect()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        self.ended.as_ref().map(|ended| ended.at + ENDED_KEPT_FOR)
    }
}

/// Returns the lookup key of the live subscriptions that count toward a caller's limit.
pub(super) fn quota_key(caller: &Caller) -> String {
    let [user, agent] = caller.identity();
    Digest::of(&[user, if user.is_empty() { agent } else { "" }]).record_id("quota")
}

/// Returns the lookup key of one agent's subscriptions.
pub(super) fn agent_key(caller: &Caller) -> String {
    Digest::of(&caller.identity()).record_id("agent")
}

impl Subscription {
    /// Describes it, without its arguments.
    pub(super) fn info(&self, watch: Option<&Watch>, now: OffsetDateTime) -> SubscriptionInfo {
        let watch = watch.filter(|_watch| self.ended.is_none());
        let of_polls = watch.and_then(|watch| watch.last_error.as_ref());
        let last_error = self.ended.as_ref().or(of_polls).or(self.delivery_error.as_ref()).cloned();
        let status = match &last_error {
            _ if self.ended.is_some() => SubscriptionStatus::Ended,
            _ if watch.is_none_or(|watch| now > watch.next_poll_at + STALLED_AFTER) => SubscriptionStatus::Stalled,
            Some(error) if error.code == ErrorCode::ReconnectRequired => SubscriptionStatus::ReconnectRequired,
            Some(_) => SubscriptionStatus::Failing,
            None => SubscriptionStatus::Active,
        };
        SubscriptionInfo {
            id: self.id.clone(),
            trigger: self.name.clone(),
            arguments: None,
            user: self.caller.user.clone(),
            agent: self.caller.agent.clone(),
            connection_id: self.connection.clone(),
            delivers_to: self.delivers_to.clone(),
            status,
            last_error,
            has_webhook: watch.is_some_and(|watch| watch.hook.is_some() || watch.has_route),
            webhook_error: watch.and_then(|watch| watch.hook_error.clone()),
            last_poll_at: watch.and_then(|watch| watch.last_poll_at),
            next_poll_at: watch.map(|watch| watch.next_poll_at),
            last_event_at: self.last_event_at,
            last_gap_at: self.last_gap_at,
            expires_at: self.expires_at,
            created_at: self.created_at,
        }
    }

    pub(super) fn cause(&self) -> Cause {
        Cause { agent: Some(self.caller.agent.clone()), call_id: None }
    }
}

/// Reads and seals the records of subscriptions and watches, and says what has become of them.
#[derive(Clone)]
pub(super) struct TriggerRecords {
    pub(super) env: Arc<Environment>,
    pub(super) store: Arc<Store>,
    pub(super) secrets: Arc<Secrets>,
    pub(super) audit: Arc<AuditLog>,
    pub(super) events: Arc<Events>,
}

impl TriggerRecords {
    /// Returns a watch's live subscriptions. One that can't be read is an error, because it would miss events.
    pub(super) async fn subscriptions_on(&self, project: &ProjectId, watch: &str) -> Result<Vec<Stored<Subscription>>> {
        let records = self.store.find_records::<Subscription>(project.as_str(), [watch.into()]).await?;
        records.iter().map(Stored::decode).collect()
    }

    /// Seals a value for a field of `record`, which `change` must then store.
    pub(super) async fn seal<R: Entity>(
        &self,
        project: &ProjectId,
        record: &R,
        value: &impl Serialize,
        change: &mut Change<'_>,
    ) -> Result<Sealed> {
        self.secrets.seal_json::<R>(project, &record.id(), value, change).await
    }

    pub(super) async fn open<R: Entity, T: DeserializeOwned>(
        &self,
        project: &ProjectId,
        record: &R,
        sealed: &Sealed,
    ) -> Result<T> {
        self.secrets.open_json::<R, T>(project, &record.id(), sealed).await
    }

    pub(super) async fn contents_of(&self, subscription: &Subscription) -> Result<SubscriptionContents> {
        self.open(&subscription.caller.project, subscription, &subscription.contents).await
    }

    pub(super) fn error_now(&self, error: &Error) -> SubscriptionError {
        SubscriptionError { code: error.code(), message: error.message().into(), at: self.env.now() }
    }

    pub(super) fn subscription_entry(&self, event: &str, subscription: &Subscription) -> EntryBuilder {
        self.audit
            .entry(subscription.caller.project.as_str(), event)
            .user(subscription.caller.user.as_ref())
            .cause(&subscription.cause())
            .connection_id(Some(&subscription.connection))
            .action(Some(&subscription.name))
            .detail("subscription", &subscription.id)
            .detail("deliversTo", &subscription.delivers_to)
    }

    /// Adds the audit entry and the host's event for a change of a subscription's health.
    pub(super) fn announce(
        &self,
        change: &mut Change<'_>,
        kind: EventKind,
        subscription: &Subscription,
        watch: Option<&Watch>,
    ) -> Result<()> {
        let info = subscription.info(watch, self.env.now());
        let outcome = if kind == EventKind::SubscriptionFailing { Outcome::Failed } else { Outcome::Ok };
        let code = info.last_error.as_ref().map(|error| error.code);
        change.audit(self.subscription_entry(kind.as_str(), subscription).outcome(outcome).detail("code", code));
        self.events.raise(change, &subscription.caller.project, kind, EventData::Subscription(info))
    }
}
