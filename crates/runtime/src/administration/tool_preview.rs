//! The tools that an agent would have, worked out before it is stored.

use std::sync::Arc;

use async_trait::async_trait;
use novo_adapters::{AdapterEvent, AdapterId, RunLog};
use novo_grants::{Grant, RepositoryName};
use novo_primitives::StoreError;
use novo_tool_catalog::github::ToolAvailability;
use novo_tools::{CallContext, Text};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use crate::{Administration, Agent, AgentConfig, GatewayError};

const MAX_NAMED: usize = 20;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolPreview {
    /// With the reason for each GitHub tool that the agent lacks.
    pub tools: Vec<ToolAvailability>,
    /// The `name` and `reason` of each adapter that gave no tools.
    pub failed_adapters: Vec<Value>,
    pub disabled_adapters: Vec<AdapterId>,
    /// The first of those that it reaches.
    pub repositories: Vec<RepositoryName>,
    pub repository_count: usize,
}

impl Administration<'_> {
    /// It asks attached adapters for their tools, as the start of a run would.
    pub async fn preview_tools(self, config: AgentConfig) -> Result<ToolPreview, GatewayError> {
        let agent = self.new_agent(self.organization_id(), config).await?;
        self.tools_of(agent).await
    }

    pub(super) async fn tools_of(self, agent: Agent) -> Result<ToolPreview, GatewayError> {
        let context = CallContext {
            organization: agent.organization,
            agent: agent.id,
            thread: self.gateway.ambient().new_id(),
            run: self.gateway.ambient().new_id(),
            call_id: None,
            max_text_bytes: Text::DEFAULT_CAP,
            ambient: self.gateway.ambient().clone(),
        };
        let disabled_adapters = self.disabled_adapters(&agent).await?;
        let failures = Arc::new(Failures::default());
        let toolset = self.gateway.build_toolset(agent, &(failures.clone() as _)).await?;
        let mut listed = toolset.list(&context).await;
        self.gateway.adapters().end_run(context.run).await;
        let github = self.github_availability(&toolset);
        listed.retain(|spec| github.iter().all(|tool| tool.name != spec.name));
        let available = listed.iter().map(|spec| ToolAvailability {
            name: spec.name.clone(),
            effect: spec.effect,
            available: true,
            reason: None,
        });
        let tools = available.chain(github).collect();
        let reached = || toolset.grant.iter().flat_map(Grant::repositories);
        let repositories = reached().take(MAX_NAMED).map(|each| each.name.clone()).collect();
        let (repository_count, failed_adapters) = (reached().count(), failures.0.lock().clone());
        Ok(ToolPreview {
            tools,
            failed_adapters,
            disabled_adapters,
            repositories,
            repository_count,
        })
    }

    pub(super) async fn disabled_adapters(
        self,
        agent: &Agent,
    ) -> Result<Vec<AdapterId>, StoreError> {
        let mut disabled = Vec::new();
        for id in agent.config.adapters() {
            if !self.gateway.adapters().is_enabled(agent.organization, id).await? {
                disabled.push(id);
            }
        }
        Ok(disabled)
    }
}

/// Stands in for the log of a run, to which listing tools reports only the adapters that failed.
#[derive(Default)]
pub(super) struct Failures(Mutex<Vec<Value>>);

#[async_trait]
impl RunLog for Failures {
    fn emit(&self, _: &CallContext, event: AdapterEvent, data: &Value) {
        if event != AdapterEvent::ToolsHeld {
            self.0.lock().push(data.clone());
        }
    }

    async fn set_flag(&self, _: &CallContext, _: &str) -> Result<bool, StoreError> {
        Ok(true)
    }

    async fn has_flag(&self, _: &CallContext, _: &str) -> Result<bool, StoreError> {
        Ok(false)
    }
}
