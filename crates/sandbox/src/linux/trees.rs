//! Workspaces' folders on the host. The gateway makes and removes them, and never reads them.

use std::{
    ffi::OsStr,
    fs::DirBuilder,
    io,
    os::unix::fs::{DirBuilderExt, chown},
    path::{Path, PathBuf},
    process::Stdio,
};

use novo_workspaces::Tree;
use tokio::process::Command;

/// Ids that neither Debian nor systemd hands out, and that a container's usual range includes.
const FIRST_USER: u32 = 60_706;
const USERS: u32 = 478;
const OWNER_ONLY: u32 = 0o700;

pub(super) struct Folder {
    pub(super) path: PathBuf,
    /// Whom its sandboxes run as, if the gateway is root.
    pub(super) user: Option<u32>,
}

impl Folder {
    pub(super) fn of(directory: &Path, tree: Tree) -> Self {
        let organization = tree.organization.to_string();
        let user = organization.bytes().fold(0, |sum, byte| (sum * 31 + u32::from(byte)) % USERS);
        Self::new(directory.join(organization).join(tree.workspace.to_string()), user)
    }

    pub(super) fn for_probe(directory: &Path) -> Self {
        Self::new(directory.join("probe"), 0)
    }

    fn new(path: PathBuf, user: u32) -> Self {
        Self { path, user: rustix::process::geteuid().is_root().then_some(FIRST_USER + user) }
    }

    pub(super) fn tree(&self) -> PathBuf {
        self.path.join("tree")
    }

    pub(super) fn home(&self) -> PathBuf {
        self.path.join("home")
    }

    pub(super) fn create(&self) -> io::Result<()> {
        for folder in [self.tree(), self.home()] {
            DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(&folder)?;
            chown(folder, self.user, self.user)?;
        }
        Ok(())
    }

    /// Nothing runs over the tree any more, and neither program follows a link. Unlike the
    /// standard library they cope with read-only folders and with any depth.
    pub(super) async fn remove(&self) -> io::Result<()> {
        if self.run("rm", ["-rf"]).await? {
            return Ok(());
        }
        self.run("chmod", ["-R", "u+rwx"]).await?;
        let is_gone = self.run("rm", ["-rf"]).await?;
        is_gone
            .then_some(())
            .ok_or_else(|| io::Error::other(format!("could not remove {}", self.path.display())))
    }

    async fn run(
        &self,
        program: &str,
        options: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> io::Result<bool> {
        let mut command = Command::new(program);
        command.args(options).arg("--").arg(&self.path).env_clear();
        Ok(command.stdin(Stdio::null()).stderr(Stdio::null()).status().await?.success())
    }
}
