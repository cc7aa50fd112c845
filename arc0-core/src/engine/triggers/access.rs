//! Decides whether a caller may watch something. Watching is a read, so the gate's own checks are asked.

use std::sync::Arc;

use serde_json::json;
use url::Url;

use super::subscription::{Subscription, SubscriptionContents};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        text::quoted,
        token::Digest,
    },
    engine::{
        apps::Apps,
        calls::{
            admitted::{Admitted, Purpose},
            usable_connection::UsableConnection,
        },
        connections::Connections,
        environment::Environment,
        gate::{built_ins::parse, handler::unknown_action, pipeline::Gate, policy::enforce},
        projects::{Projects, settings::AgentAccess},
        secrets::Secrets,
        served_app::ServedTrigger,
    },
    model::{
        action::{Arguments, Effect},
        catalog::{Entry, built_in::WATCH_EVENTS, naming::Namespace},
        policy::{Decision, Verdict},
        trigger::list_watch::{ITEM_ADDED, WatchedList},
    },
    provider::Prepared,
};

/// A trigger with arguments, which policy does not deny to one caller on one connection.
pub(super) struct Watched {
    pub(super) usable: UsableConnection,
    pub(super) served: ServedTrigger,
    /// Converted to their types, with defaults filled in.
    pub(super) arguments: Arguments,
    pub(super) verdict: Verdict,
    /// For `item_added`: the action, and its arguments as they are sent.
    pub(super) list: Option<(Arc<Entry>, WatchedList)>,
}

/// Whether a subscription's caller still has access.
pub(super) enum Standing {
    Allowed(Box<(Admitted, Watched)>),
    /// It is lost for this reason, which ends the subscription.
    Lost(Error),
}

/// Returns a trigger's name on a connection.
pub(super) fn full_name(Namespace { app, label }: Namespace<'_>, trigger: &str) -> String {
    label.map_or_else(|| format!("{app}.{trigger}"), |label| format!("{app}__{label}.{trigger}"))
}

pub(super) fn unknown_trigger(name: &str) -> Error {
    let message = format!(
        "There is no trigger {} for this user. List the triggers to see their names; the app may not be connected yet.",
        quoted(name)
    );
    Error::new(ErrorCode::UnknownAction, message)
}

/// Returns arguments in a form that is the same whatever the order of their fields.
pub(super) fn canonical(arguments: &Arguments) -> String {
    let mut arguments = json!(arguments);
    arguments.sort_all_objects();
    arguments.to_string()
}

/// Asks the gate what a caller may watch.
#[derive(Clone)]
pub(super) struct WatchAccess {
    pub(super) env: Arc<Environment>,
    pub(super) secrets: Arc<Secrets>,
    pub(super) projects: Arc<Projects>,
    pub(super) apps: Arc<Apps>,
    pub(super) connections: Arc<Connections>,
}

impl WatchAccess {
    /// Finds a trigger by its full name, and checks the caller's arguments and access.
    pub(super) async fn find(
        &self,
        gate: &Gate,
        admitted: &Admitted,
        name: &str,
        arguments: Arguments,
    ) -> Result<Watched> {
        const MAX_ARGUMENT_BYTES: usize = 16 << 10;
        if canonical(&arguments).len() > MAX_ARGUMENT_BYTES {
            return Err(Error::invalid("A trigger's arguments may have up to 16 KiB."));
        }
        let (prefix, trigger) = name.split_once('.').ok_or_else(|| unknown_trigger(name))?;
        let (app, label) = prefix.split_once("__").map_or((prefix, None), |(app, label)| (app, Some(label)));
        let app = self.apps.named(&admitted.settings, app).map_err(|_| unknown_trigger(name))?;
        let served = app.trigger(trigger).ok_or_else(|| unknown_trigger(name))?;
        let mut live = gate.visibility.live_connections(admitted, Some(&app.id)).await?;
        let position = live.iter().position(|own| admitted.names(own).namespace().label == label);
        let connection = match position.or((label.is_none() && live.len() == 1).then_some(0)) {
            Some(position) => live.swap_remove(position),
            None => {
                // A client that still polls a connection which has been revoked deserves that reason.
                let earlier =
                    self.connections.some_connections_in(&admitted.caller.project, &admitted.principals()).await?;
                let is_named = |own: &&_| live.is_empty() || admitted.names(own).namespace().label == label;
                let revoked = earlier.iter().filter(|own| own.app == app.id && !own.state.is_live()).find(is_named);
                return Err(revoked
                    .and_then(|own| app.check_active(own).err())
                    .unwrap_or_else(|| unknown_trigger(name)));
            }
        };
        let usable = gate.visibility.usable(admitted, connection).await?;
        check_visible(gate, admitted, &usable, served)?;
        let arguments = served.entry.with_defaults(&served.entry.accept(arguments)?);
        judge(gate, admitted, usable, served.clone(), arguments).await
    }

