use std::sync::Arc;

use async_trait::async_trait;
use novo_primitives::{
    AgentId, OrganizationId, Page, PageRequest, SecretString, StoreError, Timestamp,
};

use crate::AdapterId;

/// Any of the seven resources, as it is stored.
#[derive(Debug, Clone)]
pub struct Record {
    pub id: AdapterId,
    /// Starts at 1 and grows with each change.
    pub version: u32,
    /// The resource's fields as JSON. They hold no secret.
    pub config: String,
    /// A Secret's value, or a signing secret.
    pub secret: Option<SecretString>,
    /// The signing secret before the last rotation.
    pub retiring_secret: Option<SecretString>,
    pub retiring_until: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A record to write, with what is kept beside it.
pub struct Change {
    pub record: Record,
    /// The resources that it names. None of them can be deleted while it does.
    pub uses: Vec<AdapterId>,
    pub document: DocumentChange,
}

/// An API's description, or a tool server's accepted tools. It is large, so it is written and read
/// apart from its record.
pub enum DocumentChange {
    Keep,
    Set(Option<Arc<String>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Saved {
    Yes,
    /// The stored record is not the version before this one.
    Stale,
    /// The organization has no such resource for it to use.
    Missing(AdapterId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Deleted {
    Yes,
    NotFound,
    InUse(Users),
}

/// What keeps a resource from being deleted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Users {
    pub agents: Vec<AgentId>,
    pub resources: Vec<AdapterId>,
}

#[async_trait]
pub trait AdapterStore: Send + Sync {
    /// Inserts version 1, or replaces the version before the record's own.
    async fn save(&self, organization: OrganizationId, change: Change)
    -> Result<Saved, StoreError>;

    async fn get(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Option<Record>, StoreError>;

    async fn document(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Option<String>, StoreError>;

    /// Says whether the document was still `before`. The record keeps its version.
    async fn replace_document(
        &self,
        organization: OrganizationId,
        id: AdapterId,
        before: Option<String>,
        after: String,
    ) -> Result<bool, StoreError>;

    /// Lists the records whose ids start with `prefix`, without their secrets.
    async fn list(
        &self,
        organization: OrganizationId,
        prefix: &'static str,
        page: PageRequest<AdapterId>,
    ) -> Result<Page<Record>, StoreError>;

    async fn delete(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Deleted, StoreError>;
}
