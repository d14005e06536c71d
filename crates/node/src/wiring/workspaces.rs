use std::{process::ExitCode, sync::Arc};

use async_trait::async_trait;
use novo_connections::Connections;
use novo_sandbox::{Bubblewrap, BubblewrapSettings};
use novo_workspaces::{
    CommitIdentity, IdentitySource, Node, ProjectedSecrets, Sandbox, SandboxError, SandboxProvider,
    SandboxSettings, Tree, Workspaces, WorkspacesSettings,
};
use tokio::task::JoinSet;

use crate::{BubblewrapOptions, Builder, Data, Error, builder::Sandboxes};

/// The argument with which the gateway starts its own program inside a sandbox.
const SUPERVISE: &str = "supervise";
const HOST_NAME: &str = "/proc/sys/kernel/hostname";

/// Call this first in `main`, before any thread starts, and exit with the code if there is one.
/// Each built-in sandbox is run by another copy of the program.
pub fn supervise_if_asked() -> Option<ExitCode> {
    std::env::args_os().nth(1).is_some_and(|first| first == SUPERVISE).then(novo_sandbox::supervise)
}

pub(super) fn build(
    builder: &Builder,
    data: &Data,
    connections: Arc<Connections>,
    secrets: Arc<dyn ProjectedSecrets>,
    tasks: &mut JoinSet<()>,
) -> Result<Workspaces, Error> {
    let (options, id) = (&builder.workspaces, data.folder.node_id(&data.ambient)?);
    let name = match &options.node_name {
        Some(name) => name.to_string(),
        None => std::fs::read_to_string(HOST_NAME).map_or(id.to_string(), |it| it.trim().into()),
    };
    let settings = WorkspacesSettings {
        network: options.network.clone(),
        identity: Arc::new(AppIdentity(connections)),
        secrets,
        max_sandboxes: options.max_sandboxes,
        idle_stop: options.idle_stop,
        retention: options.retention,
        ..WorkspacesSettings::new(Node { id, name })
    };
    let provider: Arc<dyn SandboxProvider> = match &builder.sandboxes {
        Sandboxes::None => Arc::new(NoSandboxes),
        Sandboxes::Provider(provider) => provider.clone(),
        Sandboxes::Bubblewrap(options) => {
            let provider = Arc::new(options.provider(data)?);
            let probed = provider.clone();
            tasks.spawn(async move {
                if let Err(error) = probed.probe().await {
                    tracing::warn!("workspace tools will fail, while the others work: {error}");
                }
            });
            provider
        }
    };
    Ok(Workspaces::new(Arc::new(data.storage.clone()), provider, settings, data.ambient.clone()))
}

impl BubblewrapOptions {
    /// The provider that a node would use with this data.
    pub fn provider(&self, data: &Data) -> Result<Bubblewrap, Error> {
        let program = std::env::current_exe().map_err(Error::OwnProgram)?;
        let defaults = BubblewrapSettings::new(data.folder.workspaces()?, program);
        Ok(Bubblewrap::new(BubblewrapSettings {
            supervisor_arguments: vec![SUPERVISE.into()],
            bubblewrap: self.program.clone().unwrap_or(defaults.bubblewrap),
            toolchains: self.toolchains.clone(),
            limits: self.limits,
            ..defaults
        }))
    }
}

struct NoSandboxes;

impl NoSandboxes {
    fn refuse<T>() -> Result<T, SandboxError> {
        Err(SandboxError::Unsupported {
            cause: "the node was built without them".into(),
            fix: "Give its builder `bubblewrap` or `sandbox_provider`",
        })
    }
}

#[async_trait]
impl SandboxProvider for NoSandboxes {
    async fn create(&self, _: Tree) -> Result<(), SandboxError> {
        Self::refuse()
    }

    async fn resume(&self, _: Tree, _: &SandboxSettings) -> Result<Arc<dyn Sandbox>, SandboxError> {
        Self::refuse()
    }

    async fn isolate(&self, _: Tree) -> Result<Arc<dyn Sandbox>, SandboxError> {
        Self::refuse()
    }

    async fn terminate(&self, _: Tree) -> Result<(), SandboxError> {
        Self::refuse()
    }

    async fn delete(&self, _: Tree) -> Result<(), SandboxError> {
        Self::refuse()
    }
}

/// Commits name the App's bot, as GitHub spells it.
struct AppIdentity(Arc<Connections>);

#[async_trait]
impl IdentitySource for AppIdentity {
    async fn identity(&self) -> CommitIdentity {
        let Ok(app) = self.0.app() else { return CommitIdentity::default() };
        let Ok(slug) = app.slug().await else { return CommitIdentity::default() };
        let email = self.0.commit_address().await.unwrap_or_else(|error| {
tracing::warn!(%error, "GitHub did not give the bot's id, so it will not link new commits to the bot");
CommitIdentity::default().email
});
        CommitIdentity { name: format!("{slug}[bot]"), email }
    }
}
