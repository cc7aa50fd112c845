//! Makes and renews subscriptions.

use std::time::Duration;

use serde_json::{Value, json};
use time::OffsetDateTime;
use url::Url;

use super::{
    Triggers,
    access::{Watched, canonical},
    approval::{Asked, GivenApproval},
    client_poll::note_in,
    protocol::{self, Edition},
    receiver::Receiver,
    subscription::{CatchUp, Subscription, SubscriptionContents, quota_key},
    watch::{Watch, WatchContents},
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        token::Digest,
    },
    engine::{
        calls::admitted::Admitted,
        events::webhook::parse_url,
        gate::{call_audit::CallAudit, pipeline::Gate},
        records::{change::Change, entity::Stored, kinds, until_no_conflict},
    },
    host::EventKind,
    model::{action::Arguments, caller::Caller, subscription::SubscriptionInfo, trigger::position::Position},
};

const USUAL_LIFETIME: Duration = Duration::from_secs(86_400);
const SHORTEST_LIFETIME: Duration = Duration::from_secs(60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(7 * 86_400);
/// Each poll checks every subscriber, and one commit queues an event for all of them.
const MAX_SUBSCRIPTIONS_PER_WATCH: usize = 500;

/// An `events/subscribe`.
pub(crate) struct SubscribeRequest {
    pub(crate) name: String,
    pub(crate) arguments: Arguments,
    pub(crate) url: String,
    pub(crate) secret: String,
    pub(crate) edition: Edition,
    pub(crate) cursor: Option<String>,
    pub(crate) max_age: Option<Duration>,
    /// What the client suggests. It gets a minute at least and a week at most.
    pub(crate) lifetime: Option<Duration>,
}

/// A subscription that has passed its checks, and is to be stored.
struct Draft<'a> {
    caller: &'a Caller,
    id: String,
    name: &'a str,
    watched: &'a Watched,
    watch: String,
    receiver: Option<Receiver>,
    approval: Option<GivenApproval>,
    expires_at: Option<OffsetDateTime>,
    not_before: Option<OffsetDateTime>,
}

impl Triggers {
    /// Subscribes the host's own code. Its events go to the host's handlers and webhooks.
    pub(crate) async fn subscribe_host(
        &self,
        gate: &Gate,
        admitted: &Admitted,
        name: &str,
        arguments: Arguments,
        audit: &mut CallAudit<'_>,
    ) -> Result<SubscriptionInfo> {
        audit.operation = Some("subscribe");
        if !self.events.has_sink_for(&admitted.caller.project, EventKind::TriggerFired).await? {
            return Err(Error::config(
                "Nothing would get this subscription's events. Add a webhook first, or give the builder `on_event`.",
            ));
        }
        let caller = &admitted.caller;
        let watched = self.access.find(gate, admitted, name, arguments).await?;
        note_in(audit, &watched);
        let watch = self.access.watch_id(&watched).await?;
        let id = self.subscription_id(caller, &[&watch]).await?;
        let earlier = self.live_subscription(caller, &id, &watch).await?;
        let asked = Asked {
            operation: "subscribe",
            name,
            watched: &watched,
            receiver: None,
            earlier: earlier.as_ref().and_then(|own| own.approval.as_ref()),
        };
        let approval = self.approvals.check_approved(gate, admitted, asked, audit).await?;
        audit.start().await?;
        let draft = Draft {
            caller,
            id,
            name,
            watched: &watched,
            watch,
            receiver: None,
            approval,
            expires_at: None,
            not_before: None,
        };
        let subscription = self.renew_or_create(&draft, None, audit).await?;
        self.describe(&subscription).await
    }

