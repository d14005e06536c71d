//! What screens need to say what is so now, beyond what the records said at the time.

use axum::{
    Json,
    extract::{Path, State},
};
use novo_http::{ApiError, Body};
use novo_journal::CallId;
use novo_primitives::RunId;
use novo_runtime::{ApprovalOutcome, CallStates, Gateway, GatewayError, Reach};
use serde::Deserialize;

use crate::session::ConsoleSession;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct CallsOfRun {
    run_id: RunId,
    tool_call_ids: Vec<CallId>,
}

pub(crate) async fn of_calls(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(wanted, _room): Body<CallsOfRun>,
) -> Result<Json<CallStates>, ApiError> {
    let access = gateway.run_access(&session.principal(), wanted.run_id).await?;
    Ok(Json(gateway.calls().call_states(&access, wanted.tool_call_ids).await?))
}

pub(crate) async fn of_approval(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Path(id): Path<String>,
) -> Result<Json<ApprovalOutcome>, ApiError> {
    let approver = session.principal().approver_or_member()?;
    let id = id.parse().map_err(|_| GatewayError::NotFound("approval"))?;
    Ok(Json(gateway.calls().approval_outcome(&approver, id).await?))
}

pub(crate) async fn reach(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Path(id): Path<String>,
) -> Result<Json<Reach>, ApiError> {
    let admin = session.principal().admin()?;
    if id.contains(char::is_control) {
        return Err(GatewayError::NotFound("resource").into());
    }
    Ok(Json(gateway.administration(admin).reach(&id).await?))
}
