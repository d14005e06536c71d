//! An entry of the audit trail, which has one for every call, refusal, decision and change of configuration.

use std::fmt::Display;

use novo_grants::RepositoryName;
use novo_journal::CallId;
use novo_primitives::{
    ActionId, AgentId, Ambient, ApprovalId, AuditId, KeyId, Name, ObjectTag, OrganizationId,
    PersonId, RunId, StandingApprovalId, Timestamp,
};
use novo_tools::{Effect, ErrorCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, AgentConfig, DecidingRule, Run};

/// Fields that do not apply are left out.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "object", rename = "audit_entry", rename_all = "camelCase")]
#[schemars(rename = "AuditEntry", transform = ObjectTag("audit_entry"))]
pub struct AuditEntry {
    pub id: AuditId,
    pub organization_id: OrganizationId,
    pub kind: AuditKind,
    /// The tool, or the change, such as `agent.update`.
    pub name: String,
    pub status: Option<String>,
    pub error_code: Option<ErrorCode>,
    /// Of a command, whose call is `completed` whatever this is.
    pub exit_code: Option<i32>,
    /// The key that acted. A run token acts as the key that opened its run.
    pub key_id: Option<KeyId>,
    /// The person whose work it is, or who changed the configuration.
    pub person_id: Option<PersonId>,
    pub person_name: Option<Name>,
    /// The person who ended a run, or resolved an outcome, in the console.
    pub acted_by: Option<PersonId>,
    pub acted_by_name: Option<Name>,
    pub agent_id: Option<AgentId>,
    /// The agent's version at the time. The entry of that change holds its `config`.
    pub config_version: Option<u32>,
    pub config: Option<Box<AgentConfig>>,
    pub run_id: Option<RunId>,
    pub on_behalf_of: Option<Name>,
    pub tool_call_id: Option<CallId>,
    pub repository: Option<RepositoryName>,
    /// Of a call whose input and grant were in order.
    pub effect: Option<Effect>,
    pub rule: Option<DecidingRule>,
    pub approval_id: Option<ApprovalId>,
    /// The one that a call passed under, or that a decision made, used or withdrew.
    pub standing_approval_id: Option<StandingApprovalId>,
    pub decided_by: Option<Actor>,
    /// Of a person.
    pub decided_by_name: Option<Name>,
    pub action_id: Option<ActionId>,
    pub replayed: Option<bool>,
    /// The page of what a write made.
    pub url: Option<String>,
    /// What a change of configuration changed.
    pub resource_id: Option<String>,
    /// The held tools that an admin accepted.
    pub accepted_tools: Option<Vec<String>>,
    /// Of a refusal, as in the reply's `X-Request-Id` and the gateway's log.
    pub request_id: Option<String>,
    pub created_at: Timestamp,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditKind {
    ToolCall,
    /// Of an approval, or to withdraw a standing one.
    Decision,
    /// Of an unknown outcome.
    Review,
    Run,
    Configuration,
    /// Of a request, by its HTTP status.
    Refusal,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditFilter {
    pub kind: Option<AuditKind>,
    pub name: Option<String>,
    pub status: Option<String>,
    #[serde(rename = "agentId")]
    pub agent: Option<AgentId>,
    #[serde(rename = "personId")]
    pub person: Option<PersonId>,
    #[serde(rename = "runId")]
    pub run: Option<RunId>,
    pub url: Option<String>,
    /// This URL and every anchor on it, such as an issue and its comments.
    #[serde(rename = "pageUrl")]
    pub page_url: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl AuditEntry {
    /// An entry with only the fields that every entry has.
    pub fn new(
        ambient: &Ambient,
        organization: OrganizationId,
        kind: AuditKind,
        name: &str,
    ) -> Self {
        let id: AuditId = ambient.new_id();
        Self {
            id,
            organization_id: organization,
            kind,
            name: name.to_owned(),
            status: None,
            error_code: None,
            exit_code: None,
            key_id: None,
            person_id: None,
            person_name: None,
            acted_by: None,
            acted_by_name: None,
            agent_id: None,
            config_version: None,
            config: None,
            run_id: None,
            on_behalf_of: None,
            tool_call_id: None,
            repository: None,
            effect: None,
            rule: None,
            approval_id: None,
            standing_approval_id: None,
            decided_by: None,
            decided_by_name: None,
            action_id: None,
            replayed: None,
            url: None,
            resource_id: None,
            accepted_tools: None,
            request_id: None,
            created_at: id.created_at(),
        }
    }

    pub(crate) fn by(self, actor: Actor) -> Self {
        Self { key_id: actor.key(), person_id: actor.person(), ..self }
    }

    pub(crate) fn of_resource(self, id: impl Display) -> Self {
        Self { resource_id: Some(id.to_string()), ..self }
    }

    pub(crate) fn of_run(self, run: &Run) -> Self {
        Self {
            agent_id: Some(run.agent_id),
            run_id: Some(run.id),
            person_id: run.person_id,
            on_behalf_of: run.on_behalf_of.clone(),
            ..self
        }
    }
}
