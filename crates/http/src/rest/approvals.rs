use axum::{Json, extract::State};
use novo_primitives::{AgentId, ApprovalId, RunId};
use novo_runtime::{Approval, ApprovalFilter, ApprovalStatus, Gateway};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    extract::{AsApprover, Body, Id, Listing},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/approvals", "approvals.list", "List approvals", list)
        .add("GET /v1/approvals/{id}", "approvals.get", "Read an approval", get)
        .add(
            "POST /v1/approvals/{id}/approve",
            "approvals.approve",
            "Let the agent repeat the call and have it sent",
            approve,
        )
        .add(
            "POST /v1/approvals/{id}/deny",
            "approvals.deny",
            "Deny a write that has not been sent",
            deny,
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Filter {
    status: Option<ApprovalStatus>,
    agent_id: Option<AgentId>,
    run_id: Option<RunId>,
}

async fn list(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Listing(page, filter): Listing<ApprovalId, Filter>,
) -> Reply<List<Approval>> {
    let filter =
        ApprovalFilter { status: filter.status, agent: filter.agent_id, run: filter.run_id };
    Ok(List::of(gateway.approvals(&approver, filter, page).await?, |approval| approval.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
) -> Reply<Approval> {
    Ok(Json(gateway.approval(&approver, id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ApprovalDecision")]
struct Reason {
    /// The agent is shown the reason of a denial.
    reason: Option<String>,
}

async fn approve(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
    Body(body): Body<Reason>,
) -> Reply<Approval> {
    Ok(Json(gateway.approve(&approver, id, body.reason).await?))
}

async fn deny(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
    Body(body): Body<Reason>,
) -> Reply<Approval> {
    Ok(Json(gateway.deny(&approver, id, body.reason).await?))
}
