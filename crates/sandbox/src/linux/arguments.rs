//! The command line that builds a sandbox: everything that it can see is listed here.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use super::{AGENT_ID, HOME, PROXY_ADDRESS, WORKSPACE, trees::Folder};
use crate::BubblewrapSettings;

/// Each is a folder, or a link into `/usr`.
pub(super) const SYSTEM_FOLDERS: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/// The starts of the names in `/etc` that compilers and interpreters need, and that hold no secret.
const SHARED_CONFIGURATION: [&str; 11] = [
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "fonts",
    "java",
    "ld.so.",
    "localtime",
    "mime.types",
    "os-release",
    "protocols",
    "services",
];
const TRUSTED_CERTIFICATES: [&str; 5] = [
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs/ca-bundle.crt",
];
pub(super) const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";
const SUPERVISOR: &str = "/run/supervisor";
/// Enough for the few files that the supervisor writes to `/etc`.
const SMALL_TMPFS_BYTES: u64 = 1 << 20;
const STAGE: &str = "/run";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Agent,
    /// The gateway's own steps get the tree and the system's programs, and nothing else.
    ManagedSteps,
}

/// The programs that a launch runs, as absolute paths.
pub(super) struct Launcher {
    pub(super) bubblewrap: PathBuf,
    /// `setpriv`, and the user to become.
    pub(super) leave_root: Option<(PathBuf, u32)>,
}

#[derive(Default)]
struct Line(Vec<OsString>);

impl Line {
    fn add(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> &mut Self {
        self.0.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    fn mount(&mut self, option: &str, source: impl AsRef<Path>, target: impl AsRef<Path>) {
        self.add([option]).add([source.as_ref(), target.as_ref()]);
    }

    fn tmpfs(&mut self, target: &str, bytes: u64) {
        self.add(["--size", &bytes.to_string(), "--tmpfs", target]);
    }

    fn variable(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.add(["--setenv", name]).add([value]);
    }
}

/// The arguments of bubblewrap.
pub(super) fn arguments(
    settings: &BubblewrapSettings,
    launcher: &Launcher,
    folder: &Folder,
    purpose: Purpose,
) -> Vec<OsString> {
    let mut mounts = vec![
        ("--ro-bind", settings.supervisor.clone(), Path::new(SUPERVISOR)),
        ("--bind", folder.tree(), Path::new(WORKSPACE)),
    ];
    if purpose == Purpose::Agent {
        mounts.push(("--bind", folder.home(), Path::new(HOME)));
        mounts.extend(
            settings.toolchains.iter().map(|path| ("--ro-bind", path.clone(), path.as_path())),
        );
    } else {
        mounts.push(("--ro-bind", folder.home(), Path::new(HOME)));
    }
    let mut line = Line::default();
    // The unprivileged user cannot enter the data folder, so root first mounts what it needs
    // where it can, in a private mount namespace.
    if let Some((setpriv, user)) = &launcher.leave_root {
        line.add(["--dev-bind", "/", "/", "--tmpfs", STAGE]);
        for (index, (option, source, _)) in mounts.iter_mut().enumerate() {
            let staged = Path::new(STAGE).join(index.to_string());
            line.mount(option, &source, &staged);
            *source = staged;
        }
        let user = user.to_string();
        line.add(["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"]);
        line.add([setpriv]).add(["--reuid", &user, "--regid", &user, "--clear-groups", "--"]);
        line.add([&launcher.bubblewrap]);
    }
    let agent = AGENT_ID.to_string();
    line.add(["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]);
    line.add(["--new-session", "--as-pid-1", "--uid", &agent, "--gid", &agent]);
    line.add(["--hostname", "workspace", "--chdir", "/", "--clearenv"]);
    system_mounts(&mut line, settings, purpose);
    for (option, source, target) in mounts {
        line.mount(option, source, target);
    }
    line.add(["--remount-ro", "/dev", "--remount-ro", "/"]);
    environment(&mut line, settings, purpose);
    line.add(["--", SUPERVISOR]).add(&settings.supervisor_arguments);
    line.0
}

fn system_mounts(line: &mut Line, settings: &BubblewrapSettings, purpose: Purpose) {
    for folder in SYSTEM_FOLDERS {
        match std::fs::read_link(folder) {
            Ok(target) => line.mount("--symlink", target, folder),
            Err(_) => line.mount("--ro-bind-try", folder, folder),
        }
    }
    line.add(["--proc", "/proc", "--dev", "/dev"]);
    line.tmpfs("/tmp", settings.limits.scratch_bytes);
    line.tmpfs("/etc", SMALL_TMPFS_BYTES);
    if purpose == Purpose::ManagedSteps {
        line.mount("--ro-bind-try", "/etc/alternatives", "/etc/alternatives");
        return;
    }
    line.tmpfs("/dev/shm", settings.limits.scratch_bytes);
    let shared = std::fs::read_dir("/etc").into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name();
        SHARED_CONFIGURATION.iter().any(|start| name.to_string_lossy().starts_with(start))
    });
    for path in shared.map(|entry| entry.path()).chain(TRUSTED_CERTIFICATES.map(PathBuf::from)) {
        line.mount("--ro-bind-try", &path, &path);
    }
}

fn environment(line: &mut Line, settings: &BubblewrapSettings, purpose: Purpose) {
    let mut path = OsString::new();
    if purpose == Purpose::Agent {
        for toolchain in &settings.toolchains {
            path.extend([toolchain.join("bin").as_os_str(), ":".as_ref()]);
        }
        let proxy = format!("http://{PROXY_ADDRESS}");
        let loopback = "localhost,127.0.0.1,::1";
        for (name, value) in
            [("http_proxy", &*proxy), ("https_proxy", &proxy), ("no_proxy", loopback)]
        {
            line.variable(name, value);
            line.variable(&name.to_uppercase(), value);
        }
        line.variable("NODE_USE_ENV_PROXY", "1");
        line.variable("HOME", HOME);
    } else {
        // A step can look for work in the agent's home, but takes no settings from it.
        line.variable("HOME", "/tmp");
        line.variable("AGENT_HOME", HOME);
    }
    path.push(SYSTEM_PATH);
    line.variable("PATH", path);
    for (name, value) in [
        ("USER", "agent"),
        ("LANG", "C.UTF-8"),
        ("TERM", "dumb"),
        // A git that was built by hand would look under its own prefix.
        ("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        // Nobody is there to answer an editor or a prompt.
        ("GIT_EDITOR", "true"),
        ("GIT_TERMINAL_PROMPT", "0"),
    ] {
        line.variable(name, value);
    }
}
