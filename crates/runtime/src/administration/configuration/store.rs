use async_trait::async_trait;
use novo_adapters::{AdapterId, Change};
use novo_notifiers::{Notifier, Secrets};
use novo_primitives::{AgentId, NotifierId, OrganizationId, StoreError};

use crate::{Agent, PeopleChange};

/// Version 1 is inserted, and any other replaces the version before it.
pub enum ConfigurationWrite {
    Adapter(Box<Change>),
    Agent(Box<Agent>),
    Notifier(Box<Notifier>, Secrets),
    People(PeopleChange),
    DeleteAdapter(AdapterId),
    DeleteAgent(AgentId),
    DeleteNotifier(NotifierId),
}

impl ConfigurationWrite {
    pub(super) fn adapter(&self) -> Option<AdapterId> {
        match self {
            Self::Adapter(change) => Some(change.record.id),
            Self::DeleteAdapter(id) => Some(*id),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ApplyRefusal {
    /// Another change has come between the plan and its writes.
    Overtaken,
    LastAdmin,
}

#[async_trait]
pub trait ConfigurationStore: Send + Sync {
    /// Makes all of `writes` or none, in their order. Those to people count as one change, after the
    /// rest. It is overtaken unless `seen` has the id of each adapter, agent, notifier, person and
    /// group mapping that the organization has, and no other.
    async fn apply_configuration(
        &self,
        organization: OrganizationId,
        seen: Vec<String>,
        writes: Vec<ConfigurationWrite>,
        keeps_an_admin: bool,
    ) -> Result<Result<(), ApplyRefusal>, StoreError>;
}
