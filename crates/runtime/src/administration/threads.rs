//! Erasing a thread.

use novo_primitives::{OrganizationId, StoreError, ThreadId};
use novo_workspaces::WorkspaceError;

use crate::{Administration, Gateway, GatewayError};

impl Administration<'_> {
    /// Ends a thread, and erases its workspace and the inputs and outputs of its calls. Its audit
    /// entries stay.
    ///
    /// A write that is in flight or undecided does not hold this up. Its journal entry only keeps
    /// the thread from sending it twice, and the thread can send nothing any more.
    pub async fn delete_thread(self, id: ThreadId) -> Result<(), GatewayError> {
        let organization = self.organization_id();
        let end = |gateway| end_thread(gateway, organization, id);
        let ended = self.gateway.change(&self.admin, "thread.delete", end, move |()| id).await;
        // This runs for a thread that has already ended too, to finish what a failure cut short.
        self.gateway.store().erase_thread(organization, id).await?;
        ended
    }
}

async fn end_thread(
    gateway: Gateway,
    organization: OrganizationId,
    id: ThreadId,
) -> Result<(), GatewayError> {
    // The files go first, which makes room if they have filled the database's disk.
    let had_workspace = match gateway.workspaces().delete_of_thread(organization, id).await {
        Ok(()) => true,
        Err(WorkspaceError::NotFound) => false,
        Err(error) => return Err(StoreError::new(error).into()),
    };
    let Some(ended_runs) = gateway.store().end_thread(organization, id).await? else {
        // A workspace can outlast a thread that the retention has ended.
        return had_workspace.then_some(()).ok_or(GatewayError::NotFound("thread"));
    };
    gateway.0.unheard.forget(id);
    gateway.0.kept_parts.forget(id);
    for run in ended_runs {
        gateway.0.recorder.wake_streams_of(run);
        gateway.adapters().end_run(run).await;
    }
    Ok(())
}
