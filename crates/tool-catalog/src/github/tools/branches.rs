//! Listing and creating branches, and the check before any write to one.

use futures_util::{future::OptionFuture, join, try_join};
use novo_git_boundary::{
    BranchName, CommitSha, Violation, check_owner, check_ownership, deleted_tip, inherited_tip,
};
use novo_grants::Permission::Contents;
use novo_journal::{OwnedBranch, Provenance};

use super::{
    commits::{self, Comparison, ListCommits, MAX_COMPARED_FILES},
    diffs::ChangedFile,
    repository::default_branch,
};
use crate::github::{arguments::Ref, prelude::*};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<ListBranches, _>(), Entry::write::<CreateBranch, _>()]
}

#[derive(Deserialize)]
struct Object {
    sha: CommitSha,
}

/// The commit that `branch` is at on GitHub, if it exists.
pub(super) async fn tip(
    github: &Github,
    branch: &BranchName,
) -> Result<Option<CommitSha>, ToolError> {
    #[derive(Deserialize)]
    struct Reference {
        object: Object,
    }
    let request = github.route().at("git/ref/heads").nested("branch", branch.as_str())?.get();
    match github.read(&request).await {
        // An empty repository answers 409.
        Err(error) if matches!(error.status(), Some(404 | 409)) => Ok(None),
        response => Ok(Some(response?.json::<Reference>()?.object.sha)),
    }
}

/// The journal's record of which thread created `branch`.
pub(super) async fn owned(
    github: &Github,
    branch: &BranchName,
) -> Result<Option<OwnedBranch>, ToolError> {
    let journal = &github.access.services.journal;
    Ok(journal.owned_branch(github.call.organization, github.target.id, branch.as_str()).await?)
}

/// A name that the policy lets this thread write: one with the prefix, or one that it took over.
pub(super) async fn writable(github: &Github, name: &str) -> Result<BranchName, ToolError> {
    Ok(judge_name(github, name).await??)
}

/// [`writable`], with the refusal apart from a failure to find out.
pub(super) async fn judge_name(
    github: &Github,
    name: &str,
) -> Result<Result<BranchName, Violation>, ToolError> {
    let checked = github.policy().writable_branch(name);
    if let Err(Violation::OutsidePrefix { branch, .. }) = &checked
        && inherited_tip(github.call.thread, owned(github, branch).await?.as_ref()).is_some()
    {
        return Ok(Ok(branch.clone()));
    }
    Ok(checked)
}

/// The tip of a [`writable`] branch that this thread may add a commit to.
pub(super) async fn writable_tip(
    github: &Github,
    branch: &BranchName,
) -> Result<CommitSha, ToolError> {
    let (default, tip, owned) =
        try_join!(default_branch(github), tip(github, branch), owned(github, branch))?;
    github.policy().check_not_base(branch, &default)?;
    check_ownership(github.call.thread, branch, owned.as_ref(), tip.as_ref())?;
    tip.ok_or_else(|| {
        let message = format!("`{branch}` does not exist. Start it with {}", CreateBranch::NAME);
        ToolError::new(ErrorCode::GithubNotFound, message)
    })
}

/// For a write that points a ref at a commit. GitHub's refusal does not mention workflows.
pub(super) fn with_workflow_advice(error: GithubError, advice: &str) -> ToolError {
    let is_forbidden = matches!(&error, GithubError::Rejected { status: 403, message }
if message.contains("not accessible by integration"));
    let mut error = ToolError::from(error);
    if is_forbidden {
        error.message += ". GitHub says this of a commit whose workflow files are out of date. ";
        error.message += advice;
    }
    error
}

/// For a write that names the head that it expects.
pub(super) fn conflict_as_head_moved(error: GithubError) -> ToolError {
    if error.status() != Some(409) {
        return error.into();
    }
    ToolError::new(ErrorCode::HeadMoved, "the branch has just moved. Inspect its new commits first")
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Branch<'a> {
    name: Str<'a>,
    commit: Tip<'a>,
    #[serde(default)]
    protected: bool,
}

#[derive(Deserialize, Serialize)]
struct Tip<'a> {
    #[serde(borrow)]
    sha: Str<'a>,
}

