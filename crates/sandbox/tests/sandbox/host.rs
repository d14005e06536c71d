//! One node with one thread, in a folder of its own.

use std::{
    env, fs,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use novo_primitives::{Ambient, ManualClock, OrganizationId, SecretContextId};
use novo_sandbox::{Bubblewrap, BubblewrapSettings};
use novo_tools::{Call, CallContext, Reply, Text, ToolError, ToolFamily};
use novo_workspace_tools::WorkspaceTools;
use novo_workspaces::{
    ManagedConfig, MemoryWorkspaceStore, Node, ProjectedSecrets, Variable, Workspaces,
    WorkspacesSettings,
};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Names a copy of the supervisor, for a user who cannot reach the build folder.
pub(crate) const SUPERVISOR_VARIABLE: &str = "NOVO_TEST_SUPERVISOR";

pub(crate) const RETENTION: Duration = Duration::from_hours(24);

pub(crate) struct Host {
    pub(crate) folder: TempDir,
    pub(crate) clock: Arc<ManualClock>,
    pub(crate) store: Arc<MemoryWorkspaceStore>,
    pub(crate) workspaces: Workspaces,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) config: ManagedConfig,
    pub(crate) context: CallContext,
}

#[derive(Default)]
pub(crate) struct Secrets(pub(crate) Mutex<Vec<Variable>>);

#[async_trait]
impl ProjectedSecrets for Secrets {
    async fn variables(
        &self,
        _: OrganizationId,
        _: &[SecretContextId],
    ) -> Result<Vec<Variable>, ToolError> {
        Ok(self.0.lock().unwrap().clone())
    }
}

pub(crate) fn supervisor() -> PathBuf {
    let built = || env::var_os("CARGO_BIN_EXE_novo-supervisor");
    env::var_os(SUPERVISOR_VARIABLE).or_else(built).expect("cargo names the supervisor").into()
}

impl Host {
    pub(crate) fn new() -> Self {
        Self::with(|_| {})
    }

    pub(crate) fn with(adjust: impl FnOnce(&mut BubblewrapSettings)) -> Self {
        let (folder, clock) = (TempDir::new().unwrap(), Arc::new(ManualClock::default()));
        let ambient = Ambient::repeatable(clock.clone());
        let mut settings = BubblewrapSettings::new(folder.path().join("workspaces"), supervisor());
        adjust(&mut settings);
        let secrets = Arc::new(Secrets::default());
        let node = Node { id: ambient.new_id(), name: "first".into() };
        let store = Arc::new(MemoryWorkspaceStore::default());
        let workspaces = Workspaces::new(
            store.clone(),
            Arc::new(Bubblewrap::new(settings)),
            WorkspacesSettings {
                secrets: secrets.clone(),
                max_sandboxes: 2,
                retention: Some(RETENTION),
                ..WorkspacesSettings::new(node)
            },
            ambient.clone(),
        );
        let config =
            ManagedConfig { secret_context_ids: vec![ambient.new_id()], ..Default::default() };
        let context = CallContext {
            organization: ambient.new_id(),
            agent: ambient.new_id(),
            thread: ambient.new_id(),
            run: ambient.new_id(),
            call_id: None,
            max_text_bytes: Text::DEFAULT_CAP,
            ambient,
        };
        Self { folder, clock, store, workspaces, secrets, config, context }
    }

    pub(crate) fn tools(&self) -> WorkspaceTools {
        WorkspaceTools::managed(self.workspaces.clone(), self.config.clone())
    }

    pub(crate) async fn reply(&self, name: &str, input: Value) -> Result<Reply, ToolError> {
        match self.tools().bind(&self.context, name, serde_json::from_value(input).unwrap()).await?
        {
            Call::Read(read) => read.reply.await,
            Call::Write(_) => panic!("a call without an id is not journalled"),
        }
    }

    pub(crate) async fn call(&self, name: &str, input: Value) -> Value {
        serde_json::from_str(self.reply(name, input).await.unwrap().output.get()).unwrap()
    }

    pub(crate) async fn refusal(&self, name: &str, input: Value) -> String {
        self.reply(name, input).await.unwrap_err().to_string()
    }

    /// The output of a command that must succeed.
    pub(crate) async fn sh(&self, command: &str) -> String {
        let output = self.call("shell", json!({"command": command})).await;
        assert_eq!(output["exitCode"], 0, "{command}: {output}");
        output["stdout"].as_str().unwrap().trim_end().to_owned()
    }

    /// The complaint of a command that must fail.
    pub(crate) async fn sh_fails(&self, command: &str) -> String {
        let output = self.call("shell", json!({"command": command})).await;
        assert_ne!(output["exitCode"], 0, "{command}: {output}");
        output["stderr"].as_str().unwrap().to_owned()
    }

    /// A file of the gateway's, beside the workspaces.
    pub(crate) fn private_file(&self) -> String {
        let path = self.folder.path().join("master.key");
        fs::write(&path, "private").unwrap();
        path.display().to_string()
    }

    pub(crate) async fn workspace_folder(&self) -> PathBuf {
        let CallContext { organization, thread, .. } = self.context;
        let id = self.workspaces.of_thread(organization, thread).await.unwrap().unwrap().id;
        self.folder.path().join(format!("workspaces/{organization}/{id}"))
    }

    pub(crate) async fn delete(&self) {
        let CallContext { organization, thread, .. } = self.context;
        let id = self.workspaces.of_thread(organization, thread).await.unwrap().unwrap().id;
        self.workspaces.delete(organization, id).await.unwrap();
    }

    pub(crate) async fn stop_as_idle(&self) {
        self.clock.advance(Duration::from_hours(1));
        self.workspaces.maintain().await.unwrap();
    }

    /// Starts a detached job that holds a lock in the tree for as long as it lives.
    pub(crate) async fn start_job(&self) -> Job {
        self.sh("exec 9>job.lock; flock 9; setsid sleep 1000 &").await;
        Job(fs::File::open(self.workspace_folder().await.join("tree/job.lock")).unwrap())
    }
}

pub(crate) struct Job(fs::File);

impl Job {
    pub(crate) fn is_alive(&self) -> bool {
        self.0.try_lock_shared().is_err()
    }
}

pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), waiting).await.expect(what);
}
