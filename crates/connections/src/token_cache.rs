//! Tokens in memory. Callers who want the same one wait for a single request.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::{ConnectionId, Timestamp};
use tokio::sync::OnceCell;

use crate::{Token, TokenError, token::TokenKey};

/// No installation token lasts longer, and a person's token is read from the store again.
const IDLE_LIFETIME: Duration = Duration::from_hours(1);

/// A failure is kept too, so that those who waited share it instead of each trying in turn.
type Entry = OnceCell<Result<Arc<Token>, TokenError>>;

pub(crate) struct TokenCache {
    reuse: Duration,
    entries: Cache<TokenKey, Arc<Entry>>,
}

impl TokenCache {
    pub(crate) fn new(reuse: Duration) -> Self {
        Self { reuse, entries: Cache::builder().time_to_idle(IDLE_LIFETIME).build() }
    }

    pub(crate) fn reuse(&self) -> Duration {
        self.reuse
    }

    pub(crate) async fn get_or_make<F: Future<Output = Result<Arc<Token>, TokenError>>>(
        &self,
        key: TokenKey,
        now: Timestamp,
        refused: Option<&Token>,
        make: impl FnOnce() -> F,
    ) -> Result<Arc<Token>, TokenError> {
        let is_dead = |entry: &Arc<Entry>| !is_live(entry, now, refused);
        let entry = self.entries.entry(key).or_insert_with_if(Arc::default, is_dead).into_value();
        entry.get_or_init(make).await.clone()
    }

    pub(crate) fn remove(&self, key: &TokenKey) {
        self.entries.invalidate(key);
    }

    pub(crate) fn forget(&self, is_affected: impl Fn(ConnectionId) -> bool) {
        for (key, _) in self.entries.iter().filter(|(key, _)| is_affected(key.connection)) {
            self.entries.invalidate(&*key);
        }
    }
}

fn is_live(entry: &Entry, now: Timestamp, refused: Option<&Token>) -> bool {
    match entry.get() {
        None => true,
        Some(Ok(token)) => {
            token.is_reusable(now)
                && refused.is_none_or(|refused| refused.expose_secret() != token.expose_secret())
        }
        Some(Err(_)) => false,
    }
}
