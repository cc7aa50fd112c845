//! Bounds the memory and CPU that large replies take on one replica.
//!
//! A user can connect a server of their own, many times over, and have it send 8 MiB and then hang, or never stop. So
//! before more than [`SMALL_BYTES`] of a reply is read, memory for all of it is reserved from its [share](shares) of
//! one budget. Until then it waits unread. It is then read at a set pace, and parsed off the runtime's threads.

mod shares;
#[cfg(test)]
mod tests;
mod threads;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until},
};

use self::{
    shares::{Claimant, UsageCounts},
    threads::ParsingThreads,
};
use super::NetError;
use crate::{
    base::{error::Result, ids::ProjectId},
    model::connection::Owner,
};

/// A reply of up to this size needs no reservation, and is parsed where it is read.
pub(crate) const SMALL_BYTES: usize = 256 << 10;
const CAPACITY_BYTES: usize = 192 << 20;
const BYTES_A_MILLISECOND: usize = 32 << 10;
/// A reply that waits may hold its first [`SMALL_BYTES`], so their number is bounded too. A project may have half of
/// these, and an owner a quarter.
const MAX_WAITING: usize = 1_024;

/// The budget of one replica.
#[derive(Clone, Default)]
pub(crate) struct ReplyBudget {
    ledger: Arc<Mutex<Ledger>>,
    parsing: Arc<ParsingThreads>,
}

#[derive(Default)]
struct Ledger {
    reserved_bytes: UsageCounts,
    waiting_replies: UsageCounts,
    /// By ticket, so in the order of arrival.
    waiters: BTreeMap<u64, Waiter>,
    next_ticket: u64,
}

struct Waiter {
    claimant: Arc<Claimant>,
    bytes: usize,
    wake: oneshot::Sender<()>,
}

/// Memory that is reserved or waited for. Dropping it gives back the memory, or the place in the queue.
struct Reservation {
    budget: ReplyBudget,
    ticket: u64,
    claimant: Arc<Claimant>,
    bytes: usize,
}

/// One operation's use of the budget. Its replies share one reservation, which lasts until the operation's result has
/// been cut to size. The default is for a request that is made for no connection, and never waits.
#[derive(Clone, Default)]
pub(crate) struct Allowance {
    operation: Option<Arc<BudgetedOperation>>,
    /// When this reply was first allowed past [`SMALL_BYTES`].
    paced_from: Option<Instant>,
}

struct BudgetedOperation {
    budget: ReplyBudget,
    claimant: Arc<Claimant>,
    reservation: tokio::sync::Mutex<Option<Reservation>>,
}

impl ReplyBudget {
    pub(crate) fn allowance(&self, project: &ProjectId, owner: &Owner, server: &str) -> Allowance {
        let claimant = Arc::new(Claimant { project: project.clone(), owner: owner.clone(), server: server.into() });
        let operation = BudgetedOperation { budget: self.clone(), claimant, reservation: Default::default() };
        Allowance { operation: Some(Arc::new(operation)), paced_from: None }
    }

