use axum::{Json, extract::State, http::StatusCode};
use novo_runtime::{Gateway, Readiness};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{ApiError, reply::Reply, routes::Routes};

pub(super) fn routes() -> Routes {
    Routes::default().add("GET /healthz", "health.live", "Whether requests are served", live).add(
        "GET /readyz",
        "health.ready",
        "Whether this node should be sent requests",
        ready,
    )
}

#[derive(Serialize, JsonSchema)]
struct Health {
    ok: bool,
}

async fn live() -> Json<Health> {
    Json(Health { ok: true })
}

async fn ready(State(gateway): State<Gateway>) -> Reply<Readiness> {
    let not_ready = |cause| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", cause);
    gateway.operations().readiness().await.map(Json).map_err(not_ready)
}
