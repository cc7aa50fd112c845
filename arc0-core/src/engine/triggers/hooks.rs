//! Registers, renews and removes a watch's webhook at its provider. A failure here never stops its polls.

use std::{sync::Arc, time::Duration};

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::{
    poller::Subscriber,
    subscription::TriggerRecords,
    watch::{Watch, WatchContents},
};
use crate::{
    base::{
        error::{Error, Result},
        ids::{AppId, ProjectId, UserId},
        scrub::Scrubber,
        token::Digest,
    },
    engine::{
        apps::Apps,
        audit::{AuditLog, Cause, Outcome},
        calls::usable_connection::UsableConnection,
        credentials::upstream::Upstream,
        environment::Environment,
        gate::{
            dispatch::{Dispatcher, ProviderCall},
            pipeline::Gate,
        },
        projects::Projects,
        records::{
            Store,
            change::Change,
            entity::{DEPLOYMENT, Entity, Stored},
            erasure_block::owner_lookup,
            kind::RecordKind,
            kinds, until_no_conflict,
        },
        secrets::Secrets,
        served_app::ServedTrigger,
    },
    model::{
        action::{Arguments, Effect},
        connection::Connection,
        policy::Decision,
    },
    provider::{NewHook, Prepared},
};

/// A claim of a watch whose hook is due sets this wait, which holds unless the outcome is stored.
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);
const ROUTE_LIFETIME: Duration = Duration::from_secs(3 * 86_400);
/// After this many failed polls, a watch that has no subscriptions is deleted with its hook still registered.
const TRIES_TO_REMOVE: u32 = 3;

/// A registered webhook. It is stored only sealed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredHook {
    id: String,
    /// If the provider chose it.
    pub(super) secret: Option<String>,
    #[serde(with = "time::serde::rfc3339::option")]
    renew_at: Option<OffsetDateTime>,
}

/// Leads from an account at a provider to a watch, for the webhook that serves all of an app's users.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HookRoute {
    pub(super) project: ProjectId,
    pub(super) watch: String,
    /// A [`route_key`].
    key: String,
    owner: Option<UserId>,
    #[serde(with = "time::serde::rfc3339")]
    expires_at: OffsetDateTime,
}

impl Entity for HookRoute {
    const KIND: RecordKind = kinds::HOOK_ROUTE;

    fn id(&self) -> String {
        self.watch.clone()
    }

    fn lookups(&self) -> Vec<String> {
        vec![self.key.clone(), owner_lookup(&self.project, None), owner_lookup(&self.project, self.owner.as_ref())]
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(self.expires_at)
    }
}

pub(super) fn route_key(app: &AppId, account: &str) -> String {
    Digest::of(&[app.as_str(), account]).record_id("account")
}

/// What is to change about a watch's webhook.
enum HookUpdate {
    Routed(String),
    Removed,
    Registered(StoredHook),
    /// It is as it should be until then.
    DueAt(OffsetDateTime),
    Failed(Error),
}

/// Keeps watches' webhooks registered, and takes their posts.
#[derive(Clone)]
pub(crate) struct Hooks {
    pub(super) env: Arc<Environment>,
    pub(super) store: Arc<Store>,
    pub(super) secrets: Arc<Secrets>,
    pub(super) audit: Arc<AuditLog>,
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only a webhook that arrives needs it"))]
    pub(super) projects: Arc<Projects>,
    pub(super) apps: Arc<Apps>,
    pub(super) dispatcher: Arc<Dispatcher>,
    pub(super) records: TriggerRecords,
    pub(super) is_switched_off: bool,
}

impl Hooks {
    pub(super) fn registers_hooks(&self) -> bool {
        cfg!(feature = "server") && !self.is_switched_off
    }

    /// Has the provider's webhooks reach a watch, if they can.
    pub(super) async fn keep_hook(
        &self,
        gate: &Gate,
        project: &ProjectId,
        watch: &Watch,
        subscribers: &[Subscriber],
    ) -> Result<()> {
        let update = match self.update_hook(gate, project, watch, subscribers).await {
            Ok(None) => return Ok(()),
            Ok(Some(update)) => update,
            Err(error) => HookUpdate::Failed(error),
        };
        until_no_conflict(|| self.store_hook(project, watch, &update)).await
    }

