//! The names of agents and keys, without the rest of their records.

use std::collections::HashMap;

use axum::{Json, extract::State};
use futures_util::future::try_join_all;
use novo_http::{ApiError, Body};
use novo_primitives::{AgentId, InvalidField, KeyId, Name, PageRequest};
use novo_runtime::{Admin, Gateway, GatewayError};
use serde::{Deserialize, Serialize};

use crate::session::ConsoleSession;

const MAX_IDS: usize = 1000;
const AGENTS_AT_ONCE: u16 = 1000;
/// Few, so that tool calls do not queue for the database behind a screen.
const MAX_PARALLEL_READS: usize = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wanted {
    ids: Vec<String>,
}

pub(crate) async fn look_up(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
    Body(Wanted { ids }, _room): Body<Wanted>,
) -> Result<Json<HashMap<String, Option<Name>>>, ApiError> {
    let admin = session.principal().admin()?;
    if ids.len() > MAX_IDS {
        return Err(InvalidField::new("ids", format!("give at most {MAX_IDS}")).into());
    }
    let mut names = Vec::new();
    for batch in ids.chunks(MAX_PARALLEL_READS) {
        names.extend(try_join_all(batch.iter().map(|id| name_of(&gateway, &admin, id))).await?);
    }
    Ok(Json(ids.into_iter().zip(names).collect()))
}

/// None also for an id that is unknown, since runs and the audit trail outlive their agents.
async fn name_of(gateway: &Gateway, admin: &Admin, id: &str) -> Result<Option<Name>, GatewayError> {
    let name = if let Ok(id) = id.parse::<AgentId>() {
        gateway.administration(*admin).agent(id).await.map(|agent| agent.config.name)
    } else if let Ok(id) = id.parse::<KeyId>() {
        gateway.identity().key(admin, id).await.map(|key| key.name)
    } else {
        Ok(None)
    };
    match name {
        Err(GatewayError::NotFound(_)) => Ok(None),
        other => other,
    }
}

#[derive(Serialize)]
pub(crate) struct NamedAgent {
    id: AgentId,
    name: Option<Name>,
}

pub(crate) async fn of_all_agents(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
) -> Result<Json<Vec<NamedAgent>>, ApiError> {
    let admin = session.principal().admin()?;
    let mut agents: Vec<NamedAgent> = Vec::new();
    loop {
        let next = PageRequest::new(Some(AGENTS_AT_ONCE), agents.last().map(|agent| agent.id))?;
        let page = gateway.administration(admin).agents(next).await?;
        let page = page.map(|agent| NamedAgent { id: agent.id, name: agent.config.name });
        agents.extend(page.items);
        if !page.has_more {
            return Ok(Json(agents));
        }
    }
}
