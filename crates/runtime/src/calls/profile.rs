//! An agent's tools, built once for each version of the agent and of its connection.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_connections::Standing;
use novo_grants::Grant;
use novo_primitives::{AgentId, ConnectionId, OrganizationId, StoreError};
use novo_tool_catalog::{github::GithubTools, workspace::WorkspaceTools};
use novo_tools::{ErrorCode, ToolError, ToolFamily, no_such_tool};
use novo_workspaces::WorkspaceConfig;

use crate::{Agent, Gateway};

const IDLE_LIFE: Duration = Duration::from_mins(10);

pub(crate) struct Profile {
    pub(crate) agent: Agent,
    /// The connection, at the revision that the tools were built from.
    pub(crate) connection: Option<(ConnectionId, u32)>,
    pub(crate) github: Option<Arc<GithubTools>>,
    /// Whether the grant is one repository, and that one private.
    pub(crate) has_private_instructions: bool,
    pub(crate) families: Vec<Arc<dyn ToolFamily>>,
}

impl Profile {
    pub(crate) fn family_of(&self, tool: &str) -> Result<&dyn ToolFamily, ToolError> {
        self.families
            .iter()
            .map(Arc::as_ref)
            .find(|family| family.owns(tool))
            .ok_or_else(|| no_such_tool(tool))
    }

    pub(crate) fn check_enabled(&self) -> Result<(), ToolError> {
        let disabled =
            || ToolError::new(ErrorCode::ToolNotAvailable, crate::GatewayError::AgentDisabled);
        self.agent.config.enabled.then_some(()).ok_or_else(disabled)
    }
}

pub(crate) struct Profiles(Cache<AgentId, Arc<Profile>>);

impl Profiles {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().time_to_idle(IDLE_LIFE).build())
    }
}

impl Gateway {
    /// The profile of an agent that was just seen at `version`, unless it has been deleted since.
    pub(crate) async fn profile(
        &self,
        organization: OrganizationId,
        id: AgentId,
        version: u32,
    ) -> Result<Option<Arc<Profile>>, StoreError> {
        if let Some(known) =
            self.0.profiles.0.get(&id).filter(|known| known.agent.config_version == version)
        {
            let revision = self.standing_of(&known.agent).await?.map(|standing| standing.revision);
            if revision == known.connection.map(|(_, revision)| revision) {
                return Ok(Some(known));
            }
        }
        let Some(agent) = self.store().agent(organization, id).await? else { return Ok(None) };
        let profile = Arc::new(self.build_profile(agent).await?);
        self.0.profiles.0.insert(id, profile.clone());
        Ok(Some(profile))
    }

    pub(crate) async fn build_profile(&self, agent: Agent) -> Result<Profile, StoreError> {
        let standing = self.standing_of(&agent).await?;
        let capability = agent.config.capabilities.github.as_ref();
        let connection = capability
            .zip(standing.as_ref())
            .map(|(github, standing)| (github.connection_id, standing.revision));
        let grant = match standing.as_deref().map(Standing::grant) {
            Some(Ok(grant)) => Ok(Grant::new(
                grant.clone(),
                agent.repository_ids.as_ref().map(|ids| ids.iter().copied().collect()),
            )),
            Some(Err(reason)) => Err(reason.to_owned()),
            None => Err("the agent's GitHub connection was deleted. An admin can give it another"
                .to_owned()),
        };
        let has_private_instructions = grant
            .as_ref()
            .is_ok_and(|grant| grant.only_repository().is_some_and(|only| only.private));
        let workspace = agent.config.workspace.as_ref().and_then(WorkspaceConfig::managed);
        let github = capability.map(|capability| {
            Arc::new(GithubTools::new(
                self.0.services.github.clone(),
                capability.clone(),
                workspace.cloned(),
                grant,
            ))
        });

        let mut families: Vec<Arc<dyn ToolFamily>> = Vec::new();
        families.extend(github.clone().map(|github| github as _));
        let workspace =
            agent.config.workspace.as_ref().and_then(|config| self.workspace_tools(config));
        let attachments = agent.config.attachments();
        families.push(Arc::new(self.adapters().tools(attachments, workspace, self.run_log())));
        Ok(Profile { agent, connection, github, has_private_instructions, families })
    }

    pub(crate) fn workspace_tools(&self, config: &WorkspaceConfig) -> Option<WorkspaceTools> {
        Some(match config {
            WorkspaceConfig::Managed(managed) => {
                WorkspaceTools::managed(self.workspaces().clone(), managed.clone())
            }
            WorkspaceConfig::Remote(remote) => {
                WorkspaceTools::remote(self.adapters().environment(remote.environment_id))
            }
            WorkspaceConfig::Local(_) => return None,
        })
    }

    async fn standing_of(&self, agent: &Agent) -> Result<Option<Arc<Standing>>, StoreError> {
        match &agent.config.capabilities.github {
            Some(github) => {
                self.connections().standing(agent.organization, github.connection_id).await
            }
            None => Ok(None),
        }
    }
}
