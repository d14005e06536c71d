//! Starting a sandbox, saying why that failed, and ending one.

use std::{
    io,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use novo_workspaces::{CommitIdentity, SandboxError};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{Signal, pidfd_send_signal},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, Interest},
    net::{TcpListener, UnixStream, unix::pipe},
    process::{Child, Command},
    time::timeout,
};

use super::{
    arguments::{Launcher, Purpose, SYSTEM_FOLDERS, SYSTEM_PATH, arguments},
    not_started,
    trees::Folder,
    wire::{self, Setup},
};
use crate::BubblewrapSettings;

const START_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_COMPLAINT_BYTES: u64 = 1000;

const INSTALL: &str = "Install bubblewrap 0.8 or later (`apt-get install bubblewrap`)";
const INSTALL_SETPRIV: &str = "Install util-linux, or run the gateway as a user other than root";
const ALLOW_NAMESPACES: &str = "Allow unprivileged user namespaces. On Ubuntu, load the \
    `bwrap-userns-restrict` AppArmor profile. In Docker, run as a user other than root, with \
    `--security-opt` set to `seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`";
const CHECK_PATHS: &str = "Check that it exists, and that every user may read and run it";
const MOVE_DATA: &str = "Keep the data folder outside the system's folders and every toolchain";

pub(super) struct Launched {
    pub(super) control: UnixStream,
    pub(super) process: Process,
    pub(super) proxy_port: TcpListener,
}

/// A supervisor. As the first process of its namespace, it takes all the others with it.
///
/// Its descriptor turns readable when it ends. Tokio's pipe is the safe way to wait for that.
pub(super) struct Process(pipe::Receiver);

impl Process {
    pub(super) fn is_running(&self) -> bool {
        poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&Timespec::default())) != Ok(1)
    }

    pub(super) fn kill(&self) {
        // It fails only for a process that has already ended.
        let _ = pidfd_send_signal(&self.0, Signal::KILL);
    }

    /// The kernel reports the end only once the namespace is empty.
    pub(super) async fn ended(&self) -> io::Result<()> {
        self.0.readable().await
    }
}

/// The gateway's death closes the control socket, which ends the sandbox. `--die-with-parent` is
/// not used, since it would also end it with whichever thread happened to start it.
pub(super) async fn launch(
    settings: &BubblewrapSettings,
    folder: &Folder,
    purpose: Purpose,
    identity: &CommitIdentity,
) -> Result<Launched, SandboxError> {
    let launcher = Launcher {
        bubblewrap: locate(&settings.bubblewrap, INSTALL)?,
        leave_root: match folder.user {
            Some(user) => Some((locate("setpriv".as_ref(), INSTALL_SETPRIV)?, user)),
            None => None,
        },
    };
    let (control, theirs) = socket_pair().map_err(not_started)?;
    let child = Command::new(&launcher.bubblewrap)
        .args(arguments(settings, &launcher, folder, purpose))
        .env_clear()
        .process_group(0)
        .stdin(theirs)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(not_started)?;
    let setup = Setup { limits: settings.limits, git_config: git_config(identity) };
    let started = async {
        match greet(control, &setup).await {
            Ok(ready) => Ok(ready),
            Err(error) => Err(diagnose(child, error).await),
        }
    };
    timeout(START_TIMEOUT, started).await.map_err(|_| not_started("it took too long"))?
}

/// Two connected sockets: the gateway's end, and a blocking end for the sandbox.
pub(super) fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

async fn greet(mut control: UnixStream, setup: &Setup) -> io::Result<Launched> {
    control.write_all(&wire::json_frame(setup)).await?;
    let greeting = control.async_io(Interest::READABLE, || wire::receive_descriptors(&control));
    let [Some(process), Some(port)] = greeting.await? else {
        return Err(io::Error::other("the gateway is out of file descriptors"));
    };
    let port = std::net::TcpListener::from(port);
    port.set_nonblocking(true)?;
    let process = Process(pipe::Receiver::from_owned_fd_unchecked(process)?);
    Ok(Launched { control, process, proxy_port: TcpListener::from_std(port)? })
}

async fn diagnose(mut child: Child, error: io::Error) -> SandboxError {
    let mut complaint = Vec::new();
    if let Some(stderr) = child.stderr.take() {
        let _ = stderr.take(MAX_COMPLAINT_BYTES).read_to_end(&mut complaint).await;
    }
    let cause = String::from_utf8_lossy(&complaint).trim().trim_end_matches('.').to_owned();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| cause.contains(phrase));
    let fix = if cause.is_empty() {
        return not_started(error);
    } else if mentions(&["Unknown option"]) {
        INSTALL
    } else if mentions(&["execvp", "source path"]) {
        CHECK_PATHS
    } else {
        ALLOW_NAMESPACES
    };
    SandboxError::Unsupported { cause, fix }
}

fn locate(program: &Path, fix: &'static str) -> Result<PathBuf, SandboxError> {
    let search = std::env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.into());
    let mut candidates = std::env::split_paths(&search).map(|folder| folder.join(program));
    candidates.find(|path| path.is_absolute() && path.is_file()).ok_or_else(|| {
        SandboxError::Unsupported { cause: format!("`{}` was not found", program.display()), fix }
    })
}

/// Refuses a layout in which sandboxes would see one another's trees.
pub(super) fn check_trees_are_hidden(settings: &BubblewrapSettings) -> Result<(), SandboxError> {
    let trees = settings.directory.canonicalize().map_err(not_started)?;
    let shared = SYSTEM_FOLDERS
        .iter()
        .map(Path::new)
        .chain(settings.toolchains.iter().map(PathBuf::as_path));
    let mut shared = shared.filter_map(|folder| folder.canonicalize().ok());
    match shared.find(|folder| trees.starts_with(folder) || folder.starts_with(&trees)) {
        Some(folder) => Err(SandboxError::Unsupported {
            cause: format!(
                "every sandbox sees {}, which overlaps the data folder",
                folder.display()
            ),
            fix: MOVE_DATA,
        }),
        None => Ok(()),
    }
}

fn git_config(identity: &CommitIdentity) -> String {
    let [name, email] = [&identity.name, &identity.email]
        .map(|text| text.replace(char::is_control, " ").replace('\\', r"\\").replace('"', "\\\""));
    format!("[user]\n\tname = \"{name}\"\n\temail = \"{email}\"\n[init]\n\tdefaultBranch = main\n")
}
