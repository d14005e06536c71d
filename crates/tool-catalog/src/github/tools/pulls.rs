//! Reading pull requests.

use std::num::NonZeroU64;

use futures_util::join;
use novo_git_boundary::{BranchName, CommitSha};
use novo_grants::Permission::PullRequests;

use super::{
    diffs::{self, ChangedFile},
    discussion::Discussion,
    issues::name_urls,
    milestones::{Milestone, title_of},
    repository::Defaults,
    triage::Triaged,
};
use crate::github::{
    Look,
    arguments::StateFilter,
    paging::Cursor,
    prelude::*,
    proof::Revision,
    wire::{Identified, Label, User, author, compact, merged},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListPullRequests, _>(),
        Entry::read::<GetPullRequest, _>(),
        Entry::read::<ListPullRequestFiles, _>(),
    ]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(in crate::github) struct PullRequest<'a> {
    pub(in crate::github) number: NonZeroU64,
    pub(super) title: Str<'a>,
    pub(super) state: Str<'a>,
    #[serde(default)]
    pub(super) draft: bool,
    #[serde(skip_serializing)]
    pub(super) node_id: Maybe<'a>,
    #[serde(rename(deserialize = "user"))]
    pub(super) author: User<'a>,
    author_association: Maybe<'a>,
    pub(super) head: Side<'a>,
    pub(super) base: Side<'a>,
    labels: Many<Label<'a>>,
    pub(super) created_at: Maybe<'a>,
    pub(super) updated_at: Maybe<'a>,
    pub(super) merged_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    pub(super) url: Str<'a>,
}

/// The branch that is merged from, or into.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Side<'a> {
    #[serde(rename(deserialize = "ref"))]
    pub(super) branch: Str<'a>,
    pub(super) sha: Str<'a>,
    /// `owner:branch`.
    #[serde(skip_serializing)]
    label: Maybe<'a>,
    /// None once a fork is deleted.
    #[serde(skip_serializing)]
    repo: Option<Identified>,
}

/// What lists leave out, or would spend time on for nothing.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Details<'a> {
    #[serde(skip_serializing)]
    pub(super) body: Maybe<'a>,
    /// None while GitHub works it out.
    mergeable: Option<bool>,
    mergeable_state: Maybe<'a>,
    pub(super) merged_by: User<'a>,
    pub(super) requested_reviewers: Many<User<'a>>,
    #[serde(skip_serializing)]
    pub(super) requested_teams: Many<Team>,
    #[serde(skip_serializing)]
    pub(super) assignees: Many<User<'a>>,
    #[serde(skip_serializing)]
    milestone: Option<Milestone>,
    #[serde(default)]
    comments: usize,
    #[serde(default)]
    commits: u64,
    #[serde(default)]
    pub(super) changed_files: usize,
    #[serde(default)]
    additions: u64,
    #[serde(default)]
    deletions: u64,
}

#[derive(Deserialize)]
pub(super) struct Team {
    pub(super) slug: String,
}

impl PullRequest<'_> {
    pub(super) fn is_from_fork(&self) -> bool {
        self.head.repo.is_none() || self.head.repo != self.base.repo
    }

    /// Its branch, if that is in its own repository.
    pub(in crate::github) fn own_branch(&self) -> Option<String> {
        (!self.is_from_fork()).then(|| self.head.branch.to_string())
    }

    pub(super) fn is_from(&self, branch: &BranchName) -> bool {
        !self.is_from_fork() && *self.head.branch == *branch.as_str()
    }

    pub(super) fn stage(&self) -> &str {
        match &*self.state {
            "open" if self.draft => "draft",
            "closed" if !self.merged_at.is_empty() => "merged",
            state => state,
        }
    }

    /// A fork's branch is named with its owner, since it may share a name with one of ours.
    pub(super) fn source(&self) -> &str {
        let has_label = !self.head.label.is_empty();
        if self.is_from_fork() && has_label { &self.head.label } else { &self.head.branch }
    }

    /// Refuses unless the head is still the commit that the caller looked at.
    pub(super) fn check_head(&self, inspected: &CommitSha) -> Result<(), ToolError> {
        let actual = &*self.head.sha;
        if actual == inspected.as_str() {
            return Ok(());
        }
        let message = format!(
            "the head of #{} is {actual}, not {inspected}. Inspect the new commits, then repeat \
             with that `headSha`",
            self.number
        );
        let error = ToolError::new(ErrorCode::HeadMoved, message);
        Err(error.with("expected", inspected).with("actual", actual))
    }

    /// Shows the pull request to the approver, whose approval then holds for this head alone.
    pub(super) fn pin<F>(&self, planned: Planned<F>) -> Planned<F> {
        Planned { pinned: Some(self.head.sha.to_string()), ..planned }
            .noting("author", &self.author)
            .showing("branch", self.source())
            .showing("base", &self.base.branch)
            .showing("headSha", &self.head.sha)
            .noting("url", &self.url)
    }

    pub(super) fn triaged<'a>(&'a self, details: &'a Details<'_>) -> Triaged<'a> {
        Triaged {
            labels: &self.labels,
            assignees: &details.assignees,
            milestone: title_of(details.milestone.as_ref()),
        }
    }

    pub(super) fn revision(&self, details: &Details<'_>) -> Revision {
        Revision::of(&(
            &self.updated_at,
            &self.title,
            &self.state,
            &self.base.branch,
            &details.body,
        ))
    }

    /// The result of a write that left the pull request like this.
    pub(super) fn written(&self, github: &Github, verb: &str) -> Reply {
        let Self { number, state, url, head, .. } = self;
        let output = json!({"number": number, "state": state, "headSha": head.sha});
        github.written(
            format_args!("{verb} pull request #{number}, headSha {}", head.sha),
            url,
            output,
        )
    }
}

