use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use novo_primitives::ManualClock;

use super::*;
use crate::{MemoryWorkspaceStore, Sandbox, SandboxError, SandboxSettings};

const RETENTION: Duration = Duration::from_hours(24);

/// Keeps count of trees and terminations. Its sandboxes never start.
#[derive(Default)]
struct Provider {
    trees: Mutex<Vec<Tree>>,
    terminations: AtomicUsize,
    cannot_terminate: AtomicBool,
    /// Its disk has room again once a tree is deleted.
    store: Arc<MemoryWorkspaceStore>,
}

#[async_trait]
impl SandboxProvider for Provider {
    async fn create(&self, tree: Tree) -> Result<(), SandboxError> {
        self.trees.lock().push(tree);
        tokio::task::yield_now().await;
        Ok(())
    }

    async fn resume(
        &self,
        tree: Tree,
        _: &SandboxSettings,
    ) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.isolate(tree).await
    }

    async fn isolate(&self, tree: Tree) -> Result<Arc<dyn Sandbox>, SandboxError> {
        if !self.trees.lock().contains(&tree) {
            return Err(SandboxError::TreeMissing);
        }
        Err(SandboxError::NotStarted("a fake".into()))
    }

    async fn terminate(&self, _: Tree) -> Result<(), SandboxError> {
        if self.cannot_terminate.load(SeqCst) {
            return Err(SandboxError::Lost("no answer".into()));
        }
        self.terminations.fetch_add(1, SeqCst);
        Ok(())
    }

    async fn delete(&self, tree: Tree) -> Result<(), SandboxError> {
        self.trees.lock().retain(|each| *each != tree);
        self.store.set_full(false);
        Ok(())
    }
}

struct World {
    store: Arc<MemoryWorkspaceStore>,
    provider: Arc<Provider>,
    clock: Arc<ManualClock>,
    ambient: Ambient,
    nodes: [Node; 2],
    organization: OrganizationId,
    thread: ThreadId,
}

impl World {
    fn new() -> Self {
        let clock = Arc::new(ManualClock::default());
        let ambient = Ambient::repeatable(clock.clone());
        let provider = Arc::new(Provider::default());
        Self {
            store: provider.store.clone(),
            provider,
            nodes: ["first", "second"].map(|name| Node { id: ambient.new_id(), name: name.into() }),
            organization: ambient.new_id(),
            thread: ambient.new_id(),
            clock,
            ambient,
        }
    }

    /// Starts a node, or starts it again.
    fn start(&self, node: usize) -> Workspaces {
        let mut settings = WorkspacesSettings::new(self.nodes[node].clone());
        settings.retention = Some(RETENTION);
        Workspaces::new(self.store.clone(), self.provider.clone(), settings, self.ambient.clone())
    }

    async fn open(&self, node: &Workspaces) -> Result<(), WorkspaceError> {
        node.open(self.organization, self.thread).await.map(drop)
    }

    async fn open_window(&self, node: &Workspaces) -> ManagedSteps {
        let mut steps = node.lock(self.organization, self.thread).await.unwrap();
        steps.record_window_open().await.unwrap();
        steps
    }

    async fn record(&self) -> Option<Workspace> {
        self.store.of_thread(self.organization, self.thread).await.unwrap()
    }

    async fn is_terminated(&self) -> bool {
        self.record().await.unwrap().taint.is_some_and(|taint| taint.is_terminated)
    }
}

#[tokio::test]
async fn first_calls_that_race_share_one_tree() {
    let world = World::new();
    let node = world.start(0);
    tokio::try_join!(world.open(&node), world.open(&node)).unwrap();
    let recorded = world.record().await.unwrap().tree();
    assert_eq!(*world.provider.trees.lock(), [recorded]);
}

#[tokio::test]
async fn another_node_names_the_holder_and_makes_no_tree() {
    let world = World::new();
    world.open(&world.start(0)).await.unwrap();
    let elsewhere = world.open(&world.start(1)).await;
    assert!(matches!(elsewhere, Err(WorkspaceError::Elsewhere { holder }) if holder == "first"));
    assert_eq!(world.provider.trees.lock().len(), 1);
}

#[tokio::test]
async fn calls_wait_for_a_live_window_and_do_not_taint_it() {
    let world = World::new();
    let node = world.start(0);
    let mut steps = world.open_window(&node).await;
    node.maintain().await.unwrap();
    tokio::select! {
        biased;
        _ = world.open(&node) => panic!("a call went ahead inside the window"),
        closed = steps.record_window_closed() => closed.unwrap(),
    }
    drop(steps);
    world.open(&node).await.unwrap();
}

