//! A gateway with sandboxes of its own, which fetch from GitHub through the credential window:
//! `cargo run -p novo-node --example own_sandboxes FOLDER PROXY_URL`.
//!
//! A workspace is a folder, and each command a `bwrap` of its own. Its policy is the folder
//! `rules/WORKSPACE`, whose files tell your proxy which header to add to which URLs. The example
//! shares the host's network; give yours no way out but a proxy that knows which sandbox is asking.

use std::{
    collections::HashMap,
    fs, io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use async_trait::async_trait;
use novo_node::{Addresses, Builder, DataOptions, Delivery, Node};
use novo_primitives::ExposeSecret;
use novo_workspaces::{
    Command, Entry, Exit, FileSlice, Found, HeaderRule, ListQuery, Match, NetworkPolicy,
    PolicySnapshot, ReadQuery, Sandbox, SandboxError, SandboxProvider, SandboxSettings,
    SearchQuery, Streams, Tree,
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::io::copy;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, folder, proxy] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("give a data folder and the URL of your proxy");
    };
    let builder = Node::builder(DataOptions::in_folder(folder));
    let addresses = Addresses::new(([127, 0, 0, 1], 8787).into());
    let server = with_own_sandboxes(builder, folder.as_ref(), proxy).listen(&addresses).await?;
    server.serve_until(async { drop(tokio::signal::ctrl_c().await) }).await;
    Ok(())
}

pub(crate) fn with_own_sandboxes(builder: Builder, folder: &Path, proxy: &str) -> Builder {
    let provider =
        Provider { folder: folder.into(), proxy: proxy.into(), running: Mutex::default() };
    builder.sandbox_provider(Arc::new(provider)).delivery(Delivery::Window)
}

struct Provider {
    folder: PathBuf,
    proxy: String,
    /// Each workspace's commands, and the signal that ends them.
    running: Mutex<HashMap<Tree, (TaskTracker, CancellationToken)>>,
}

impl Provider {
    fn path(&self, kind: &str, tree: Tree) -> PathBuf {
        self.folder.join(kind).join(tree.workspace.to_string())
    }

    fn start(&self, tree: Tree, proxy: Option<String>) -> Result<Arc<dyn Sandbox>, SandboxError> {
        let (files, rules) = (self.path("trees", tree), Arc::new(Rules(self.path("rules", tree))));
        files.metadata().map_err(|_| SandboxError::TreeMissing)?;
        let (commands, ended) = self.running.lock().entry(tree).or_default().clone();
        Ok(Arc::new(Shell { files, rules, proxy, commands, ended }))
    }
}

#[async_trait]
impl SandboxProvider for Provider {
    async fn create(&self, tree: Tree) -> Result<(), SandboxError> {
        let create =
            |kind| fs::DirBuilder::new().recursive(true).mode(0o700).create(self.path(kind, tree));
        create("trees").and(create("rules")).map_err(lost)
    }

    async fn resume(
        &self,
        tree: Tree,
        _: &SandboxSettings,
    ) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.start(tree, Some(self.proxy.clone()))
    }

    async fn isolate(&self, tree: Tree) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.start(tree, None)
    }

    async fn terminate(&self, tree: Tree) -> Result<(), SandboxError> {
        let (commands, ended) = self.running.lock().remove(&tree).unwrap_or_default();
        ended.cancel();
        commands.close();
        commands.wait().await;
        Ok(())
    }

    async fn delete(&self, tree: Tree) -> Result<(), SandboxError> {
        let folders = ["trees", "rules"].map(|kind| self.path(kind, tree));
        folders.iter().filter(|it| it.exists()).try_for_each(fs::remove_dir_all).map_err(lost)
    }
}

/// The policy in force is what the proxy finds in this folder.
struct Rules(PathBuf);

impl Rules {
    fn names(&self) -> io::Result<Vec<String>> {
        let names =
            fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name().display().to_string()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }
}

#[async_trait]
impl NetworkPolicy for Rules {
    async fn read_back(&self) -> Result<PolicySnapshot, SandboxError> {
        Ok(PolicySnapshot(self.names().map_err(lost)?.join("\n")))
    }

