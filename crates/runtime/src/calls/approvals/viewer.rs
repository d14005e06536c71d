//! Gathers what one caller's sight of approvals, and rights over them, depend on.

use std::collections::{HashMap, hash_map::Entry};

use novo_primitives::{AgentId, PersonId, StoreError};

use super::approvers::{Asked, Decider, Rights};
use crate::{Approval, Approver, Approvers, Calls, GatewayError, Person};

/// The part of the approvals that a member sees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MembersShare {
    /// Their own requests.
    pub person: PersonId,
    /// All requests of these agents, which name them.
    pub agents: Vec<AgentId>,
}

/// A caller, for one request.
pub(super) struct Viewer<'a> {
    calls: Calls<'a>,
    approver: Approver,
    /// None for a key.
    pub(super) person: Option<Person>,
    of_agents: HashMap<AgentId, Approvers>,
}

impl<'a> Calls<'a> {
    pub(super) async fn viewer(self, approver: &Approver) -> Result<Viewer<'a>, GatewayError> {
        let person = match approver.actor.person() {
            Some(id) => {
                let person = self.store().person(approver.organization, id).await?;
                Some(person.ok_or(GatewayError::Unauthenticated("sign in again"))?)
            }
            None => None,
        };
        Ok(Viewer { calls: self, approver: *approver, person, of_agents: HashMap::new() })
    }
}

impl Viewer<'_> {
    /// None for one who sees them all.
    pub(super) async fn share(&mut self) -> Result<Option<MembersShare>, StoreError> {
        let Some(person) = self.person.clone().filter(|_| !self.approver.sees_all) else {
            return Ok(None);
        };
        let (store, mut agents) = (self.calls.store(), Vec::new());
        for agent in store.agents_using(person.organization, Approvers::INDEX_KEY).await? {
            if self.approvers_of(agent).await?.names(&person) {
                agents.push(agent);
            }
        }
        Ok(Some(MembersShare { person: person.id, agents }))
    }

    pub(super) async fn sees(&mut self, approval: &Approval) -> Result<bool, StoreError> {
        Ok(self.share().await?.is_none_or(|MembersShare { person, agents }| {
            approval.request.person_id == Some(person) || agents.contains(&approval.agent_id)
        }))
    }

    /// By the agent's settings as they are now.
    pub(super) async fn rights(
        &mut self,
        agent: AgentId,
        asked: Asked<'_>,
    ) -> Result<Rights, StoreError> {
        self.approvers_of(agent).await?;
        let decider = self.person.as_ref().map_or(Decider::Key, Decider::Person);
        Ok(self.of_agents[&agent].rights(decider, asked))
    }

    /// The approval as it is now, with the caller's rights.
    pub(super) async fn present(&mut self, approval: Approval) -> Result<Approval, StoreError> {
        let rights = self.rights(approval.agent_id, approval.asked()).await?;
        Ok(Approval { rights: Some(rights), ..approval.seen_at(self.calls.ambient().now()) })
    }

    /// A deleted agent has nothing left to decide.
    async fn approvers_of(&mut self, id: AgentId) -> Result<&Approvers, StoreError> {
        Ok(match self.of_agents.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let agent = self.calls.store().agent(self.approver.organization, id).await?;
                unknown.insert(agent.map(|agent| agent.config.approvers).unwrap_or_default())
            }
        })
    }
}
