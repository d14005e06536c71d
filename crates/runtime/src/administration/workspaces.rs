//! Managed workspaces.

use novo_primitives::{Page, PageRequest, ThreadId};
use novo_workspaces::{Workspace, WorkspaceError, WorkspaceId};

use crate::{Administration, Gateway};

impl Administration<'_> {
    /// All of them, or the one of `thread`.
    pub async fn workspaces(
        self,
        thread: Option<ThreadId>,
        page: PageRequest<WorkspaceId>,
    ) -> Result<Page<Workspace>, WorkspaceError> {
        let (workspaces, organization) = (self.gateway.workspaces(), self.organization_id());
        let Some(thread) = thread else { return workspaces.list(organization, page).await };
        Ok(page.page_of(Vec::from_iter(workspaces.of_thread(organization, thread).await?)))
    }

    pub async fn workspace(self, id: WorkspaceId) -> Result<Workspace, WorkspaceError> {
        self.gateway.workspaces().get(self.organization_id(), id).await
    }

    pub async fn delete_workspace(self, id: WorkspaceId) -> Result<(), WorkspaceError> {
        let organization = self.organization_id();
        let delete =
            |gateway: Gateway| async move { gateway.workspaces().delete(organization, id).await };
        self.gateway.change(&self.admin, "workspace.delete", delete, move |()| id).await
    }
}
