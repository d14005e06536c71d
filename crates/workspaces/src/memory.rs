use std::collections::BTreeMap;

use async_trait::async_trait;
use novo_primitives::{NodeId, OrganizationId, Page, PageRequest, StoreError, ThreadId, Timestamp};
use parking_lot::Mutex;

use crate::{Change, Taint, Tree, Workspace, WorkspaceId, WorkspaceStore};

/// A store for tests, which forgets everything with its process.
#[derive(Default)]
pub struct MemoryWorkspaceStore(Mutex<BTreeMap<WorkspaceId, Workspace>>);

impl MemoryWorkspaceStore {
    /// Newest first.
    fn visible(&self, organization: OrganizationId) -> impl Iterator<Item = Workspace> {
        let all = self.0.lock().clone().into_values().rev();
        all.filter(move |each| each.organization == organization && !each.is_retired)
    }
}

#[async_trait]
impl WorkspaceStore for MemoryWorkspaceStore {
    async fn insert(&self, workspace: &Workspace) -> Result<bool, StoreError> {
        let mut all = self.0.lock();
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
        let mut all = self.0.lock();
        let found = all.get_mut(&tree.workspace);
        let Some(workspace) = found.filter(|each| each.tree() == tree && !each.is_retired) else {
            return Ok(false);
        };
        match change {
            Change::Used(time) => workspace.last_used_at = time,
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
            Change::Retired => workspace.is_retired = true,
        }
        Ok(true)
    }

    async fn retire_unused(&self, cutoff: Timestamp) -> Result<(), StoreError> {
        for workspace in self.0.lock().values_mut() {
            workspace.is_retired |= workspace.last_used_at < cutoff;
        }
        Ok(())
    }

    async fn unsettled(&self, holder: NodeId) -> Result<Vec<Workspace>, StoreError> {
        let all = self.0.lock();
        let unsettled = all.values().filter(|each| each.holder.id == holder).filter(|each| {
            let still_runs = each.taint.as_ref().is_some_and(|taint| !taint.is_terminated);
            each.is_retired || each.is_window_open || still_runs
        });
        Ok(unsettled.cloned().collect())
    }

    async fn remove(&self, tree: Tree) -> Result<(), StoreError> {
        self.0.lock().retain(|_, each| each.tree() != tree);
        Ok(())
    }
}
