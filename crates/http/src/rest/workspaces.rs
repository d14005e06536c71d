use axum::{Json, extract::State, http::StatusCode};
use novo_primitives::{ObjectTag, ThreadId, Timestamp};
use novo_runtime::Gateway;
use novo_workspaces::{Workspace, WorkspaceError, WorkspaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError,
    extract::{AsAdmin, Id, Listing},
    reply::{Deleted, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/workspaces", "workspaces.list", "List managed workspaces", list)
        .add("GET /v1/workspaces/{id}", "workspaces.get", "Read a workspace", get)
        .add(
            "DELETE /v1/workspaces/{id}",
            "workspaces.delete",
            "Delete a workspace and its files",
            delete,
        )
}

/// A thread's files. Its first workspace tool call creates it.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "object", rename = "workspace", rename_all = "camelCase")]
#[schemars(rename = "Workspace", transform = ObjectTag("workspace"))]
struct View {
    id: WorkspaceId,
    thread_id: ThreadId,
    status: WorkspaceStatus,
    status_reason: Option<String>,
    /// The name of the node that holds its files.
    node: String,
    /// It has outlived the retention, and stays because it holds work that was never pushed.
    kept_for_unpushed_work: bool,
    created_at: Timestamp,
    /// To within a minute.
    last_used_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WorkspaceStatus {
    Ready,
    /// It refuses every call, and can only be deleted.
    Tainted,
}

impl From<Workspace> for View {
    fn from(workspace: Workspace) -> Self {
        Self {
            id: workspace.id,
            thread_id: workspace.thread,
            status: if workspace.taint.is_some() {
                WorkspaceStatus::Tainted
            } else {
                WorkspaceStatus::Ready
            },
            status_reason: workspace.taint.map(|taint| taint.reason),
            node: workspace.holder.name,
            kept_for_unpushed_work: workspace.is_kept_for_unpushed_work,
            created_at: workspace.created_at,
            last_used_at: workspace.last_used_at,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Filter {
    thread_id: Option<ThreadId>,
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, filter): Listing<WorkspaceId, Filter>,
) -> Reply<List<View>> {
    let found = gateway.administration(admin).workspaces(filter.thread_id, page).await?;
    Ok(List::of(found.map(View::from), |view| view.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<WorkspaceId>,
) -> Reply<View> {
    Ok(Json(gateway.administration(admin).workspace(id).await?.into()))
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<WorkspaceId>,
) -> Reply<Deleted> {
    gateway.administration(admin).delete_workspace(id).await?;
    Ok(Deleted::reply("workspace", id))
}

impl From<WorkspaceError> for ApiError {
    fn from(error: WorkspaceError) -> Self {
        match error {
            WorkspaceError::NotFound => Self::not_found(error),
            WorkspaceError::Tainted { .. } => Self::conflict("workspace_tainted", error),
            WorkspaceError::Elsewhere { .. }
            | WorkspaceError::NodeFull { .. }
            | WorkspaceError::NodeBusy
            | WorkspaceError::Sandbox(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "workspace_unavailable", error)
            }
            WorkspaceError::Store(fault) => fault.into(),
        }
    }
}
