//! Keeps a payer's requests below the number that GitHub serves at once.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_tool_catalog::github::GithubError;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::{pacing::MAX_WAIT, rate_limits::Payer};

/// GitHub allows 100. The rest is left for mints and syncs.
const MAX_CONCURRENT_REQUESTS: usize = 90;
/// Longer than any request with all its retries.
const IDLE_LIFETIME: Duration = Duration::from_mins(10);

/// None while pacing is off.
pub(crate) struct Turns(Option<Cache<Payer, Arc<Semaphore>>>);

/// Lets one request go, until it is dropped.
pub(crate) type Turn = Option<OwnedSemaphorePermit>;

impl Turns {
    pub(crate) fn new(is_paced: bool) -> Self {
        Self(is_paced.then(|| Cache::builder().time_to_idle(IDLE_LIFETIME).build()))
    }

    /// Turns are given in the order asked.
    pub(crate) async fn wait(&self, payer: Payer) -> Result<Turn, GithubError> {
        let Some(payers) = &self.0 else { return Ok(None) };
        let turns = payers.get_with(payer, || Arc::new(Semaphore::new(MAX_CONCURRENT_REQUESTS)));
        let turn = timeout(MAX_WAIT, turns.acquire_owned()).await;
        turn.map(Result::ok).map_err(|_| GithubError::RateLimited { retry_after: MAX_WAIT })
    }
}