    /// Subscribes an agent's address, and returns the result of an `events/subscribe`.
    pub(crate) async fn subscribe_agent(
        &self,
        gate: &Gate,
        admitted: &Admitted,
        request: SubscribeRequest,
        audit: &mut CallAudit<'_>,
    ) -> Result<Value> {
        let SubscribeRequest { name, arguments, url, secret, edition, cursor, max_age, lifetime } = request;
        audit.operation = Some("subscribe");
        let (caller, url, now) = (&admitted.caller, parse_url(&url)?, self.env.now());
        self.receivers.check_address(&url)?;
        let receiver = Receiver::new(url.clone(), &secret, edition)?;
        let id = self.agents_subscription_id(caller, &name, &arguments, &url).await?;
        let watched = self.access.find(gate, admitted, &name, arguments).await?;
        note_in(audit, &watched);
        let watch = self.access.watch_id(&watched).await?;
        let earlier = self.live_subscription(caller, &id, &watch).await?;
        let asked = Asked {
            operation: "subscribe",
            name: &name,
            watched: &watched,
            receiver: Some(&url),
            earlier: earlier.as_ref().and_then(|own| own.approval.as_ref()),
        };
        let approval = self.approvals.check_approved(gate, admitted, asked, audit).await?;
        audit.start().await?;

        let from =
            if earlier.is_some() { None } else { self.cursors.open_cursor(caller, &watch, cursor.as_deref()).await? };
        let truncated = earlier.is_none() && cursor.is_some() && from.is_none();
        let granted = self.env.after(lifetime.unwrap_or(USUAL_LIFETIME).clamp(SHORTEST_LIFETIME, LONGEST_LIFETIME));
        let expires_at = admitted.key.iter().map(|key| key.expires_at).fold(granted, Ord::min);
        let not_before = from.as_ref().and(max_age).and_then(|age| now.checked_sub(age.try_into().ok()?));
        let draft = Draft {
            caller,
            id,
            name: &name,
            watched: &watched,
            watch,
            receiver: Some(receiver),
            approval,
            expires_at: Some(expires_at),
            not_before,
        };
        let subscription = self.renew_or_create(&draft, from.map(|(position, _)| position), audit).await?;
        Ok(json!({
            "id": subscription.id,
            "refreshBefore": protocol::timestamp(expires_at),
            "cursor": self.cursors.seal_cursor(caller, &draft.watch, &self.delivered_position(&subscription).await?, now).await?,
            "truncated": truncated,
            "deliveryStatus": { "active": true, "lastError": subscription.receiver_fault },
        }))
    }

    /// Records the approval that a held subscribe has been given. It is the whole of that call's run.
    pub(super) async fn record_approved(
        &self,
        gate: &Gate,
        admitted: &Admitted,
        name: &str,
        arguments: Arguments,
        url: Option<&str>,
        audit: &mut CallAudit<'_>,
    ) -> Result<()> {
        let (watched, url) =
            (self.access.find(gate, admitted, name, arguments).await?, url.map(parse_url).transpose()?);
        note_in(audit, &watched);
        let asked = Asked { operation: "subscribe", name, watched: &watched, receiver: url.as_ref(), earlier: None };
        self.approvals.check_approved(gate, admitted, asked, audit).await.map(drop)
    }

    /// The extension tells subscriptions apart by their caller, address, name and arguments, as the client gave those.
    pub(super) async fn agents_subscription_id(
        &self,
        caller: &Caller,
        name: &str,
        arguments: &Arguments,
        url: &Url,
    ) -> Result<String> {
        self.subscription_id(caller, &[url.as_str(), name, &canonical(arguments)]).await
    }

    async fn subscription_id(&self, caller: &Caller, subject: &[&str]) -> Result<String> {
        let digest = Digest::of(&[&[caller.project.as_str()], &caller.identity()[..], subject].concat());
        Ok(self.secrets.fingerprints().await?.keyed(&digest).record_id("sub"))
    }

    async fn live_subscription(&self, caller: &Caller, id: &str, watch: &str) -> Result<Option<Stored<Subscription>>> {
        let found = self.store.get::<Subscription>(caller.project.as_str(), id).await?;
        Ok(found.filter(|own| own.ended.is_none() && own.watch == watch))
    }