impl Row for Branch<'_> {
    const HEADER: &'static str = "name\tsha\tprotected";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&self.name, &commits::short(&self.commit.sha), &self.protected])
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListBranches {
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListBranches {
    const NAME: &str = "github_list_branches";
    const DESCRIPTION: &str = "List branches, by name.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
}

impl ReadTool for ListBranches {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, github.route().at("branches").get()).await?;
        Ok(github.rows(page.window, "branches", &page.json::<Vec<Branch<'_>>>()?))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CreateBranch {
    branch: String,
    base: Option<Ref>,
}

impl Tool for CreateBranch {
    const NAME: &str = "github_create_branch";
    const DESCRIPTION: &str = "Start a branch on GitHub to write files to without a checkout. \
                               `base` is a branch, tag or SHA.";
    const PERMISSIONS: Permissions = Permissions::write(Contents);
}

#[derive(Serialize, Deserialize)]
struct Started {
    branch: BranchName,
    sha: CommitSha,
}

impl Started {
    fn reply(&self, github: &Github) -> Reply {
        let mut text = github.text();
        text.line(format_args!("Created {} at {}", self.branch, self.sha));
        text.reply(self).with_head(self.sha.as_str())
    }
}

/// The commit that `base`, the argument `field`, names, and its branch if it is one.
pub(super) async fn resolve(
    github: &Github,
    field: &str,
    base: &str,
) -> Result<(CommitSha, Option<BranchName>), ToolError> {
    if base.parse::<CommitSha>().is_err()
        && let Ok(branch) = base.parse()
        && let Some(sha) = tip(github, &branch).await?
    {
        return Ok((sha, Some(branch)));
    }
    let sha = find_commit(github, field, base).await?.ok_or_else(|| {
        let message =
            format!("`{field}` is no branch, tag or commit of this repository. List its branches");
        ToolError::new(ErrorCode::GithubNotFound, message)
    })?;
    Ok((sha, None))
}

/// The plain name of the branch or tag that `name`, which is no branch's own, stands for.
pub(super) fn plain_name<'a>(name: &'a str, default: &'a BranchName) -> &'a str {
    let prefixes = ["refs/heads/", "refs/tags/", "heads/", "tags/"];
    let plain = prefixes.into_iter().find_map(|prefix| name.strip_prefix(prefix));
    plain.unwrap_or(if name == "HEAD" { default.as_str() } else { name })
}

/// The commit that `name`, the argument `field`, stands for. By its id, GitHub also finds one that
/// no branch has any more.
pub(super) async fn find_commit(
    github: &Github,
    field: &str,
    name: &str,
) -> Result<Option<CommitSha>, ToolError> {
    let request = github.route().at("commits").named(field, name)?.get().page(1, 1);
    match github.read(&request).await {
        Err(error) if matches!(error.status(), Some(404 | 409 | 422)) => Ok(None),
        response => Ok(Some(response?.json::<Object>()?.sha)),
    }
}

/// Starting from someone's unmerged commits makes them the thread's own, so the path rules hold
/// for them as for a push. Returns the paths too.
async fn check_adopted(
    github: &Github,
    trusted: &BranchName,
    sha: &CommitSha,
) -> Result<(Permissions, Vec<String>), ToolError> {
    let response =
        github.read(&commits::compare(github, trusted.as_str(), sha.as_str())?.page(1, 1)).await?;
    let files = response.json::<Comparison<'_>>()?.files;
    if files.len() >= MAX_COMPARED_FILES {
        let message =
            "`base` changes too many files to check here. Use github_checkout or git, and push";
        return Err(ToolError::new(ErrorCode::LimitReached, message));
    }
    let paths = || files.iter().flat_map(ChangedFile::paths);
    Ok((github.policy().check_paths(paths())?, paths().map(Into::into).collect()))
}

impl WriteTool for CreateBranch {
    type Facts = Started;

    const REPEAT: Repeat = Repeat::SetsState;

    fn branch(&self) -> Option<&str> {
        Some(&self.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Started>, ToolError> {
        let policy = github.policy();
        let branch = policy.writable_branch(&self.branch)?;
        let facts = async {
            try_join!(default_branch(github), tip(github, &branch), owned(github, &branch))
        };
        let named_base =
            OptionFuture::from(self.base.as_ref().map(|base| resolve(github, "base", base)));
        let (facts, named_base) = join!(facts, named_base);
        let (default, existing, owned) = facts?;
        policy.check_branch(&branch, &default)?;
        let (thread, exists) = (github.call.thread, existing.is_some());
        let is_restart = deleted_tip(thread, &branch, owned.as_ref(), exists).is_some();
        if !is_restart && check_owner(thread, &branch, owned.as_ref(), exists)?.is_some() {
            let message = "this thread has created it already. Write to it, or use a new name";
            return Err(ToolError::invalid_input("branch", message));
        }

        let usual_base = policy.default_base(&default);
        let base = self.base.as_deref().unwrap_or(usual_base.as_str());
        let (sha, base_branch) = match named_base {
            Some(resolved) => resolved?,
            None => resolve(github, "base", base).await?,
        };
        let plain_base = if base_branch.is_some() { base } else { plain_name(base, &default) };
        let is_trusted = base_branch
            .is_some_and(|base| base == default || policy.check_base(&base, &default).is_ok());
        if is_restart && !is_trusted {
            return Err(Violation::BranchDeleted(branch).into());
        }
        let adopted =
            if is_trusted { None } else { Some(check_adopted(github, usual_base, &sha).await?) };
        let (permissions, files) = adopted.unzip();

        let start = if is_trusted { format!("from {base}") } else { format!("at {}", sha.short()) };
        let summary = format!("Create {branch} in {} {start}", github.name());
        let fields = json!({"ref": branch.full_ref(), "sha": sha});
        let request = github.route().at("git/refs").send(Method::Post, &fields);
        let planned = Planned {
            permissions,
            // A busy base branch would outdate every approval, so this one is for the branch's name.
            is_request_bound: !is_trusted,
            pinned: (!is_trusted).then(|| sha.to_string()),
            branch: Some(branch.to_string()),
            provenance: is_restart.then(|| Provenance { foreign_commits: Vec::new(), is_restart }),
            ..Planned::new(summary, request, Started { branch, sha })
                .changing(files.unwrap_or_default())
        };
        let read = json!({"ref": self.branch, "limit": 1});
        Ok(planned
            .resolving("base", plain_base)
            .showing("base", base)
            .verified_by::<ListCommits>(read))
    }

    fn reply(&self, github: &Github, new: &Started, _: &Response) -> Receipt {
        Ok(new.reply(github))
    }

    fn explain(&self, error: GithubError) -> ToolError {
        with_workflow_advice(error, "Start from the latest base branch")
    }

    async fn prove(&self, github: &Github, new: &Started, _: Timestamp) -> Proof {
        Ok(match tip(github, &new.branch).await? {
            None => Finding::Absent,
            Some(tip) if tip == new.sha => Finding::InEffect(new.reply(github)),
            Some(_) => Finding::Inconclusive("the branch exists, but at another commit"),
        })
    }
}
