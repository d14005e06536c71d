//! Agents in a file.

use async_trait::async_trait;
use novo_adapters::check_tool_prefixes;
use novo_configuration::Kind;
use novo_primitives::{AgentId, AgentKind, Ambient, IdKind, InvalidField, Name, read_fields};
use serde_json::{Value, json};

use super::{
    inventory::{Stored, all_of},
    section::{Declaration, Keeper, Section, Wanted, typed},
};
use crate::{
    Administration, Agent, AgentConfig, ConfigurationWrite, GatewayError,
    administration::agents::config::bind_repositories,
};

struct Agents;

pub(super) fn agents() -> Section {
    let normalize = |fields| Ok(json!(read(fields)?));
    let kind = Kind::new::<AgentConfig>("agents", "agent", AgentKind::PREFIX, normalize);
    Section { kind, object: "agent", most: usize::MAX, keeper: Box::new(Agents) }
}

fn read(fields: Value) -> Result<AgentConfig, InvalidField> {
    read_fields(fields).map(AgentConfig::with_defaults)
}

#[async_trait]
impl Keeper for Agents {
    fn new_id(&self, ambient: &Ambient) -> String {
        ambient.new_id::<AgentKind>().to_string()
    }

    async fn stored(
        &self,
        admin: Administration<'_>,
        kind: &'static Kind,
    ) -> Result<Vec<Stored>, GatewayError> {
        let stored = |Agent { id, config, .. }| Stored {
            uses: config.uses(),
            ..Stored::new(kind, &id, json!(config.with_defaults()))
        };
        let all = all_of(|page| admin.agents(page), |agent| agent.id).await?;
        Ok(all.into_iter().map(stored).collect())
    }

    async fn declare(
        &self,
        admin: Administration<'_>,
        Wanted { id, is_new, fields, inventory, directory, sound_rules, .. }: Wanted<'_>,
    ) -> Result<Option<Declaration>, GatewayError> {
        let (id, config) = (typed::<AgentId>(id), read(fields)?);
        let rules = json!(config.rules).to_string();
        if sound_rules.contains(&rules) {
            AgentConfig { rules: Vec::new(), ..config.clone() }.validate()?;
        } else {
            config.validate()?;
            sound_rules.insert(rules);
        }
        let name_of = |id: String| directory.name_of(&id)?.parse::<Name>().ok();
        let named = config.adapters().into_iter();
        let named: Vec<_> = named.filter_map(|id| Some((id, name_of(id.to_string())?))).collect();
        check_tool_prefixes(&named)?;

        let before = if is_new { None } else { Some(admin.agent(id).await?) };
        let now = admin.gateway.ambient().now();
        let mut agent = Agent {
            id,
            organization: admin.organization_id(),
            config,
            repository_ids: None,
            config_version: before.as_ref().map_or(1, |before| before.config_version + 1),
            created_at: before.as_ref().map_or(now, |before| before.created_at),
            updated_at: now,
        };
        if let Some(github) = &agent.config.capabilities.github {
            let connection = inventory.connections.get(&github.connection_id);
            let granted =
                connection.ok_or(GatewayError::NotFound("GitHub connection"))?.repositories();
            agent.repository_ids = match &before {
                // A name that the file merely repeats must not pass to another repository.
                Some(before) if before.has_repositories_of(github) => before.repository_ids.clone(),
                _ => bind_repositories(github, granted, before.as_ref())?,
            };
            agent.follow_renames(granted);
        }
        let is_same =
            before.is_some_and(|it| json!(it.config.with_defaults()) == json!(agent.config));
        Ok((!is_same).then(|| ConfigurationWrite::Agent(agent.into()).into()))
    }

    fn deletion(&self, id: &str) -> ConfigurationWrite {
        ConfigurationWrite::DeleteAgent(typed(id))
    }
}
