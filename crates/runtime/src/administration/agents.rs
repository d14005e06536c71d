//! Creating, changing and deleting agents.

pub(crate) mod config;

use novo_adapters::AdapterError;
use novo_grants::RepositoryId;
use novo_primitives::{AgentId, OrganizationId, Page, PageRequest};
use novo_tool_catalog::github::ToolAvailability;

use crate::{
    Administration, Agent, AgentConfig, AgentPatch, AuditEntry, Gateway, GatewayError,
    calls::{providers::github_tools, toolset::Toolset},
};

const NO_SUCH_AGENT: GatewayError = GatewayError::NotFound("agent");

impl Administration<'_> {
    pub async fn create_agent(self, config: AgentConfig) -> Result<Agent, GatewayError> {
        let agent = self.new_agent(self.organization_id(), config).await?;
        self.gateway.adapters().note_attached(agent.organization, &agent.config.adapters()).await;
        let insert = |gateway: Gateway| async move {
            gateway.store().insert_agent(&agent).await.map(|()| agent)
        };
        let agent =
            self.gateway.change_described(&self.admin, "agent.create", insert, describe).await?;
        self.with_current_names(agent).await
    }

    pub async fn agent(self, id: AgentId) -> Result<Agent, GatewayError> {
        let agent =
            self.gateway.store().agent(self.organization_id(), id).await?.ok_or(NO_SUCH_AGENT)?;
        self.with_current_names(agent).await
    }

    pub async fn agents(self, page: PageRequest<AgentId>) -> Result<Page<Agent>, GatewayError> {
        let Page { items: stored, has_more } =
            self.gateway.store().agents(self.organization_id(), page).await?;
        let items = futures_util::future::try_join_all(
            stored.into_iter().map(|agent| self.with_current_names(agent)),
        )
        .await?;
        Ok(Page { items, has_more })
    }

    pub async fn update_agent(self, id: AgentId, patch: AgentPatch) -> Result<Agent, GatewayError> {
        // A lost race means that another change went through, so the loop always makes progress.
        loop {
            let current = self.agent(id).await?;
            if patch.config_version.is_some_and(|version| version != current.config_version) {
                return Err(GatewayError::StaleVersion(current.config_version));
            }
            let config = patch.apply(&current.config)?.with_defaults();
            config.validate()?;
            if config.adapters() != current.config.adapters() {
                self.check_adapters(&config).await?;
                let adapters = self.gateway.adapters();
                adapters.note_attached(current.organization, &config.adapters()).await;
            }
            self.check_approvers(&config, Some(&current)).await?;
            let repository_ids = if patch.touches_github() {
                self.resolve_repositories(current.organization, &config, Some(&current)).await?
            } else {
                current.repository_ids.clone()
            };
            let (config_version, updated_at) =
                (current.config_version + 1, self.gateway.ambient().now());
            let agent = Agent { config, repository_ids, config_version, updated_at, ..current };
            let replace = |gateway: Gateway| async move {
                let is_replaced = gateway.store().replace_agent(&agent).await?;
                is_replaced.then_some(agent).ok_or(GatewayError::StaleVersion(config_version))
            };
            match self
                .gateway
                .change_described(&self.admin, "agent.update", replace, describe)
                .await
            {
                Err(GatewayError::StaleVersion(_)) => {}
                replaced => return self.with_current_names(replaced?).await,
            }
        }
    }

    /// Its keys are revoked. Its runs, journal and audit trail stay readable.
    pub async fn delete_agent(self, id: AgentId) -> Result<(), GatewayError> {
        let (organization, now) = (self.organization_id(), self.gateway.ambient().now());
        let delete = |gateway: Gateway| async move {
            gateway
                .store()
                .delete_agent(organization, id, now)
                .await?
                .then_some(())
                .ok_or(NO_SUCH_AGENT)
        };
        self.gateway.change(&self.admin, "agent.delete", delete, move |()| id).await?;
        self.gateway.workspaces().end_cancelled_commands().await;
        Ok(())
    }

    /// Every GitHub tool, with the reason for each that the agent lacks.
    pub async fn agent_tools(self, id: AgentId) -> Result<Vec<ToolAvailability>, GatewayError> {
        let agent =
            self.gateway.store().agent(self.organization_id(), id).await?.ok_or(NO_SUCH_AGENT)?;
        self.github_tools_of(agent).await
    }

    pub(super) async fn new_agent(
        self,
        organization: OrganizationId,
        config: AgentConfig,
    ) -> Result<Agent, GatewayError> {
        let config = config.with_defaults();
        config.validate()?;
        self.check_adapters(&config).await?;
        self.check_approvers(&config, None).await?;
        let now = self.gateway.ambient().now();
        Ok(Agent {
            id: self.gateway.ambient().new_id(),
            organization,
            repository_ids: self.resolve_repositories(organization, &config, None).await?,
            config,
            config_version: 1,
            created_at: now,
            updated_at: now,
        })
    }

    pub(super) async fn github_tools_of(
        self,
        agent: Agent,
    ) -> Result<Vec<ToolAvailability>, GatewayError> {
        let toolset = self.gateway.build_toolset(agent, &self.gateway.run_log()).await?;
        Ok(self.github_availability(&toolset))
    }

    pub(super) fn github_availability(self, toolset: &Toolset) -> Vec<ToolAvailability> {
        let tools = github_tools(&self.gateway.0.services.github, &toolset.agent, &toolset.grant);
        tools.map(|tools| tools.availability()).unwrap_or_default()
    }

    /// A person who has been deleted may stay, since an empty list would let every approver in.
    async fn check_approvers(
        self,
        config: &AgentConfig,
        before: Option<&Agent>,
    ) -> Result<(), GatewayError> {
        let missing = GatewayError::NoSuchReference { field: "approvers.people", kind: "person" };
        for &id in &config.approvers.people {
            let is_new = before.is_none_or(|agent| !agent.config.approvers.people.contains(&id));
            if is_new && self.gateway.store().person(self.organization_id(), id).await?.is_none() {
                return Err(missing);
            }
        }
        Ok(())
    }

    async fn check_adapters(self, config: &AgentConfig) -> Result<(), AdapterError> {
        let (adapters, named) = (self.gateway.adapters(), config.adapters());
        let checked = adapters.check_references(self.organization_id(), &named).await;
        checked.map_err(|error| error.located_in(config))
    }

    async fn resolve_repositories(
        self,
        organization: OrganizationId,
        config: &AgentConfig,
        before: Option<&Agent>,
    ) -> Result<Option<Vec<RepositoryId>>, GatewayError> {
        let Some(github) = &config.capabilities.github else { return Ok(None) };
        let connection =
            self.gateway.connections().snapshot(organization, github.connection_id).await?;
        let connection = connection.ok_or(GatewayError::NoSuchReference {
            field: "capabilities.github.connectionId",
            kind: "GitHub connection",
        })?;
        config::bind_repositories(github, connection.repositories(), before)
    }

    async fn with_current_names(self, mut agent: Agent) -> Result<Agent, GatewayError> {
        if let (Some(github), Some(_)) = (&agent.config.capabilities.github, &agent.repository_ids)
            && let Some(connection) = self
                .gateway
                .connections()
                .snapshot(agent.organization, github.connection_id)
                .await?
        {
            agent.follow_renames(connection.repositories());
        }
        Ok(agent)
    }
}

/// The entry of an agent's change holds its whole configuration.
pub(super) fn describe(agent: &Agent, entry: AuditEntry) -> AuditEntry {
    AuditEntry {
        agent_id: Some(agent.id),
        config_version: Some(agent.config_version),
        config: Some(agent.config.clone().into()),
        ..entry.of_resource(agent.id)
    }
}
