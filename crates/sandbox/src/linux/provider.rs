use std::sync::Arc;

use async_trait::async_trait;
use novo_workspaces::{
    CommitIdentity, Sandbox, SandboxError, SandboxProvider, SandboxSettings, Tree,
};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::{
    arguments::Purpose,
    client::Client,
    launch::{Launched, Process, check_trees_are_hidden, launch},
    not_started,
    proxy::Proxy,
    trees::Folder,
};
use crate::BubblewrapSettings;

/// Sandboxes on this host.
pub struct Bubblewrap {
    settings: BubblewrapSettings,
    has_worked: OnceCell<()>,
    supervisors: Mutex<Vec<(Tree, Arc<Process>)>>,
}

impl Bubblewrap {
    /// Touches nothing, so it cannot slow start-up or fail.
    pub fn new(settings: BubblewrapSettings) -> Self {
        Self { settings, has_worked: OnceCell::new(), supervisors: Mutex::default() }
    }

    /// Starts a real sandbox to learn whether this host can. Only success is remembered, so a
    /// fix needs no restart.
    pub async fn probe(&self) -> Result<(), SandboxError> {
        let attempt = async || {
            let folder = Folder::for_probe(&self.settings.directory);
            folder.create().map_err(not_started)?;
            check_trees_are_hidden(&self.settings)?;
            launch(&self.settings, &folder, Purpose::Agent, &CommitIdentity::default())
                .await
                .map(drop)
        };
        self.has_worked.get_or_try_init(attempt).await.copied()
    }

    fn folder(&self, tree: Tree) -> Folder {
        Folder::of(&self.settings.directory, tree)
    }

    /// Without `agent`, it is a sandbox for managed steps.
    async fn start(
        &self,
        tree: Tree,
        agent: Option<&SandboxSettings>,
    ) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.probe().await?;
        let folder = self.folder(tree);
        if !folder.tree().try_exists().map_err(not_started)? {
            return Err(SandboxError::TreeMissing);
        }
        let (purpose, identity) = match agent {
            Some(agent) => (Purpose::Agent, &agent.identity),
            None => (Purpose::ManagedSteps, &CommitIdentity::default()),
        };
        let Launched { control, process, proxy_port } =
            launch(&self.settings, &folder, purpose, identity).await?;
        let proxy = agent.map(|agent| {
            Proxy::serve(proxy_port, agent.egress.clone(), self.settings.guard.clone())
        });
        let process = Arc::new(process);
        let mut supervisors = self.supervisors.lock();
        supervisors.retain(|(_, each)| each.is_running());
        supervisors.push((tree, process.clone()));
        Ok(Arc::new(Client { control, process, proxy }))
    }
}

#[async_trait]
impl SandboxProvider for Bubblewrap {
    async fn create(&self, tree: Tree) -> Result<(), SandboxError> {
        self.probe().await?;
        self.folder(tree).create().map_err(not_started)
    }

    async fn resume(
        &self,
        tree: Tree,
        settings: &SandboxSettings,
    ) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.start(tree, Some(settings)).await
    }

    async fn isolate(&self, tree: Tree) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.start(tree, None).await
    }

    /// Sandboxes from before a restart ended with the process that held their control sockets.
    async fn terminate(&self, tree: Tree) -> Result<(), SandboxError> {
        let mut supervisors = self.supervisors.lock().clone();
        supervisors.retain(|(each, _)| *each == tree);
        for (_, supervisor) in supervisors {
            supervisor.kill();
            supervisor.ended().await.map_err(|error| SandboxError::Lost(error.to_string()))?;
        }
        Ok(())
    }

    async fn delete(&self, tree: Tree) -> Result<(), SandboxError> {
        self.folder(tree).remove().await.map_err(|error| SandboxError::Refused(error.to_string()))
    }
}
