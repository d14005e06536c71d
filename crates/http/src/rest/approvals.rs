use axum::{Json, extract::State};
use novo_primitives::{AgentId, ApprovalId, Name, ObjectTag, RunId, Timestamp};
use novo_runtime::{Approval, ApprovalFilter, ApprovalStatus, Gateway};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    extract::{AsApprover, Body, Id, Listing},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/approvals", "approvals.list", "List approvals", list)
        .add(
            "GET /v1/approvals/summaries",
            "approvals.listSummaries",
            "List approvals without their inputs and previews, which can be large",
            list_summaries,
        )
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

impl From<Filter> for ApprovalFilter {
    fn from(filter: Filter) -> Self {
        Self { status: filter.status, agent: filter.agent_id, run: filter.run_id }
    }
}

async fn list(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Listing(page, filter): Listing<ApprovalId, Filter>,
) -> Reply<List<Approval>> {
    Ok(List::of(gateway.calls().approvals(&approver, filter.into(), page).await?, |approval| {
        approval.id
    }))
}

/// An approval's row in an inbox. Read the approval itself before deciding.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "object", rename = "approval_summary", rename_all = "camelCase")]
#[schemars(rename = "ApprovalSummary", transform = ObjectTag("approval_summary"))]
struct Summary {
    id: ApprovalId,
    status: ApprovalStatus,
    tool: String,
    #[serde(rename = "summary")]
    line: String,
    warning: Option<String>,
    agent_id: AgentId,
    agent_name: Option<Name>,
    on_behalf_of: Option<Name>,
    run_id: RunId,
    expires_at: Timestamp,
    created_at: Timestamp,
}

impl From<Approval> for Summary {
    fn from(approval: Approval) -> Self {
        Self {
            id: approval.id,
            status: approval.status,
            tool: approval.request.tool,
            line: approval.request.summary,
            warning: approval.request.warning,
            agent_id: approval.agent_id,
            agent_name: approval.request.agent_name,
            on_behalf_of: approval.request.on_behalf_of,
            run_id: approval.run_id,
            expires_at: approval.expires_at,
            created_at: approval.created_at,
        }
    }
}

async fn list_summaries(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Listing(page, filter): Listing<ApprovalId, Filter>,
) -> Reply<List<Summary>> {
    let (gateway, approver, filter) = (&gateway, &approver, ApprovalFilter::from(filter));
    let summaries = |page| async move {
        gateway.calls().approvals(approver, filter, page).await.map(|page| page.map(Summary::from))
    };
    let id = |summary: &Summary| summary.id;
    Ok(List::of(page.gather(id, summaries).await?, id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
) -> Reply<Approval> {
    Ok(Json(gateway.calls().approval(&approver, id).await?))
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
    Body(body, _room): Body<Reason>,
) -> Reply<Approval> {
    Ok(Json(gateway.calls().approve(&approver, id, body.reason).await?))
}

async fn deny(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
    Body(body, _room): Body<Reason>,
) -> Reply<Approval> {
    Ok(Json(gateway.calls().deny(&approver, id, body.reason).await?))
}
