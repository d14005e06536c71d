use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;

use crate::routes::Routes;

pub(super) fn routes() -> Routes {
    Routes::default().add("GET /healthz", "health.live", "Whether requests are served", live)
}

#[derive(Serialize, JsonSchema)]
struct Health {
    ok: bool,
}

async fn live() -> Json<Health> {
    Json(Health { ok: true })
}
