//! SQLite blocks, so each connection lives on a thread of its own and never on the async runtime.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use arc0_core::storage::StorageError;
use rusqlite::Connection;
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce(&mut Connection) + Send>;

pub(crate) type Reply<T> = oneshot::Sender<Result<T, StorageError>>;

/// What waits for one job to take it all.
#[derive(Debug)]
pub(crate) struct Waiting<T>(Arc<Mutex<Vec<T>>>);

/// Threads that share one queue. They end when the last clone is dropped.
#[derive(Clone, Debug)]
pub(crate) struct Threads(mpsc::Sender<Job>);

impl Threads {
    pub(crate) fn start(connections: Vec<Connection>) -> std::io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let queue = Arc::new(Mutex::new(queue));
        for mut connection in connections {
            let queue = queue.clone();
            let next = move || queue.lock().ok()?.recv().ok();
            std::thread::Builder::new()
                .name("arc0-sqlite".into())
                .spawn(move || std::iter::from_fn(next).for_each(|job| job(&mut connection)))?;
        }
        Ok(Self(jobs))
    }

    pub(crate) fn spawn(&self, job: impl FnOnce(&mut Connection) + Send + 'static) -> Result<(), StorageError> {
        self.0.send(Box::new(job)).map_err(|_| stopped())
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
        self.spawn(job)?;
        answer.await.map_err(|_| stopped())?.map_err(StorageError::new)
    }
}

impl<T> Waiting<T> {
    /// Whether it is the first, so that a job must be sent for it.
    pub(crate) fn push(&self, item: T) -> bool {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        items.push(item);
        items.len() == 1
    }

    pub(crate) fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Clone for Waiting<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

fn stopped() -> StorageError {
    StorageError::new("the SQLite thread has stopped")
}
