use std::collections::HashMap;

use async_trait::async_trait;
use novo_primitives::{
    NodeId, OrganizationId, Page, PageRequest, RunId, StoreError, ThreadId, Timestamp,
};

use crate::{Node, RunEnd, Tree};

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
    /// It has outlived the retention, and is kept because it holds work that was never pushed.
    pub is_kept_for_unpushed_work: bool,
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
    /// Also ends its being kept for unpushed work, which a later sweep looks for again.
    Used(Timestamp),
    WindowOpen(bool),
    /// Taints it and closes its credential window. An earlier reason stays.
    Tainted(String),
    /// Confirms the termination of a tainted workspace.
    Terminated,
    KeptForUnpushedWork,
    /// Frees its thread to start another, and records [`Removal::Deleted`] for it.
    Retired,
}

/// Why a thread's workspace is gone, in the words that its agent reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Removal {
    #[error(
        "An admin deleted this thread's earlier workspace, with all its files. This one is new."
    )]
    Deleted,
    #[error(
        "This thread's earlier workspace was deleted after long disuse. Its repositories held no \
         unpushed work; any other files are gone. This one is new."
    )]
    Swept,
}

/// Where workspaces are recorded. Every change is durable before its method returns. Only
/// [`unsettled`](Self::unsettled) and [`remove`](Self::remove) see a retired workspace.
#[async_trait]
pub trait WorkspaceStore: Send + Sync {
    /// Stores a new workspace, or returns false if its thread has one or is being deleted.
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

    /// A node's workspaces, of any organization, that were last used before `cutoff` and whose
    /// threads have made no call of any kind since. Those kept for unpushed work are left out.
    async fn unused(&self, holder: NodeId, cutoff: Timestamp)
    -> Result<Vec<Workspace>, StoreError>;

    /// Retires a workspace if it is still [`unused`](Self::unused), and records
    /// [`Removal::Swept`] and an audit entry with it.
    async fn retire_if_unused(&self, tree: Tree, cutoff: Timestamp) -> Result<(), StoreError>;

    /// Why the thread's earlier workspace is gone. It is then forgotten.
    async fn take_removal(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<Option<Removal>, StoreError>;

    /// Those of `runs` that are over, and how each ended.
    async fn ended_runs(
        &self,
        runs: Vec<(OrganizationId, RunId)>,
    ) -> Result<HashMap<RunId, RunEnd>, StoreError>;

    /// A node's workspaces, of any organization, that are retired, have a window open, or are
    /// tainted and not yet terminated.
    async fn unsettled(&self, holder: NodeId) -> Result<Vec<Workspace>, StoreError>;

    async fn remove(&self, tree: Tree) -> Result<(), StoreError>;
}
