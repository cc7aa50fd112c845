//! Lets concurrent calls share a commit. Each call still waits until its own part is durable, and none waits for others to
//! arrive: a batch is whatever queued up during the last one.

use std::{
    collections::VecDeque,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{Store, change::Change};
use crate::base::error::{Error, Result};

const MAX_BATCH: usize = 500;
const MAX_WAITING: usize = 20_000;

/// Commits items of one sort in batches.
pub(crate) struct Batcher<T> {
    store: Arc<Store>,
    make_change: fn(Vec<T>) -> Change<'static>,
    queue: Mutex<Queue<T>>,
}

type Waiter = oneshot::Sender<Result<()>>;

struct Queue<T> {
    waiting: VecDeque<(T, Waiter)>,
    has_writer: bool,
}

/// The one future that commits batches.
struct Writer<T> {
    batcher: Arc<Batcher<T>>,
    is_done: bool,
}

impl<T: Send + 'static> Batcher<T> {
    pub(crate) fn new(store: Arc<Store>, make_change: fn(Vec<T>) -> Change<'static>) -> Arc<Self> {
        let queue = Mutex::new(Queue { waiting: VecDeque::new(), has_writer: false });
        Arc::new(Self { store, make_change, queue })
    }

    /// Returns the outcome of the commit that the item is in.
    pub(crate) async fn commit(self: &Arc<Self>, item: T) -> Result<()> {
        let (waiter, mut outcome) = oneshot::channel();
        let has_writer = {
            let mut queue = self.queue();
            if queue.waiting.len() >= MAX_WAITING {
                return Err(Error::unavailable("storage", "too many commits are waiting"));
            }
            queue.waiting.push_back((item, waiter));
            std::mem::replace(&mut queue.has_writer, true)
        };
        if !has_writer {
            self.start_writer();
        }
        if let Ok(outcome) = outcome.try_recv() {
            return outcome;
        }
        // It may have to wait for the batch before its own, too.
        match tokio::time::timeout(2 * self.store.env.limits.backend_timeout, outcome).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err(Error::unavailable("storage", "a commit got no answer in time")),
        }
    }

    /// Begins the first commit here. A task takes over only if that has to wait, so no call depends on another's caller.
    fn start_writer(self: &Arc<Self>) {
        let writer = Writer { batcher: self.clone(), is_done: false };
        let mut writing = Box::pin(AssertUnwindSafe(writer.write_all()).catch_unwind());
        if writing.as_mut().now_or_never().is_none() {
            self.store.env.tasks.spawn(writing);
        }
    }
}

impl<T> Batcher<T> {
    fn queue(&self) -> MutexGuard<'_, Queue<T>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Writer<T> {
    async fn write_all(mut self) {
        while !self.is_done {
            let (items, waiters): (Vec<T>, Vec<Waiter>) = {
                let waiting = &mut self.batcher.queue().waiting;
                waiting.drain(..waiting.len().min(MAX_BATCH)).unzip()
            };
            let outcome = self.batcher.store.commit((self.batcher.make_change)(items)).await;
            for waiter in waiters {
                let _ = waiter.send(outcome.as_ref().copied().map_err(Error::without_source));
            }
            self.end_if_idle();
            if !self.is_done {
                // The calls that are ready run first, so that they can join the next batch.
                tokio::task::yield_now().await;
            }
        }
    }

    fn end_if_idle(&mut self) {
        let mut queue = self.batcher.queue();
        self.is_done = queue.waiting.is_empty();
        queue.has_writer = !self.is_done;
    }
}

/// A store that panics fails the calls that wait, and not every call after them.
impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        if !self.is_done {
            *self.batcher.queue() = Queue { waiting: VecDeque::new(), has_writer: false };
        }
    }
}
