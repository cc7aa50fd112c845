//! Runs work in its caller's task, and gives it a task of its own only if the caller leaves before it has ended.

use std::{
    panic::AssertUnwindSafe,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::runtime::Handle;
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};
use tracing::{Instrument, Span};

use super::error::{Error, Result};

/// A future whose work goes on when it is dropped. That spares nearly every call the cost of a task.
///
/// The work makes no progress while the future is neither polled nor dropped. So this is only for a caller that does one or the
/// other at once, as an HTTP server does.
pub(crate) struct Finishing<T: Send + 'static> {
    /// `None` once it has ended.
    work: Option<BoxFuture<'static, Result<T>>>,
    /// Makes a shutdown wait for the work, wherever that runs.
    tracked: TaskTrackerToken,
    runtime: Handle,
    span: Span,
}

impl<T: Send + 'static> Finishing<T> {
    pub(crate) fn new(work: BoxFuture<'static, Result<T>>, tasks: &TaskTracker) -> Self {
        Self { work: Some(work), tracked: tasks.token(), runtime: Handle::current(), span: Span::current() }
    }
}

impl<T: Send + 'static> Future for Finishing<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let Some(work) = &mut self.work else { return Poll::Pending };
        let outcome = ready!(AssertUnwindSafe(work).catch_unwind().poll_unpin(context));
        self.work = None;
        Poll::Ready(outcome.unwrap_or_else(|_| Err(Error::internal("The call stopped unexpectedly.", "it panicked"))))
    }
}

impl<T: Send + 'static> Drop for Finishing<T> {
    fn drop(&mut self) {
        if let Some(work) = self.work.take() {
            self.tracked.task_tracker().spawn_on(work.instrument(self.span.clone()), &self.runtime);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_whose_caller_has_left_ends_before_a_shutdown_does() {
        let (tasks, (done, mut is_done)) = (TaskTracker::new(), tokio::sync::oneshot::channel());
        let work = async move {
            tokio::task::yield_now().await;
            Ok(done.send(()))
        };
        assert!(Finishing::new(work.boxed(), &tasks).now_or_never().is_none());
        tasks.close();
        tasks.wait().await;
        assert_eq!(is_done.try_recv(), Ok(()));
    }

    #[tokio::test]
    async fn a_panic_is_an_error_of_that_call() {
        let outcome = Finishing::<()>::new(async { panic!("in a test") }.boxed(), &TaskTracker::new()).await;
        assert!(outcome.unwrap_err().message().contains("stopped unexpectedly"));
    }
}
