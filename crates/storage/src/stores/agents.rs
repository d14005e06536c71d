use std::collections::BTreeSet;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::{AgentId, Name, OrganizationId, Page, PageRequest, Timestamp};
use novo_runtime::{Agent, AgentStore, RunStatus};
use serde_json::json;

use super::{Stored, approvals::Stopped};
use crate::{
    Storage,
    db::{Db, Fault, from_json, one, page, page_of, parse, sql, time},
    schema::{agents, deleted_agents, keys, runs},
};

#[derive(Queryable, Selectable, Insertable, AsChangeset)]
#[diesel(table_name = agents, primary_key(organization_id, id), treat_none_as_null = true)]
struct AgentRow {
    organization_id: String,
    id: String,
    config_version: i64,
    enabled: bool,
    created_at: i64,
    updated_at: i64,
    repository_ids: Option<String>,
    config: String,
}

impl From<&Agent> for AgentRow {
    fn from(agent: &Agent) -> Self {
        Self {
            organization_id: agent.organization.to_string(),
            id: agent.id.to_string(),
            config_version: agent.config_version.into(),
            enabled: agent.config.enabled,
            created_at: agent.created_at.unix_micros(),
            updated_at: agent.updated_at.unix_micros(),
            repository_ids: agent.repository_ids.as_ref().map(|ids| json!(ids).to_string()),
            config: json!(agent.config).to_string(),
        }
    }
}

impl TryFrom<AgentRow> for Agent {
    type Error = Fault;

    fn try_from(row: AgentRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            config: serde_json::from_str(&row.config)?,
            repository_ids: from_json(row.repository_ids)?,
            config_version: row.config_version.try_into()?,
            created_at: time(row.created_at),
            updated_at: time(row.updated_at),
        })
    }
}

fn agent_row(
    organization: OrganizationId,
    id: AgentId,
) -> diesel::dsl::Find<agents::table, (String, String)> {
    agents::table.find((organization.to_string(), id.to_string()))
}

impl Db<'_> {
    fn agent_name(
        &mut self,
        organization: OrganizationId,
        id: AgentId,
    ) -> Result<Option<Name>, Fault> {
        let agent: Option<Agent> = one(sql!(self.first::<AgentRow>(agent_row(organization, id))))?;
        if let Some(agent) = agent {
            return Ok(agent.config.name);
        }
        let deleted = deleted_agents::table.find((organization.to_string(), id.to_string()));
        parse(sql!(self.first::<String>(deleted.select(deleted_agents::name))).optional()?)
    }

    pub(super) fn insert_agent(&mut self, agent: &Agent) -> Result<(), Fault> {
        let (organization, row, uses) =
            (agent.organization, AgentRow::from(agent), agent.config.index_keys());
        sql!(self.execute(diesel::insert_into(agents::table).values(&row)))?;
        self.set_uses(organization, &row.id, &uses)
    }

    pub(super) fn replace_agent(&mut self, agent: &Agent) -> Result<bool, Fault> {
        let (organization, id, row, uses) =
            (agent.organization, agent.id, AgentRow::from(agent), agent.config.index_keys());
        let previous =
            agent_row(organization, id).filter(agents::config_version.eq(row.config_version - 1));
        let was_replaced = sql!(self.execute(diesel::update(previous).set(&row)))? == 1;
        if was_replaced {
            self.set_uses(organization, &row.id, &uses)?;
        }
        Ok(was_replaced)
    }

    /// The caller has taken it out of people's lists, which it does once for any number of agents.
    pub(super) fn delete_agent(
        &mut self,
        organization: OrganizationId,
        id: AgentId,
        at: Timestamp,
    ) -> Result<bool, Fault> {
        let (tenant, agent) = (organization.to_string(), id.to_string());
        if let Some(name) = self.agent_name(organization, id)? {
            let row = (
                deleted_agents::organization_id.eq(&tenant),
                deleted_agents::id.eq(&agent),
                deleted_agents::name.eq(name.as_str()),
            );
            sql!(self.execute(
                diesel::insert_into(deleted_agents::table).values(row).on_conflict_do_nothing()
            ))?;
        }
        self.set_uses(organization, &agent, &[])?;
        let its_keys =
            keys::table.filter(keys::organization_id.eq(&tenant)).filter(keys::agent_id.eq(&agent));
        let live_keys = its_keys.filter(keys::revoked_at.is_null());
        sql!(self.execute(diesel::update(live_keys).set(keys::revoked_at.eq(at.unix_micros()))))?;
        let its_runs =
            runs::table.filter(runs::organization_id.eq(&tenant)).filter(runs::agent_id.eq(&agent));
        let live_runs = its_runs.filter(runs::status.eq(RunStatus::Running.to_string()));
        sql!(self.execute(
            diesel::update(live_runs).set(runs::status.eq(RunStatus::Cancelled.to_string()))
        ))?;
        self.withdraw_approvals(organization, Stopped::Agent(id))?;
        Ok(sql!(self.execute(diesel::delete(agent_row(organization, id))))? == 1)
    }
}

