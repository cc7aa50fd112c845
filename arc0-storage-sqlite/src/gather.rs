//! Lets the reads that queue up while a thread is busy share one transaction, and the counts another. That
//! begins after each of them asked, so no answer is stale.
//!
//! A transaction and the switch to its thread cost several times what one more question in it does. So under load the first
//! question of a group lets the runtime's other ready tasks run, and add theirs, before a thread is woken.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use arc0_storage::StorageError;
use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::threads::Threads;

/// The task that hands a group to a thread may be on a runtime that has stalled. After this long, the next question does it.
const LONGEST_GATHERING: Duration = Duration::from_millis(2);

/// Gives one answer for each question.
pub(crate) type AnswerAll<Q, A> = fn(&mut Connection, &[Q]) -> rusqlite::Result<Vec<A>>;

#[derive(Debug)]
pub(crate) struct Gatherer<Q, A> {
    threads: Threads,
    answer_all: AnswerAll<Q, A>,
    group: Arc<Mutex<Group<Q, A>>>,
}

#[derive(Debug)]
struct Group<Q, A> {
    waiting: Vec<(Q, oneshot::Sender<Result<A, String>>)>,
    /// Since when it has gathered questions without a thread being told of them.
    gathering_since: Option<Instant>,
    /// Whether the last group had several questions.
    is_under_load: bool,
}

/// Hands the group to a thread when it is dropped, so that happens even if its task never runs.
struct Handover<Q: Send + 'static, A: Send + 'static>(Arc<Gatherer<Q, A>>);

impl<Q: Send + 'static, A: Send + 'static> Gatherer<Q, A> {
    pub(crate) fn new(threads: Threads, answer_all: AnswerAll<Q, A>) -> Arc<Self> {
        let group = Group { waiting: Vec::new(), gathering_since: None, is_under_load: false };
        Arc::new(Self { threads, answer_all, group: Arc::new(group.into()) })
    }

    pub(crate) async fn submit(self: &Arc<Self>, question: Q) -> Result<A, StorageError> {
        let (reply, answer) = oneshot::channel();
        let (waits_for_others, goes_now) = {
            let mut group = locked(&self.group);
            group.waiting.push((question, reply));
            let is_first = group.waiting.len() == 1;
            let is_overdue = group.gathering_since.is_some_and(|since| since.elapsed() > LONGEST_GATHERING);
            if is_first && group.is_under_load {
                group.gathering_since = Some(Instant::now());
            }
            (is_first && group.is_under_load, is_first || is_overdue)
        };
        if waits_for_others {
            let handover = Handover(self.clone());
            tokio::spawn(async move {
                tokio::task::yield_now().await;
                drop(handover);
            });
        } else if goes_now {
            self.hand_over();
        }
        answer.await.map_err(StorageError::new)?.map_err(StorageError::new)
    }

    fn hand_over(&self) {
        locked(&self.group).gathering_since = None;
        let (group, answer_all) = (self.group.clone(), self.answer_all);
        self.threads.spawn(move |connection| {
            let waiting = {
                let mut group = locked(&group);
                if group.waiting.is_empty() {
                    return;
                }
                (group.is_under_load, group.gathering_since) = (group.waiting.len() > 1, None);
                std::mem::take(&mut group.waiting)
            };
            // Skipping what nobody waits for lets a backlog clear at once.
            let (questions, replies): (Vec<Q>, Vec<_>) =
                waiting.into_iter().filter(|(_, reply)| !reply.is_closed()).unzip();
            match answer_all(connection, &questions) {
                Ok(answers) => replies.into_iter().zip(answers).for_each(|(reply, answer)| _ = reply.send(Ok(answer))),
                Err(error) => replies.into_iter().for_each(|reply| _ = reply.send(Err(error.to_string()))),
            }
        });
    }
}

impl<Q: Send + 'static, A: Send + 'static> Drop for Handover<Q, A> {
    fn drop(&mut self) {
        self.0.hand_over();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