    /// Renews the subscription if it is live, and otherwise starts it at `from`, or from now.
    async fn renew_or_create(
        &self,
        draft: &Draft<'_>,
        from: Option<Position>,
        audit: &CallAudit<'_>,
    ) -> Result<Subscription> {
        if let Some(renewed) = until_no_conflict(|| self.renew(draft)).await? {
            return Ok(renewed);
        }
        let project = &draft.caller.project;
        self.check_quota(draft.caller, 1).await?;
        if let Some(receiver) = &draft.receiver {
            self.receivers.verify(project, receiver, &draft.id).await?;
        }
        let is_replay = from.is_some();
        let position = match from {
            Some(position) => position,
            None => Position::at(self.source.poll_provider(project, draft.watched, None, &audit.cause).await?.cursor),
        };
        let storing = || async {
            // An identical request may have come first.
            match self.renew(draft).await? {
                Some(renewed) => Ok(renewed),
                None => self.create(draft, &position, is_replay).await,
            }
        };
        let subscription = until_no_conflict(storing).await?;
        // Those that are made at the same moment see each other only now.
        if let Err(error) = self.check_quota(draft.caller, 0).await
            && error.code() == ErrorCode::LimitExceeded
        {
            self.remove(project, &draft.id, false, |_| true).await?;
            return Err(error);
        }
        Ok(subscription)
    }

    async fn renew(&self, draft: &Draft<'_>) -> Result<Option<Subscription>> {
        let Some(Stored { value: earlier, original }) =
            self.live_subscription(draft.caller, &draft.id, &draft.watch).await?
        else {
            return Ok(None);
        };
        let (project, mut contents) = (&draft.caller.project, self.records.contents_of(&earlier).await?);
        contents.receiver =
            draft.receiver.as_ref().map(|receiver| receiver.replacing(contents.receiver.take(), self.env.now()));
        let mut change = Change::new(project.as_str());
        let renewed = Subscription {
            caller: draft.caller.clone(),
            contents: self.records.seal(project, &earlier, &contents, &mut change).await?,
            approval: draft.approval.clone(),
            expires_at: draft.expires_at,
            ..earlier
        };
        change.put(&renewed, original)?;
        self.store.commit(change).await.map(|()| Some(renewed))
    }

    async fn create(&self, draft: &Draft<'_>, position: &Position, is_replay: bool) -> Result<Subscription> {
        let Draft { caller, id, watched, .. } = draft;
        let (project, now) = (&caller.project, self.env.now());
        let mut change = self.store.begin_addition(project, caller.user.as_ref()).await?;
        let is_catching_up = self.join_watch(draft, position, is_replay, &mut change).await?;
        let earlier = self.store.get::<Subscription>(project.as_str(), id).await?;
        if earlier.as_ref().is_some_and(|own| own.ended.is_none() && own.watch == draft.watch) {
            return Err(Error::new(
                ErrorCode::RevisionConflict,
                "The same subscription was made at the same moment. Try again.",
            )
            .retryable());
        }
        let contents = SubscriptionContents {
            arguments: watched.arguments.clone(),
            receiver: draft.receiver.clone(),
            own_position: is_catching_up.then(|| position.clone()),
            watermark: draft.receiver.is_some().then(|| position.clone()),
        };
        let subscription = Subscription {
            id: id.clone(),
            caller: (*caller).clone(),
            name: draft.name.into(),
            trigger: watched.served.trigger.name.clone(),
            connection: watched.usable.connection.id.clone(),
            watch: draft.watch.clone(),
            contents: self.secrets.seal_json::<Subscription>(project, id, &contents, &mut change).await?,
            delivers_to: draft.receiver.as_ref().map(|receiver| receiver.url.origin().ascii_serialization()),
            approval: draft.approval.clone(),
            catch_up: is_catching_up.then_some(CatchUp { scans_left: 1 + u8::from(is_replay), shares_polls: false }),
            already_queued: Default::default(),
            not_before: draft.not_before,
            delivery_error: None,
            receiver_fault: None,
            is_reported: false,
            ended: None,
            last_event_at: None,
            last_gap_at: None,
            expires_at: draft.expires_at,
            created_at: now,
            instance: rand::random(),
        };
        change.overwrite(&subscription, earlier.map(|earlier| earlier.original))?;
        change.audit(self.records.subscription_entry("subscription.created", &subscription));
        self.store.commit(change).await.map(|()| subscription)
    }

