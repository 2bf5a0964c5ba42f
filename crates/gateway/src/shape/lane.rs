//! A bounded queue in front of a bounded number of workers.

use std::sync::Arc;

use contract::Failure;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(super) struct Lane {
    workers: Arc<Semaphore>,
    queue: Semaphore,
}

impl Lane {
    pub fn new(workers: usize, queue: usize) -> Lane {
        Lane { workers: Arc::new(Semaphore::new(workers)), queue: Semaphore::new(queue) }
    }

    pub async fn enter(&self) -> Result<OwnedSemaphorePermit, Failure> {
        let full = |_| Failure::at_capacity("Too many pages are waiting to be converted.");
        let _place = self.queue.try_acquire().map_err(full)?;
        Ok(self.workers.clone().acquire_owned().await.expect("the semaphore is never closed"))
    }

    /// Work that has begun keeps its turn to the end, even if the call is dropped.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = self.enter().await?;
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        match done.await.map_err(tokio::task::JoinError::try_into_panic) {
            Ok(result) => Ok(result),
            // The pipeline logs a panic under the call's id.
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Err(Err(_shutting_down)) => Err(Failure::internal()),
        }
    }
}

#[cfg(test)]
mod tests {
    use contract::Code;
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_full_queue_refuses_at_once_and_a_dropped_call_frees_its_place() {
        let lane = Lane::new(1, 1);
        let working = lane.enter().now_or_never().unwrap().unwrap();
        let mut waiting = Box::pin(lane.enter());
        assert!(waiting.as_mut().now_or_never().is_none());
        assert_eq!(lane.enter().now_or_never().unwrap().unwrap_err().code, Code::AtCapacity);
        drop((waiting, working));
        assert!(lane.enter().now_or_never().unwrap().is_ok());
    }
}
