//! Finishing what a crash, a failure or another node left undone: taint and deletion.

use std::time::Duration;

use crate::{
    Change, SandboxError, Tree, Workspace, WorkspaceError, Workspaces,
    local::{LocalWorkspace, State},
    steps::WINDOW_LEFT_OPEN,
};

/// A provider that hangs must not hold up the upkeep of other workspaces.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(30);

impl Workspaces {
    /// One round of upkeep. It ends what cancelled runs left running, taints workspaces whose
    /// window was left open, retries terminations, removes the files of deleted workspaces and
    /// stops idle sandboxes.
    pub async fn maintain(&self) -> Result<(), WorkspaceError> {
        self.end_cancelled_commands().await;
        for record in self.0.store.unsettled(self.0.settings.node.id).await? {
            log_failure(record.tree(), self.settle(&record).await);
        }
        self.stop_idle_sandboxes().await;
        Ok(())
    }

    async fn settle(&self, record: &Workspace) -> Result<(), WorkspaceError> {
        if record.is_retired {
            return self.purge(record.tree()).await;
        }
        let local = self.local(record.tree());
        if let Some(taint) = &record.taint {
            self.taint(&local, &taint.reason).await;
        } else if let Ok(_steps) = local.steps.try_lock()
            && self.get(record.organization, record.id).await?.is_window_open
        {
            self.taint(&local, WINDOW_LEFT_OPEN).await;
        }
        Ok(())
    }

    /// The sandbox is terminated even if the store fails, and the reverse.
    pub(crate) async fn taint(&self, local: &LocalWorkspace, reason: &str) -> WorkspaceError {
        tracing::warn!(workspace = %local.tree.workspace, reason, "terminating a tainted workspace");
        let error = WorkspaceError::Tainted { reason: reason.to_owned() };
        *local.state.lock().await = State::Shut(error.clone());
        log_failure(local.tree, self.change(local.tree, Change::Tainted(reason.to_owned())).await);
        let confirmed = async {
            self.terminate(local.tree).await?;
            self.change(local.tree, Change::Terminated).await
        };
        log_failure(local.tree, confirmed.await);
        error
    }

    pub(crate) async fn terminate(&self, tree: Tree) -> Result<(), SandboxError> {
        tokio::time::timeout(TERMINATION_TIMEOUT, self.0.provider.terminate(tree))
            .await
            .map_err(|_| SandboxError::NotStarted("the one before it has not ended".into()))?
    }

    pub(super) async fn purge(&self, tree: Tree) -> Result<(), WorkspaceError> {
        self.remove_files(tree).await?;
        Ok(self.0.store.remove(tree).await?)
    }

    pub(super) async fn remove_files(&self, tree: Tree) -> Result<(), SandboxError> {
        *self.local(tree).state.lock().await = State::Shut(WorkspaceError::NotFound);
        self.terminate(tree).await?;
        self.0.provider.delete(tree).await
    }
}

pub(super) fn log_failure(tree: Tree, result: Result<(), WorkspaceError>) {
    if let Err(error) = result {
        tracing::warn!(workspace = %tree.workspace, %error, "workspace upkeep failed and will be retried");
    }
}