    /// Deletes a watch that has no subscriptions, after removing its hook.
    pub(super) async fn close(&self, project: &ProjectId, watch: &Watch) -> Result<()> {
        if watch.hook.is_some() && watch.failures < TRIES_TO_REMOVE {
            self.remove_unused_hook(project, watch).await?;
        }
        until_no_conflict(|| async {
            let Some(stored) = self.store.get::<Watch>(project.as_str(), &watch.id).await? else { return Ok(()) };
            if !self.records.subscriptions_on(project, &watch.id).await?.is_empty() {
                return Ok(());
            }
            let mut change = Change::new(project.as_str());
            change.delete(&stored);
            self.store.commit(change).await
        })
        .await
    }

    /// Returns what the provider is to sign a watch's webhooks with. It is derived, so it is known before the hook is stored.
    pub(super) async fn hook_secret(&self, project: &ProjectId, watch: &Watch) -> Result<String> {
        let digest =
            Digest::of(&["hook", project.as_str(), &watch.id, &watch.created_at.unix_timestamp_nanos().to_string()]);
        Ok(self.secrets.fingerprints().await?.keyed(&digest).as_str().into())
    }

    pub(super) async fn stored_hook(&self, project: &ProjectId, watch: &Watch) -> Result<Option<StoredHook>> {
        match &watch.hook {
            Some(sealed) => self.records.open(project, watch, sealed).await.map(Some),
            None => Ok(None),
        }
    }

    async fn update_hook(
        &self,
        gate: &Gate,
        project: &ProjectId,
        watch: &Watch,
        subscribers: &[Subscriber],
    ) -> Result<Option<HookUpdate>> {
        let Some(Subscriber { watched, .. }) = subscribers.first().filter(|first| first.watched.list.is_none()) else {
            return Ok(None);
        };
        let (served, arguments) = (&watched.served, &watched.arguments);
        let read =
            ProviderCall { project, usable: &watched.usable, entry: &served.entry, writes: false, cause: Cause::NONE };
        if let Some(account) = self.dispatcher.with_credential(read, Upstream::hook_account).await? {
            return Ok(Some(HookUpdate::Routed(account)));
        }
        let earlier = self.stored_hook(project, watch).await?;
        if let Some(hook) = earlier.as_ref().filter(|hook| hook.renew_at.is_none_or(|at| self.env.now() < at)) {
            return Ok(hook.renew_at.map(HookUpdate::DueAt));
        }
        let Some(writer) = self.subscriber_who_may_write(gate, subscribers).await? else {
            // It is left to expire.
            return Ok(earlier.map(|_| HookUpdate::Removed));
        };
        let cause = writer.subscription.cause();
        let write = ProviderCall { usable: &writer.watched.usable, writes: true, cause: &cause, ..read };
        if let Some(earlier) = earlier {
            // It goes first, because Microsoft refuses two hooks on one resource. If it stays, it soon expires.
            let _ = self.remove_hook(write, served, arguments, &earlier).await;
            until_no_conflict(|| self.store_hook(project, watch, &HookUpdate::Removed)).await?;
        }
        let (secret, now) = (self.hook_secret(project, watch).await?, self.env.now());
        let url = self.env.public_url.route(&format!(
            "/hooks/{}.{}",
            watch.id,
            BASE64_URL_SAFE_NO_PAD.encode(project.as_str())
        ));
        let new = NewHook { url, secret: secret.as_str().into() };
        let registering = self
            .dispatcher
            .with_credential(write, |upstream| Upstream::register_hook(upstream, &served.trigger, arguments, &new));
        let registered = self
            .logged("hook.register", write, registering)
            .await
            .map_err(|error| Error::from_json(&Scrubber::new([secret.as_str()]).scrub_json(error.to_json())))?;
        Ok(Some(HookUpdate::Registered(StoredHook {
            id: registered.id,
            secret: registered.secret.map(|secret| secret.expose_secret().into()),
            renew_at: registered.expires_at.map(|at| (at - (at - now) / 4_i32).truncate_to_second()),
        })))
    }

