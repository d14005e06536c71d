use std::sync::Arc;

use novo_git_boundary::{GitBoundary, GitContext, GitRemote};
use novo_workspaces::{ManagedConfig, ManagedSteps, Workspaces};

use crate::CheckoutError;

/// Git between GitHub and the workspaces of one node. Clones share them.
#[derive(Clone)]
pub struct WorkspaceGit {
    pub(crate) workspaces: Workspaces,
    pub(crate) boundary: GitBoundary,
    pub(crate) delivery: Delivery,
}

/// How commits reach a workspace.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Delivery {
    /// The gateway fetches them and copies packs in.
    #[default]
    Packs,
    /// A sandbox that has a [`NetworkPolicy`](novo_workspaces::NetworkPolicy) fetches them itself.
    Window,
}

/// One thread's checkout of one repository, which need not exist yet.
pub struct ThreadCheckout<'a> {
    pub context: GitContext<'a>,
    pub workspace: &'a ManagedConfig,
    /// The folder of the submodule that it fills, in place of a folder of its own.
    pub submodule: Option<&'a str>,
}

impl WorkspaceGit {
    pub fn new(workspaces: Workspaces, remote: Arc<dyn GitRemote>, delivery: Delivery) -> Self {
        Self { workspaces, boundary: GitBoundary::new(remote), delivery }
    }

    /// What checks and sends a push, from a workspace or from anywhere else.
    pub fn boundary(&self) -> &GitBoundary {
        &self.boundary
    }

    pub(crate) async fn lock(
        &self,
        ThreadCheckout { context, .. }: &ThreadCheckout<'_>,
    ) -> Result<ManagedSteps, CheckoutError> {
        Ok(self.workspaces.lock(context.permit.organization(), context.thread).await?)
    }
}
