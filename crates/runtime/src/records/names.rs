//! What the ids in the records are called.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use novo_connections::ConnectionError;
use novo_primitives::{AgentId, ConnectionId, KeyId, Name, OrganizationId, PersonId, StoreError};

use crate::{Admin, Member, Records};

/// Few, so that tool calls do not queue for the database behind a screen.
const MAX_PARALLEL_READS: usize = 8;

impl Records<'_> {
    /// The name of each agent, key, person, connection and adapter among `ids` that has one. An agent or person that
    /// was deleted and a key that was revoked keep theirs.
    pub async fn names(
        self,
        admin: &Admin,
        ids: HashSet<String>,
    ) -> Result<HashMap<String, Name>, StoreError> {
        let organization = admin.organization();
        let reads = stream::iter(ids).map(move |id| async move {
            Ok::<_, StoreError>(self.name_of(organization, &id).await?.map(|name| (id, name)))
        });
        let found: Vec<_> = reads.buffer_unordered(MAX_PARALLEL_READS).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Those of `ids` that a member may know: the agents that they may use.
    pub async fn names_for_member(
        self,
        member: &Member,
        ids: &[String],
    ) -> Result<HashMap<String, Name>, StoreError> {
        let agents = ids.iter().filter_map(|id| id.parse::<AgentId>().ok());
        let own: HashSet<_> = agents.filter(|&agent| member.person().may_use(agent)).collect();
        let mut names = HashMap::new();
        for agent in own {
            let name = self.gateway.store().agent_name(member.organization(), agent).await?;
            names.extend(name.map(|name| (agent.to_string(), name)));
        }
        Ok(names)
    }

    /// Records keep only a person's id. A deleted person keeps their name.
    pub(crate) async fn names_of_people(
        self,
        organization: OrganizationId,
        ids: HashSet<PersonId>,
    ) -> Result<HashMap<PersonId, Name>, StoreError> {
        let mut names = HashMap::new();
        for id in ids {
            let name = self.gateway.store().person_name(organization, id).await?;
            names.extend(name.map(|name| (id, name)));
        }
        Ok(names)
    }

    pub(crate) async fn name_of(
        self,
        organization: OrganizationId,
        id: &str,
    ) -> Result<Option<Name>, StoreError> {
        let gateway = self.gateway;
        if let Ok(agent) = id.parse::<AgentId>() {
            gateway.store().agent_name(organization, agent).await
        } else if let Ok(key) = id.parse::<KeyId>() {
            Ok(gateway.store().key(organization, key).await?.and_then(|key| key.name))
        } else if let Ok(person) = id.parse::<PersonId>() {
            gateway.store().person_name(organization, person).await
        } else if let Ok(adapter) = id.parse() {
            gateway.adapters().name_of(organization, adapter).await
        } else if let Ok(connection) = id.parse::<ConnectionId>() {
            match gateway.connections().get(organization, connection).await {
                Err(ConnectionError::Store(fault)) => Err(fault),
                found => Ok(found.ok().map(|connection| connection.name)),
            }
        } else {
            Ok(None)
        }
    }
}
