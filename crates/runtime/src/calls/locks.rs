//! Makes equal writes on one node wait for each other, so that the later ones find the first one's result
//! without spending requests or pace. The journal keeps them from repeating with or without this.

use std::{collections::HashMap, sync::Arc};

use novo_journal::WriteKey;
use novo_primitives::ThreadId;
use parking_lot::Mutex;
use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

/// What the writes of one thread wait for each other at.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum LockName {
    Call(WriteKey),
    /// A lock that the tool names, such as a branch.
    Declared(String),
}

type Key = (ThreadId, LockName);
type Queues = Arc<Mutex<HashMap<Key, Arc<Queue<()>>>>>;

#[derive(Default)]
pub(crate) struct WriteLocks(Queues);

pub(super) struct WriteLock {
    queues: Queues,
    key: Key,
    guard: OwnedMutexGuard<()>,
}

impl WriteLocks {
    pub(super) async fn lock(&self, thread: ThreadId, name: LockName) -> WriteLock {
        let key = (thread, name);
        let queue = self.0.lock().entry(key.clone()).or_default().clone();
        WriteLock { queues: self.0.clone(), key, guard: queue.lock_owned().await }
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        let mut queues = self.queues.lock();
        // The map and this guard hold one each; any more belong to waiters.
        if Arc::strong_count(OwnedMutexGuard::mutex(&self.guard)) == 2 {
            queues.remove(&self.key);
        }
    }
}
