//! What the page asks on which a person allows a client. Like every call of the console, these need
//! the session's proof, which no other site can send.

use axum::{Json, extract::State};
use novo_http::{ApiError, Body};
use novo_primitives::AgentId;
use novo_runtime::{Asking, Gateway, Question};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::session::ConsoleSession;

pub(crate) async fn question(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(asking, _room): Body<Asking>,
) -> Result<Json<Question>, ApiError> {
    Ok(Json(gateway.authorization().question(&session.principal().member()?, &asking).await?))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Answer {
    asking: Asking,
    /// Left out, the client is denied.
    agent_id: Option<AgentId>,
}

pub(crate) async fn answer(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(Answer { asking, agent_id }, _room): Body<Answer>,
) -> Result<Json<Value>, ApiError> {
    let member = session.principal().member()?;
    let redirect = gateway.authorization().answer(&member, &asking, agent_id).await?;
    Ok(Json(json!({"redirect": redirect})))
}
