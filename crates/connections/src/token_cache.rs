//! Tokens in memory. Callers who want the same one wait for a single request.

use std::{collections::HashMap, sync::Arc, time::Duration};

use novo_primitives::{ConnectionId, Timestamp};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::{Token, TokenError, token::TokenKey};

/// How often tokens that nobody asks for any more are cleared out.
const SWEEP_INTERVAL: Duration = Duration::from_mins(1);

/// A failure is kept too, so that those who waited share it instead of each trying in turn.
type Slot = OnceCell<Result<Arc<Token>, TokenError>>;

pub(crate) struct TokenCache {
    reuse: Duration,
    slots: Mutex<Slots>,
}

#[derive(Default)]
struct Slots {
    by_key: HashMap<TokenKey, Arc<Slot>>,
    next_sweep: Option<Timestamp>,
}

impl TokenCache {
    pub(crate) fn new(reuse: Duration) -> Self {
        Self { reuse, slots: Mutex::default() }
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
        let slot = self.slots.lock().live_slot(key, now, refused);
        slot.get_or_init(make).await.clone()
    }

    pub(crate) fn forget(&self, is_affected: impl Fn(ConnectionId) -> bool) {
        self.slots.lock().by_key.retain(|key, _| !is_affected(key.connection));
    }
}

impl Slots {
    fn live_slot(&mut self, key: TokenKey, now: Timestamp, refused: Option<&Token>) -> Arc<Slot> {
        if let Some(slot) = self.by_key.get(&key).filter(|slot| is_live(slot, now, refused)) {
            return slot.clone();
        }
        if self.next_sweep.is_none_or(|due| due <= now) {
            self.by_key.retain(|_, slot| is_live(slot, now, None));
            self.next_sweep = Some(now + SWEEP_INTERVAL);
        }
        self.by_key.entry(key).insert_entry(Arc::default()).get().clone()
    }
}

fn is_live(slot: &Slot, now: Timestamp, refused: Option<&Token>) -> bool {
    match slot.get() {
        None => true,
        Some(Ok(token)) => {
            token.is_reusable(now)
                && refused.is_none_or(|refused| refused.expose_secret() != token.expose_secret())
        }
        Some(Err(_)) => false,
    }
}
