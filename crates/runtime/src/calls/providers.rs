//! Where an agent's tool families come from. The built-in ones and an embedder's are peers.

use std::sync::Arc;

use novo_adapters::{Adapters, RunLog};
use novo_grants::Grant;
use novo_tool_catalog::github::{GithubServices, GithubTools};
use novo_tools::ToolFamily;
use novo_workspace_tools::WorkspaceTools;
use novo_workspaces::{WorkspaceConfig, Workspaces};

use crate::{Agent, Services};

/// Gives agents the tools of one family. It is asked again whenever an agent or its grant changes.
/// Any closure with the signature of [`tools_for`](Self::tools_for) is one.
pub trait ToolProvider: Send + Sync {
    fn tools_for(&self, setup: &AgentSetup<'_>) -> Option<Arc<dyn ToolFamily>>;
}

impl<F: Fn(&AgentSetup<'_>) -> Option<Arc<dyn ToolFamily>> + Send + Sync> ToolProvider for F {
    fn tools_for(&self, setup: &AgentSetup<'_>) -> Option<Arc<dyn ToolFamily>> {
        self(setup)
    }
}

/// What an agent's tools are built from.
pub struct AgentSetup<'a> {
    pub agent: &'a Agent,
    /// What the agent may reach on GitHub, or the reason why it reaches nothing.
    pub grant: &'a Result<Grant, String>,
    pub log: &'a Arc<dyn RunLog>,
}

/// Every provider, in the order in which tools are listed. Of two that own a name, the first has it.
pub(crate) fn all(services: &Services) -> Vec<Arc<dyn ToolProvider>> {
    let github = services.github.clone();
    let github = move |setup: &AgentSetup<'_>| {
        Some(Arc::new(github_tools(&github, setup.agent, setup.grant)?) as _)
    };

    let (workspaces, adapters) = (services.workspaces.clone(), services.adapters.clone());
    let workspace = move |setup: &AgentSetup<'_>| {
        let tools = workspace_tools(&workspaces, &adapters, setup.agent)?;
        Some(adapters.archiving(tools, setup.agent.config.artifacts, setup.log.clone()))
    };

    let (workspaces, adapters) = (services.workspaces.clone(), services.adapters.clone());
    let attached = move |setup: &AgentSetup<'_>| {
        let files = workspace_tools(&workspaces, &adapters, setup.agent);
        Some(Arc::new(adapters.tools(setup.agent.config.attachments(), files, setup.log.clone()))
            as _)
    };

    let built_in: [Arc<dyn ToolProvider>; 3] =
        [Arc::new(github), Arc::new(workspace), Arc::new(attached)];
    built_in.into_iter().chain(services.tool_providers.iter().cloned()).collect()
}

pub(crate) fn github_tools(
    services: &GithubServices,
    agent: &Agent,
    grant: &Result<Grant, String>,
) -> Option<GithubTools> {
    let capability = agent.config.capabilities.github.clone()?;
    let workspace = agent.config.workspace.as_ref();
    Some(GithubTools::new(services.clone(), capability, workspace, grant.clone()))
}

fn workspace_tools(
    workspaces: &Workspaces,
    adapters: &Arc<Adapters>,
    agent: &Agent,
) -> Option<WorkspaceTools> {
    Some(match agent.config.workspace.as_ref()? {
        WorkspaceConfig::Managed(managed) => {
            WorkspaceTools::managed(workspaces.clone(), managed.clone())
        }
        WorkspaceConfig::Remote(remote) => {
            WorkspaceTools::remote(adapters.environment(remote.environment_id))
        }
        WorkspaceConfig::Local(_) => return None,
    })
}
