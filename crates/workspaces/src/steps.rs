use std::sync::Arc;

use novo_primitives::{FairSlot, OrganizationId};
use tokio::sync::OwnedMutexGuard;

use crate::{Change, OpenWorkspace, Sandbox, WorkspaceError};

pub(crate) const WINDOW_LEFT_OPEN: &str = "a credential window was never proven closed";

/// The sole right to run the gateway's own steps in a workspace, until it is dropped.
///
/// Dropping it while a credential window is open taints the workspace. Its holder must not open or
/// lock the same workspace again: that would wait for itself.
pub struct ManagedSteps {
    pub(crate) workspace: OpenWorkspace,
    pub(crate) is_window_open: bool,
    pub(crate) _lock: OwnedMutexGuard<()>,
    pub(crate) _slot: FairSlot<OrganizationId>,
}

impl ManagedSteps {
    /// For its redactor, and for the agent's own sandbox with its
    /// [`NetworkPolicy`](crate::NetworkPolicy).
    pub fn workspace(&self) -> &OpenWorkspace {
        &self.workspace
    }

    /// A fresh sandbox over the tree, without network or secrets. Run a whole series of commands
    /// in one: starting it is what costs.
    pub async fn isolated(&self) -> Result<Arc<dyn Sandbox>, WorkspaceError> {
        let OpenWorkspace { service, local, .. } = &self.workspace;
        let state = local.state.lock().await;
        state.check_not_shut()?;
        Ok(service.0.provider.isolate(local.tree).await?)
    }

    /// Records that a credential is about to be applied. The agent's new calls wait until the
    /// window is closed. A window that is found open while nobody holds this lock taints.
    pub async fn record_window_open(&mut self) -> Result<(), WorkspaceError> {
        self.record_window(true).await
    }

    /// Records that the policy was read back without the credential.
    pub async fn record_window_closed(&mut self) -> Result<(), WorkspaceError> {
        self.record_window(false).await
    }

    /// Shuts the workspace for good and terminates it, and returns the error to report.
    /// Whatever part of that fails is retried by [`maintain`](crate::Workspaces::maintain).
    pub async fn taint(&mut self, reason: &str) -> WorkspaceError {
        let error = self.workspace.service.taint(&self.workspace.local, reason).await;
        self.is_window_open = false;
        error
    }

    async fn record_window(&mut self, is_open: bool) -> Result<(), WorkspaceError> {
        let OpenWorkspace { service, local, .. } = &self.workspace;
        service.change(local.tree, Change::WindowOpen(is_open)).await?;
        self.is_window_open = is_open;
        Ok(())
    }
}

impl Drop for ManagedSteps {
    fn drop(&mut self) {
        // Without a runtime the process is ending, and the next start finds the window open.
        if self.is_window_open
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (service, local) = (self.workspace.service.clone(), self.workspace.local.clone());
            runtime.spawn(async move { service.taint(&local, WINDOW_LEFT_OPEN).await });
        }
    }
}
