//! The names of resources, without the rest of their records.

use std::collections::HashMap;

use axum::{Json, extract::State};
use novo_http::{ApiError, Body};
use novo_primitives::{AgentId, InvalidField, Name, PageRequest};
use novo_runtime::Gateway;
use serde::{Deserialize, Serialize};

use crate::session::ConsoleSession;

const MAX_IDS: usize = 1000;
const AGENTS_AT_ONCE: u16 = 1000;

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
    if ids.len() > MAX_IDS {
        return Err(InvalidField::new("ids", format!("give at most {MAX_IDS}")).into());
    }
    let caller = session.principal();
    let names = match (caller.admin(), caller.member()) {
        (Ok(admin), _) => gateway.records().names(&admin, ids.iter().cloned().collect()).await?,
        (_, Ok(member)) => gateway.records().names_for_member(&member, &ids).await?,
        (Err(refusal), _) => return Err(refusal.into()),
    };
    Ok(Json(ids.into_iter().map(|id| (id.clone(), names.get(&id).cloned())).collect()))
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
