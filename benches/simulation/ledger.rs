//! What has really happened, kept outside arc0, and the dice.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use arc0_core::Url;

/// How often each kind of thing happened, to show that the checks had something to check.
pub type Tally = BTreeMap<&'static str, u64>;

/// One user of one project. Each has an account at the provider with the same number.
pub type Actor = usize;

#[derive(Default)]
pub struct Ledger {
    dice: u64,
    /// In a hundred operations.
    pub fault_rate: u64,
    pub broken: Vec<String>,
    pub tally: Tally,
    /// Each key, connection, membership, grant or file whose end was acknowledged, and each such erasure.
    pub ended: BTreeSet<String>,
    /// All that someone has set out to end, whether or not that was acknowledged.
    pub endings_begun: BTreeSet<String>,
    pub kinds_written: BTreeSet<String>,
    pub connections: Vec<(Actor, String)>,
    /// The owner, the id and the secret.
    pub keys: Vec<(Actor, String, String)>,
    pub links: Vec<(Actor, Url)>,
    pub redeemed: BTreeSet<Url>,
    pub calls: Vec<Call>,
    /// The id, and which call it holds.
    pub approvals: Vec<(String, usize)>,
    pub grants: Vec<Grant>,
    pub feeds: crate::triggers::Feeds,
    pub users: crate::users::Users,
}

pub struct Call {
    pub actor: Actor,
    pub key: String,
    /// What had ended when it began or, if it was held, when someone first set out to approve it.
    pub ended_before: Option<BTreeSet<String>>,
    pub made: usize,
}

pub struct Grant {
    pub actor: Actor,
    /// Each refresh moves it on, and only the newest refresh token works.
    pub generation: u64,
    pub is_ended: bool,
    pub is_refreshing: bool,
}

pub enum Fate {
    Works,
    Fails,
    Stalls(Duration),
    /// It is done after this long, and its answer is lost.
    Unanswered(Duration),
}

impl Ledger {
    pub fn new(seed: u64) -> Self {
        Self { dice: seed, ..Self::default() }
    }

    /// SplitMix64.
    pub fn roll(&mut self, sides: usize) -> usize {
        self.dice = self.dice.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.dice ^ self.dice >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % sides as u64) as usize
    }

    /// One of a list, and most often one of its newest.
    pub fn pick<T: Clone>(&mut self, list: impl Fn(&Self) -> &Vec<T>) -> Option<T> {
        let reach = if self.roll(2) == 0 { 3 } else { usize::MAX }.min(list(self).len()).max(1);
        let back = self.roll(reach);
        list(self).iter().rev().nth(back).cloned()
    }

    pub fn fate(&mut self) -> Fate {
        if self.roll(100) as u64 >= self.fault_rate {
            return Fate::Works;
        }
        self.count("faults");
        // The last two are past the wait for storage and the vault, and past that for a provider.
        let wait = Duration::from_millis([0, 0, 50, 50, 3_000, 3_000, 12_000, 45_000][self.roll(8)]);
        match self.roll(3) {
            0 => Fate::Fails,
            1 => Fate::Stalls(wait),
            _ => Fate::Unanswered(wait),
        }
    }

    pub fn has_ended(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.ended.contains(name))
    }

    pub fn may_have_ended(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.endings_begun.contains(name))
    }

    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    pub fn check(&mut self, holds: bool, promise: &str) {
        self.broken.extend((!holds).then(|| promise.to_owned()));
    }
}
