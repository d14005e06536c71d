use axum::{Json, extract::State};
use novo_primitives::{AgentId, ObjectTag};
use novo_rules::{Preset, Rule};
use novo_runtime::{Gateway, TriedCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    extract::{AsAdmin, Body, Id},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/rule-presets", "rulePresets.list", "List rules to start from", presets)
        .add(
            "POST /v1/agents/{id}/try-rules",
            "agents.tryRules",
            "See what unsaved rules say of an agent's recent calls",
            try_rules,
        )
}

async fn presets(_: AsAdmin) -> Reply<List<Preset>> {
    Ok(List::whole(novo_rules::presets()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NewRuleTrial")]
struct NewTrial {
    /// Left out, the agent's own.
    rules: Option<Vec<Rule>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "object", rename = "rule_trial")]
#[schemars(rename = "RuleTrial", transform = ObjectTag("rule_trial"))]
struct Trial {
    /// The agent's latest 50 calls, newest first.
    data: Vec<TriedCall>,
}

async fn try_rules(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<AgentId>,
    Body(trial, _room): Body<NewTrial>,
) -> Reply<Trial> {
    Ok(Json(Trial { data: gateway.administration(admin).try_rules(id, trial.rules).await? }))
}
