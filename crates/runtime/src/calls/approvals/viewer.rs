//! Gathers what one caller's sight of approvals, and rights over them, depend on.

use std::collections::{BTreeSet, HashMap};

use novo_primitives::{AgentId, PersonId, StoreError};

use super::approvers::{Asked, Decider, Rights};
use crate::{Approval, Approver, Approvers, Calls, GatewayError, Person};

/// Bounds the memory that their configurations take.
const AGENTS_READ_AT_ONCE: usize = 100;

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
        let store = self.calls.store();
        let mut agents = store.agents_using(person.organization, Approvers::INDEX_KEY).await?;
        self.load_approvers(agents.iter().copied().collect()).await?;
        agents.retain(|agent| self.of_agents[agent].names(&person));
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
        self.load_approvers([agent].into()).await?;
        let decider = self.person.as_ref().map_or(Decider::Key, Decider::Person);
        Ok(self.of_agents[&agent].rights(decider, asked))
    }

    /// The approval as it is now, with the caller's rights.
    pub(super) async fn present(&mut self, approval: Approval) -> Result<Approval, StoreError> {
        let rights = self.rights(approval.agent_id, approval.asked()).await?;
        Ok(Approval { rights: Some(rights), ..approval.seen_at(self.calls.ambient().now()) })
    }

    /// A list calls this first with all its agents, which saves a query for each row.
    pub(super) async fn load_approvers(
        &mut self,
        agents: BTreeSet<AgentId>,
    ) -> Result<(), StoreError> {
        let unknown: Vec<_> =
            agents.into_iter().filter(|id| !self.of_agents.contains_key(id)).collect();
        for ids in unknown.chunks(AGENTS_READ_AT_ONCE) {
            let found = self.calls.store().agents_among(self.approver.organization, ids).await?;
            // A deleted agent has nothing left to decide, so it gets the default.
            self.of_agents.extend(ids.iter().map(|&id| (id, Approvers::default())));
            self.of_agents
                .extend(found.into_iter().map(|agent| (agent.id, agent.config.approvers)));
        }
        Ok(())
    }
}