impl Row for PullRequest<'_> {
    const HEADER: &'static str =
        "number\tstate\tauthor\trole\tbranch\tbase\tcreated\tupdated\ttitle";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[
            &self.number,
            &self.stage(),
            &self.author,
            &self.author_association,
            &self.source(),
            &self.base.branch,
            &compact(&self.created_at),
            &compact(&self.updated_at),
            &self.title,
        ])
    }
}

pub(in crate::github) fn route(github: &Github, number: NonZeroU64) -> Route {
    github.route().at("pulls").id(number)
}

pub(super) async fn read(github: &Github, number: NonZeroU64) -> Result<Response, ToolError> {
    Ok(github.read(&route(github, number).get()).await?)
}

async fn note_look(github: &Github, number: NonZeroU64, look: Look) -> Result<(), ToolError> {
    github.access.note_look(&github.call, github.target.id, number.get(), look).await.map(drop)
}

pub(super) fn with_details(
    response: &Response,
) -> Result<(PullRequest<'_>, Details<'_>), GithubError> {
    Ok((response.json()?, response.json()?))
}

/// The repository's default branch, as the reply for one pull request gives it.
pub(super) fn default_branch(response: &Response) -> Result<BranchName, GithubError> {
    #[derive(Deserialize)]
    struct Pull {
        base: Base,
    }
    #[derive(Deserialize)]
    struct Base {
        repo: Defaults,
    }
    Ok(response.json::<Pull>()?.base.repo.default_branch)
}

/// The pull requests from a branch of this repository. GitHub ignores the filter without an owner.
pub(super) fn from_branch(github: &Github, branch: Option<&BranchName>) -> ReadRequest {
    let head = branch.map(|branch| format!("{}:{branch}", github.name().owner()));
    github.route().at("pulls").get().query_if("head", head)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListPullRequests {
    state: Option<StateFilter>,
    branch: Option<BranchName>,
    base: Option<BranchName>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListPullRequests {
    const NAME: &str = "github_list_pull_requests";
    const DESCRIPTION: &str =
        "List pull requests, newest first and open by default, without bodies.";
    const PERMISSIONS: Permissions = Permissions::read(PullRequests);
    const SHOWS_AUTHORS: bool = true;
}

impl ReadTool for ListPullRequests {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = from_branch(github, self.branch.as_ref())
            .query_if("state", self.state)
            .query_if("base", self.base);
        let page = github.page(&self.paging, list).await?;
        let pulls: Vec<PullRequest<'_>> = page.json()?;
        let mut text = github.text();
        name_urls(&mut text, pulls.first().map(|pull| &*pull.url));
        let listed = page.window.rows(&mut text, "pull requests", &pulls);
        Ok(text.reply(&listed))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetPullRequest {
    number: NonZeroU64,
    /// Add the latest comments
    comments: Option<bool>,
    cursor: Option<Cursor>,
}

impl Tool for GetPullRequest {
    const NAME: &str = "github_get_pull_request";
    const DESCRIPTION: &str =
        "Read one pull request with its body, and the headSha that a review or merge needs.";
    const PERMISSIONS: Permissions = Permissions::read(PullRequests);
    const SHOWS_AUTHORS: bool = true;
}

impl ReadTool for GetPullRequest {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let first_page = Discussion::first_page(github, self.number, self.comments);
        let (response, first_page) = join!(read(github, self.number), first_page);
        let response = response?;
        let (pull, details) = with_details(&response)?;
        let discussion =
            Discussion::complete(github, self.number, first_page?, details.comments).await?;

        note_look(github, self.number, Look::Inspection(pull.head.sha.to_string())).await?;

        let mut text = github.text();
        text.line(format_args!(
            "Pull request #{}, {}, headSha {}, {} commits, {} files, +{} -{}, {} comments: {}",
            pull.number,
            pull.stage(),
            pull.head.sha,
            details.commits,
            details.changed_files,
            details.additions,
            details.deletions,
            details.comments,
            pull.url
        ));
        let author = author(&pull.author, &pull.author_association);
        let milestone = pull.triaged(&details).milestone;
        let source = format!("pull request by {author}");
        let shown = discussion.show(&mut text, &source, &details.body, self.cursor, |fence| {
            fence
                .field("title", &pull.title)
                .field("branch", pull.source())
                .field("base", &pull.base.branch)
                .field("merge state", &details.mergeable_state)
                .field("labels", &pull.labels)
                .field("assignees", &details.assignees)
                .field("milestone", milestone)
                .field("awaited reviewers", &details.requested_reviewers)
                .field("updated", &pull.updated_at);
        })?;
        let derived = json!({
        "headSha": pull.head.sha,
        "isFromFork": pull.is_from_fork(),
        "assignees": details.assignees,
        "milestone": (!milestone.is_empty()).then_some(milestone),
        });
        Ok(text.reply(&merged(merged(&pull, derived), merged(&details, shown))))
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListPullRequestFiles {
    number: NonZeroU64,
    /// false: names only
    diff: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListPullRequestFiles {
    const NAME: &str = "github_list_pull_request_files";
    const DESCRIPTION: &str = "Read a pull request's diff, file by file.";
    const PERMISSIONS: Permissions = Permissions::read(PullRequests);
    const IS_READ_IN_PIECES: bool = true;
}

impl ReadTool for ListPullRequestFiles {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, route(github, self.number).at("files").get()).await?;
        let files: Vec<ChangedFile<'_>> = page.json()?;
        // A later piece can be of the diff as it was at the first.
        if self.paging.is_first_call() {
            note_look(github, self.number, Look::Diff).await?;
        }
        diffs::reply(github.text(), json!({"number": self.number}), page.window, &files, self.diff)
    }
}
