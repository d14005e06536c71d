//! The host's git, confined to the gateway's own folders.

use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use novo_git_boundary::GitError;
use novo_primitives::{FairSlots, OrganizationId};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout, Command},
};

use crate::{Limits, objects::Objects};

const MAX_PROCESSES: usize = 32;
/// A client sets the pace of its fetch, so fetches get processes of their own.
const MAX_UPLOADS: usize = 32;
const MAX_LARGE_SPOOLS: usize = 32;
const MAX_ERROR_BYTES: u64 = 4 << 10;
/// Room for a list of some hundred thousand changed files.
const MAX_OUTPUT_BYTES: u64 = 32 << 20;

/// The only configuration that the host's git reads. A large file is streamed instead of held,
/// and a mirror syncs its own files once nobody waits for them.
pub(crate) const CONFIG: &str = "\
[core]
\tbare = true
\tbigFileThreshold = 16m
\tfsync = none
\tquotePath = false
[pack]
\twriteReverseIndex = false
";

pub(crate) struct HostGit {
    program: PathBuf,
    /// A bare repository without refs or objects. Each command names the objects that it may see.
    git_dir: PathBuf,
    processes: FairSlots<OrganizationId>,
    uploads: FairSlots<OrganizationId>,
    pub(crate) large_spools: FairSlots<OrganizationId>,
    pub(crate) downloads: FairSlots<OrganizationId>,
    pub(crate) quarantines: FairSlots<OrganizationId>,
    pub(crate) limits: Limits,
}

/// Why a git process gave no result.
#[derive(Debug)]
pub(crate) enum Failure {
    Exited { code: Option<i32>, said: String },
    Other(GitError),
}

impl From<GitError> for Failure {
    fn from(error: GitError) -> Self {
        Self::Other(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Other(fault(error))
    }
}

impl From<Failure> for GitError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Exited { code, said } => {
                fault(format_args!("git ended with {code:?}: {said}"))
            }
            Failure::Other(error) => error,
        }
    }
}

/// Logs a fault of this node's own.
pub(crate) fn fault(cause: impl Display) -> GitError {
    tracing::error!(%cause, "git failed on the gateway");
    GitError::Host
}

impl HostGit {
    pub(crate) fn new(git_dir: PathBuf, limits: Limits) -> io::Result<Self> {
        std::fs::create_dir_all(git_dir.join("refs"))?;
        std::fs::write(git_dir.join("HEAD"), "ref: refs/heads/unused\n")?;
        std::fs::write(git_dir.join("config"), CONFIG)?;
        // Found here, since the processes get no `PATH` to look in.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let found =
            std::env::split_paths(&path).map(|dir| dir.join("git")).find(|git| git.is_file());
        let program = found.unwrap_or_else(|| "git".into());
        Ok(Self {
            program,
            git_dir,
            processes: FairSlots::new(MAX_PROCESSES),
            uploads: FairSlots::new(MAX_UPLOADS),
            large_spools: FairSlots::new(MAX_LARGE_SPOOLS),
            downloads: FairSlots::new(limits.downloads),
            quarantines: FairSlots::new(limits.pushes),
            limits,
        })
    }

    /// Runs git on `input` and returns what it printed.
    pub(crate) async fn run(
        &self,
        objects: &Objects,
        arguments: &[&str],
        input: &str,
    ) -> Result<Vec<u8>, Failure> {
        let talk =
            async |stdin, stdout| Ok(tokio::try_join!(feed(stdin, input), read_output(stdout))?.1);
        self.converse(objects, arguments, Stdio::piped(), talk).await
    }

    /// Runs git while `talk` writes to it and reads from it. An error of `talk` kills it.
    pub(crate) async fn converse<T, F: Future<Output = Result<T, GitError>>>(
        &self,
        objects: &Objects,
        arguments: &[&str],
        stdin: Stdio,
        talk: impl FnOnce(Option<ChildStdin>, BufReader<ChildStdout>) -> F,
    ) -> Result<T, Failure> {
        let _slot = self.processes.take(objects.organization).await;
        self.attend(self.command(&objects.path).args(arguments).stdin(stdin), talk).await
    }

    /// [`converse`](Self::converse), with git as the server of a client that speaks `protocol`.
    pub(crate) async fn serve<T, F: Future<Output = Result<T, GitError>>>(
        &self,
        objects: &Objects,
        arguments: &[&str],
        protocol: &str,
        talk: impl FnOnce(Option<ChildStdin>, BufReader<ChildStdout>) -> F,
    ) -> Result<T, Failure> {
        let _slot = self.uploads.take(objects.organization).await;
        let mut command = self.command(&objects.path);
        command.args(arguments).env("GIT_PROTOCOL", protocol).stdin(Stdio::piped());
        self.attend(&mut command, talk).await
    }

    async fn attend<T, F: Future<Output = Result<T, GitError>>>(
        &self,
        command: &mut Command,
        talk: impl FnOnce(Option<ChildStdin>, BufReader<ChildStdout>) -> F,
    ) -> Result<T, Failure> {
        let mut child = command
            .spawn()
            .map_err(|error| fault(format_args!("{error}. Install git 2.36 or later")))?;
        #[cfg(target_os = "linux")]
        limit_memory(&child, self.limits.git_memory_bytes).map_err(fault)?;
        let (stdout, stderr) =
            child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let talking = talk(child.stdin.take(), BufReader::new(stdout));
        let whole = async {
            let (result, said) = tokio::try_join!(talking, read_complaint(stderr))?;
            let status = child.wait().await?;
            if status.success() {
                Ok(result)
            } else {
                Err(Failure::Exited { code: status.code(), said })
            }
        };
        let limit = self.limits.git_time;
        tokio::time::timeout(limit, whole).await.map_err(|_| {
            GitError::Limit(format!("git needed over {} s. Move less at once", limit.as_secs()))
        })?
    }

    fn command(&self, objects: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command
            .current_dir(objects)
            .env_clear()
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_OBJECT_DIRECTORY", objects)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }
}

/// A few bytes of delta can stand for gigabytes, so a limit on input does not bound memory.
#[cfg(target_os = "linux")]
fn limit_memory(child: &tokio::process::Child, bytes: u64) -> rustix::io::Result<()> {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) else {
        return Ok(());
    };
    let bytes = Some(getrlimit(Resource::Data).maximum.map_or(bytes, |own| own.min(bytes)));
    prlimit(Some(pid), Resource::Data, Rlimit { current: bytes, maximum: bytes }).map(drop)
}

/// Writes all of `input` and closes the pipe. If git stops reading, its exit status says why.
pub(crate) async fn feed(stdin: Option<ChildStdin>, input: &str) -> Result<(), GitError> {
    if let Some(mut stdin) = stdin {
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    Ok(())
}

pub(crate) async fn read_output(stdout: impl AsyncRead + Unpin) -> Result<Vec<u8>, GitError> {
    let mut output = Vec::new();
    let length = stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).await.map_err(fault)?;
    if length as u64 == MAX_OUTPUT_BYTES {
        return Err(GitError::Limit(
            "there are too many changes to check. Push fewer at once".into(),
        ));
    }
    Ok(output)
}

async fn read_complaint(stderr: impl AsyncRead + Unpin) -> Result<String, GitError> {
    let (mut start, mut said) = (stderr.take(MAX_ERROR_BYTES), Vec::new());
    start.read_to_end(&mut said).await.map_err(fault)?;
    tokio::io::copy(&mut start.into_inner(), &mut tokio::io::sink()).await.map_err(fault)?;
    Ok(String::from_utf8_lossy(&said).into_owned())
}