#[async_trait]
impl AgentStore for Storage {
    async fn insert_agent(&self, agent: &Agent) -> Stored<()> {
        let agent = agent.clone();
        self.write(move |db| db.insert_agent(&agent)).await
    }

    async fn replace_agent(&self, agent: &Agent) -> Stored<bool> {
        let agent = agent.clone();
        self.write(move |db| db.replace_agent(&agent)).await
    }

    async fn agent(&self, organization: OrganizationId, id: AgentId) -> Stored<Option<Agent>> {
        self.read(move |db| one(sql!(db.first::<AgentRow>(agent_row(organization, id))))).await
    }

    async fn agents_among(
        &self,
        organization: OrganizationId,
        ids: &[AgentId],
    ) -> Stored<Vec<Agent>> {
        let wanted = agents::table
            .filter(agents::organization_id.eq(organization.to_string()))
            .filter(agents::id.eq_any(ids.iter().map(ToString::to_string).collect::<Vec<_>>()));
        self.read(move |db| {
            sql!(db.load::<AgentRow>(wanted))?.into_iter().map(Agent::try_from).collect()
        })
        .await
    }

    async fn agent_is_enabled(
        &self,
        organization: OrganizationId,
        id: AgentId,
    ) -> Stored<Option<bool>> {
        self.read(move |db| {
            Ok(sql!(db.first(agent_row(organization, id).select(agents::enabled))).optional()?)
        })
        .await
    }

    async fn agents(
        &self,
        organization: OrganizationId,
        page: PageRequest<AgentId>,
    ) -> Stored<Page<Agent>> {
        self.read(move |db| {
            page_of(page!(db, agents[config, repository_ids], AgentRow, organization, page))
        })
        .await
    }

    async fn agent_name(&self, organization: OrganizationId, id: AgentId) -> Stored<Option<Name>> {
        self.read(move |db| db.agent_name(organization, id)).await
    }

    async fn agents_using(
        &self,
        organization: OrganizationId,
        resource: &str,
    ) -> Stored<Vec<AgentId>> {
        let mut used = vec![resource.to_owned()];
        self.read(move |db| {
            let mut agents = BTreeSet::<AgentId>::new();
            // It ends, because resources use only Secrets, which use nothing.
            while let Some(resource) = used.pop() {
                for user in db.users_of(organization, &resource)? {
                    if let Ok(agent) = user.parse() {
                        agents.insert(agent);
                    } else {
                        used.push(user);
                    }
                }
            }
            Ok(agents.into_iter().collect())
        })
        .await
    }

    async fn delete_agent(
        &self,
        organization: OrganizationId,
        id: AgentId,
        at: Timestamp,
    ) -> Stored<bool> {
        self.write(move |db| {
            db.take_agents_from_people(organization, &[id].into())?;
            db.delete_agent(organization, id, at)
        })
        .await
    }
}
