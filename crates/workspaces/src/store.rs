use async_trait::async_trait;
use novo_primitives::{NodeId, OrganizationId, Page, PageRequest, StoreError, ThreadId, Timestamp};

use crate::{Node, Tree};

novo_primitives::id_kinds! {
    WorkspaceId: WorkspaceKind = "ws";
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub organization: OrganizationId,
    pub thread: ThreadId,
    /// The node that has its files.
    pub holder: Node,
    /// A credential may be applied to its network policy.
    pub is_window_open: bool,
    pub taint: Option<Taint>,
    /// Deleted as far as anyone can see, and waiting for its holder to remove the files.
    pub is_retired: bool,
    pub created_at: Timestamp,
    pub last_used_at: Timestamp,
}

impl Workspace {
    pub fn tree(&self) -> Tree {
        Tree { organization: self.organization, workspace: self.id }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Taint {
    pub reason: String,
    /// The provider has confirmed that nothing runs there.
    pub is_terminated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Used(Timestamp),
    WindowOpen(bool),
    /// Taints it and clears the window's mark. An earlier reason stays.
    Tainted(String),
    /// Confirms the termination of a tainted workspace.
    Terminated,
    /// Frees its thread to start another.
    Retired,
}

/// Where workspaces are recorded. Every change is durable before its method returns. Only
/// [`unsettled`](Self::unsettled) and [`remove`](Self::remove) see a retired workspace.
#[async_trait]
pub trait WorkspaceStore: Send + Sync {
    /// Stores a new workspace, or returns false if its thread has one.
    async fn insert(&self, workspace: &Workspace) -> Result<bool, StoreError>;

    async fn get(&self, tree: Tree) -> Result<Option<Workspace>, StoreError>;

    async fn of_thread(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<Option<Workspace>, StoreError>;

    async fn list(
        &self,
        organization: OrganizationId,
        page: PageRequest<WorkspaceId>,
    ) -> Result<Page<Workspace>, StoreError>;

    /// Returns false if there is no such workspace.
    async fn change(&self, tree: Tree, change: Change) -> Result<bool, StoreError>;

    /// Retires the workspaces of every organization that were last used before `cutoff`.
    async fn retire_unused(&self, cutoff: Timestamp) -> Result<(), StoreError>;

    /// A node's workspaces, of any organization, that are retired, have a window open, or are
    /// tainted and not yet terminated.
    async fn unsettled(&self, holder: NodeId) -> Result<Vec<Workspace>, StoreError>;

    async fn remove(&self, tree: Tree) -> Result<(), StoreError>;
}
