//! GitHub's git service, and the gateway's own copies of what it serves.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
    sync::Arc,
};

use async_trait::async_trait;
use novo_grants::{Permit, Repository};
use novo_journal::Claim;
use novo_primitives::SecretString;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{
    BranchName, CommitSha, GitError, LfsDownload, LfsId, LfsObject, OfferedRefs, SpooledPack,
    protocol::FetchRequest,
};

/// Each permit names exactly one repository.
#[async_trait]
pub trait GitRemote: Send + Sync {
    /// The plain clone URL.
    fn url(&self, repository: &Repository) -> String;

    /// Asks GitHub, never a cache, for the default branch and for those of `names` that exist.
    async fn list_refs(&self, permit: &Permit, names: &[String]) -> Result<Refs, GitError>;

    /// Git goes by name, and any token reads a public repository. This fails if the permit's name
    /// has passed to another. A download checks that itself, and GitHub refuses a push there.
    async fn check_name(&self, permit: &Permit) -> Result<(), GitError>;

    /// The repository's mirror, holding the whole history of every one of `refs`.
    async fn mirror(&self, permit: &Permit, refs: &Refs) -> Result<Box<dyn Mirror>, GitError>;

    /// Asks GitHub, never a cache, for the default branch and each ref that starts with a prefix.
    async fn offered_refs(
        &self,
        permit: &Permit,
        prefixes: &[&str],
    ) -> Result<OfferedRefs, GitError>;

    /// [`mirror`](Self::mirror), for any number of refs that GitHub has just offered under a name
    /// that was [checked](Self::check_name).
    async fn client_mirror(
        &self,
        permit: &Permit,
        refs: &Refs,
    ) -> Result<Box<dyn Mirror>, GitError>;

    /// Stores a request's pack unread, within the limits on a push.
    async fn spool(
        &self,
        permit: &Permit,
        pack: &mut (dyn AsyncRead + Send + Unpin),
    ) -> Result<Arc<dyn SpooledPack>, GitError>;

    /// Those of `objects` that GitHub has for the repository.
    async fn lfs_downloads(
        &self,
        permit: &Permit,
        objects: &[LfsObject],
    ) -> Result<HashMap<LfsId, Arc<dyn LfsDownload>>, GitError>;

    /// A token for one fetch by a sandbox, which nothing else uses.
    async fn fetch_token(&self, permit: &Permit) -> Result<Box<dyn FetchToken>, GitError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refs {
    /// An empty repository has one too, without a tip.
    pub default_branch: BranchName,
    /// By full name. A tag stands for the commit that it points to.
    pub tips: BTreeMap<String, CommitSha>,
}

impl Refs {
    pub fn branch(&self, branch: &BranchName) -> Option<&CommitSha> {
        self.tips.get(&branch.full_ref())
    }
}

/// One repository's objects, as GitHub served or accepted them. They stay while this lives.
#[async_trait]
pub trait Mirror: Send + Sync {
    /// Those of `commits` whose history it holds.
    async fn known(&self, commits: &[CommitSha]) -> Result<Vec<CommitSha>, GitError>;

    /// A commit that it does not hold is nobody's ancestor. Each is its own.
    async fn is_ancestor(&self, older: &CommitSha, newer: &CommitSha) -> Result<bool, GitError>;

    /// The history of the refs that it was opened for, without that of `held`. None
    /// stands for a new checkout, which alone may get a seed.
    async fn packs(&self, held: Option<&[CommitSha]>) -> Result<Packs, GitError>;

    /// Those of `objects`, of any type, that the refs that it was opened for do not lead to.
    async fn unreachable(
        &self,
        objects: BTreeSet<CommitSha>,
    ) -> Result<BTreeSet<CommitSha>, GitError>;

    /// Answers a client's fetch, whatever that wants, as a repository with those refs would.
    async fn upload(
        &self,
        request: &FetchRequest,
        sink: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), GitError>;

