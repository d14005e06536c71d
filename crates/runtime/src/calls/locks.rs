//! Makes equal writes on one node take turns, so that the later ones find the first one's result
//! without spending requests or pace. The journal keeps them from repeating with or without this.

use std::{collections::HashMap, sync::Arc};

use novo_journal::WriteKey;
use novo_primitives::ThreadId;
use parking_lot::Mutex;
use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

/// What the writes of one thread take turns at.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Turn {
    Call(WriteKey),
    Branch(String),
}

type Key = (ThreadId, Turn);
type Turns = Arc<Mutex<HashMap<Key, Arc<Queue<()>>>>>;

#[derive(Default)]
pub(crate) struct WriteLocks(Turns);

pub(super) struct WriteLock {
    turns: Turns,
    key: Key,
    guard: OwnedMutexGuard<()>,
}

impl WriteLocks {
    pub(super) async fn lock(&self, thread: ThreadId, turn: Turn) -> WriteLock {
        let key = (thread, turn);
        let queue = self.0.lock().entry(key.clone()).or_default().clone();
        WriteLock { turns: self.0.clone(), key, guard: queue.lock_owned().await }
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        let mut turns = self.turns.lock();
        // The map and this guard hold one each; any more belong to waiters.
        if Arc::strong_count(OwnedMutexGuard::mutex(&self.guard)) == 2 {
            turns.remove(&self.key);
        }
    }
}
