//! SQLite blocks, so each connection lives on a thread of its own and never on the async runtime.

use std::{
    collections::VecDeque,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread::JoinHandle,
};

use arc0_storage::StorageError;
use rusqlite::Connection;
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce(&mut Connection) + Send>;

/// Threads that share one queue. Dropping the last clone waits until they have closed their connections.
#[derive(Clone)]
pub(crate) struct Threads(Arc<RunningThreads>);

/// Joins its threads when it is dropped. SQLite moves its log into the file as the last connection closes, and a
/// process that exits must not get ahead of that.
struct RunningThreads {
    queue: Arc<Queue>,
    handles: Vec<JoinHandle<()>>,
}

/// A job wakes one thread, and no thread spins while it waits.
#[derive(Default)]
struct Queue {
    state: Mutex<QueueState>,
    has_changed: Condvar,
}

#[derive(Default)]
struct QueueState {
    jobs: VecDeque<Job>,
    idle_threads: usize,
    is_closed: bool,
}

impl Queue {
    fn state(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a job. Returns `None` once the queue is closed and empty.
    fn next(&self) -> Option<Job> {
        let mut state = self.state();
        state.idle_threads += 1;
        let waiting = self.has_changed.wait_while(state, |state| state.jobs.is_empty() && !state.is_closed);
        let mut state = waiting.unwrap_or_else(PoisonError::into_inner);
        state.idle_threads -= 1;
        state.jobs.pop_front()
    }
}

impl Drop for RunningThreads {
    fn drop(&mut self) {
        self.queue.state().is_closed = true;
        self.queue.has_changed.notify_all();
        self.handles.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Threads {
    pub(crate) fn start(connections: Vec<Connection>) -> std::io::Result<Self> {
        let mut running = RunningThreads { queue: Arc::default(), handles: Vec::new() };
        for mut connection in connections {
            let queue = running.queue.clone();
            let serve = move || {
                while let Some(job) = queue.next() {
                    // A job that panics drops its reply, which fails only those who wait for it.
                    let _ = catch_unwind(AssertUnwindSafe(|| job(&mut connection)));
                }
            };
            running.handles.push(std::thread::Builder::new().name("arc0-sqlite".into()).spawn(serve)?);
        }
        Ok(Self(Arc::new(running)))
    }

    pub(crate) fn spawn(&self, job: impl FnOnce(&mut Connection) + Send + 'static) {
        let queue = &self.0.queue;
        let has_idle_thread = {
            let mut state = queue.state();
            state.jobs.push_back(Box::new(job));
            state.idle_threads > 0
        };
        if has_idle_thread {
            queue.has_changed.notify_one();
        }
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StorageError> {
        let (reply, answer) = oneshot::channel();
        let job = move |connection: &mut Connection| {
            // Skipping what nobody waits for lets a backlog clear at once.
            if !reply.is_closed() {
                let _ = reply.send(work(connection));
            }
        };
        self.spawn(job);
        answer.await.map_err(StorageError::new)?.map_err(StorageError::new)
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Threads").field(&self.0.handles.len()).finish()
    }
}
