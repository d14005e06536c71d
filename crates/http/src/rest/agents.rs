use axum::{Json, extract::State};
use novo_primitives::AgentId;
use novo_runtime::{Agent, AgentConfig, AgentPatch, Gateway};
use novo_tool_catalog::github::ToolAvailability;

use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Created, Deleted, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("POST /v1/agents", "agents.create", "Create an agent", create)
        .add("GET /v1/agents", "agents.list", "List agents", list)
        .add("GET /v1/agents/{id}", "agents.get", "Read an agent", get)
        .add("PATCH /v1/agents/{id}", "agents.update", "Change an agent", update)
        .add(
            "DELETE /v1/agents/{id}",
            "agents.delete",
            "Delete an agent and revoke its keys",
            delete,
        )
        .add(
            "GET /v1/agents/{id}/tools",
            "agents.tools",
            "See which GitHub tools an agent has, and why not the rest",
            tools,
        )
}

async fn create(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(config, _room): Body<AgentConfig>,
) -> Result<Created<Agent>, ApiError> {
    Ok(Created(gateway.administration(admin).create_agent(config).await?))
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<AgentId>,
) -> Reply<List<Agent>> {
    Ok(List::of(gateway.administration(admin).agents(page).await?, |agent| agent.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<AgentId>,
) -> Reply<Agent> {
    Ok(Json(gateway.administration(admin).agent(id).await?))
}

async fn update(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<AgentId>,
    Body(patch, _room): Body<AgentPatch>,
) -> Reply<Agent> {
    Ok(Json(gateway.administration(admin).update_agent(id, patch).await?))
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<AgentId>,
) -> Reply<Deleted> {
    gateway.administration(admin).delete_agent(id).await?;
    Ok(Deleted::reply("agent", id))
}

async fn tools(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<AgentId>,
) -> Reply<List<ToolAvailability>> {
    Ok(List::whole(gateway.administration(admin).agent_tools(id).await?))
}
