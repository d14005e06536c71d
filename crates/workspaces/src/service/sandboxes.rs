//! Stopping sandboxes: when idle, when their runs are cancelled, and to make room for another.

use std::{sync::Arc, time::Duration};

use novo_primitives::OrganizationId;

use super::upkeep::log_failure;
use crate::{
    Interruption, Tree, WorkspaceError, Workspaces,
    local::{LocalWorkspace, State},
    sandbox_slots::SandboxSlot,
};

/// On a full node, a sandbox that has been unused for this long gives way to any other.
const IDLE_STOP_WHEN_FULL: Duration = Duration::from_mins(1);
/// The references to a workspace that no call is using: the map's and the upkeep's own.
const UNUSED_REFERENCES: usize = 2;

impl Workspaces {
    /// Ends this node's commands of every run that has been cancelled, on whichever node. A sandbox
    /// that no other run uses is stopped, with its background jobs. Whatever fails is retried by
    /// [`maintain`](Self::maintain).
    pub async fn end_cancelled_commands(&self) {
        let runs_of = |local: &Arc<LocalWorkspace>| {
            let organization = local.tree.organization;
            local.runs.ids().into_iter().map(move |run| (organization, run))
        };
        let runs: Vec<_> = self.0.locals.lock().values().flat_map(runs_of).collect();
        if runs.is_empty() {
            return;
        }
        let Ok(ends) = self.0.store.ended_runs(runs).await else { return };
        let affected: Vec<_> = self
            .0
            .locals
            .lock()
            .values()
            .filter(|local| local.runs.learn(&ends))
            .cloned()
            .collect();
        for local in affected {
            log_failure(local.tree, self.stop_after_cancellation(&local).await);
        }
    }

    /// Stopping a sandbox also ends the gateway's own steps there, so it waits for a later round.
    async fn stop_after_cancellation(&self, local: &LocalWorkspace) -> Result<(), WorkspaceError> {
        let (Ok(_steps), Ok(mut state)) = (local.steps.try_lock(), local.state.try_lock()) else {
            return Ok(());
        };
        if local.runs.are_all_interrupted() {
            self.stop(local.tree, &mut state).await?;
        }
        local.runs.forget_interrupted();
        Ok(())
    }

    pub(super) async fn stop_idle_sandboxes(&self) {
        let is_idle = |local: &LocalWorkspace| self.idle_time(local) >= self.0.settings.idle_stop;
        for tree in self.trees_by_last_use() {
            log_failure(tree, self.stop_if_unused(tree, is_idle).await);
        }
    }

    /// A slot for one more sandbox. On a full node, one that nobody is waiting for gives way, and
    /// failing that, one of an organization that has more than its share.
    pub(crate) async fn sandbox_slot(
        &self,
        organization: OrganizationId,
    ) -> Result<SandboxSlot, WorkspaceError> {
        let slots = &self.0.sandbox_slots;
        if let Some(slot) = slots.try_take(organization) {
            return Ok(slot);
        }
        self.end_cancelled_commands().await;
        let is_spare = |local: &LocalWorkspace| {
            local.runs.is_empty() || self.idle_time(local) >= IDLE_STOP_WHEN_FULL
        };
        for tree in self.trees_by_last_use() {
            if let Some(slot) = slots.try_take(organization) {
                return Ok(slot);
            }
            log_failure(tree, self.stop_if_unused(tree, is_spare).await);
        }
        loop {
            if let Some(slot) = slots.try_take(organization) {
                return Ok(slot);
            }
            match slots.owing_one_to(organization) {
                Some(owing) if self.stop_one_of(owing).await? => {}
                _ => return Err(WorkspaceError::NodeFull { limit: self.0.settings.max_sandboxes }),
            }
        }
    }

    /// Stops the sandbox that was used longest ago, and one with a call in flight only if all have
    /// one. Says whether any could be stopped.
    async fn stop_one_of(&self, organization: OrganizationId) -> Result<bool, WorkspaceError> {
        let mut candidates: Vec<_> = self.0.locals.lock().values().cloned().collect();
        candidates.retain(|local| local.tree.organization == organization);
        candidates.sort_by_cached_key(|local| (local.runs.has_calls(), *local.last_used.lock()));
        for local in candidates {
            if let (Ok(_steps), Ok(mut state)) = (local.steps.try_lock(), local.state.try_lock())
                && matches!(*state, State::Running { .. })
            {
                local.runs.interrupt_all(Interruption::OverFairShare);
                self.stop(local.tree, &mut state).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Stops and forgets a workspace that no call is using, if `may_stop` agrees.
    async fn stop_if_unused(
        &self,
        tree: Tree,
        may_stop: impl Fn(&LocalWorkspace) -> bool,
    ) -> Result<(), WorkspaceError> {
        let Some(local) = self.0.locals.lock().get(&tree).cloned() else { return Ok(()) };
        let is_due = || Arc::strong_count(&local) == UNUSED_REFERENCES && may_stop(&local);
        let Ok(mut state) = local.state.try_lock() else { return Ok(()) };
        if !is_due() {
            return Ok(());
        }
        self.stop(tree, &mut state).await?;
        // A call may have opened it meanwhile. None can while the map is locked.
        let mut locals = self.0.locals.lock();
        if is_due() {
            locals.remove(&tree);
        }
        Ok(())
    }

    async fn stop(&self, tree: Tree, state: &mut State) -> Result<(), WorkspaceError> {
        if matches!(state, State::Running { .. }) {
            self.terminate(tree).await?;
            *state = State::Stopped;
        }
        Ok(())
    }

    fn idle_time(&self, local: &LocalWorkspace) -> Duration {
        self.0.ambient.now().since(*local.last_used.lock())
    }

    fn trees_by_last_use(&self) -> Vec<Tree> {
        let locals = self.0.locals.lock();
        let mut trees: Vec<_> = locals.keys().copied().collect();
        trees.sort_by_cached_key(|tree| *locals[tree].last_used.lock());
        trees
    }
}
