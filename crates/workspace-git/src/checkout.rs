//! Bringing commits from GitHub into a workspace.

use std::fmt::Write as _;

use novo_git_boundary::{
    BranchName, CommitSha, GitError, GitPolicy, MalformedBranch, Mirror, Refs,
};
use novo_replies::Cut;
use novo_workspaces::Removal;
use serde::Serialize;

use crate::{
    CheckoutError, Delivery, ThreadCheckout, WorkspaceGit,
    tree::{self, Step, WorkTree},
    window::Window,
};

/// What a checkout starts from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StartPoint {
    /// The branch that pull requests target unless they say otherwise.
    Base,
    /// The branch of this name, or else the tag.
    Named(BranchName),
    Tag(BranchName),
    Commit(CommitSha),
    /// Through the base repository's own ref, so that a fork is never contacted.
    PullRequest {
        number: u64,
        head: CommitSha,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckedOut {
    /// Relative to the shell's starting folder.
    pub path: String,
    /// None if HEAD is detached.
    pub branch: Option<String>,
    /// The branch that the checkout was on before, if it has left one.
    #[serde(skip)]
    pub left_branch: Option<String>,
    #[serde(skip)]
    pub default_branch: BranchName,
    /// None before the first commit.
    pub sha: Option<CommitSha>,
    /// The name in the checkout of what was fetched. None for an empty repository.
    pub source: Option<String>,
    /// Local commits that the source lacks.
    pub ahead: u64,
    /// Commits of the source that HEAD lacks, because taking them needs a merge or a rebase.
    pub behind: u64,
    pub has_submodules: bool,
    pub has_lfs_pointers: bool,
    /// Why the thread's earlier workspace is gone, if the agent has not been told yet.
    #[serde(skip)]
    pub removal: Option<Removal>,
}

impl StartPoint {
    /// Reads a branch, a tag or a full SHA.
    pub fn parse(text: &str) -> Result<Self, MalformedBranch> {
        if let Ok(commit) = text.parse() {
            return Ok(Self::Commit(commit));
        }
        match text.strip_prefix("refs/tags/") {
            Some(tag) => tag.parse().map(Self::Tag),
            None => text.strip_prefix("refs/heads/").unwrap_or(text).parse().map(Self::Named),
        }
    }

    /// The refs that it may be, the preferred one first.
    fn candidates(&self) -> Vec<String> {
        match self {
            Self::Base | Self::Commit(_) => Vec::new(),
            Self::Named(name) => vec![name.full_ref(), format!("refs/tags/{name}")],
            Self::Tag(name) => vec![format!("refs/tags/{name}")],
            Self::PullRequest { number, .. } => vec![format!("refs/pull/{number}/head")],
        }
    }
}

/// What happens to HEAD and the files once the commits are fetched.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Mode {
    Move,
    Stay,
}

/// Where a checkout should end up.
struct Placement {
    branch: Option<BranchName>,
    /// A key of the refs' tips. None for an empty repository.
    source: Option<String>,
}

impl Placement {
    fn choose(
        policy: &GitPolicy,
        refs: &mut Refs,
        source: &StartPoint,
        branch: Option<&BranchName>,
    ) -> Result<Self, GitError> {
        let existing = |name: String| refs.tips.contains_key(&name).then_some(name);
        // A branch that is on GitHub follows itself, so a repeated call takes in its new commits.
        let published = branch.and_then(|branch| existing(branch.full_ref()));
        let base = policy.default_base(&refs.default_branch).clone();
        let candidates =
            if *source == StartPoint::Base { vec![base.full_ref()] } else { source.candidates() };
        let found = match (source, published) {
            (StartPoint::Commit(commit), _) => {
                let name = format!("refs/commit/{commit}");
                refs.tips.insert(name.clone(), commit.clone());
                name
            }
            (StartPoint::Base | StartPoint::Named(_), Some(published)) => published,
            (StartPoint::Base, None) if refs.tips.is_empty() => {
                return Ok(Self { branch: Some(branch.cloned().unwrap_or(base)), source: None });
            }
            _ => {
                let missing = || GitError::NoSuchRef(candidates[0].clone());
                candidates.iter().cloned().find_map(existing).ok_or_else(missing)?
            }
        };
        if let StartPoint::PullRequest { head, .. } = source
            && refs.tips[&found] != *head
        {
            let (expected, actual) = (head.clone(), refs.tips[&found].clone());
            return Err(GitError::PullRequestMoved { expected, actual });
        }
        let same_name = || found.strip_prefix("refs/heads/")?.parse().ok();
        Ok(Self { branch: branch.cloned().or_else(same_name), source: Some(found) })
    }
}

/// The name in a checkout of one of GitHub's refs.
fn local_ref(name: &str) -> String {
    match name.strip_prefix("refs/heads/") {
        Some(branch) => format!("refs/remotes/origin/{branch}"),
        None if name.starts_with("refs/tags/") => name.to_owned(),
        None => name.trim_end_matches("/head").replacen("refs/", "refs/remotes/", 1),
    }
}

