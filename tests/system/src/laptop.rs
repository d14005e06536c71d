//! A developer's machine with the real `git` and `gh`, on which nothing but the gateway can be reached.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::symlink,
    path::PathBuf,
    process::{Output, Stdio},
};

use tempfile::TempDir;
use tokio::{
    net::{TcpStream, UnixListener},
    process::Command,
    task::JoinSet,
};

use crate::{Client, PATIENCE, Settings, World, package_path};

const NEW_GH: &str = "gh/bin/gh";
const OLD_GH: &str = "debian-gh/usr/bin/gh";
const GIT_LFS: &str = "git-lfs/bin/git-lfs";
const GITCONFIG: &str = "[user]\nname = Developer\nemail = developer@example.com\n\
                         [init]\ndefaultBranch = main\n";

/// Each script runs in a network namespace of its own, with an empty environment but for the
/// gateway's URL and a key. The home folder's files stay from one script to the next.
pub struct Laptop {
    folder: TempDir,
    variables: BTreeMap<String, String>,
    bridge: Option<Bridge>,
}

/// The one loopback port that leads out of the namespace.
struct Bridge {
    port: String,
    _relay: JoinSet<()>,
}

impl Laptop {
    /// `agent` holds the key or token that `novo exec` is given.
    #[expect(clippy::unused_async, reason = "it must be called inside the runtime")]
    pub async fn new(world: &World, agent: &Client) -> Self {
        Self::reaching(&agent.at(&world.server.url))
    }

    /// For a gateway on any loopback port, such as a scripted one.
    pub fn reaching(agent: &Client) -> Self {
        Self::with_installed_gh(agent).with_tool(NEW_GH)
    }

    /// With no way out at all, for a test that starts every server inside.
    pub fn offline() -> Self {
        Self::bare().with_tool(NEW_GH)
    }

    /// With the `gh` that is on the `PATH`, for the demo.
    pub fn with_installed_gh(agent: &Client) -> Self {
        let mut laptop = Self::bare()
            .with("NOVO_URL", &agent.url)
            .with("NOVO_API_KEY", agent.bearer.as_ref().expect("the client has a key"));
        let port = agent.url.strip_prefix("http://127.0.0.1:").expect("the gateway is on loopback");
        let listener = UnixListener::bind(laptop.socket()).expect("a socket");
        let relay = JoinSet::from_iter([bridge(listener, format!("127.0.0.1:{port}"))]);
        laptop.bridge = Some(Bridge { port: port.to_owned(), _relay: relay });
        laptop
    }

    fn bare() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let [home, bin, temporary] = ["home", "bin", "tmp"].map(|name| folder.path().join(name));
        for each in [&home, &bin, &temporary] {
            fs::create_dir(each).expect("a folder is made");
        }
        fs::write(home.join(".gitconfig"), GITCONFIG).expect("a file is written");
        symlink(Settings::binary(), bin.join("novo")).expect("a link is made");

        let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap_or_default());
        let variables = [
            ("HOME", home.display().to_string()),
            ("TMPDIR", temporary.display().to_string()),
            ("PATH", path),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_TERMINAL_PROMPT", "0".into()),
        ];
        Self {
            variables: variables.map(|(name, value)| (name.to_owned(), value)).into(),
            bridge: None,
            folder,
        }
    }

    /// With Debian's `gh` in place of conda-forge's.
    pub fn with_old_gh(self) -> Self {
        let link = self.bin().join("gh");
        fs::remove_file(&link)
            .and_then(|()| symlink(crate::installed_tool(OLD_GH), &link))
            .expect("a link is made");
        self
    }

    pub fn with_lfs(self) -> Self {
        self.with_tool(GIT_LFS)
    }

    /// Puts an [installed tool](crate::installed_tool) on the `PATH`.
    pub fn with_tool(self, path: &str) -> Self {
        let tool = crate::installed_tool(path);
        let link = self.bin().join(tool.file_name().expect("a program has a name"));
        symlink(tool, link).expect("a link is made");
        self
    }

    /// Sets one of the developer's variables.
    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.variables.insert(name.to_owned(), value.to_string());
        self
    }

    /// Where each script starts.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// The first folder on the `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.folder.path().join("bin")
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("gateway.sock")
    }

    /// A program in a namespace, as the developer would start it. For a test that talks to it.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new("bwrap");
        command.args(["--unshare-net", "--unshare-pid", "--die-with-parent", "--new-session"]);
        command.args(["--dev-bind", "/", "/", "--proc", "/proc"]);
        if let Some(Bridge { port, .. }) = &self.bridge {
            command.arg("node").arg(package_path("clients/bridge.mjs")).arg(port);
            command.arg(self.socket());
        } else {
            // A PostgreSQL that ends with the namespace would leave its shared memory behind.
            command.args(["--unshare-ipc", "--perms", "1777", "--tmpfs", "/dev/shm"]);
            // Bubblewrap covers parts of root's `/proc`, and then no sandbox may mount its own.
            if rustix::process::geteuid().is_root() {
                command.args(["unshare", "--mount-proc"]);
            }
        }
        command.args(words);
        command.current_dir(self.home()).env_clear().envs(&self.variables);
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Runs `novo exec -- sh -ec SCRIPT`. Each script of one laptop works in the same thread.
    pub async fn run(&self, script: &str) -> Output {
        self.output(&["novo", "exec", "--", "sh", "-ec", script]).await
    }

    /// What a script that must succeed prints, without the last line break.
    pub async fn ok(&self, script: &str) -> String {
        printed(script, &self.run(script).await)
    }

    /// What a script that must fail says on standard error.
    pub async fn fails(&self, script: &str) -> String {
        let output = self.run(script).await;
        assert!(
            !output.status.success(),
            "succeeded: {script}\n{}",
            String::from_utf8_lossy(&output.stdout)
        );
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    /// As [`ok`](Self::ok), in the developer's own shell. The script may call `novo exec` itself.
    pub async fn outside(&self, script: &str) -> String {
        printed(script, &self.output(&["sh", "-ec", script]).await)
    }

    async fn output(&self, words: &[&str]) -> Output {
        let output = tokio::time::timeout(PATIENCE * 2, self.command(words).output()).await;
        output.unwrap_or_else(|_| panic!("it did not end: {words:?}")).expect("bubblewrap runs")
    }
}

fn printed(script: &str, output: &Output) -> String {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{}: {script}\n{stdout}\n{stderr}", output.status);
    stdout.trim_end().to_owned()
}

/// The outer half of the way out of the namespace. `clients/bridge.mjs` is the inner half.
async fn bridge(listener: UnixListener, gateway: String) {
    let mut connections = JoinSet::new();
    while let Ok((mut inner, _)) = listener.accept().await {
        let gateway = gateway.clone();
        connections.spawn(async move {
            let mut outer = TcpStream::connect(gateway).await?;
            outer.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut inner, &mut outer).await
        });
    }
}
