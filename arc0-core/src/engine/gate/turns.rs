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

/// Has an entry only while a connection is in use.
#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<ConnectionId, Arc<Semaphore>>>);

pub(super) struct Turn<'a> {
    turns: &'a Turns,
    connection: &'a ConnectionId,
    permit: Option<OwnedSemaphorePermit>,
}

impl Turns {
    pub(super) async fn take<'a>(&'a self, connection: &'a ConnectionId, limits: &Limits) -> Result<Turn<'a>> {
        let queue = self
            .queues()
            .entry(connection.clone())
            .or_insert_with(|| Arc::new(Semaphore::new(limits.calls_at_once)))
            .clone();
        let mut turn = Turn { turns: self, connection, permit: None };
        turn.permit =
            tokio::time::timeout(limits.provider_timeout, queue.acquire_owned()).await.ok().and_then(Result::ok);
        if turn.permit.is_some() {
            return Ok(turn);
        }
        let message = format!(
            "{} earlier calls on this connection are still under way. Nothing was done. Try again later.",
            limits.calls_at_once
        );
        Err(Error::new(ErrorCode::RateLimited, message).retryable())
    }

    fn queues(&self) -> MutexGuard<'_, HashMap<ConnectionId, Arc<Semaphore>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queues = self.turns.queues();
        self.permit = None;
        if queues.get(self.connection).is_some_and(|queue| Arc::strong_count(queue) == 1) {
            queues.remove(self.connection);
        }
    }
}
