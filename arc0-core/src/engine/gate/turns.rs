//! Bounds the calls that are under way on one connection, and so what a provider that hangs can make a
//! replica hold.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::types::{
    error::{Error, ErrorCode, Result},
    ids::ConnectionId,
    limits::Limits,
};

/// How many calls may be under way or waiting, for each that may be under way.
const QUEUE_LENGTH: usize = 4;

/// Has an entry only while a connection is in use.
#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<ConnectionId, Arc<Semaphore>>>);

pub(super) struct Turn<'a> {
    turns: &'a Turns,
    connection: ConnectionId,
    permit: Option<OwnedSemaphorePermit>,
    /// What was read before the wait may no longer hold.
    pub(super) has_waited: bool,
}

impl Turns {
    /// The wait is short, so that no write goes out after its client has given up on it.
    pub(super) async fn take(&self, connection: &ConnectionId, limits: &Limits) -> Result<Turn<'_>> {
        let queue = self
            .queues()
            .entry(connection.clone())
            .or_insert_with(|| Arc::new(Semaphore::new(limits.calls_at_once)))
            .clone();
        let permit = queue.clone().try_acquire_owned().ok();
        let mut turn = Turn { turns: self, connection: connection.clone(), has_waited: permit.is_none(), permit };
        // Each call holds the queue once, and so does the map.
        if turn.has_waited && Arc::strong_count(&queue) <= QUEUE_LENGTH * limits.calls_at_once + 1 {
            turn.permit = tokio::time::timeout(limits.provider_timeout / 6, queue.acquire_owned())
                .await
                .ok()
                .and_then(Result::ok);
        } else {
            drop(queue);
        }
        if turn.permit.is_some() {
            return Ok(turn);
        }
        let message = "Too many calls on this connection are under way. Nothing was done. Wait retryAfterSeconds.";
        Err(Error::new(ErrorCode::RateLimited, message).retryable().with_detail("retryAfterSeconds", 1))
    }

    fn queues(&self) -> MutexGuard<'_, HashMap<ConnectionId, Arc<Semaphore>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queues = self.turns.queues();
        self.permit = None;
        if queues.get(&self.connection).is_some_and(|queue| Arc::strong_count(queue) == 1) {
            queues.remove(&self.connection);
        }
    }
}
