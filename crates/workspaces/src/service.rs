mod sandboxes;
mod sweep;
mod upkeep;

use std::{collections::HashMap, sync::Arc, time::Duration};

use novo_primitives::{
    Ambient, FairSlots, NodeId, OrganizationId, Page, PageRequest, RunId, ThreadId,
};
use parking_lot::Mutex;

use crate::{
    Change, CommitIdentity, HostPattern, IdentitySource, ManagedSteps, OpenWorkspace,
    ProjectedSecrets, SandboxProvider, Tree, Workspace, WorkspaceError, WorkspaceId,
    WorkspaceStore, local::LocalWorkspace, sandbox_slots::SandboxSlots, secrets::NoSecrets,
    steps::WINDOW_LEFT_OPEN,
};

/// How stale the stored time of last use may be, so that most calls write nothing.
const LAST_USE_PRECISION: Duration = Duration::from_mins(1);
/// Each series of managed steps has a sandbox of its own, beside the agent's.
const MAX_MANAGED_STEPS: usize = 64;
/// Every step can be waiting for one slow download, and a caller is then better served by a refusal.
const STEP_PATIENCE: Duration = Duration::from_secs(30);

/// A gateway that holds workspaces. Its id must outlast restarts, as its files do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    pub id: NodeId,
    /// What an operator knows it by.
    pub name: String,
}

pub struct WorkspacesSettings {
    pub node: Node,
    /// What a workspace reaches when its agent sets no `network`.
    pub network: Vec<HostPattern>,
    pub identity: Arc<dyn IdentitySource>,
    pub secrets: Arc<dyn ProjectedSecrets>,
    /// How many agents' sandboxes may run at once.
    pub max_sandboxes: usize,
    /// A sandbox that is unused for this long is stopped. Its files stay.
    pub idle_stop: Duration,
    /// A workspace that is unused for this long is deleted, unless it holds unpushed work. None
    /// keeps them all.
    pub retention: Option<Duration>,
}

impl WorkspacesSettings {
    pub const DEFAULT_MAX_SANDBOXES: usize = 256;
    pub const DEFAULT_IDLE_STOP: Duration = Duration::from_mins(15);

    pub fn new(node: Node) -> Self {
        Self {
            node,
            network: Vec::new(),
            identity: Arc::new(CommitIdentity::default()),
            secrets: Arc::new(NoSecrets),
            max_sandboxes: Self::DEFAULT_MAX_SANDBOXES,
            idle_stop: Self::DEFAULT_IDLE_STOP,
            retention: None,
        }
    }
}

/// The managed workspaces of one node. Clones share them.
#[derive(Clone)]
pub struct Workspaces(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) provider: Arc<dyn SandboxProvider>,
    pub(crate) settings: WorkspacesSettings,
    pub(crate) ambient: Ambient,
    pub(crate) store: Arc<dyn WorkspaceStore>,
    locals: Mutex<HashMap<Tree, Arc<LocalWorkspace>>>,
    sandbox_slots: SandboxSlots,
    step_slots: FairSlots<OrganizationId>,
}

impl Workspaces {
    pub fn new(
        store: Arc<dyn WorkspaceStore>,
        provider: Arc<dyn SandboxProvider>,
        settings: WorkspacesSettings,
        ambient: Ambient,
    ) -> Self {
        Self(Arc::new(Shared {
            sandbox_slots: SandboxSlots::new(settings.max_sandboxes),
            step_slots: FairSlots::new(MAX_MANAGED_STEPS),
            locals: Mutex::default(),
            provider,
            settings,
            ambient,
            store,
        }))
    }

