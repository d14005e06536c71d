//! The calls that only the console makes.

use axum::{Json, extract::State};
use novo_connections::{AppChoices, ManifestForm};
use novo_http::{ApiError, Body};
use novo_primitives::InvalidField;
use novo_runtime::{AgentConfig, Gateway, ToolPreview};
use serde::{Deserialize, Serialize};

use crate::session::Session;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AppStatus {
    exists: bool,
    /// Also None while GitHub cannot be asked.
    slug: Option<String>,
    is_from_settings: bool,
}

pub(crate) async fn app(
    State(gateway): State<Gateway>,
    Session(session): Session,
) -> Result<Json<AppStatus>, ApiError> {
    session.principal().admin()?;
    let connections = gateway.connections();
    connections.load_created_app().await?;
    let app = connections.app().ok();
    let slug = match &app {
        Some(app) => app.slug().await.ok(),
        None => None,
    };
    let is_from_settings = connections.app_host().is_none();
    Ok(Json(AppStatus { exists: app.is_some(), slug, is_from_settings }))
}

pub(crate) async fn manifest_form(
    State(gateway): State<Gateway>,
    Session(session): Session,
    Body(choices): Body<AppChoices>,
) -> Result<Json<ManifestForm>, ApiError> {
    session.operator()?;
    let public_url = &gateway.settings().public_url;
    let (return_url, state) = (format!("{public_url}/console/setup/app"), session.state());
    let connections = gateway.connections();
    Ok(Json(connections.manifest_form(&choices, public_url, &return_url, &state.to_string())?))
}

/// What GitHub sent the browser back with.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Landing {
    code: String,
    state: String,
}

pub(crate) async fn create_app(
    State(gateway): State<Gateway>,
    Session(session): Session,
    Body(landing): Body<Landing>,
) -> Result<Json<AppStatus>, ApiError> {
    let operator = session.operator()?;
    // Or a link with a stranger's code would make their App everyone's.
    if landing.state.parse() != Ok(session.state()) {
        let advice = "this App was not started in this session. Create it again";
        return Err(InvalidField::new("state", advice).into());
    }
    let connections = gateway.connections().clone();
    let audit = move |slug| async move {
        gateway.record_change(&operator, "github_app.create", slug).await;
    };
    let slug = connections.create_app(landing.code, audit).await?;
    Ok(Json(AppStatus { exists: true, slug: Some(slug), is_from_settings: false }))
}

pub(crate) async fn preview_tools(
    State(gateway): State<Gateway>,
    Session(session): Session,
    Body(config): Body<AgentConfig>,
) -> Result<Json<ToolPreview>, ApiError> {
    Ok(Json(gateway.preview_tools(&session.principal().admin()?, config).await?))
}
