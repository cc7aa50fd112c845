//! Three replicas on one store, under a simulated clock. Any operation of the storage, the vault or the provider
//! may fail, stall, or succeed without saying so, and any replica may stop. Promises 2 to 7 of
//! `docs/security.md` are checked as things happen, and after every step.
//!
//! Usage: `simulation calls|triggers|users FIRST_SEED COUNT`. A seed fixes the steps and the dice. arc0's own ids and
//! back-offs are random, so a seed that fails may take a few runs to fail again.

mod ledger;
mod ports;
mod provider;
mod sign_in;
mod steps;
mod triggers;
mod users;
mod world;

use std::{
    collections::BTreeMap,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{ledger::Tally, world::World};

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
enum Subject {
    Calls,
    Triggers,
    Users,
}

fn main() -> ExitCode {
    const USAGE: &str = "usage: simulation calls|triggers|users FIRST_SEED COUNT";
    let mut arguments = std::env::args().skip(1);
    let subject = match arguments.next().as_deref() {
        Some("calls") => Subject::Calls,
        Some("triggers") => Subject::Triggers,
        Some("users") => Subject::Users,
        _ => panic!("{USAGE}"),
    };
    let mut numbers = arguments.map(|number| number.parse::<u64>().expect(USAGE));
    let (first, count) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(100));
    let (failed, tally) = simulate(subject, first..first + count);
    println!("{} of {count} seeds broke a promise. {tally:#?}", failed.len());
    ExitCode::from(u8::from(!failed.is_empty()))
}

fn simulate(subject: Subject, seeds: std::ops::Range<u64>) -> (Vec<u64>, Tally) {
    let (mut failed, mut all) = (Vec::new(), BTreeMap::new());
    // A panic in a task would otherwise pass for one more failure.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| (HAS_PANICKED.store(true, Relaxed), print(panic)).1));
    for seed in seeds {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build().unwrap();
        let world = match subject {
            Subject::Calls => runtime.block_on(World::run(seed)),
            Subject::Triggers => runtime.block_on(World::run_triggers(seed)),
            Subject::Users => runtime.block_on(World::run_users(seed)),
        };
        let mut ledger = world.ledger();
        ledger.check(!HAS_PANICKED.swap(false, Relaxed), "something panicked");
        if let Some(broken) = ledger.broken.first() {
            println!("seed {seed}: {broken}");
            failed.push(seed);
        }
        ledger.tally.iter().for_each(|(what, count)| *all.entry(*what).or_default() += count);
    }
    (failed, all)
}

#[test]
fn a_quick_set_of_seeds_breaks_no_promise() {
    let (failed, tally) = simulate(Subject::Calls, 0..40);
    assert_eq!(failed, [0; 0]);
    for what in [
        "approved calls made",
        "faults",
        "links redeemed",
        "refreshes",
        "replicas stopped",
        "revocations",
        "writes made",
    ] {
        assert!(tally.get(what) > Some(&0), "the simulation never got to any {what}");
    }
}

#[test]
fn a_quick_set_of_seeds_skips_no_event_and_delivers_none_after_a_revocation() {
    let (failed, tally) = simulate(Subject::Triggers, 0..20);
    assert_eq!(failed, [0; 0]);
    for what in ["events delivered", "faults", "replicas stopped", "revocations", "subscriptions"] {
        assert!(tally.get(what) > Some(&0), "the simulation never got to any {what}");
    }
}

#[test]
fn a_quick_set_of_seeds_keeps_files_to_their_owners_and_erases_without_a_trace() {
    let (failed, tally) = simulate(Subject::Users, 0..20);
    assert_eq!(failed, [0; 0]);
    for what in ["clients refreshed", "erasures", "faults", "files read", "files stored", "revocations", "sign-ins"] {
        assert!(tally.get(what) > Some(&0), "the simulation never got to any {what}");
    }
}
