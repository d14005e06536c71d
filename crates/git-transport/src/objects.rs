//! A folder of git objects, and the plumbing that both mirrors and quarantines need.

use std::{
    ffi::OsString,
    fmt::Write as _,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use novo_git_boundary::{CommitSha, GitError};
use novo_primitives::OrganizationId;
use serde::{Deserialize, Serialize};

use crate::host::{Failure, HostGit, fault};

/// An object folder. Unless it is kept, it is deleted when dropped.
pub(crate) struct Objects {
    pub(crate) git: Arc<HostGit>,
    /// Whose share of the node's git processes the work on them takes.
    pub(crate) organization: OrganizationId,
    pub(crate) path: PathBuf,
    pub(crate) is_kept: parking_lot::Mutex<bool>,
}

/// A pack and its index, named by the pack's checksum.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pack {
    name: String,
    pub(crate) bytes: u64,
}

impl Objects {
    /// A new, empty folder beside the others in `parent`.
    pub(crate) fn create(
        git: Arc<HostGit>,
        organization: OrganizationId,
        parent: &Path,
    ) -> Result<Self, GitError> {
        let path =
            tempfile::Builder::new().prefix("objects-").tempdir_in(parent).map_err(fault)?.keep();
        let objects = Self { git, organization, path, is_kept: false.into() };
        fs::create_dir(objects.path.join("pack")).map_err(fault)?;
        Ok(objects)
    }

    /// A throwaway folder that sees these objects, and no others, beside its own.
    pub(crate) fn scratch(&self) -> Result<Self, GitError> {
        let scratch = self.sibling()?;
        let mut alternate = OsString::from("../");
        alternate.push(self.path.file_name().unwrap_or_default());
        let info = scratch.path.join("info");
        fs::create_dir(&info).map_err(fault)?;
        fs::write(info.join("alternates"), alternate.as_encoded_bytes()).map_err(fault)?;
        Ok(scratch)
    }

    pub(crate) fn sibling(&self) -> Result<Self, GitError> {
        Self::create(self.git.clone(), self.organization, self.path.parent().unwrap_or(&self.path))
    }

    pub(crate) async fn run(&self, arguments: &[&str], input: &str) -> Result<String, Failure> {
        let output = self.git.run(self, arguments, input).await?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// What git said, without the place of the gateway's folders.
    pub(crate) fn without_paths(&self, said: &str) -> String {
        said.replace(&*self.path.parent().unwrap_or(&self.path).to_string_lossy(), "")
    }

    /// Both commits must be here.
    pub(crate) async fn is_ancestor(
        &self,
        older: &CommitSha,
        newer: &CommitSha,
    ) -> Result<bool, GitError> {
        match self.run(&["merge-base", "--is-ancestor", older.as_str(), newer.as_str()], "").await {
            Ok(_) => Ok(true),
            Err(Failure::Exited { code: Some(1), .. }) => Ok(false),
            Err(failure) => Err(failure.into()),
        }
    }

    /// Packs `revisions` whole, into the object folder `target`.
    pub(crate) async fn pack_into(&self, target: &Self, revisions: &str) -> Result<Pack, Failure> {
        let folder = target.path.file_name().unwrap_or_default().to_string_lossy();
        let prefix = format!("../{folder}/pack/pack");
        let arguments = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", &prefix];
        Ok(target.pack_named(&self.run(&arguments, revisions).await?)?)
    }

    /// The pack whose checksum ends `output`, as `index-pack` and `pack-objects` print it.
    pub(crate) fn pack_named(&self, output: &str) -> io::Result<Pack> {
        let checksum = output.split_whitespace().next_back().unwrap_or_default();
        let mut pack = Pack { name: format!("pack-{checksum}"), bytes: 0 };
        for file in self.files_of(&pack) {
            pack.bytes += fs::metadata(file)?.len();
        }
        Ok(pack)
    }

    /// The pack, then its index: git ignores a pack until its index is there.
    pub(crate) fn files_of(&self, pack: &Pack) -> [PathBuf; 2] {
        ["pack", "idx"].map(|kind| self.path.join(format!("pack/{}.{kind}", pack.name)))
    }

    pub(crate) fn take_pack(&self, from: &Self, pack: &Pack) -> io::Result<()> {
        let mut moves = from.files_of(pack).into_iter().zip(self.files_of(pack));
        moves.try_for_each(|(from, to)| fs::rename(from, to))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        if !*self.is_kept.get_mut() {
            remove_in_background(std::mem::take(&mut self.path));
        }
    }
}

/// What is left behind is removed at the next start.
pub(crate) fn remove_in_background(folder: PathBuf) {
    let remove = move || drop(fs::remove_dir_all(folder));
    match tokio::runtime::Handle::try_current() {
        Ok(runtime) => drop(runtime.spawn_blocking(remove)),
        Err(_) => remove(),
    }
}

/// The history of `wanted` without that of `unwanted`, as git reads it from standard input.
pub(crate) fn revisions<'a>(
    wanted: impl IntoIterator<Item = &'a CommitSha>,
    unwanted: impl IntoIterator<Item = &'a CommitSha>,
) -> String {
    let wanted = wanted.into_iter().map(|commit| ("", commit));
    let unwanted = unwanted.into_iter().map(|commit| ("^", commit));
    wanted.chain(unwanted).fold(String::new(), |mut lines, (sign, commit)| {
        let _ = writeln!(lines, "{sign}{commit}");
        lines
    })
}
