use axum::{Json, extract::State};
use novo_journal::{ActionFilter, ActionStatus};
use novo_primitives::{ActionId, AgentId, PersonId, ThreadId};
use novo_runtime::{ActionView, Gateway, Resolution};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    extract::{AsAdmin, Body, Id, Listing},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/actions", "actions.list", "List the journal", list)
        .add("GET /v1/actions/{id}", "actions.get", "Read a journal entry", get)
        .add(
            "POST /v1/actions/{id}/reconcile",
            "actions.reconcile",
            "Look for a write whose outcome is unknown",
            reconcile,
        )
        .add(
            "POST /v1/actions/{id}/resolve",
            "actions.resolve",
            "Decide an unknown outcome by hand",
            resolve,
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Filter {
    /// `outcome_unknown` lists only the writes that are still undecided.
    status: Option<ActionStatus>,
    /// Lists the writes whose outcome was unknown, and that have been ruled out.
    verdict: Option<RuledOut>,
    agent_id: Option<AgentId>,
    /// Who asked.
    person_id: Option<PersonId>,
    thread_id: Option<ThreadId>,
    /// The page of what the write made.
    url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum RuledOut {
    NotFound,
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, filter): Listing<ActionId, Filter>,
) -> Reply<List<ActionView>> {
    let filter = ActionFilter {
        status: filter.status,
        is_ruled_out: filter.verdict.is_some(),
        agent: filter.agent_id,
        person: filter.person_id,
        thread: filter.thread_id,
        url: filter.url,
        content: None,
    };
    Ok(List::of(gateway.calls().actions(&admin, filter, page).await?, |action| action.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ActionId>,
) -> Reply<ActionView> {
    Ok(Json(gateway.calls().action(&admin, id).await?))
}

async fn reconcile(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ActionId>,
) -> Reply<ActionView> {
    Ok(Json(gateway.calls().reconcile(&admin, id).await?))
}

async fn resolve(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ActionId>,
    Body(resolution, _room): Body<Resolution>,
) -> Reply<ActionView> {
    Ok(Json(gateway.calls().resolve(&admin, id, resolution).await?))
}