    /// Reads the authority of a subscription's caller again. An error means that it can't be used just now.
    pub(super) async fn standing(
        &self,
        gate: &Gate,
        subscription: &Subscription,
        arguments: &Arguments,
    ) -> Result<Standing> {
        let Subscription { caller, connection, trigger, name, approval, .. } = subscription;
        let checking = async {
            let admitted = gate.admission.admit(caller.clone(), Purpose::Deferred).await?;
            if subscription.expires_at.is_some_and(|at| at <= self.env.now()) {
                return Err(Error::new(ErrorCode::LinkExpired, "Its agent has not renewed it."));
            }
            let connection =
                self.connections.connection_for(&caller.project, &admitted.principals(), connection).await?;
            if connection.state.is_live() && self.apps.get(&admitted.settings, connection.app.as_str()).is_none() {
                return Err(Error::config(format!(
                    "The app {} is not offered by the process that runs this.",
                    connection.app
                )));
            }
            let usable = gate.visibility.usable(&admitted, connection.into()).await?;
            let served = usable.app.trigger(trigger).ok_or_else(|| unknown_trigger(name))?.clone();
            check_visible(gate, &admitted, &usable, &served)?;
            let watched = judge(gate, &admitted, usable, served, arguments.clone()).await?;
            let receiver = self.receiver_of(subscription).await?;
            let call = as_built_in_call("subscribe", name, &watched, receiver.as_ref());
            let verdict = judge_with_built_in(gate, &admitted, &watched, call).await?;
            if verdict.decision == Decision::Ask && approval.as_ref().is_none_or(|given| given.by < verdict.approver) {
                let message = "Policy now wants this to be approved. Subscribe again to ask for that.";
                return Err(Error::new(ErrorCode::PolicyDenied, message).with_detail("rules", &verdict.rules));
            }
            Ok(Standing::Allowed((admitted, watched).into()))
        };
        let error = match checking.await {
            Ok(standing) => return Ok(standing),
            Err(error) => error,
        };
        use ErrorCode::*;
        match error.code() {
            // An admin who switches agents off for an hour doesn't mean to cancel every subscription.
            PermissionDenied if self.projects.settings(&caller.project).await?.agent_access == AgentAccess::Off => {
                Err(error)
            }
            Unauthenticated | PermissionDenied | PolicyDenied | ToolDisabled | ConnectionRevoked | NotFound
            | UnknownAction | InvalidArguments | LinkExpired => Ok(Standing::Lost(error)),
            _ => Err(error),
        }
    }

    async fn receiver_of(&self, subscription: &Subscription) -> Result<Option<Url>> {
        let Subscription { caller, id, contents, delivers_to: Some(_), .. } = subscription else { return Ok(None) };
        let opened: SubscriptionContents =
            self.secrets.open_json::<Subscription, _>(&caller.project, id, contents).await?;
        Ok(opened.receiver.map(|receiver| receiver.url))
    }

    /// Returns the id of the watch that polls this.
    pub(super) async fn watch_id(&self, Watched { usable, served, arguments, .. }: &Watched) -> Result<String> {
        let digest = Digest::of(&[usable.connection.id.as_str(), &served.trigger.name, &canonical(arguments)]);
        Ok(self.secrets.fingerprints().await?.keyed(&digest).record_id("watch"))
    }
}

/// Refuses a trigger that no arguments could get past the scopes, the controls and the policy.
pub(super) fn check_visible(
    gate: &Gate,
    admitted: &Admitted,
    usable: &UsableConnection,
    served: &ServedTrigger,
) -> Result<()> {
    usable.check_scopes(&served.trigger.scopes)?;
    let best_case = |entry| gate.policy.best_case_verdict(admitted, gate.handlers.of_connection(usable, entry));
    let own = best_case(&served.entry);
    if served.trigger.name != ITEM_ADDED || is_by_a_rule(&own) {
        enforce(own, &served.entry)?;
    }
    for name in &served.trigger.reads {
        usable.check_switched_on(name)?;
    }
    for entry in actions_with_same_data(usable, served) {
        Some(best_case(entry)).filter(is_by_a_rule).map(|verdict| enforce(verdict, entry)).transpose()?;
    }
    Ok(())
}

