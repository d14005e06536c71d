//! When to ask again.

use std::time::Duration;

use novo_connections::Token;
use novo_primitives::Timestamp;
use tokio::time::{Instant, sleep};

use crate::reply::Refusal;

const OUTAGE_PAUSES_MS: &[u64] = &[100, 400];
/// No attempt starts later than this, so that an answer comes within a client's usual minute.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(20);
/// How long GitHub may take to replicate a new token.
const TOKEN_LAG: Duration = Duration::from_secs(5);
const LAG_PAUSES_MS: &[u64] = &[50, 150, 300, 500, 1000, 1000, 1000, 1000];

/// Retries of something that is safe to repeat, after GitHub failed or could not be reached.
pub(crate) struct OutageRetries {
    pauses: &'static [u64],
    started: Instant,
}

impl OutageRetries {
    pub(crate) fn new() -> Self {
        Self { pauses: OUTAGE_PAUSES_MS, started: Instant::now() }
    }

    /// Pauses if another attempt is allowed, and says whether it is.
    pub(crate) async fn pause(&mut self) -> bool {
        self.started.elapsed() < OUTAGE_PATIENCE && pause(&mut self.pauses).await
    }
}

/// Retries with one token, while GitHub may not know it everywhere yet.
pub(crate) struct LagRetries(&'static [u64]);

impl LagRetries {
    pub(crate) fn new() -> Self {
        Self(LAG_PAUSES_MS)
    }

    /// Pauses if the token's youth can explain the refusal, and says whether it can.
    pub(crate) async fn pause(&mut self, refusal: &Refusal, token: &Token, now: Timestamp) -> bool {
        matches!(refusal, Refusal::BadCredential | Refusal::NotAccessible(_))
            && token.minted_at().is_some_and(|minted| now.since(minted) < TOKEN_LAG)
            && pause(&mut self.0).await
    }
}

async fn pause(pauses: &mut &'static [u64]) -> bool {
    let Some(&milliseconds) = pauses.split_off_first() else { return false };
    sleep(Duration::from_millis(milliseconds)).await;
    true
}
