//! Deleting workspaces that have outlived the retention, unless that would lose work.

use std::time::Duration;

use novo_primitives::Timestamp;
use tokio::io::sink;

use super::upkeep::log_failure;
use crate::{Change, Command, Exit, SandboxError, Streams, Tree, WorkspaceError, Workspaces};

const ALL_IS_PUSHED: &str = include_str!("all_is_pushed.sh");
const INSPECTION_TIMEOUT: Duration = Duration::from_mins(5);

impl Workspaces {
    /// Deletes this node's workspaces whose threads have made no call for the whole retention.
    /// [`maintain`](Self::maintain) then removes the files. A workspace stays if a repository in
    /// it holds unpushed work, or if that cannot be found out.
    pub async fn sweep(&self) -> Result<(), WorkspaceError> {
        let Some(retention) = self.0.settings.retention else { return Ok(()) };
        let cutoff = self.0.ambient.now() - retention;
        for record in self.0.store.unused(self.0.settings.node.id, cutoff).await? {
            // Nothing may run in a tainted workspace, so it waits for an admin.
            if record.taint.is_none() && !record.is_window_open {
                log_failure(record.tree(), self.sweep_one(record.tree(), cutoff).await);
            }
        }
        Ok(())
    }

    async fn sweep_one(&self, tree: Tree, cutoff: Timestamp) -> Result<(), WorkspaceError> {
        let local = self.local(tree);
        let _steps = local.steps.lock().await;
        if self.may_hold_unpushed_work(tree).await? {
            return self.change(tree, Change::KeptForUnpushedWork).await;
        }
        Ok(self.0.store.retire_if_unused(tree, cutoff).await?)
    }

    async fn may_hold_unpushed_work(&self, tree: Tree) -> Result<bool, SandboxError> {
        let sandbox = match self.0.provider.isolate(tree).await {
            Err(SandboxError::TreeMissing) => return Ok(false),
            sandbox => sandbox?,
        };
        let command = Command::new("sh", ["-c", ALL_IS_PUSHED], INSPECTION_TIMEOUT);
        let streams = Streams { stdin: None, stdout: &mut sink(), stderr: &mut sink() };
        Ok(sandbox.exec(&command, streams).await? != Exit::Code(0))
    }
}