    async fn apply(&self, rule: &HeaderRule) -> Result<(), SandboxError> {
        let rule = json!({"urls": rule.urls, "authorization": rule.authorization.expose_secret()});
        fs::write(self.0.join("window.json"), rule.to_string()).map_err(lost)
    }

    async fn restore(&self, PolicySnapshot(before): &PolicySnapshot) -> Result<(), SandboxError> {
        let mut added = self.names().map_err(lost)?;
        added.retain(|name| before.lines().all(|kept| kept != name));
        added.iter().try_for_each(|name| fs::remove_file(self.0.join(name))).map_err(lost)
    }
}

struct Shell {
    files: PathBuf,
    rules: Arc<Rules>,
    /// None for the gateway's own steps, which get no network.
    proxy: Option<String>,
    commands: TaskTracker,
    ended: CancellationToken,
}

const BWRAP: &str = "--unshare-all --die-with-parent --new-session --cap-drop ALL --dev /dev \
    --tmpfs /tmp --ro-bind /usr /usr --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64";

impl Shell {
    fn process(&self, command: &Command) -> tokio::process::Command {
        let mut process = tokio::process::Command::new("bwrap");
        process.env_clear().env("PATH", "/usr/bin:/bin").args(BWRAP.split_whitespace());
        if let Some(proxy) = &self.proxy {
            process.arg("--share-net").envs([("http_proxy", proxy), ("https_proxy", proxy)]);
        }
        process.envs(command.environment.iter().map(|it| (&it.name, it.value.expose_secret())));
        process.arg("--bind").arg(&self.files).args(["/workspace", "--chdir", "/workspace", "--"]);
        process.arg(&command.program).args(&command.arguments).kill_on_drop(true);
        process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        process
    }
}

#[async_trait]
impl Sandbox for Shell {
    fn is_running(&self) -> bool {
        !self.ended.is_cancelled()
    }

    fn network_policy(&self) -> Option<Arc<dyn NetworkPolicy>> {
        Some(self.rules.clone())
    }

    async fn exec(&self, command: &Command, streams: Streams<'_>) -> Result<Exit, SandboxError> {
        let _running = self.commands.token();
        let mut child = self.process(command).spawn().map_err(lost)?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, mut stdout), mut stderr) = pipes.expect("all three are piped");
        let feed = async move {
            let Some(input) = streams.stdin else { return Ok(0) };
            copy(input, &mut stdin).await
        };
        let talk = async {
            let output = (copy(&mut stdout, streams.stdout), copy(&mut stderr, streams.stderr));
            tokio::try_join!(feed, output.0, output.1, child.wait())
        };
        let exit = tokio::select! {
            biased;
            () = self.ended.cancelled() => Err(SandboxError::Lost("it was terminated".into())),
            () = tokio::time::sleep(command.timeout) => Ok(Exit::TimedOut),
            done = talk => done.map(|done| Exit::Code(done.3.code().unwrap_or(137))).map_err(lost),
        };
        child.kill().await.map_err(lost).and(exit)
    }

    // The window and `shell` need only `exec`. The file tools and pack delivery need the rest.

    async fn copy_in(&self, _: &Path, _: &str) -> Result<(), SandboxError> {
        shell_only()
    }

    async fn read_file(&self, _: &ReadQuery) -> Result<FileSlice, SandboxError> {
        shell_only()
    }

    async fn write_file(&self, _: &str, _: &[u8]) -> Result<(), SandboxError> {
        shell_only()
    }

    async fn list_files(&self, _: &ListQuery) -> Result<Found<Entry>, SandboxError> {
        shell_only()
    }

    async fn search_files(&self, _: &SearchQuery) -> Result<Found<Match>, SandboxError> {
        shell_only()
    }
}

fn shell_only<T>() -> Result<T, SandboxError> {
    Err(SandboxError::Refused("this workspace has no file tools. Use `shell`".into()))
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn lost(error: io::Error) -> SandboxError {
    SandboxError::Lost(error.to_string())
}
