use axum::{Json, extract::State};
use novo_primitives::StandingApprovalId;
use novo_runtime::{Gateway, StandingApproval, StandingFilter};

use crate::{
    extract::{AsApprover, Id, Listing},
    reply::{Deleted, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add(
            "GET /v1/standing-approvals",
            "standingApprovals.list",
            "List the standing approvals that are in force",
            list,
        )
        .add(
            "GET /v1/standing-approvals/{id}",
            "standingApprovals.get",
            "Read a standing approval that is in force",
            get,
        )
        .add(
            "DELETE /v1/standing-approvals/{id}",
            "standingApprovals.delete",
            "Withdraw a standing approval",
            withdraw,
        )
}

async fn list(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Listing(page, filter): Listing<StandingApprovalId, StandingFilter>,
) -> Reply<List<StandingApproval>> {
    let in_force = gateway.calls().standing_approvals(&approver, filter, page).await?;
    Ok(List::of(in_force, |standing| standing.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<StandingApprovalId>,
) -> Reply<StandingApproval> {
    Ok(Json(gateway.calls().standing_approval(&approver, id).await?))
}

async fn withdraw(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<StandingApprovalId>,
) -> Reply<Deleted> {
    gateway.calls().withdraw_standing_approval(&approver, id).await?;
    Ok(Deleted::reply("standing_approval", id))
}
