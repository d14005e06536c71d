use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{ExitStatus, Output, Stdio},
    sync::Arc,
};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    task::JoinHandle,
};

use crate::PATIENCE;

/// The environment of a `novo` process. It inherits nothing but the `PATH`.
#[derive(Debug, Clone)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// The setting that names another `novo` to run than the one that was built with the tests.
    pub const PROGRAM: &str = "PROGRAM_UNDER_TEST";

    /// A free port, and GitHub's URLs on a loopback port that nothing serves.
    pub fn new(data_folder: &Path) -> Self {
        Self(BTreeMap::new())
            .with("NOVO_DATA_DIR", data_folder.display())
            .with("NOVO_LISTEN", "127.0.0.1:0")
            .with("NOVO_GITHUB_WEB_URL", "http://127.0.0.1:1")
            .with("NOVO_GITHUB_API_URL", "http://127.0.0.1:1")
    }

    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn data_folder(&self) -> &Path {
        Path::new(&self.0["NOVO_DATA_DIR"])
    }

    /// Cargo names the binary to tests; the demo and the benchmarks find it beside themselves.
    pub fn binary() -> PathBuf {
        let beside =
            || std::env::current_exe().expect("a program has a path").with_file_name("novo");
        std::env::var_os("CARGO_BIN_EXE_novo").map_or_else(beside, PathBuf::from)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let program = self.get(Self::PROGRAM).map_or_else(Self::binary, PathBuf::from);
        let mut command = self.command_of(&program);
        command.args(arguments);
        command
    }

    /// Another program that takes the gateway's settings.
    pub fn command_of(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).envs(&self.0);
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Runs a command that ends by itself.
    pub async fn run(&self, arguments: &[&str]) -> Output {
        let output = tokio::time::timeout(PATIENCE, self.command(arguments).output()).await;
        output.expect("the command ends").expect("the binary runs")
    }

    /// What a command that must succeed prints.
    pub async fn stdout(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments).await;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// What a command that must fail says.
    pub async fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments).await;
        assert!(!output.status.success(), "`novo {}` succeeded", arguments.join(" "));
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}

/// A running `novo serve`. Dropping it kills the process.
pub struct Server {
    pub settings: Settings,
    pub url: String,
    child: Child,
    log: Arc<Mutex<String>>,
    log_reader: Option<JoinHandle<()>>,
}

impl Server {
    pub async fn start(settings: Settings) -> Self {
        Self::start_logging_to(settings, Arc::default()).await
    }

    async fn start_logging_to(settings: Settings, log: Arc<Mutex<String>>) -> Self {
        let mut child = settings
            .command(&["serve"])
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .expect("the binary runs");
        let mut lines = BufReader::new(child.stderr.take().expect("stderr is piped")).lines();
        let (report, listening) = tokio::sync::oneshot::channel();
        let (sink, mut report) = (log.clone(), Some(report));
        let log_reader = tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                sink.lock().extend([&line, "\n"]);
                if let Some((_, rest)) = line.split_once("listening on ")
                    && let Some(report) = report.take()
                {
                    let _ =
                        report.send(rest.split([' ', '"']).next().unwrap_or_default().to_owned());
                }
            }
        });
        let url = tokio::time::timeout(PATIENCE, listening).await.ok().and_then(Result::ok);
        let url = url.unwrap_or_else(|| panic!("the gateway did not start:\n{}", log.lock()));
        Self { settings, url, child, log, log_reader: Some(log_reader) }
    }

    pub fn pid(&self) -> u32 {
        self.child.id().expect("the gateway is running")
    }

    /// The most memory that the process has had resident, in megabytes.
    pub fn peak_megabytes(&self) -> u64 {
        u64::from(peak_kibibytes(self.pid())) * 1024 / 1_000_000
    }

    /// Everything that it has logged, across restarts.
    pub fn log(&self) -> String {
        self.log.lock().clone()
    }

    /// Sends SIGTERM without waiting.
    pub fn terminate(&self) {
        let pid = Pid::from_raw(self.pid().cast_signed()).expect("a process id is positive");
        kill_process(pid, Signal::TERM).expect("our own child takes signals");
    }

    pub async fn wait(&mut self) -> ExitStatus {
        let status =
            tokio::time::timeout(PATIENCE, self.child.wait()).await.expect("the gateway stops");
        if let Some(reader) = self.log_reader.take() {
            reader.await.expect("the log is read to its end");
        }
        status.expect("the gateway is our child")
    }

    pub async fn stop(&mut self) -> ExitStatus {
        self.terminate();
        self.wait().await
    }

    /// SIGKILL.
    pub async fn kill(&mut self) {
        let _ = self.child.start_kill();
        self.wait().await;
    }

    /// Kills the process if it still runs, and starts another at the same URL with `self.settings`.
    pub async fn restart(&mut self) {
        self.kill().await;
        let settings =
            self.settings.clone().with("NOVO_LISTEN", self.url.trim_start_matches("http://"));
        *self = Self::start_logging_to(settings, self.log.clone()).await;
    }
}

/// The most memory that a running process has had resident.
pub fn peak_kibibytes(pid: u32) -> u32 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).expect("the process runs");
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    peak.and_then(|peak| peak.parse().ok()).expect("Linux reports it")
}
