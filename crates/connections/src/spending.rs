//! Steps that spend a single-use value, and so must not lose what they get for it.

use std::{panic::resume_unwind, time::Duration};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use moka::sync::Cache;
use novo_primitives::StoreError;
use novo_signing::Digest;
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

type Step = Shared<BoxFuture<'static, Result<Landing, CallbackError>>>;

/// The steps whose outcome no browser has had yet, by the digest of what it had presented.
pub(crate) struct UnseenLandings(Cache<Digest, Step>);

impl UnseenLandings {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().max_capacity(MAX_UNSEEN).time_to_live(UNSEEN_LIFETIME).build())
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
        outcome_of(self.spending.spawn(step)).await
    }

    /// Runs a browser's `step` to its end. After a reload or a second click, a request that
    /// presents the same values gets the same outcome, until one request has been given it.
    pub(crate) async fn land_once(
        &self,
        presented: Digest,
        step: impl Future<Output = Result<Landing, CallbackError>> + Send + 'static,
    ) -> Result<Landing, CallbackError> {
        let unseen = &self.unseen_landings.0;
        let start = || outcome_of(self.spending.spawn(step)).boxed().shared();
        let step = unseen.get_with(presented, start);
        let outcome = step.await;
        unseen.invalidate(&presented);
        outcome
    }
}

async fn outcome_of<T>(task: JoinHandle<T>) -> T {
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