    /// Returns a subscriber for whom the connection and policy allow the write that registers a hook, with no approval.
    async fn subscriber_who_may_write<'a>(
        &self,
        gate: &Gate,
        subscribers: &'a [Subscriber],
    ) -> Result<Option<&'a Subscriber>> {
        for subscriber @ Subscriber { admitted, watched, .. } in subscribers {
            let (usable, entry) = (&watched.usable, &watched.served.entry);
            let Some(scopes) = watched.served.trigger.hook_scopes.as_ref().filter(|_scopes| self.registers_hooks())
            else {
                break;
            };
            let call = Prepared::new(&entry.action, watched.arguments.clone()).at_least(Effect::Write);
            if usable
                .check_writable()
                .and(usable.check_scopes(scopes))
                .and(admitted.check_effect(Effect::Write))
                .is_ok()
                && gate.policy.judge(admitted, gate.handlers.of_connection(usable, entry), &call).await?.decision
                    == Decision::Allow
            {
                return Ok(Some(subscriber));
            }
        }
        Ok(None)
    }

    /// A revoked or read-only connection can't remove its hook. Its posts are then answered with 410.
    async fn remove_unused_hook(&self, project: &ProjectId, watch: &Watch) -> Result<()> {
        let Some(Stored { value: connection, .. }) =
            self.store.get::<Connection>(project.as_str(), watch.connection.as_str()).await?
        else {
            return Ok(());
        };
        let Some(app) =
            self.apps.app_of(project, &connection).await?.filter(|app| app.check_active(&connection).is_ok())
        else {
            return Ok(());
        };
        let usable =
            UsableConnection::new(app.clone(), connection.into(), app.summary().clone(), Default::default(), false);
        let (Some(served), Some(hook), Ok(())) =
            (app.trigger(&watch.trigger), self.stored_hook(project, watch).await?, usable.check_writable())
        else {
            return Ok(());
        };
        let WatchContents { arguments, .. } = self.records.open(project, watch, &watch.contents).await?;
        let write = ProviderCall { project, usable: &usable, entry: &served.entry, writes: true, cause: Cause::NONE };
        self.remove_hook(write, served, &arguments, &hook).await?;
        until_no_conflict(|| self.store_hook(project, watch, &HookUpdate::Removed)).await
    }

    async fn remove_hook(
        &self,
        write: ProviderCall<'_>,
        served: &ServedTrigger,
        arguments: &Arguments,
        hook: &StoredHook,
    ) -> Result<()> {
        let removing = self
            .dispatcher
            .with_credential(write, |upstream| Upstream::remove_hook(upstream, &served.trigger, arguments, &hook.id));
        self.logged("hook.remove", write, removing).await
    }

    /// Logs a write at the provider before it is made, and then its outcome.
    async fn logged<T>(
        &self,
        event: &str,
        call: ProviderCall<'_>,
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let entry = |outcome| {
            let entry =
                self.audit.entry(call.project.as_str(), event).connection(&call.usable.connection).cause(call.cause);
            entry.action(Some(&call.entry.policy_name)).outcome(outcome)
        };
        self.audit.write(entry(Outcome::Started)).await?;
        let result = write.await;
        // The log has the write already, and a hook that was registered must still be stored.
        let _ = self.audit.write(entry(if result.is_ok() { Outcome::Ok } else { Outcome::Failed })).await;
        result
    }

    async fn store_hook(&self, project: &ProjectId, read: &Watch, update: &HookUpdate) -> Result<()> {
        let Some(Stored { value: mut watch, original }) = self.store.get::<Watch>(project.as_str(), &read.id).await?
        else {
            return Ok(());
        };
        let mut change = Change::new(project.as_str());
        watch.hook_error = None;
        match update {
            HookUpdate::Routed(account) => {
                let (key, owner) = (route_key(&watch.app, account), watch.owner.user().cloned());
                let route = HookRoute {
                    project: project.clone(),
                    watch: watch.id.clone(),
                    key,
                    owner,
                    expires_at: self.env.after(ROUTE_LIFETIME),
                };
                change.overwrite(
                    &route,
                    self.store.get::<HookRoute>(DEPLOYMENT, &watch.id).await?.map(|earlier| earlier.original),
                )?;
                (watch.has_route, watch.hook_due_at) = (true, self.env.after(DAY));
            }
            HookUpdate::Removed => watch.hook = None,
            HookUpdate::Registered(hook) => {
                watch.hook = Some(self.records.seal(project, &watch, hook, &mut change).await?);
                watch.hook_due_at = hook.renew_at.unwrap_or(watch.hook_due_at);
            }
            HookUpdate::DueAt(at) => watch.hook_due_at = *at,
            HookUpdate::Failed(error) => {
                watch.hook_error = Some(error.message().into());
                // A refusal, as for a user who isn't an admin there, would only be repeated.
                watch.hook_due_at = self.env.after(if error.is_retryable() { RETRY_AFTER } else { DAY });
            }
        }
        change.put(&watch, original)?;
        self.store.commit(change).await
    }
}