#[tokio::test]
async fn a_window_that_is_abandoned_taints() {
    let world = World::new();
    let node = world.start(0);
    drop(world.open_window(&node).await);
    tokio::task::yield_now().await;
    assert!(world.is_terminated().await);
    assert!(matches!(world.open(&node).await, Err(WorkspaceError::Tainted { .. })));
}

#[tokio::test]
async fn a_window_found_after_a_crash_taints_at_the_first_call() {
    let world = World::new();
    std::mem::forget(world.open_window(&world.start(0)).await);
    assert!(matches!(world.open(&world.start(0)).await, Err(WorkspaceError::Tainted { .. })));
    assert!(world.is_terminated().await);
}

#[tokio::test]
async fn a_window_found_after_a_crash_taints_without_any_call() {
    let world = World::new();
    std::mem::forget(world.open_window(&world.start(0)).await);
    world.start(1).maintain().await.unwrap();
    assert!(!world.is_terminated().await, "only the holder knows that it is abandoned");
    world.start(0).maintain().await.unwrap();
    assert!(world.is_terminated().await);
}

#[tokio::test]
async fn termination_is_retried_across_restarts_until_it_is_confirmed() {
    let world = World::new();
    world.provider.cannot_terminate.store(true, SeqCst);
    let mut steps = world.open_window(&world.start(0)).await;
    steps.taint("the policy differs").await;
    assert!(matches!(steps.isolated().await, Err(WorkspaceError::Tainted { .. })));
    let restarted = world.start(0);
    restarted.maintain().await.unwrap();
    assert!(world.open(&restarted).await.unwrap_err().to_string().contains("the policy differs"));
    assert!(!world.is_terminated().await);
    world.provider.cannot_terminate.store(false, SeqCst);
    restarted.maintain().await.unwrap();
    restarted.maintain().await.unwrap();
    assert!(world.is_terminated().await);
    assert_eq!(world.provider.terminations.load(SeqCst), 1);
}

#[tokio::test]
async fn a_deletion_on_another_node_is_finished_by_the_holder() {
    let world = World::new();
    let (holder, other) = (world.start(0), world.start(1));
    world.open(&holder).await.unwrap();
    let id = world.record().await.unwrap().id;
    assert!(matches!(
        other.delete(world.ambient.new_id(), id).await,
        Err(WorkspaceError::NotFound)
    ));
    other.delete(world.organization, id).await.unwrap();
    assert_eq!((world.record().await, world.provider.trees.lock().len()), (None, 1));
    holder.maintain().await.unwrap();
    assert_eq!(world.provider.trees.lock().len(), 0);
    world.open(&other).await.unwrap();
}

#[tokio::test]
async fn a_workspace_is_deleted_while_its_files_fill_the_databases_disk() {
    let world = World::new();
    let node = world.start(0);
    world.open(&node).await.unwrap();
    world.store.set_full(true);
    node.delete(world.organization, world.record().await.unwrap().id).await.unwrap();
    assert_eq!((world.record().await, world.provider.trees.lock().len()), (None, 0));
}

#[tokio::test]
async fn an_old_workspace_that_cannot_be_inspected_is_swept_only_if_its_files_are_gone() {
    let world = World::new();
    let node = world.start(0);
    world.open(&node).await.unwrap();
    world.clock.advance(RETENTION * 2);
    node.sweep().await.unwrap();
    assert!(world.record().await.is_some());
    world.provider.trees.lock().clear();
    node.sweep().await.unwrap();
    assert_eq!(world.record().await, None);
}

#[tokio::test(start_paused = true)]
async fn a_step_is_refused_while_its_organization_holds_its_share_and_anothers_is_not() {
    let world = World::new();
    let node = world.start(0);
    let lock = async |organization| node.lock(organization, world.ambient.new_id()).await;
    let mut steps = Vec::new();
    for _ in 0..MAX_MANAGED_STEPS * 3 / 4 {
        steps.push(lock(world.organization).await.unwrap());
    }
    assert!(matches!(lock(world.organization).await, Err(WorkspaceError::NodeBusy)));
    assert!(lock(world.ambient.new_id()).await.is_ok());
    steps.pop();
    assert!(lock(world.organization).await.is_ok());
}
