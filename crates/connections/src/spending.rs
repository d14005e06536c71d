//! Steps that spend a single-use value, and so must not lose what they get for it.

use std::{panic::resume_unwind, sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::StoreError;
use novo_signing::Digest;
use parking_lot::Mutex;
use tokio::{
    task::{JoinError, JoinHandle},
    time::sleep,
};

use crate::{CallbackError, Connections, Landing};

const SAVE_ATTEMPTS: u32 = 5;
const SAVE_PAUSE: Duration = Duration::from_secs(1);
/// How long a page is kept for a browser that left before it came.
const UNSEEN_LIFETIME: Duration = Duration::from_mins(5);
const MAX_UNSEEN: u64 = 256;

type Step = JoinHandle<Result<Landing, CallbackError>>;

/// The steps whose browser left, by the digest of what it had presented.
pub(crate) struct UnseenLandings(Cache<Digest, Arc<Mutex<Option<Step>>>>);

impl UnseenLandings {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().max_capacity(MAX_UNSEEN).time_to_live(UNSEEN_LIFETIME).build())
    }
}

/// A browser that waits for a step. If it is dropped first, the step is kept for its return.
struct Waiting<'a> {
    unseen: &'a UnseenLandings,
    presented: Digest,
    step: Option<Step>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.step.is_some() {
            self.unseen.0.insert(self.presented, Arc::new(Mutex::new(self.step.take())));
        }
    }
}

impl Connections {
    /// Waits for each step that is under way, and starts no further refresh of a person's token.
    /// Stopping in the middle of one would lose an authorization or a new App's keys.
    pub async fn shutdown(&self) {
        self.spending.close();
        if !self.spending.is_empty() {
            tracing::info!("waiting for GitHub to finish a person's authorization");
        }
        self.spending.wait().await;
    }

    pub(crate) fn is_shutting_down(&self) -> bool {
        self.spending.is_closed()
    }

    /// Runs `step` to its end even if the caller leaves.
    pub(crate) async fn uninterrupted<T: Send + 'static>(
        &self,
        step: impl Future<Output = T> + Send + 'static,
    ) -> T {
        outcome_of(&mut self.spending.spawn(step)).await
    }

    /// Runs a browser's `step` to its end. If the browser leaves, as on a reload or a second
    /// click, the next request that presents the same values gets the outcome, once.
    pub(crate) async fn land_once(
        &self,
        presented: Digest,
        step: impl Future<Output = Result<Landing, CallbackError>> + Send + 'static,
    ) -> Result<Landing, CallbackError> {
        let unseen = &self.unseen_landings;
        let earlier = unseen.0.remove(&presented).and_then(|kept| kept.lock().take());
        let mut waiting = Waiting { unseen, presented, step: earlier };
        let step = waiting.step.get_or_insert_with(|| self.spending.spawn(step));
        let outcome = outcome_of(step).await;
        waiting.step = None;
        outcome
    }
}

async fn outcome_of<T>(task: &mut JoinHandle<T>) -> T {
    match task.await.map_err(JoinError::try_into_panic) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is shutting down, and drops the caller next.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Stores a credential that exists nowhere else, so a failing store gets more than one chance.
pub(crate) async fn save_persistently<T, F: Future<Output = Result<T, StoreError>>>(
    save: impl Fn() -> F,
) -> Result<T, StoreError> {
    for _ in 1..SAVE_ATTEMPTS {
        if let Ok(saved) = save().await {
            return Ok(saved);
        }
        sleep(SAVE_PAUSE).await;
    }
    save().await
}
