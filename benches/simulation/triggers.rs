//! A run of its own for triggers: subscriptions come and go on shared polls while events happen and access is withdrawn.
//!
//! Each account has a feed whose events are numbered from 0. It checks that a subscription gets every event from its
//! start on and none from before, and that no attempt which began after a revocation delivers anything.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use arc0_core::{provider::*, *};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    ledger::{Actor, Ledger},
    ports::Ports,
    steps::Replica,
    world::{ACTORS, Shared, World, names},
};

const STEPS: usize = 60;
const EVENTS_PER_PAGE: usize = 3;

/// What has really happened in the feeds and their subscriptions.
#[derive(Default)]
pub struct Feeds {
    /// How many events each actor's feed has.
    lengths: [usize; ACTORS],
    /// By the name of the service that made it, which is its alone.
    subscriptions: BTreeMap<String, Subscribed>,
    /// For each task of a worker, what had ended when it first wrote to storage.
    ended_at_start: HashMap<tokio::task::Id, BTreeSet<String>>,
}

struct Subscribed {
    actor: Actor,
    connection: String,
    /// The feed's length when it was asked for.
    asked_at: usize,
    /// Its id, and the feed's length when it was acknowledged.
    acknowledged: Option<(String, usize)>,
    /// The id under which each event was delivered.
    delivered: BTreeMap<usize, String>,
}

impl Subscribed {
    fn authority(&self) -> impl Iterator<Item = String> {
        let member = <[&str; 2]>::from(names(self.actor)).join("/");
        [member, self.connection.clone()].into_iter().chain(self.acknowledged.clone().map(|(id, _)| id))
    }
}

impl Ledger {
    /// Notes the start of the attempt that the current task makes. An attempt begins with its claim.
    pub fn note_claim(&mut self) {
        if let Some(task) = tokio::task::try_id() {
            self.feeds.ended_at_start.entry(task).or_insert_with(|| self.ended.clone());
        }
    }

    pub fn read_feed(&self, actor: Actor, cursor: Option<&str>, now: OffsetDateTime) -> Polled {
        let length = self.feeds.lengths[actor];
        let from = cursor.map_or(length, |cursor| cursor.parse().unwrap());
        let to = length.min(from + EVENTS_PER_PAGE);
        let events = (from..to).map(|number| Occurrence::new(number.to_string(), now, json!({ "account": actor })));
        let mut polled = Polled::new(events.collect(), to.to_string());
        polled.has_more = to < length;
        polled
    }

    fn missing_events(&self) -> usize {
        let Feeds { lengths, subscriptions, .. } = &self.feeds;
        let kept = subscriptions.values().filter(|own| !own.authority().any(|id| self.endings_begun.contains(&id)));
        let missing = |own: &Subscribed| {
            let owed = own.acknowledged.as_ref().map_or(0..0, |(_, from)| *from..lengths[own.actor]);
            owed.filter(|number| !own.delivered.contains_key(number)).count()
        };
        kept.map(missing).sum()
    }
}

#[async_trait]
impl EventHandler for Ports {
    async fn handle(&self, event: Event) -> Result<(), BoxError> {
        let EventData::Trigger(fired) = &event.data else { return Ok(()) };
        let receive = async {
            let ledger = &mut *self.shared.ledger();
            let ended = &ledger.feeds.ended_at_start[&tokio::task::id()];
            let is_it =
                |own: &&mut Subscribed| own.acknowledged.as_ref().is_some_and(|(id, _)| *id == fired.subscription_id);
            let Some(own) = ledger.feeds.subscriptions.values_mut().find(is_it) else { return Err("not known yet") };
            let (number, was_ended) = (fired.event_id.parse().unwrap(), own.authority().any(|id| ended.contains(&id)));
            let first_id = own.delivered.entry(number).or_insert(event.id.clone());
            let checks = [
                (*first_id == event.id, "an event came again under another id"),
                (fired.payload["account"] == own.actor, "2: an event came from another's account"),
                (number >= own.asked_at, "an event came from before its subscription"),
                (!was_ended, "3: an attempt that began after a revocation delivered an event"),
            ];
            checks.into_iter().for_each(|(holds, promise)| ledger.check(holds, promise));
            ledger.count("events delivered");
            Ok(())
        };
        Ok(self.attempt(receive).await.map_err(|_| "it failed")??)
    }
}

impl World {
    pub async fn run_triggers(seed: u64) -> Arc<Shared> {
        let mut world = Self::start(seed).await;
        for actor in 0..ACTORS {
            world.replicas[0].connect_with_key(actor, actor).await;
        }
        let steps = world.take_steps(seed, STEPS, |replica, number| tokio::spawn(replica.trigger_step(number))).await;
        // Back-offs last up to an hour.
        for _ in 0..150 {
            sleep(Duration::from_secs(60)).await;
            if steps.are_over() && world.shared.ledger().missing_events() == 0 {
                return world.shared;
            }
        }
        world.shared.ledger().check(false, "an event was skipped");
        world.shared
    }
}

impl Replica {
    async fn trigger_step(self, number: usize) -> Option<()> {
        let (kind, burst) = self.with(|ledger| (ledger.roll(100), 1 + ledger.roll(5)));
        let (actor, connection) = self.with(|ledger| ledger.pick(|ledger| &ledger.connections))?;
        let begin_ending = |what: &String| self.with(|ledger| ledger.endings_begun.insert(what.clone()));
        match kind {
            0..60 => self.with(|ledger| ledger.feeds.lengths[actor] += burst),
            60..88 => self.subscribe(actor, connection, format!("service{number}")).await?,
            88..93 => {
                let acknowledged = |own: &Subscribed| own.acknowledged.clone().filter(|_| own.actor == actor);
                let (id, _) = self.with(|ledger| ledger.feeds.subscriptions.values().find_map(acknowledged))?;
                begin_ending(&id);
                self.user(actor).cancel_subscription(&id).await.ok().map(|()| self.end(id))?;
            }
            93..99 => {
                begin_ending(&connection);
                self.user(actor).revoke(&connection).await.ok().map(|_| self.end(connection))?;
                self.connect_with_key(actor, number).await?;
            }
            _ => {
                let member = <[&str; 2]>::from(names(actor)).join("/");
                begin_ending(&member);
                self.end(member);
            }
        }
        Some(())
    }

    async fn subscribe(&self, actor: Actor, connection: String, service: String) -> Option<()> {
        let label = self.user(actor).connection(&connection).await.ok()?.label?;
        self.with(|ledger| {
            let own = Subscribed {
                actor,
                connection,
                asked_at: ledger.feeds.lengths[actor],
                acknowledged: None,
                delivered: BTreeMap::new(),
            };
            ledger.feeds.subscriptions.insert(service.clone(), own);
        });
        let id = self.user(actor).service(&service).subscribe(&format!("app__{label}.fed"), json!({})).await.ok()?.id;
        if !self.ports.has_stopped.load(Relaxed) {
            self.with(|ledger| {
                let length = ledger.feeds.lengths[actor];
                ledger.feeds.subscriptions.entry(service).and_modify(|own| own.acknowledged = Some((id, length)));
                ledger.count("subscriptions");
            });
        }
        Some(())
    }
}