    /// Does CPU work on this many bytes: in place if they are few, and otherwise on the threads for that. Returns `None`
    /// if it panicked there.
    pub(crate) async fn process<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        if bytes <= SMALL_BYTES { Some(work()) } else { self.parsing.run(work).await }
    }

    async fn reserve(&self, claimant: &Arc<Claimant>, bytes: usize) -> Result<Reservation, NetError> {
        let (wake, woken) = oneshot::channel();
        let ticket = self.ledger().enqueue(Waiter { claimant: claimant.clone(), bytes, wake })?;
        let reservation = Reservation { budget: self.clone(), ticket, claimant: claimant.clone(), bytes };
        // The sender is dropped unused only together with the reservation.
        let _ = woken.await;
        Ok(reservation)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    fn enqueue(&mut self, waiter: Waiter) -> Result<u64, NetError> {
        self.next_ticket += 1;
        // Whoever waits has no share just now, so this passes nobody who could go.
        if self.reserved_bytes.of(&waiter.claimant).has_share_of(CAPACITY_BYTES) {
            self.grant(waiter);
            return Ok(self.next_ticket);
        }
        let waiting = self.waiting_replies.of(&waiter.claimant);
        if waiting.replica >= MAX_WAITING || waiting.project >= MAX_WAITING / 2 || waiting.owner >= MAX_WAITING / 4 {
            return Err(NetError::Interrupted("too many large replies are waiting to be read".into()));
        }
        self.waiting_replies.add(&waiter.claimant, 1);
        self.waiters.insert(self.next_ticket, waiter);
        Ok(self.next_ticket)
    }

    fn dequeue(&mut self, ticket: u64) -> Option<Waiter> {
        let waiter = self.waiters.remove(&ticket)?;
        self.waiting_replies.subtract(&waiter.claimant, 1);
        Some(waiter)
    }

    fn grant(&mut self, waiter: Waiter) {
        self.reserved_bytes.add(&waiter.claimant, waiter.bytes);
        // A waiter that has just left gives the memory back when its reservation is dropped.
        let _ = waiter.wake.send(());
    }

    /// Of the waiters that have a share, the one whose project and then whose owner holds the least.
    fn next_in_turn(&self) -> Option<u64> {
        let held = self.waiters.iter().map(|(ticket, waiter)| (*ticket, self.reserved_bytes.of(&waiter.claimant)));
        held.filter(|(_, held)| held.has_share_of(CAPACITY_BYTES))
            .min_by_key(|(_, held)| (held.project, held.owner))
            .map(|(ticket, _)| ticket)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger();
        if ledger.dequeue(self.ticket).is_some() {
            return;
        }
        ledger.reserved_bytes.subtract(&self.claimant, self.bytes);
        while let Some(waiter) = ledger.next_in_turn().and_then(|ticket| ledger.dequeue(ticket)) {
            ledger.grant(waiter);
        }
    }
}

impl Allowance {
    /// Waits until a reply that has `read` bytes so far, and may grow to `most`, may be read further.
    pub(crate) async fn wait_to_read(&mut self, read: usize, most: usize) -> Result<(), NetError> {
        if read <= SMALL_BYTES || self.operation.is_none() {
            return Ok(());
        }
        self.reserve(most).await?;
        let began = *self.paced_from.get_or_insert_with(Instant::now);
        let due = began + Duration::from_millis(((read - SMALL_BYTES) / BYTES_A_MILLISECOND) as u64);
        if Instant::now() < due {
            sleep_until(due).await;
        }
        Ok(())
    }

    /// Waits until the operation has reserved at least this much, unless that is small.
    pub(crate) async fn reserve(&self, bytes: usize) -> Result<(), NetError> {
        let Some(operation) = &self.operation else { return Ok(()) };
        let mut reservation = operation.reservation.lock().await;
        if bytes > reservation.as_ref().map_or(SMALL_BYTES, |held| held.bytes) {
            // Operations that each kept some memory while they waited for more could wait for each other.
            *reservation = None;
            *reservation = Some(operation.budget.reserve(&operation.claimant, bytes).await?);
        }
        Ok(())
    }

    /// Does CPU work on a reply of this size: in place if it is small, and otherwise on a thread for blocking work.
    pub(crate) async fn process<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, NetError> {
        if bytes <= SMALL_BYTES {
            return Ok(work());
        }
        // The thread goes on if the call is dropped, so it holds the reservation until its result is taken.
        let held = self.clone();
        let work = move || (work(), held);
        let done = match &self.operation {
            Some(operation) => operation.budget.process(bytes, work).await,
            None => tokio::task::spawn_blocking(work).await.ok(),
        };
        done.map(|(result, _held)| result).ok_or_else(|| NetError::Interrupted("the reply could not be parsed".into()))
    }
}
