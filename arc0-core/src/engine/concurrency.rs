//! Bounds the work that is under way for one connection or one project, and so what a provider that hangs or a costly
//! policy can make a replica hold.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::base::error::{Error, ErrorCode, Result};

/// A queue for each key. It has an entry only while that key is in use.
pub(crate) struct ConcurrencyLimiter<K>(Mutex<HashMap<K, Arc<Semaphore>>>);

/// How much one key may have under way and waiting.
#[derive(Clone, Copy)]
pub(crate) struct ConcurrencyLimit {
    pub(crate) at_once: usize,
    pub(crate) waiting: usize,
    pub(crate) wait: Duration,
}

pub(crate) struct ConcurrencyPermit<'a, K: Eq + Hash> {
    limiter: &'a ConcurrencyLimiter<K>,
    key: K,
    permit: Option<OwnedSemaphorePermit>,
    /// What was read before the wait may no longer hold.
    pub(crate) has_waited: bool,
}

impl<K: Clone + Eq + Hash> ConcurrencyLimiter<K> {
    /// `None` if too many wait already, or the wait is over.
    pub(crate) async fn acquire(
        &self,
        key: &K,
        ConcurrencyLimit { at_once, waiting, wait }: ConcurrencyLimit,
    ) -> Option<ConcurrencyPermit<'_, K>> {
        let queue = self.queues().entry(key.clone()).or_insert_with(|| Arc::new(Semaphore::new(at_once))).clone();
        let permit = queue.clone().try_acquire_owned().ok();
        let mut ticket = ConcurrencyPermit { limiter: self, key: key.clone(), has_waited: permit.is_none(), permit };
        // Each call holds the queue once, and so does the map.
        if ticket.has_waited && Arc::strong_count(&queue) <= at_once + waiting + 1 {
            ticket.permit = tokio::time::timeout(wait, queue.acquire_owned()).await.ok().and_then(Result::ok);
        } else {
            drop(queue);
        }
        ticket.permit.is_some().then_some(ticket)
    }
}

impl<K> ConcurrencyLimiter<K> {
    fn queues(&self) -> MutexGuard<'_, HashMap<K, Arc<Semaphore>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K> Default for ConcurrencyLimiter<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash> Drop for ConcurrencyPermit<'_, K> {
    fn drop(&mut self) {
        let mut queues = self.limiter.queues();
        self.permit = None;
        if queues.get(&self.key).is_some_and(|queue| Arc::strong_count(queue) == 1) {
            queues.remove(&self.key);
        }
    }
}

/// The refusal for a call that got no permit.
pub(crate) fn too_busy(why: &str) -> Error {
    let message = format!("{why} Nothing was done. Wait retryAfterSeconds.");
    Error::new(ErrorCode::RateLimited, message).retryable().with_detail("retryAfterSeconds", 1)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::{ConcurrencyLimit, ConcurrencyLimiter};

    #[tokio::test]
    async fn a_full_key_refuses_after_the_wait_and_leaves_other_keys_alone() {
        tokio::time::pause();
        let limiter = ConcurrencyLimiter::default();
        let limit = ConcurrencyLimit { at_once: 1, waiting: 1, wait: Duration::from_secs(5) };
        let held = limiter.acquire(&"a", limit).await.unwrap();
        assert!(limiter.acquire(&"a", limit).await.is_none() && limiter.acquire(&"b", limit).await.is_some());
        drop(held);
        assert!(limiter.acquire(&"a", limit).await.is_some());
    }
}
