//! Which runs use a workspace, and how their commands learn that they must end.

use std::collections::HashMap;

use novo_primitives::RunId;
use parking_lot::Mutex;
use tokio::sync::watch;

/// How a run ended, as far as its sandbox is concerned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunEnd {
    /// It completed or expired. What it started may go on.
    Finished,
    /// It was cancelled or failed, or its key, agent or thread is gone. What it started must end.
    Cancelled,
}

/// Why the gateway ended a command before its time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Interruption {
    #[error("the run was cancelled, so the command was ended")]
    RunCancelled,
    #[error(
        "the node is full and this organization had more than its share of sandboxes, so the \
         command was ended. The workspace's files are kept"
    )]
    OverFairShare,
}

/// Tells a call that its command must end. Each call in flight holds one, and is counted by it.
pub(crate) type Interruptions = watch::Receiver<Option<Interruption>>;

/// The runs that have called one workspace, and are not known to be over.
#[derive(Default)]
pub(crate) struct Runs(Mutex<HashMap<RunId, watch::Sender<Option<Interruption>>>>);

impl Runs {
    pub(crate) fn begin_call(&self, run: RunId) -> Interruptions {
        self.0.lock().entry(run).or_default().subscribe()
    }

    pub(crate) fn ids(&self) -> Vec<RunId> {
        self.0.lock().keys().copied().collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.0.lock().values().any(|calls| calls.receiver_count() > 0)
    }

    /// Interrupts the calls of cancelled runs, and says whether there is such a run. A finished run
    /// is forgotten once its last call has returned, since it can be cancelled until then.
    pub(crate) fn learn(&self, ends: &HashMap<RunId, RunEnd>) -> bool {
        let mut has_cancelled = false;
        self.0.lock().retain(|run, calls| match ends.get(run) {
            None => true,
            Some(RunEnd::Finished) => calls.receiver_count() > 0,
            Some(RunEnd::Cancelled) => {
                calls.send_replace(Some(Interruption::RunCancelled));
                has_cancelled = true;
                true
            }
        });
        has_cancelled
    }

    pub(crate) fn are_all_interrupted(&self) -> bool {
        self.0.lock().values().all(|calls| calls.borrow().is_some())
    }

    pub(crate) fn forget_interrupted(&self) {
        self.0.lock().retain(|_, calls| calls.borrow().is_none());
    }

    pub(crate) fn interrupt_all(&self, reason: Interruption) {
        for (_, calls) in self.0.lock().drain() {
            calls.send_replace(Some(reason));
        }
    }
}
