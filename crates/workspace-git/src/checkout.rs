//! Bringing commits from GitHub into a workspace.

use novo_git_boundary::{
    BRANCHES_AND_TAGS, BranchName, CommitSha, GitError, GitPolicy, MalformedBranch, Mirror, Refs,
};
use novo_replies::Cut;
use novo_workspaces::Removal;
use serde::Serialize;

use crate::{
    CheckoutError, Delivery, LeftPointers, Submodule, ThreadCheckout, WorkspaceGit, lfs,
    refs::{LocalRefs, RefChanges, local_ref},
    submodules,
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
    /// Whether any Git LFS file lacks its content.
    pub has_lfs_pointers: bool,
    #[serde(skip)]
    pub left_pointers: Option<LeftPointers>,
    /// The caller checks out those that it may.
    #[serde(skip)]
    pub outstanding_submodules: Vec<Submodule>,
    /// Whether the checkout still has the mark `.git/novo-set-up`, which a new one gets.
    #[serde(skip)]
    pub awaits_set_up: bool,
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
            Self::Named(name) => {
                // Git and a checkout's own result both call GitHub's `main` by `origin/main`.
                let tracked = name.as_str().strip_prefix("origin/");
                let mut names = vec![name.full_ref(), format!("refs/tags/{name}")];
                names.extend(tracked.map(|branch| format!("refs/heads/{branch}")));
                names
            }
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

impl WorkspaceGit {
    /// Fetches `source` and every branch and tag, and moves to `branch` as far as no work is lost.
    pub async fn checkout(
        &self,
        checkout: &ThreadCheckout<'_>,
        source: &StartPoint,
        branch: Option<&BranchName>,
    ) -> Result<CheckedOut, CheckoutError> {
        self.update(checkout, source, branch, Mode::Move).await
    }

    /// Fetches what [`checkout`](Self::checkout) would. HEAD and the files stay as they are.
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
        let prepare = async {
            let tree = WorkTree::open(&steps, checkout).await?;
            let commit = if let StartPoint::Commit(commit) = source { commit.as_str() } else { "" };
            let listed = tree.run_long(Step::PREPARE, &[commit], None).await?;
            Ok::<_, CheckoutError>((tree, listed))
        };
        let (remote, permit) = (self.boundary.remote(), &checkout.context.permit);
        let listing = async {
            let candidates = source.candidates();
            let pull = candidates.iter().filter(|name| name.starts_with("refs/pull/"));
            let prefixes =
                [BRANCHES_AND_TAGS, &pull.map(String::as_str).collect::<Vec<_>>()].concat();
            Ok(self.boundary.offered_refs(permit, &prefixes).await?.all())
        };
        let ((tree, listed), mut refs) = tokio::try_join!(prepare, listing)?;
        let placement = Placement::choose(checkout.context.policy, &mut refs, source, branch)?;
        let url = remote.url(checkout.context.repository);

        let (is_new, local) = (listed == "new\n", LocalRefs::parse(&listed));
        if is_new && mode == Mode::Stay {
            return Err(CheckoutError::NoCheckout);
        }
        let changes = local.changes(&refs, placement.source.as_deref());
        if let Some(wanted) = local.wanted(&refs, &changes) {
            let resident = match self.delivery {
                Delivery::Packs => None,
                Delivery::Window => Some(steps.workspace().sandbox(checkout.workspace).await?),
            };
            if let Some(sandbox) = resident
                && let Some(policy) = sandbox.network_policy()
            {
                let window = Window { steps, policy, token: remote.fetch_token(permit).await? };
                steps = window.fetch(tree.seen_from(sandbox), url.clone(), &wanted).await?;
            } else {
                let held = (!is_new).then(|| local.held(&wanted));
                deliver(&*remote.mirror(permit, &wanted).await?, &tree, held.as_deref()).await?;
            }
        }
        let mut done = place(&tree, &url, &refs.default_branch, &changes, placement, mode).await?;
        if done.has_lfs_pointers && mode == Mode::Move {
            done.left_pointers = lfs::fill(&tree, remote, permit).await?;
        }
        done.has_lfs_pointers = done.left_pointers.is_some();
        if done.has_submodules && mode == Mode::Move {
            done.outstanding_submodules = submodules::outstanding(&tree, &url).await?;
        }
        done.awaits_set_up &= mode == Mode::Move && done.sha.is_some();
        Ok(CheckedOut { removal: steps.workspace().take_removal().await, ..done })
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
    default_branch: &BranchName,
    changes: &RefChanges,
    Placement { branch, source }: Placement,
    mode: Mode,
) -> Result<CheckedOut, CheckoutError> {
    let updates = changes.lines();
    let source = source.as_deref().map(local_ref);
    let branch = branch.as_ref().map_or("", BranchName::as_str);
    let mut arguments =
        vec![url, mode.into(), branch, source.as_deref().unwrap_or(""), default_branch.as_str()];
    arguments.extend(changes.removed.iter().map(String::as_str));
    let output = tree.run(Step::PLACE, &arguments, Some(&mut updates.as_bytes())).await?;
    let fields: Vec<_> = output.split_terminator('\0').collect();
    let [path, branch, previous, head, ahead, behind, submodules, lfs, set_up] = fields[..] else {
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
        left_pointers: None,
        outstanding_submodules: Vec::new(),
        awaits_set_up: set_up == "true",
        removal: None,
    })
}
