//! What the agents that use a resource have now. Two readings show what an edit took away.

use std::time::Duration;

use futures_util::future::try_join_all;
use novo_adapters::AdapterId;
use novo_grants::RepositoryName;
use novo_primitives::{AgentId, Name};
use novo_workspaces::WorkspaceConfig;
use serde::Serialize;
use serde_json::Value;
use tokio::time::timeout;
use tracing::Instrument;

use crate::{Administration, Agent, GatewayError};

const MAX_AGENTS: usize = 50;
/// How long an agent's servers get to list their tools.
const LISTING_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    pub agents: Vec<AgentReach>,
    pub has_more: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentReach {
    pub id: AgentId,
    pub name: Option<Name>,
    pub repositories: Vec<RepositoryName>,
    /// None if a server was too slow to say.
    pub tools: Option<Vec<String>>,
    /// The `name` and `reason` of each adapter that gave no tools.
    pub failed_adapters: Vec<Value>,
    pub disabled_adapters: Vec<AdapterId>,
    /// The names of those that its secret contexts give to commands.
    pub variables: Vec<String>,
}

impl Administration<'_> {
    /// `resource` is the id of a connection, an adapter or a Secret.
    pub async fn reach(self, resource: &str) -> Result<Reach, GatewayError> {
        let (store, organization) = (self.gateway.store(), self.organization_id());
        let users = store.agents_using(organization, resource).await?;
        let mut readings = Vec::new();
        for &id in users.iter().take(MAX_AGENTS) {
            readings.extend(store.agent(organization, id).await?.map(|agent| self.reach_of(agent)));
        }
        Ok(Reach { agents: try_join_all(readings).await?, has_more: users.len() > MAX_AGENTS })
    }

    async fn reach_of(self, agent: Agent) -> Result<AgentReach, GatewayError> {
        let (id, name) = (agent.id, agent.config.name.clone());
        let toolset = self.gateway.build_toolset(agent.clone(), &self.gateway.run_log()).await?;
        let repositories = toolset.grant.as_ref().map_or_else(
            |_| Vec::new(),
            |grant| grant.repositories().map(|each| each.name.clone()).collect(),
        );
        let disabled_adapters = self.disabled_adapters(&agent).await?;
        let contexts: Vec<_> = agent
            .config
            .workspace
            .iter()
            .flat_map(WorkspaceConfig::secret_context_ids)
            .copied()
            .collect();
        let variables =
            self.gateway.adapters().variable_names(agent.organization, &contexts).await?;
        // A task of its own closes its sessions with the servers even if nobody waits for it.
        let (gateway, admin) = (self.gateway.clone(), self.admin);
        let listing = async move { gateway.administration(admin).tools_of(agent).await };
        let listed = timeout(LISTING_PATIENCE, tokio::spawn(listing.in_current_span())).await;
        let (tools, failed_adapters) = match listed {
            Ok(Ok(listed)) => {
                let listed = listed?;
                let offered = listed.tools.into_iter().filter(|tool| tool.available);
                (Some(offered.map(|tool| tool.name).collect()), listed.failed_adapters)
            }
            _ => (None, Vec::new()),
        };
        Ok(AgentReach {
            id,
            name,
            repositories,
            tools,
            failed_adapters,
            disabled_adapters,
            variables,
        })
    }
}
