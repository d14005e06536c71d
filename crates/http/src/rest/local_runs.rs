use axum::{Json, extract::State};
use novo_runtime::{Gateway, LocalRun, NewLocalRun};

use crate::{
    extract::{AsAgent, Body},
    reply::Reply,
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default().add(
        "POST /v1/local-runs",
        "runs.openLocal",
        "Start or continue a local agent's work in a clone, as `novo exec` does",
        open,
    )
}

async fn open(
    State(gateway): State<Gateway>,
    AsAgent(agent): AsAgent,
    Body(new, _room): Body<NewLocalRun>,
) -> Reply<LocalRun> {
    Ok(Json(gateway.identity().open_local_run(&agent, new).await?))
}
