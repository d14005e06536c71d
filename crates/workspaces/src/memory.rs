use std::{
    collections::{BTreeMap, HashMap},
    sync::atomic::{AtomicBool, Ordering},
};

use async_trait::async_trait;
use novo_primitives::{
    NodeId, OrganizationId, Page, PageRequest, RunId, StoreError, ThreadId, Timestamp,
};
use parking_lot::Mutex;

use crate::{Change, Removal, RunEnd, Taint, Tree, Workspace, WorkspaceId, WorkspaceStore};

/// A store for tests, which forgets everything with its process.
#[derive(Default)]
pub struct MemoryWorkspaceStore {
    workspaces: Mutex<BTreeMap<WorkspaceId, Workspace>>,
    removals: Mutex<HashMap<ThreadId, Removal>>,
    ended_runs: Mutex<HashMap<RunId, RunEnd>>,
    is_full: AtomicBool,
}

impl MemoryWorkspaceStore {
    /// Stands in for the gateway, which records how runs end.
    pub fn end_run(&self, run: RunId, end: RunEnd) {
        self.ended_runs.lock().insert(run, end);
    }

    /// Stands in for a full disk, on which no workspace's record can be changed.
    pub fn set_full(&self, is_full: bool) {
        self.is_full.store(is_full, Ordering::SeqCst);
    }

    /// Newest first.
    fn visible(&self, organization: OrganizationId) -> impl Iterator<Item = Workspace> {
        let all = self.workspaces.lock().clone().into_values().rev();
        all.filter(move |each| each.organization == organization && !each.is_retired)
    }
}

#[async_trait]
impl WorkspaceStore for MemoryWorkspaceStore {
    async fn insert(&self, workspace: &Workspace) -> Result<bool, StoreError> {
        let mut all = self.workspaces.lock();
        let is_free = all.values().all(|each| each.thread != workspace.thread || each.is_retired);
        if is_free {
            all.insert(workspace.id, workspace.clone());
        }
        Ok(is_free)
    }

    async fn get(&self, tree: Tree) -> Result<Option<Workspace>, StoreError> {
        Ok(self.visible(tree.organization).find(|each| each.id == tree.workspace))
    }

    async fn of_thread(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<Option<Workspace>, StoreError> {
        Ok(self.visible(organization).find(|each| each.thread == thread))
    }

    async fn list(
        &self,
        organization: OrganizationId,
        page: PageRequest<WorkspaceId>,
    ) -> Result<Page<Workspace>, StoreError> {
        let follows = |each: &Workspace| page.cursor.is_none_or(|cursor| each.id < cursor);
        Ok(page.page_of(self.visible(organization).filter(follows).collect()))
    }

    async fn change(&self, tree: Tree, change: Change) -> Result<bool, StoreError> {
        if self.is_full.load(Ordering::SeqCst) {
            return Err(StoreError::new("the disk is full"));
        }
        let mut all = self.workspaces.lock();
        let found = all.get_mut(&tree.workspace);
        let Some(workspace) = found.filter(|each| each.tree() == tree && !each.is_retired) else {
            return Ok(false);
        };
        match change {
            Change::Used(time) => {
                (workspace.last_used_at, workspace.is_kept_for_unpushed_work) = (time, false);
            }
            Change::WindowOpen(is_open) => workspace.is_window_open = is_open,
            Change::Tainted(reason) => {
                workspace.is_window_open = false;
                workspace.taint.get_or_insert(Taint { reason, is_terminated: false });
            }
            Change::Terminated => {
                if let Some(taint) = &mut workspace.taint {
                    taint.is_terminated = true;
                }
            }
            Change::KeptForUnpushedWork => workspace.is_kept_for_unpushed_work = true,
            Change::Retired => {
                workspace.is_retired = true;
                self.removals.lock().insert(workspace.thread, Removal::Deleted);
            }
        }
        Ok(true)
    }

    async fn unused(
        &self,
        holder: NodeId,
        cutoff: Timestamp,
    ) -> Result<Vec<Workspace>, StoreError> {
        let all = self.workspaces.lock();
        let unused =
            all.values().filter(|each| each.holder.id == holder && is_unused(each, cutoff));
        Ok(unused.cloned().collect())
    }

    async fn retire_if_unused(&self, tree: Tree, cutoff: Timestamp) -> Result<(), StoreError> {
        let mut all = self.workspaces.lock();
        if let Some(unused) = all.get_mut(&tree.workspace).filter(|each| is_unused(each, cutoff)) {
            unused.is_retired = true;
            self.removals.lock().insert(unused.thread, Removal::Swept);
        }
        Ok(())
    }

    async fn take_removal(
        &self,
        _: OrganizationId,
        thread: ThreadId,
    ) -> Result<Option<Removal>, StoreError> {
        Ok(self.removals.lock().remove(&thread))
    }

    async fn ended_runs(
        &self,
        runs: Vec<(OrganizationId, RunId)>,
    ) -> Result<HashMap<RunId, RunEnd>, StoreError> {
        let ended = self.ended_runs.lock();
        Ok(runs.into_iter().filter_map(|(_, run)| Some((run, *ended.get(&run)?))).collect())
    }

    async fn unsettled(&self, holder: NodeId) -> Result<Vec<Workspace>, StoreError> {
        let all = self.workspaces.lock();
        let unsettled = all.values().filter(|each| each.holder.id == holder).filter(|each| {
            let still_runs = each.taint.as_ref().is_some_and(|taint| !taint.is_terminated);
            each.is_retired || each.is_window_open || still_runs
        });
        Ok(unsettled.cloned().collect())
    }

    async fn remove(&self, tree: Tree) -> Result<(), StoreError> {
        self.workspaces.lock().retain(|_, each| each.tree() != tree);
        Ok(())
    }
}

fn is_unused(workspace: &Workspace, cutoff: Timestamp) -> bool {
    workspace.last_used_at < cutoff && !workspace.is_retired && !workspace.is_kept_for_unpushed_work
}
