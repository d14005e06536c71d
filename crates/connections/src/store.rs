use async_trait::async_trait;
use novo_grants::InstallationId;
use novo_primitives::{
    AgentId, ConnectionId, OrganizationId, Page, PageRequest, StoreError, Timestamp,
};

use crate::{ConnectionRecord, ConnectionRef};

/// Where connections are kept. Every change is durable before its method returns.
#[async_trait]
pub trait ConnectionStore: Send + Sync {
    async fn insert_connection(&self, record: &ConnectionRecord) -> Result<(), StoreError>;

    async fn connection(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<ConnectionRecord>, StoreError>;

    /// Reads the one number, whatever the size of the grant.
    async fn connection_revision(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<u32>, StoreError>;

    async fn connections(
        &self,
        organization: OrganizationId,
        page: PageRequest<ConnectionId>,
    ) -> Result<Page<ConnectionRecord>, StoreError>;

    /// Stores `record` if the stored [version](ConnectionRecord::version) is the one before it,
    /// and says whether it did.
    async fn replace_connection(&self, record: &ConnectionRecord) -> Result<bool, StoreError>;

    async fn delete_connection(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Deletion, StoreError>;

    /// Looks in every organization, since GitHub and the timer know of none.
    async fn find_connections(&self, lookup: Lookup) -> Result<Vec<ConnectionRef>, StoreError>;

    /// What the confirmation page calls the organization.
    async fn organization_name(&self, organization: OrganizationId) -> Result<String, StoreError>;

    /// Whether the gateway has more than one organization, with or without connections.
    async fn has_several_organizations(&self) -> Result<bool, StoreError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Deletion {
    Deleted,
    NotFound,
    /// Nothing was deleted.
    InUse(Vec<AgentId>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    Installation(InstallationId),
    /// By GitHub's id of the person who authorized them.
    Person(u64),
    /// Those whose [sync is due](ConnectionRecord::sync_due_at) by then.
    DueBy(Timestamp),
}
