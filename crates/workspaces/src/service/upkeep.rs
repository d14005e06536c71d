//! Ending things: taint, idle sandboxes, and deleted or old workspaces.

use std::{sync::Arc, time::Duration};

use tokio::sync::OwnedSemaphorePermit;

use crate::{
    Change, SandboxError, Tree, Workspace, WorkspaceError, Workspaces,
    slot::{Slot, State},
    steps::WINDOW_LEFT_OPEN,
};

/// A provider that hangs must not hold up the upkeep of other workspaces.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(30);
/// On a full node, a sandbox that has been unused for this long gives way to another.
const IDLE_STOP_WHEN_FULL: Duration = Duration::from_mins(1);
/// The references to a slot that no call is using: the map's and the upkeep's own.
const UNUSED_SLOT_REFERENCES: usize = 2;

impl Workspaces {
    /// One round of upkeep. It taints workspaces whose window was left open, retries
    /// terminations, removes the files of deleted ones and stops idle sandboxes.
    pub async fn maintain(&self) -> Result<(), WorkspaceError> {
        for record in self.0.store.unsettled(self.0.settings.node.id).await? {
            log_failure(record.tree(), self.settle(&record).await);
        }
        for tree in self.trees_by_last_use() {
            log_failure(tree, self.stop_if_idle(tree, self.0.settings.idle_stop).await);
        }
        Ok(())
    }

    /// Deletes the workspaces of every node that have outlived the retention. Each holder's
    /// [`maintain`](Self::maintain) then removes the files.
    pub async fn sweep(&self) -> Result<(), WorkspaceError> {
        let Some(retention) = self.0.settings.retention else { return Ok(()) };
        Ok(self.0.store.retire_unused(self.0.ambient.now() - retention).await?)
    }

    async fn settle(&self, record: &Workspace) -> Result<(), WorkspaceError> {
        if record.is_retired {
            return self.purge(record.tree()).await;
        }
        let slot = self.slot(record.tree());
        if let Some(taint) = &record.taint {
            self.taint(&slot, &taint.reason).await;
        } else if let Ok(_steps) = slot.steps.try_lock()
            && self.get(record.organization, record.id).await?.is_window_open
        {
            self.taint(&slot, WINDOW_LEFT_OPEN).await;
        }
        Ok(())
    }

    /// The sandbox is terminated even if the store fails, and the reverse.
    pub(crate) async fn taint(&self, slot: &Slot, reason: &str) -> WorkspaceError {
        tracing::warn!(workspace = %slot.tree.workspace, reason, "terminating a tainted workspace");
        let error = WorkspaceError::Tainted { reason: reason.to_owned() };
        *slot.state.lock().await = State::Shut(error.clone());
        log_failure(slot.tree, self.change(slot.tree, Change::Tainted(reason.to_owned())).await);
        let confirmed = async {
            self.terminate(slot.tree).await?;
            self.change(slot.tree, Change::Terminated).await
        };
        log_failure(slot.tree, confirmed.await);
        error
    }

    pub(crate) async fn terminate(&self, tree: Tree) -> Result<(), SandboxError> {
        tokio::time::timeout(TERMINATION_TIMEOUT, self.0.provider.terminate(tree))
            .await
            .map_err(|_| SandboxError::NotStarted("the one before it has not ended".into()))?
    }

    pub(super) async fn purge(&self, tree: Tree) -> Result<(), WorkspaceError> {
        *self.slot(tree).state.lock().await = State::Shut(WorkspaceError::NotFound);
        self.terminate(tree).await?;
        self.0.provider.delete(tree).await?;
        Ok(self.0.store.remove(tree).await?)
    }

    /// Room for one more sandbox, made if need be by stopping the one that was used longest ago.
    pub(crate) async fn place_for_sandbox(&self) -> Result<OwnedSemaphorePermit, WorkspaceError> {
        let take = || self.0.sandbox_places.clone().try_acquire_owned();
        if let Ok(place) = take() {
            return Ok(place);
        }
        for tree in self.trees_by_last_use() {
            log_failure(tree, self.stop_if_idle(tree, IDLE_STOP_WHEN_FULL).await);
            if let Ok(place) = take() {
                return Ok(place);
            }
        }
        Err(WorkspaceError::NodeFull { limit: self.0.settings.max_sandboxes })
    }

    fn trees_by_last_use(&self) -> Vec<Tree> {
        let slots = self.0.slots.lock();
        let mut trees: Vec<_> = slots.keys().copied().collect();
        trees.sort_by_cached_key(|tree| *slots[tree].last_used.lock());
        trees
    }

    async fn stop_if_idle(&self, tree: Tree, idle: Duration) -> Result<(), WorkspaceError> {
        let Some(slot) = self.0.slots.lock().get(&tree).cloned() else { return Ok(()) };
        let is_idle = || {
            Arc::strong_count(&slot) == UNUSED_SLOT_REFERENCES
                && self.0.ambient.now().since(*slot.last_used.lock()) >= idle
        };
        let Ok(mut state) = slot.state.try_lock() else { return Ok(()) };
        if !is_idle() {
            return Ok(());
        }
        if matches!(*state, State::Running { .. }) {
            self.terminate(slot.tree).await?;
            *state = State::Stopped;
        }
        // A call may have taken the slot meanwhile. None can while the map is locked.
        let mut slots = self.0.slots.lock();
        if is_idle() {
            slots.remove(&slot.tree);
        }
        Ok(())
    }
}

pub(super) fn log_failure(tree: Tree, result: Result<(), WorkspaceError>) {
    if let Err(error) = result {
        tracing::warn!(workspace = %tree.workspace, %error, "workspace upkeep failed and will be retried");
    }
}
