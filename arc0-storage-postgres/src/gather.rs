//! Lets concurrent reads share a statement, and concurrent counts. The database spends far more on a
//! statement than on a row. Nobody waits for others to arrive: a group is whatever queued up during the last
//! one, and its statement begins after each of its members asked, so no answer is stale.

use std::{
    pin::pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use arc0_storage::StorageError;
use tokio::sync::{Mutex as Turn, oneshot};

const MAX_GROUP: usize = 256;
/// The next group waits no longer for a statement that is slow.
const HEAD_START: Duration = Duration::from_millis(20);

type Reply<A> = oneshot::Sender<Result<A, String>>;

pub(crate) struct Gatherer<Q, A> {
    forming: Mutex<Option<Arc<Group<Q, A>>>>,
    batch_lock: Turn<()>,
    /// Whether the last group had several members.
    is_under_load: AtomicBool,
}

type Group<Q, A> = Mutex<Vec<(Q, Reply<A>)>>;

impl<Q: Send + 'static, A: Send + 'static> Gatherer<Q, A> {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { forming: Mutex::default(), batch_lock: Turn::default(), is_under_load: false.into() })
    }

    /// `answer_all` gives one answer for each question. The first member's is the one that is used.
    pub(crate) async fn submit<F>(
        self: &Arc<Self>,
        question: Q,
        answer_all: impl FnOnce(Vec<Q>) -> F + Send + 'static,
    ) -> Result<A, StorageError>
    where
        F: Future<Output = Result<Vec<A>, StorageError>> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        if let Some(group) = self.join(question, reply) {
            tokio::spawn(self.clone().run(group, answer_all));
        }
        answer.await.map_err(StorageError::new)?.map_err(StorageError::new)
    }

    /// Returns the group if it is new.
    fn join(&self, question: Q, reply: Reply<A>) -> Option<Arc<Group<Q, A>>> {
        let mut forming = locked(&self.forming);
        // One that nothing else holds has lost its task, as when a runtime ends.
        if let Some(group) =
            forming.as_ref().filter(|group| Arc::strong_count(group) > 1 && locked(group).len() < MAX_GROUP)
        {
            locked(group).push((question, reply));
            return None;
        }
        Some(forming.insert(Arc::new(Mutex::new(vec![(question, reply)]))).clone())
    }

    async fn run<F>(self: Arc<Self>, group: Arc<Group<Q, A>>, answer_all: impl FnOnce(Vec<Q>) -> F)
    where
        F: Future<Output = Result<Vec<A>, StorageError>>,
    {
        let batch_lock = self.batch_lock.lock().await;
        if self.is_under_load.load(Relaxed) {
            // The runtime's other ready tasks run first, so that they can join.
            tokio::task::yield_now().await;
        }
        locked(&self.forming).take_if(|forming| Arc::ptr_eq(forming, &group));
        let (questions, mut replies): (Vec<Q>, Vec<Reply<A>>) =
            std::mem::take(&mut *locked(&group)).into_iter().unzip();
        self.is_under_load.store(questions.len() > 1, Relaxed);
        let mut answering = pin!(answer_all(questions));
        let in_time = tokio::time::timeout(HEAD_START, &mut answering).await;
        drop(batch_lock);
        let answers = match in_time {
            Ok(answers) => answers,
            Err(_) => tokio::select! {
                answers = answering => answers,
                // Dropping it cancels the statement.
                _ = futures_util::future::join_all(replies.iter_mut().map(Reply::closed)) => return,
            },
        };
        match answers {
            Ok(answers) => replies.into_iter().zip(answers).for_each(|(reply, answer)| _ = reply.send(Ok(answer))),
            Err(error) => replies.into_iter().for_each(|reply| _ = reply.send(Err(error.to_string()))),
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