    /// The thread's workspace, which is created on first use.
    pub async fn open(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<OpenWorkspace, WorkspaceError> {
        let record = match self.of_thread(organization, thread).await? {
            Some(record) => record,
            None => self.create(organization, thread).await?,
        };
        if record.holder.id != self.0.settings.node.id {
            return Err(WorkspaceError::Elsewhere { holder: record.holder.name });
        }
        let workspace = OpenWorkspace {
            service: self.clone(),
            local: self.local(record.tree()),
            thread,
            interruptions: None,
        };
        if record.is_window_open || record.taint.is_some() {
            let _steps = workspace.local.steps.lock().await;
            self.check_clean(&workspace.local).await?;
        }
        let now = self.0.ambient.now();
        if now.since(record.last_used_at) >= LAST_USE_PRECISION {
            self.change(record.tree(), Change::Used(now)).await?;
        }
        Ok(workspace)
    }

    /// Opens the thread's workspace for one call, which is [interrupted](OpenWorkspace::interrupted)
    /// if `run` is cancelled.
    pub async fn open_for_run(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
        run: RunId,
    ) -> Result<OpenWorkspace, WorkspaceError> {
        let mut workspace = self.open(organization, thread).await?;
        workspace.interruptions = Some(workspace.local.runs.begin_call(run));
        Ok(workspace)
    }

    /// Opens the thread's workspace and waits for the sole right to run managed steps in it.
    pub async fn lock(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<ManagedSteps, WorkspaceError> {
        let workspace = self.open(organization, thread).await?;
        let lock = workspace.local.steps.clone().lock_owned().await;
        let slot = tokio::time::timeout(STEP_PATIENCE, self.0.step_slots.take(organization));
        let slot = slot.await.map_err(|_| WorkspaceError::NodeBusy)?;
        self.check_clean(&workspace.local).await?;
        Ok(ManagedSteps { workspace, is_window_open: false, _lock: lock, _slot: slot })
    }

    pub async fn of_thread(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<Option<Workspace>, WorkspaceError> {
        Ok(self.0.store.of_thread(organization, thread).await?)
    }

    pub async fn get(
        &self,
        organization: OrganizationId,
        id: WorkspaceId,
    ) -> Result<Workspace, WorkspaceError> {
        self.0
            .store
            .get(Tree { organization, workspace: id })
            .await?
            .ok_or(WorkspaceError::NotFound)
    }

    pub async fn list(
        &self,
        organization: OrganizationId,
        page: PageRequest<WorkspaceId>,
    ) -> Result<Page<Workspace>, WorkspaceError> {
        Ok(self.0.store.list(organization, page).await?)
    }

    /// Deletes a workspace from any node; its thread's next call starts an empty one. The holder
    /// removes the files now if it is this node, and otherwise at its next upkeep.
    pub async fn delete(
        &self,
        organization: OrganizationId,
        id: WorkspaceId,
    ) -> Result<(), WorkspaceError> {
        let record = self.get(organization, id).await?;
        let (tree, is_here) = (record.tree(), record.holder.id == self.0.settings.node.id);
        match self.change(tree, Change::Retired).await {
            // The database may share a disk that these very files have filled.
            Err(WorkspaceError::Store(_)) if is_here => {
                self.remove_files(tree).await?;
                self.change(tree, Change::Retired).await?;
            }
            result => result?,
        }
        if is_here {
            upkeep::log_failure(tree, self.purge(tree).await);
        }
        Ok(())
    }

    /// As [`delete`](Self::delete), for whichever workspace the thread has.
    pub async fn delete_of_thread(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<(), WorkspaceError> {
        let record = self.of_thread(organization, thread).await?.ok_or(WorkspaceError::NotFound)?;
        self.delete(organization, record.id).await
    }

    /// The tree comes first, so that a host that cannot sandbox pins nothing.
    async fn create(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<Workspace, WorkspaceError> {
        let now = self.0.ambient.now();
        let record = Workspace {
            id: self.0.ambient.new_id(),
            organization,
            thread,
            holder: self.0.settings.node.clone(),
            is_window_open: false,
            taint: None,
            is_retired: false,
            is_kept_for_unpushed_work: false,
            created_at: now,
            last_used_at: now,
        };
        self.0.provider.create(record.tree()).await?;
        if self.0.store.insert(&record).await? {
            return Ok(record);
        }
        self.0.provider.delete(record.tree()).await?;
        self.of_thread(organization, thread).await?.ok_or(WorkspaceError::NotFound)
    }

    /// The caller holds the steps' lock, so a window that is open was abandoned.
    async fn check_clean(&self, local: &LocalWorkspace) -> Result<(), WorkspaceError> {
        let record = self.get(local.tree.organization, local.tree.workspace).await?;
        match record.taint {
            Some(taint) => Err(WorkspaceError::Tainted { reason: taint.reason }),
            None if record.is_window_open => Err(self.taint(local, WINDOW_LEFT_OPEN).await),
            None => Ok(()),
        }
    }

    pub(crate) async fn change(&self, tree: Tree, change: Change) -> Result<(), WorkspaceError> {
        self.0.store.change(tree, change).await?.then_some(()).ok_or(WorkspaceError::NotFound)
    }

    fn local(&self, tree: Tree) -> Arc<LocalWorkspace> {
        let new = || Arc::new(LocalWorkspace::new(tree, self.0.ambient.now()));
        self.0.locals.lock().entry(tree).or_insert_with(new).clone()
    }
}

#[cfg(test)]
mod tests;