impl WorkspaceGit {
    /// Fetches `source` and the base branches, and moves to `branch` as far as no work is lost.
    pub async fn checkout(
        &self,
        checkout: &ThreadCheckout<'_>,
        source: &StartPoint,
        branch: Option<&BranchName>,
    ) -> Result<CheckedOut, CheckoutError> {
        self.update(checkout, source, branch, Mode::Move).await
    }

    /// Fetches what [`checkout`](Self::checkout) would, and the branch that the checkout is on.
    /// HEAD and the files stay as they are.
    pub async fn fetch(
        &self,
        checkout: &ThreadCheckout<'_>,
        source: &StartPoint,
        branch: Option<&BranchName>,
    ) -> Result<CheckedOut, CheckoutError> {
        self.update(checkout, source, branch, Mode::Stay).await
    }

    async fn update(
        &self,
        checkout: &ThreadCheckout<'_>,
        source: &StartPoint,
        branch: Option<&BranchName>,
        mode: Mode,
    ) -> Result<CheckedOut, CheckoutError> {
        let mut steps = self.lock(checkout).await?;
        let mut names = source.candidates();
        names.extend(branch.map(BranchName::full_ref));
        if mode == Mode::Stay {
            let current =
                WorkTree::open(&steps, checkout).await?.run(Step::BRANCH, &[], None).await?;
            names.extend(current.trim_end().parse().ok().as_ref().map(BranchName::full_ref));
        }
        let prepare = async {
            let tree = WorkTree::open(&steps, checkout).await?;
            let output = tree.run(Step::PREPARE, &[], None).await?;
            Ok::<_, CheckoutError>((tree, (output != "new\n").then(|| tree::commits(&output))))
        };
        let listing = async { Ok(self.boundary.refs(&checkout.context, names).await?) };
        let ((tree, held), mut refs) = tokio::try_join!(prepare, listing)?;
        let placement = Placement::choose(checkout.context.policy, &mut refs, source, branch)?;
        let url = self.boundary.remote().url(checkout.context.repository);

        let is_held = |tip| held.as_ref().is_some_and(|held| held.contains(tip));
        if !refs.tips.values().all(is_held) {
            let resident = match self.delivery {
                Delivery::Packs => None,
                Delivery::Window => Some(steps.workspace().sandbox(checkout.workspace).await?),
            };
            if let Some(sandbox) = resident
                && let Some(policy) = sandbox.network_policy()
            {
                let token = self.boundary.remote().fetch_token(&checkout.context.permit).await?;
                let window = Window { steps, policy, token };
                steps = window.fetch(tree.seen_from(sandbox), url.clone(), &refs).await?;
            } else {
                let mirror = self.boundary.remote().mirror(&checkout.context.permit, &refs).await?;
                deliver(&*mirror, &tree, held.as_deref()).await?;
            }
        }
        let checked_out = place(&tree, &url, &refs, placement, mode).await?;
        Ok(CheckedOut { removal: steps.workspace().take_removal().await, ..checked_out })
    }
}

/// `held` is None for a checkout that was only just started.
async fn deliver(
    mirror: &dyn Mirror,
    tree: &WorkTree,
    held: Option<&[CommitSha]>,
) -> Result<(), CheckoutError> {
    let mut packs = mirror.packs(held).await?;
    if let Some(seed) = &packs.seed {
        tree.plant(seed).await?;
    }
    if let Some(top_up) = &mut packs.top_up {
        tree.run(Step::RECEIVE, &[], Some(&mut **top_up)).await?;
    }
    Ok(())
}

async fn place(
    tree: &WorkTree,
    url: &str,
    Refs { default_branch, tips }: &Refs,
    Placement { branch, source }: Placement,
    mode: Mode,
) -> Result<CheckedOut, CheckoutError> {
    let mut updates = String::new();
    for (name, tip) in tips {
        let _ = writeln!(updates, "update {} {tip}", local_ref(name));
    }
    let source = source.as_deref().map(local_ref);
    let branch = branch.as_ref().map_or("", BranchName::as_str);
    let arguments = [url, mode.into(), branch, source.as_deref().unwrap_or("")];
    let output = tree.run(Step::PLACE, &arguments, Some(&mut updates.as_bytes())).await?;
    let fields: Vec<_> = output.split_terminator('\0').collect();
    let [path, branch, previous, head, ahead, behind, submodules, lfs] = fields[..] else {
        return Err(tree::unreadable_output());
    };
    let count = |text: &str| text.parse().map_err(|_| tree::unreadable_output());
    let shorten = |name: String| name.splitn(3, '/').last().map(str::to_owned);
    let shown = |name: &str| (!name.is_empty()).then(|| tree.redactor.text(name, Cut::NONE));
    Ok(CheckedOut {
        path: tree.redactor.text(path, Cut::NONE),
        branch: shown(branch),
        left_branch: shown(previous).filter(|_| previous != branch),
        default_branch: default_branch.clone(),
        sha: head.parse().ok(),
        source: source.and_then(shorten),
        ahead: count(ahead)?,
        behind: count(behind)?,
        has_submodules: submodules == "true",
        has_lfs_pointers: lfs == "true",
        removal: None,
    })
}