    /// Adds the watch to `change`, new or as it is. Returns true if others have moved it, so that the newcomer must catch up.
    ///
    /// It is written either way, so that it can't be deleted for having no subscription while one is being added.
    async fn join_watch(
        &self,
        draft: &Draft<'_>,
        position: &Position,
        is_replay: bool,
        change: &mut Change<'_>,
    ) -> Result<bool> {
        let (project, now, Watched { usable, served, arguments, .. }) =
            (&draft.caller.project, self.env.now(), draft.watched);
        let earlier = self.store.get::<Watch>(project.as_str(), &draft.watch).await?;
        let others =
            if earlier.is_some() { self.records.subscriptions_on(project, &draft.watch).await?.len() } else { 0 };
        if others >= MAX_SUBSCRIPTIONS_PER_WATCH {
            let message =
                "This trigger has 500 subscriptions with these arguments on this connection, which is the most.";
            return Err(Error::new(ErrorCode::LimitExceeded, message).with_detail("max", MAX_SUBSCRIPTIONS_PER_WATCH));
        }
        // First polls are spread over the interval, unless there is a hook to register or a backlog to read.
        let is_urgent =
            is_replay || (others == 0 && served.trigger.hook_scopes.is_some() && self.hooks.registers_hooks());
        let first_poll_at =
            if is_urgent { now } else { self.env.after(self.env.limits.poll_interval.mul_f64(rand::random())) };
        if is_urgent {
            change.wake_worker(kinds::WATCH);
        }
        if let Some(Stored { value: watch, original }) = earlier.clone().filter(|_watch| others > 0) {
            change.put(
                &Watch { next_poll_at: watch.next_poll_at.min(first_poll_at), active_at: now, ..watch },
                original,
            )?;
            return Ok(true);
        }
        let contents = WatchContents { arguments: arguments.clone(), position: position.clone() };
        let watch = Watch {
            id: draft.watch.clone(),
            app: usable.app.id.clone(),
            connection: usable.connection.id.clone(),
            owner: usable.connection.owner.clone(),
            trigger: served.trigger.name.clone(),
            contents: self.secrets.seal_json::<Watch>(project, &draft.watch, &contents, change).await?,
            generation: rand::random(),
            failures: 0,
            last_error: None,
            is_reported: false,
            hook: earlier.as_ref().and_then(|earlier| earlier.hook.clone()),
            has_route: false,
            hook_error: None,
            hook_due_at: now,
            last_poll_at: None,
            next_poll_at: first_poll_at,
            active_at: now,
            created_at: earlier.as_ref().map_or(now, |earlier| earlier.created_at),
        };
        change.put(&watch, earlier.map(|earlier| earlier.original)).map(|_| false)
    }

    /// Refuses if the caller's live subscriptions and `more` are past its limit.
    async fn check_quota(&self, caller: &Caller, more: usize) -> Result<()> {
        let max = self.env.limits.subscriptions_per_user;
        if self.store.find_records::<Subscription>(caller.project.as_str(), [quota_key(caller)]).await?.len() + more
            <= max
        {
            return Ok(());
        }
        let message = format!("This user has {max} subscriptions, which is the most. End one first.");
        Err(Error::new(ErrorCode::LimitExceeded, message).with_detail("max", max))
    }

    /// Returns a position before which the subscription's receiver has had everything.
    async fn delivered_position(&self, subscription: &Subscription) -> Result<Position> {
        let project = &subscription.caller.project;
        // The watch is read first: whatever it has passed by then is queued, and so shows below.
        let watch = self.store.get::<Watch>(project.as_str(), &subscription.watch).await?;
        let is_level = subscription.catch_up.is_none() && !self.deliveries.has_queued_deliveries(subscription).await?;
        match (watch, self.records.contents_of(subscription).await?.watermark) {
            (Some(watch), _) if is_level => {
                Ok(self.records.open::<_, WatchContents>(project, &watch.value, &watch.contents).await?.position)
            }
            (_, watermark) => {
                watermark.ok_or_else(|| Error::internal("A subscription has no position.", subscription.id.clone()))
            }
        }
    }
}
