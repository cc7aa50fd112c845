//! One run: its replicas, its steps, and what must hold of the store after each.

use std::{
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use arc0_core::{Arc0, ConnectionInfo, ConnectionStatus, LocalVault};
use arc0_storage_memory::MemoryStorage;
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep},
};

use crate::{
    ledger::{Actor, Ledger},
    ports::Ports,
    provider::token_endpoint,
    steps::Replica,
    users::erasure_names,
};

pub const STEPS: usize = 80;
pub const ACTORS: usize = 4;
const PROJECTS: [&str; 2] = ["one", "two"];

pub struct Shared {
    pub storage: MemoryStorage,
    pub vault: LocalVault,
    pub token_url: String,
    began: Instant,
    skipped_seconds: AtomicU64,
    ledger: Mutex<Ledger>,
}

pub struct World {
    pub shared: Arc<Shared>,
    pub replicas: Vec<Replica>,
    /// Reads the store with no faults.
    observer: Arc0,
}

/// The steps of a run, each with the flag that says whether its replica has stopped.
pub struct Steps(Vec<(Arc<AtomicBool>, JoinHandle<Option<()>>)>);

impl Steps {
    pub fn are_over(&self) -> bool {
        self.0.iter().all(|(has_stopped, step)| has_stopped.load(Relaxed) || step.is_finished())
    }
}

/// The project and the user. Both projects have the same two user ids.
pub fn names(actor: Actor) -> (&'static str, &'static str) {
    (PROJECTS[actor / 2], ["ann", "bob"][actor % 2])
}

impl Shared {
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    /// Moves arc0's clock ahead, without running the timers of the time between.
    pub fn skip(&self, time: Duration) {
        self.skipped_seconds.fetch_add(time.as_secs(), Relaxed);
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed() + Duration::from_secs(self.skipped_seconds.load(Relaxed))
    }
}

impl World {
    pub async fn run(seed: u64) -> Arc<Shared> {
        let mut world = Self::start(seed).await;
        for actor in 0..ACTORS {
            world.replicas[0].issue_key(actor).await;
            world.replicas[0].connect_by_link(actor, actor, "oauth").await;
        }
        let steps = world.take_steps(seed, STEPS - ACTORS, |replica, number| tokio::spawn(replica.step(number))).await;
        for _ in 0..60 {
            sleep(Duration::from_secs(60)).await;
            if steps.are_over()
                && world.check_store().await.iter().all(|connection| connection.status != ConnectionStatus::Revoking)
            {
                return world.shared;
            }
        }
        world.shared.ledger().check(false, "3: a revocation or a step was not finished an hour after the last fault");
        world.shared
    }

    /// Starts `count` steps on random replicas, under the seed's rate of faults. The faults end with the last.
    pub async fn take_steps(
        &mut self,
        seed: u64,
        count: usize,
        start: impl Fn(Replica, usize) -> JoinHandle<Option<()>>,
    ) -> Steps {
        self.shared.ledger().fault_rate = [0, 2, 5, 15][seed as usize % 4];
        let mut steps = Vec::new();
        for step in 0..count {
            let (replica, stops, gap) = {
                let mut ledger = self.shared.ledger();
                (ledger.roll(3), ledger.roll(50) == 0, [0, 0, 0, 3, 10, 300, 2_000, 15_000][ledger.roll(8)])
            };
            if stops {
                self.replicas[replica].ports.has_stopped.store(true, Relaxed);
                self.replicas[replica] = Replica::start(&self.shared).await;
                self.shared.ledger().count("replicas stopped");
            }
            let replica = self.replicas[replica].clone();
            steps.push((replica.ports.has_stopped.clone(), start(replica, ACTORS + step)));
            sleep(Duration::from_millis(gap)).await;
            self.check_store().await;
        }
        self.shared.ledger().fault_rate = 0;
        Steps(steps)
    }

    pub async fn start(seed: u64) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let shared = Arc::new(Shared {
            storage: MemoryStorage::new(),
            vault: LocalVault::ephemeral(),
            token_url: format!("http://{}/", listener.local_addr().unwrap()),
            began: Instant::now(),
            skipped_seconds: 0.into(),
            ledger: Ledger::new(seed).into(),
        });
        let own = shared.clone();
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(move |body: String| token_endpoint(own, body)))
                .into_future(),
        );
        let ports = Ports { shared: shared.clone(), has_stopped: Arc::default() };
        let builder = Arc0::builder("http://localhost").storage(shared.storage.clone()).vault(shared.vault.clone());
        let observer = builder.clock(ports.clone()).app(ports).without_worker().build().await.unwrap();
        let replicas = futures_util::future::join_all((0..3).map(|_| Replica::start(&shared))).await;
        Self { shared, replicas, observer }
    }

    async fn check_store(&self) -> Vec<ConnectionInfo> {
        let (acknowledged, ended) = {
            let ledger = self.shared.ledger();
            (ledger.connections.clone(), ledger.ended.clone())
        };
        let mut all = Vec::new();
        for actor in 0..ACTORS {
            let (project, user) = names(actor);
            let own = self.observer.project(project).user(user).connections().await.unwrap();
            let keys = self.observer.project(project).user(user).keys().await.unwrap();
            let mut ledger = self.shared.ledger();
            ledger.check(keys.iter().all(|key| !ended.contains(key.id.as_str())), "3: a revoked key came back");
            for (_, id) in acknowledged.iter().filter(|(owner, _)| *owner == actor) {
                let is_kept = own.iter().any(|connection| connection.id == id.as_str());
                let may_be_erased = ledger.may_have_ended(&erasure_names(actor));
                ledger.check(is_kept || may_be_erased, "a connection that was acknowledged is lost");
            }
            for connection in &own {
                let is_live =
                    matches!(connection.status, ConnectionStatus::Active | ConnectionStatus::ReconnectRequired);
                ledger.check(!is_live || !ended.contains(connection.id.as_str()), "3: a revoked connection came back");
                ledger.check(
                    own.iter().filter(|other| other.label == connection.label).count() == 1,
                    "4: a link worked twice",
                );
                ledger.check(
                    connection.account.as_ref().is_none_or(|account| *account == actor.to_string()),
                    "5: a connection has another's account",
                );
            }
            all.extend(own);
        }
        all
    }
}
