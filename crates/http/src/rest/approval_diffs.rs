use axum::{Json, extract::State};
use novo_primitives::ApprovalId;
use novo_runtime::{DiffPage, Gateway};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    extract::{AsApprover, Id, Query},
    reply::Reply,
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    let summary = "Read an approval's whole diff, a page at a time";
    Routes::default().add("GET /v1/approvals/{id}/diff", "approvals.getDiff", summary, get)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Place {
    cursor: Option<String>,
}

async fn get(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
    Query(place): Query<Place>,
) -> Reply<DiffPage> {
    Ok(Json(gateway.calls().approval_diff(&approver, id, place.cursor.as_deref()).await?))
}