/// Asks policy about a trigger, and about the actions that it stands for.
async fn judge(
    gate: &Gate,
    admitted: &Admitted,
    usable: UsableConnection,
    served: ServedTrigger,
    arguments: Arguments,
) -> Result<Watched> {
    let target = |entry| gate.handlers.of_connection(&usable, entry);
    let own = gate
        .policy
        .judge(admitted, target(&served.entry), &Prepared::new(&served.entry.action, arguments.clone()))
        .await?;
    let (mut verdict, list) = if served.trigger.name == ITEM_ADDED {
        let (verdict, entry, list) = judge_list(gate, admitted, &usable, &arguments).await?;
        let verdict = if is_by_a_rule(&own) { verdict.tightened(enforce(own, &served.entry)?) } else { verdict };
        (verdict, Some((entry, list)))
    } else {
        (enforce(own, &served.entry)?, None)
    };
    for entry in actions_with_same_data(&usable, &served) {
        let (target, as_given) = (target(entry), || Prepared::new(&entry.action, arguments.clone()));
        let call = target.handler.prepare(target, arguments.clone()).unwrap_or_else(|_| as_given());
        let of_action = gate.policy.judge(admitted, target, &call).await?;
        if is_by_a_rule(&of_action) {
            verdict = verdict.tightened(enforce(of_action, entry)?);
        }
    }
    Ok(Watched { usable, served, arguments, verdict, list })
}

/// Takes the action that `item_added` names through the stages that a call of it would take.
async fn judge_list(
    gate: &Gate,
    admitted: &Admitted,
    usable: &UsableConnection,
    arguments: &Arguments,
) -> Result<(Verdict, Arc<Entry>, WatchedList)> {
    let list: WatchedList = parse(arguments.clone())?;
    let (catalog, name) = (&usable.catalog, list.action.trim());
    let entry = catalog.operation(usable.namespace(), name).or_else(|| catalog.resolve(usable.namespace(), name));
    let entry = entry.filter(|entry| !entry.is_navigation()).ok_or_else(|| {
        Error::invalid(format!("Invalid arguments: {} has no action {}.", usable.app.app.name, quoted(name)))
    })?;
    let target = gate.handlers.of_connection(usable, entry);
    gate.visibility.check_visible(admitted, target)?;
    let call = target.handler.prepare(target, entry.accept(list.arguments.clone())?)?;
    if admitted.effects(entry).of_call(call.effect) != Effect::Read {
        return Err(Error::invalid(format!(
            "Invalid arguments: {} changes data, so it can't be watched.",
            entry.policy_name
        )));
    }
    let verdict = enforce(gate.policy.judge(admitted, target, &call).await?, entry)?;
    Ok((verdict, entry.clone(), WatchedList { arguments: call.arguments, ..list }))
}

fn actions_with_same_data<'a>(
    usable: &'a UsableConnection,
    served: &'a ServedTrigger,
) -> impl Iterator<Item = &'a Arc<Entry>> {
    served.trigger.reads.iter().filter_map(|name| usable.catalog.named(name))
}

/// Returns true unless only a default decided. A policy that allows a few names and nothing else then needs just one
/// name for each thing that is watched.
fn is_by_a_rule(verdict: &Verdict) -> bool {
    let is_default =
        |rule: &String| rule.strip_prefix("default.").is_some_and(|effect| effect.parse::<Effect>().is_ok());
    !verdict.rules.iter().all(is_default)
}

/// Returns the arguments of the call of `watch_events` that does the same, for policy and for an approver.
pub(super) fn as_built_in_call(operation: &str, name: &str, watched: &Watched, receiver: Option<&Url>) -> Arguments {
    let fields =
        [("operation", operation.into()), ("trigger", name.into()), ("arguments", watched.arguments.clone().into())];
    let fields = fields.into_iter().chain(receiver.map(|url| ("url", without_query(url).into())));
    fields.map(|(name, value)| (name.into(), value)).collect()
}

/// Clients put a new key in the query for each subscription, so an address is judged without it.
pub(super) fn without_query(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}

/// Returns the trigger's verdict, tightened by the rules on `watch_events` unless the host's own code asks.
pub(super) async fn judge_with_built_in(
    gate: &Gate,
    admitted: &Admitted,
    watched: &Watched,
    call: Arguments,
) -> Result<Verdict> {
    if admitted.is_host_code() {
        return Ok(watched.verdict.clone());
    }
    let (built_ins, entry) = gate.handlers.local(WATCH_EVENTS).ok_or_else(|| unknown_action(WATCH_EVENTS))?;
    let verdict = gate.policy.judge(admitted, built_ins.target(entry), &Prepared::new(&entry.action, call)).await?;
    Ok(watched.verdict.clone().tightened(enforce(verdict, entry)?))
}
