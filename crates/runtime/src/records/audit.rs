//! The trail of every call, refusal, decision and change of configuration.

use std::{fmt::Display, time::Duration};

use novo_grants::RepositoryName;
use novo_journal::CallId;
use novo_primitives::{
    ActionId, AgentId, Ambient, ApprovalId, AuditId, KeyId, Name, ObjectTag, OrganizationId, Page,
    PageRequest, RunId, Timestamp,
};
use novo_tools::ErrorCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Admin, Agent, AgentConfig, Decider, Gateway, GatewayError, Run};

const DEFAULT_USAGE_PERIOD: Duration = Duration::from_hours(29 * 24);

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
    /// The key that acted. A run token acts as the key that opened its run.
    pub key_id: Option<KeyId>,
    pub agent_id: Option<AgentId>,
    /// The agent's version at the time. The entry of that change holds its `config`.
    pub config_version: Option<u32>,
    pub config: Option<Box<AgentConfig>>,
    pub run_id: Option<RunId>,
    pub on_behalf_of: Option<Name>,
    pub tool_call_id: Option<CallId>,
    pub repository: Option<RepositoryName>,
    pub approval_id: Option<ApprovalId>,
    pub decided_by: Option<Decider>,
    pub action_id: Option<ActionId>,
    pub replayed: Option<bool>,
    /// The page of what a write made.
    pub url: Option<String>,
    /// What a change of configuration changed.
    pub resource_id: Option<String>,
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
    /// Of an approval.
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
    #[serde(rename = "runId")]
    pub run: Option<RunId>,
    pub url: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

/// How often one agent called one tool on one UTC day.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "usage", rename_all = "camelCase")]
#[schemars(rename = "Usage", transform = ObjectTag("usage"))]
pub struct Usage {
    #[serde(skip)]
    pub organization: OrganizationId,
    pub day: String,
    pub agent_id: AgentId,
    pub tool: String,
    pub calls: i64,
    /// The calls that claimed a write.
    pub writes: i64,
    pub failures: i64,
}

impl Gateway {
    pub async fn audit(
        &self,
        admin: &Admin,
        filter: AuditFilter,
        page: PageRequest<AuditId>,
    ) -> Result<Page<AuditEntry>, GatewayError> {
        self.0.recorder.flush().await;
        Ok(self.store().audit(admin.organization(), filter, page).await?)
    }

    /// From the day of `since` to the day of `until`, both included. By default, the last 30 days.
    pub async fn usage(
        &self,
        admin: &Admin,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<Vec<Usage>, GatewayError> {
        let until = until.unwrap_or_else(|| self.ambient().now());
        let since = since.unwrap_or(until - DEFAULT_USAGE_PERIOD);
        self.0.recorder.flush().await;
        Ok(self.store().usage(admin.organization(), since.day(), until.day()).await?)
    }

    /// Puts a change of configuration on record and into effect on this node. Call it after each
    /// change that is made through another service, such as [`connections`](Self::connections).
    pub async fn record_change(&self, admin: &Admin, name: &str, resource: impl Display) {
        self.commit_change(self.change_entry(admin, name, resource)).await;
    }

    /// Puts on record what GitHub and people's browsers do to connections, with no key involved.
    pub(crate) fn audit_connection_changes(&self) {
        let shared = std::sync::Arc::downgrade(&self.0);
        self.connections().observe(move |change| {
            let Some(gateway) = shared.upgrade().map(Self) else { return };
            let name = format!("github_connection.{}", change.kind);
            gateway.0.recorder.audit(AuditEntry {
                status: Some(change.status.to_string()),
                resource_id: Some(change.connection.id.to_string()),
                ..gateway.audit_entry(
                    change.connection.organization,
                    AuditKind::Configuration,
                    &name,
                )
            });
        });
    }

    pub(crate) async fn record_agent_change(&self, admin: &Admin, name: &str, agent: &Agent) {
        self.commit_change(AuditEntry {
            agent_id: Some(agent.id),
            config_version: Some(agent.config_version),
            config: Some(agent.config.clone().into()),
            ..self.change_entry(admin, name, agent.id)
        })
        .await;
    }

    fn change_entry(&self, admin: &Admin, name: &str, resource: impl Display) -> AuditEntry {
        let entry = self.audit_entry(admin.organization(), AuditKind::Configuration, name);
        AuditEntry { key_id: Some(admin.key()), resource_id: Some(resource.to_string()), ..entry }
    }

    async fn commit_change(&self, entry: AuditEntry) {
        self.note_change();
        self.0.recorder.audit(entry);
        self.0.recorder.flush().await;
    }

    pub(crate) fn audit_entry(
        &self,
        organization: OrganizationId,
        kind: AuditKind,
        name: &str,
    ) -> AuditEntry {
        AuditEntry::new(self.ambient(), organization, kind, name)
    }
}

impl AuditEntry {
    pub(crate) fn new(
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
            key_id: None,
            agent_id: None,
            config_version: None,
            config: None,
            run_id: None,
            on_behalf_of: None,
            tool_call_id: None,
            repository: None,
            approval_id: None,
            decided_by: None,
            action_id: None,
            replayed: None,
            url: None,
            resource_id: None,
            request_id: None,
            created_at: id.created_at(),
        }
    }

    pub(crate) fn of_run(self, run: &Run) -> Self {
        Self {
            agent_id: Some(run.agent_id),
            run_id: Some(run.id),
            on_behalf_of: run.on_behalf_of.clone(),
            ..self
        }
    }
}
