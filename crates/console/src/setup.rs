//! The calls that only the console makes.

use axum::{Json, extract::State};
use novo_connections::{AppChoices, ManifestForm};
use novo_http::{ApiError, Body};
use novo_primitives::ConnectionId;
use novo_runtime::{AgentConfig, AppStatus, Gateway, Person, ToolPreview};
use serde::Deserialize;

use crate::session::ConsoleSession;

pub(crate) async fn app(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
) -> Result<Json<AppStatus>, ApiError> {
    Ok(Json(gateway.administration(session.principal().admin()?).github_app().await?))
}

pub(crate) async fn manifest_form(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(choices, _room): Body<AppChoices>,
) -> Result<Json<ManifestForm>, ApiError> {
    let operator = session.operator()?;
    let return_url = format!("{}/console/setup/app", gateway.settings().public_url);
    let administration = gateway.administration(operator.admin());
    Ok(Json(administration.github_app_form(&operator, &choices, &return_url)?))
}

/// What GitHub sent the browser back with.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ManifestCallback {
    code: String,
    state: String,
}

pub(crate) async fn create_app(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(callback, _room): Body<ManifestCallback>,
) -> Result<Json<AppStatus>, ApiError> {
    let operator = session.operator()?;
    let administration = gateway.administration(operator.admin());
    Ok(Json(administration.create_github_app(&operator, callback.code, &callback.state).await?))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Connected {
    connection_id: ConnectionId,
}

pub(crate) async fn add_first_admin(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(Connected { connection_id }, _room): Body<Connected>,
) -> Result<Json<Option<Person>>, ApiError> {
    Ok(Json(gateway.identity().add_first_admin(&session.operator()?, connection_id).await?))
}

pub(crate) async fn preview_tools(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(config, _room): Body<AgentConfig>,
) -> Result<Json<ToolPreview>, ApiError> {
    Ok(Json(gateway.administration(session.principal().admin()?).preview_tools(config).await?))
}