    /// Reads a pack that nobody vouches for, and checks that with this mirror it makes `tip` a sound commit.
    /// What is not in the history of `published` counts as outgoing.
    async fn quarantine(
        &self,
        pack: &mut (dyn AsyncRead + Send + Unpin),
        tip: &CommitSha,
        published: &[CommitSha],
    ) -> Result<(Outgoing, Box<dyn Quarantine>), GitError>;
}

/// Objects on their way into a workspace.
pub struct Packs {
    pub seed: Option<Seed>,
    /// What the seed lacks, as a thin pack.
    pub top_up: Option<Box<dyn AsyncRead + Send + Sync + Unpin>>,
}

/// A pack with its index, which spares a new checkout the indexing. Its mirror keeps the files.
pub struct Seed {
    pub pack: PathBuf,
    pub index: PathBuf,
}

/// What a push would publish.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outgoing {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// Every file that any of them changes, also by how it resolves a merge.
    pub files: Vec<ChangedFile>,
    /// The path of a new Git LFS pointer, if there is one.
    pub lfs_pointer: Option<String>,
    /// The path of a new file that belongs in Git LFS and is no pointer, if there is one.
    pub raw_lfs_file: Option<String>,
}

impl Outgoing {
    /// The commits that are built on no other of them.
    pub fn first_commits(&self) -> Vec<&CommitSha> {
        let all: BTreeSet<_> = self.commits.iter().map(|commit| &commit.sha).collect();
        let is_first = |commit: &&Commit| commit.parents.iter().all(|sha| !all.contains(sha));
        self.commits.iter().filter(is_first).map(|commit| &commit.sha).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Commit {
    pub sha: CommitSha,
    pub author: String,
    pub subject: String,
    #[serde(skip)]
    pub parents: Vec<CommitSha>,
}

impl Commit {
    /// Where `author` and `subject` are cut.
    pub const MAX_LINE_CHARS: usize = 200;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ChangedFile {
    pub path: String,
    pub status: ChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Removed,
    /// Gone from the tip, and still published in the history.
    AddedThenRemoved,
}

/// Checked objects, in a pack that the gateway built.
#[async_trait]
pub trait Quarantine: Send + Sync {
    /// Whether the checked tip descends from `commit`, which the mirror holds.
    async fn descends_from(&self, commit: &CommitSha) -> Result<bool, GitError>;

    /// The history of `tip` that none of `without` has, newest first.
    async fn commits(
        &self,
        tip: &CommitSha,
        without: &[CommitSha],
    ) -> Result<Vec<Commit>, GitError>;

    /// The outgoing commits, oldest first, each with its message and its patch.
    async fn log(&self) -> Result<PatchLog, GitError>;

    /// Gets the token, so that the push can go at once.
    async fn ready(self: Box<Self>, permit: &Permit) -> Result<Box<dyn PackUpload>, GitError>;
}

/// As `git log --patch` prints it: each commit starts with `commit ID`, its message is indented by
/// four spaces, and each file starts with `diff --git`.
pub struct PatchLog {
    pub text: String,
    /// False if git had more to say than was read.
    pub is_whole: bool,
    /// `commit ID` for each commit with a header that `text` lacks, such as a signature.
    pub with_more_headers: Vec<String>,
}

#[async_trait]
pub trait PackUpload: Send {
    /// Sends again only after an answer that proves that nothing was applied, and only while the
    /// claim [may send](Claim::may_send).
    async fn send(self: Box<Self>, claim: &Claim, update: &RefUpdate) -> Result<(), PushFailure>;
}

/// The one command of a push. The server applies it only if the branch is still at `old`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefUpdate {
    pub branch: BranchName,
    /// None creates the branch.
    pub old: Option<CommitSha>,
    pub new: CommitSha,
}

#[derive(Debug, Clone)]
pub enum PushFailure {
    /// It was never sent, or GitHub refused it.
    NotApplied(GitError),
    /// It may have arrived. The text says what was seen.
    Unknown(String),
}

/// A read-only token for one repository. Dropping it revokes it too.
#[async_trait]
pub trait FetchToken: Send + Sync {
    /// The repository's two fetch URLs. The token may be sent to these and to nothing else.
    fn urls(&self) -> Vec<String>;

    /// The value of an `Authorization` header.
    fn authorization(&self) -> SecretString;

    /// `text` without any form of the token.
    fn redact(&self, text: &str) -> String;

    async fn revoke(self: Box<Self>) -> Result<(), GitError>;
}
