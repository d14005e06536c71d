//! An agent's tools, built once for each version of the agent and of its connection, and for each
//! GitHub user whom it acts for.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_adapters::RunLog;
use novo_connections::GrantSnapshot;
use novo_grants::{GithubUser, Grant};
use novo_primitives::{AgentId, ConnectionId, InvalidField, OrganizationId, StoreError};
use novo_rules::{Rulebook, Then};
use novo_tools::{CallContext, ErrorCode, ToolError, ToolFamily, ToolSpec, no_such_tool};

use super::wait_tool;
use crate::{Account, Agent, AgentSetup, Capabilities, Gateway, Person};

const IDLE_LIFE: Duration = Duration::from_mins(10);

pub(crate) struct Toolset {
    pub(crate) agent: Agent,
    /// The connection, at the revision that the tools were built from.
    pub(crate) connection: Option<(ConnectionId, u32)>,
    pub(crate) grant: Result<Grant, String>,
    pub(crate) families: Vec<Arc<dyn ToolFamily>>,
    /// They were checked when they were saved, but perhaps by another version.
    pub(crate) rules: Result<Rulebook, InvalidField>,
}

impl Toolset {
    pub(crate) fn family_of(&self, tool: &str) -> Result<&Arc<dyn ToolFamily>, ToolError> {
        self.families.iter().find(|family| family.owns(tool)).ok_or_else(|| no_such_tool(tool))
    }

    pub(crate) async fn list(&self, context: &CallContext) -> Vec<Arc<ToolSpec>> {
        let lists = self.families.iter().map(|family| family.list(context));
        let lists = futures_util::future::join_all(lists).await;
        let mut offered = self.families.iter().zip(&lists).filter(|(_, list)| !list.is_empty());
        let may_ask = offered.any(|(family, _)| family.may_ask() || self.may_be_overruled());
        lists.into_iter().flatten().chain(may_ask.then(wait_tool::spec)).collect()
    }

    /// Whether a call can go to a person although its tool's own setting never asks.
    fn may_be_overruled(&self) -> bool {
        let Capabilities { github, tool_servers, http } = &self.agent.config.capabilities;
        let may_meet_the_guard = github.is_some() && !(tool_servers.is_empty() && http.is_empty());
        may_meet_the_guard || self.agent.config.rules.iter().any(|rule| rule.then == Then::Ask)
    }

    pub(crate) fn check_enabled(&self) -> Result<(), ToolError> {
        let disabled =
            || ToolError::new(ErrorCode::ToolNotAvailable, crate::GatewayError::AgentDisabled);
        self.agent.config.enabled.then_some(()).ok_or_else(disabled)
    }
}

pub(crate) struct Toolsets(Cache<(AgentId, Option<GithubUser>), Arc<Toolset>>);

impl Toolsets {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().time_to_idle(IDLE_LIFE).build())
    }
}

impl Gateway {
    /// The toolset of an agent that was just seen at `version`, unless it has been deleted since.
    pub(crate) async fn toolset(
        &self,
        organization: OrganizationId,
        id: AgentId,
        version: u32,
        person: Option<&Person>,
    ) -> Result<Option<Arc<Toolset>>, StoreError> {
        let user = match person.and_then(|person| person.account.as_ref()) {
            Some(Account::Github { id, login }) => {
                let login = login.as_str().parse().map_err(StoreError::new)?;
                Some(GithubUser { id: *id, login })
            }
            Some(Account::Oidc { .. }) | None => None,
        };
        let key = (id, user.clone());
        if let Some(known) =
            self.0.toolsets.0.get(&key).filter(|known| known.agent.config_version == version)
        {
            let revision = self.snapshot_of(&known.agent).await?.map(|snapshot| snapshot.revision);
            if revision == known.connection.map(|(_, revision)| revision) {
                return Ok(Some(known));
            }
        }
        let Some(agent) = self.store().agent(organization, id).await? else { return Ok(None) };
        let toolset = Arc::new(self.build_toolset_for(agent, user, &self.run_log()).await?);
        self.0.toolsets.0.insert(key, toolset.clone());
        Ok(Some(toolset))
    }

    pub(crate) async fn build_toolset(
        &self,
        agent: Agent,
        log: &Arc<dyn RunLog>,
    ) -> Result<Toolset, StoreError> {
        self.build_toolset_for(agent, None, log).await
    }

    async fn build_toolset_for(
        &self,
        agent: Agent,
        user: Option<GithubUser>,
        log: &Arc<dyn RunLog>,
    ) -> Result<Toolset, StoreError> {
        let snapshot = self.snapshot_of(&agent).await?;
        let capability = agent.config.capabilities.github.as_ref();
        let connection = capability
            .zip(snapshot.as_ref())
            .map(|(github, snapshot)| (github.connection_id, snapshot.revision));
        let grant = match snapshot.as_deref().map(GrantSnapshot::grant) {
            Some(Ok(grant)) => Ok(Grant::new(grant.clone(), agent.narrowing(&grant.repositories))),
            Some(Err(reason)) => Err(reason.to_owned()),
            None => Err("the agent's GitHub connection was deleted. An admin can give it another"
                .to_owned()),
        };
        let account_holder = snapshot.as_ref().and_then(|snapshot| snapshot.account_holder);
        let grant = match user {
            Some(user) => grant.map(|grant| grant.acting_for(user, account_holder)),
            None => grant,
        };
        let setup = AgentSetup { agent: &agent, grant: &grant, log };
        let families =
            self.0.providers.iter().filter_map(|provider| provider.tools_for(&setup)).collect();
        let rules = Rulebook::compile(&agent.config.rules);
        Ok(Toolset { agent, connection, grant, families, rules })
    }

    async fn snapshot_of(&self, agent: &Agent) -> Result<Option<Arc<GrantSnapshot>>, StoreError> {
        match &agent.config.capabilities.github {
            Some(github) => {
                self.connections().snapshot(agent.organization, github.connection_id).await
            }
            None => Ok(None),
        }
    }
}
