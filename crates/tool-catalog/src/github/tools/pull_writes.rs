//! Opening and editing pull requests.

use std::num::NonZeroU64;

use futures_util::try_join;
use novo_git_boundary::{BranchName, Violation};
use novo_grants::Permission::{Contents, PullRequests};

use super::{
    background, branches,
    drafts::{self, MarkReady, Stage, Staged},
    edits::{Effects, State, changes},
    issues::{self, Issue},
    pulls::{self, Details, GetPullRequest, ListPullRequests, PullRequest},
    repository::default_branch,
    triage::Triage,
};
use crate::github::{
    arguments::require_text,
    empties::{add_line, with_dropped},
    paging::items,
    prelude::*,
    proof::{Likeness, Revision, same_if_sent, same_text},
    wire::fields_of,
};

/// GitHub reads both branches when it opens or retargets a pull request.
const PERMISSIONS: Permissions = Permissions::write(PullRequests).and_read(Contents);

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::write::<CreatePullRequest, _>(),
        Entry::write::<UpsertPullRequest, _>(),
        Entry::write::<UpdatePullRequest, _>(),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CreatePullRequest {
    branch: String,
    base: Option<BranchName>,
    title: String,
    body: Option<String>,
    #[serde(default)]
    #[schemars(with = "bool")]
    draft: Stage,
}

impl Tool for CreatePullRequest {
    const NAME: &str = "github_create_pull_request";
    const DESCRIPTION: &str = "Open a pull request from a branch that is already on GitHub.";
    const PERMISSIONS: Permissions = PERMISSIONS;
}

/// The pull requests of a list that come from `branch`, whatever GitHub made of the filter.
fn listed_from<'a>(
    pages: &'a [Response],
    branch: &BranchName,
) -> Result<Vec<(PullRequest<'a>, Details<'a>)>, ToolError> {
    let listed = items::<PullRequest<'_>>(pages)?.into_iter().zip(items(pages)?);
    Ok(listed.filter(|(pull, _)| pull.is_from(branch)).collect())
}

/// Where a pull request is opened.
#[derive(Serialize, Deserialize)]
struct Opened {
    branch: BranchName,
    base: BranchName,
}

impl CreatePullRequest {
    fn plan_opening(
        &self,
        github: &Github,
        branch: &BranchName,
        default: &BranchName,
    ) -> Result<Planned<Opened>, ToolError> {
        let base = self.base.as_ref().unwrap_or(github.policy().default_base(default)).clone();
        github.policy().check_base(&base, default)?;
        let mut fields =
            json!({"head": branch, "base": base, "title": self.title, "draft": self.draft});
        if let Some(body) = &self.body {
            fields["body"] = json!(body);
        }
        let summary = format!("Open a pull request into {base} in {}", github.name());
        let request = github.route().at("pulls").send(Method::Post, &fields);
        let read = json!({"branch": branch, "state": "all"});
        let notes = background::of_branch(github.clone(), branch.clone(), base.clone());
        Ok(Planned::new(summary, request, Opened { branch: branch.clone(), base: base.clone() })
            .resolving("base", base)
            .on_branch(branch.as_str())
            .routine(Routine::Branch)
            .looking_up(notes)
            .creating()
            .verified_by::<ListPullRequests>(read))
    }
}

impl WriteTool for CreatePullRequest {
    type Facts = Opened;

    const REPEAT: Repeat = Repeat::Duplicates;

    fn branch(&self) -> Option<&str> {
        Some(&self.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Opened>, ToolError> {
        require_text("title", &self.title)?;
        // A branch's name has no colon, so it cannot be a fork's `owner:branch`.
        let branch: BranchName = self.branch.parse().map_err(Violation::from)?;
        self.plan_opening(github, &branch, &default_branch(github).await?)
    }

    fn reply(&self, github: &Github, _: &Opened, response: &Response) -> Receipt {
        Ok(response.json::<PullRequest<'_>>()?.written(github, "Opened"))
    }

    fn explain(&self, error: GithubError) -> ToolError {
        let lacks_branch = matches!(&error, GithubError::Rejected { status: 422, message }
            if message.contains("head is invalid"));
        let mut error = ToolError::from(error);
        if lacks_branch {
            error.message += ". GitHub does not have that branch. Push it first, with `git push -u \
                              origin BRANCH` (in a managed workspace, github_push_branch)";
        }
        error
    }

    async fn prove(&self, github: &Github, opened: &Opened, sent: Timestamp) -> Proof {
        let list = pulls::from_branch(github, Some(&opened.branch)).query("state", "all");
        let (pages, marker) = github.marked_pages(list.query("direction", "asc"), sent).await?;
        let mut ours = listed_from(&pages, &opened.branch)?;
        ours.retain(|(pull, _)| marker.fits(&pull.author, &pull.created_at));
        Ok(marker.found(ours.iter().map(|(pull, details)| {
            let is_same = *pull.base.branch == *opened.base.as_str()
                && same_text(&self.title, &pull.title)
                && same_text(self.body.as_deref().unwrap_or_default(), &details.body);
            // The branch alone makes it likely, so no time of change is asked for.
            (Likeness::of(is_same, true), pull.written(github, "Opened"))
        })))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
struct UpsertPullRequest(CreatePullRequest);

impl Tool for UpsertPullRequest {
    const NAME: &str = "github_upsert_pull_request";
    const DESCRIPTION: &str =
        "After pushing a branch, open its pull request, or update the one that is open.";
    const PERMISSIONS: Permissions = PERMISSIONS;
    const EMPTIABLE: &[&str] = &["body"];
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Upsert {
    Opening(Opened),
    Editing(NonZeroU64, Revision),
    Readying(Staged, Revision),
}

impl UpsertPullRequest {
    fn edit(&self, number: NonZeroU64) -> UpdatePullRequest {
        let CreatePullRequest { base, title, body, .. } = &self.0;
        let (title, body, base) = (Some(title.clone()), body.clone(), base.clone());
        UpdatePullRequest { number, title, body, state: None, base, triage: Triage::default() }
    }

    /// Edits a draft and marks it as ready, in one request.
    fn plan_readying(
        &self,
        github: &Github,
        pull: &PullRequest<'_>,
        details: &Details<'_>,
    ) -> Planned<Upsert> {
        let (edit, CreatePullRequest { base, title, body, .. }) = (self.edit(pull.number), &self.0);
        let mut fields = fields_of(json!({"title": title, "body": body, "baseRefName": base}));
        fields.retain(|_, value| !value.is_null());
        let is_edited = !edit.holds(pull, details);
        let request = drafts::readying(pull, is_edited.then(|| fields.into()));
        let planned = edit
            .plan_edit(github, pull, details, request, true)
            .doing([job::<MarkReady>(json!({"number": pull.number, "undo": false}))])
            .doing(is_edited.then(|| job::<UpdatePullRequest>(json!(edit))));
        Planned { permissions: Some(drafts::PERMISSIONS), ..planned }
            .map_facts(|before| Upsert::Readying(Staged::new(pull, false), before))
    }
}

impl WriteTool for UpsertPullRequest {
    type Facts = Upsert;

    const REPEAT: Repeat = Repeat::SetsState;

    fn branch(&self) -> Option<&str> {
        Some(&self.0.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Upsert>, ToolError> {
        require_text("title", &self.0.title)?;
        let branch = branches::writable(github, &self.0.branch).await?;
        let list = pulls::from_branch(github, Some(&branch));
        let (default, owned, pages) = try_join!(
            default_branch(github),
            branches::owned(github, &branch),
            github.all_pages(&list)
        )?;
        github.policy().check_not_base(&branch, &default)?;
        if owned.as_ref().is_some_and(|owned| owned.thread != github.call.thread) {
            return Err(Violation::NotOwned(branch).into());
        }

        let wanted = self.0.base.as_ref().unwrap_or(github.policy().default_base(&default));
        let open = listed_from(&pages, &branch)?.into_iter();
        let Some((pull, details)) =
            open.min_by_key(|(pull, _)| *pull.base.branch != *wanted.as_str())
        else {
            let planned = self.0.plan_opening(github, &branch, &default)?;
            let mut opening = json!(self.0);
            opening["base"] = json!(planned.facts.base);
            return Ok(planned
                .doing([job::<CreatePullRequest>(opening)])
                .map_facts(Upsert::Opening));
        };
        // A person's pull request from a person's branch is not the agent's to rewrite.
        if owned.is_none() && !pull.author.eq_ignore_ascii_case(&github.author().await?) {
            return Err(Violation::NotOwned(branch).into());
        }
        let current_base = pull.base.branch.parse().map_err(Violation::from)?;
        let base = self.0.base.as_ref().unwrap_or(&current_base);
        github.policy().check_base(base, &default)?;
        if pull.draft && self.0.draft == Stage::Ready {
            return Ok(self.plan_readying(github, &pull, &details).resolving("base", base));
        }
        let edit = self.edit(pull.number);
        let request =
            pulls::route(github, pull.number).send(Method::Patch, &changes(github, &edit)?);
        let planned = edit
            .plan_edit(github, &pull, &details, request, false)
            .resolving("base", base)
            .doing([job::<UpdatePullRequest>(json!(edit))]);
        Ok(planned.map_facts(|before| Upsert::Editing(pull.number, before)))
    }

    fn reply(&self, github: &Github, upsert: &Upsert, response: &Response) -> Receipt {
        match upsert {
            Upsert::Opening(opened) => self.0.reply(github, opened, response),
            Upsert::Editing(number, before) => {
                let mut reply = self.edit(*number).reply(github, before, response)?;
                // Someone may have marked it as ready since this same call opened it.
                if self.0.draft == Stage::Draft && !response.json::<PullRequest<'_>>()?.draft {
                    let tool = MarkReady::NAME;
                    add_line(
                        &mut reply,
                        &format!("It stays ready for review. {tool} with `undo` makes it a draft."),
                    );
                }
                Ok(reply)
            }
            Upsert::Readying(staged, _) => staged.receipt(github, response),
        }
    }

    fn explain(&self, error: GithubError) -> ToolError {
        self.0.explain(error)
    }

    async fn prove(&self, github: &Github, upsert: &Upsert, sent: Timestamp) -> Proof {
        match upsert {
            Upsert::Opening(opened) => self.0.prove(github, opened, sent).await,
            Upsert::Editing(number, before) => self.edit(*number).prove(github, before, sent).await,
            Upsert::Readying(staged, before) => {
                let edited = self.edit(staged.number).prove(github, before, sent).await?;
                Ok(match (edited, staged.prove(github).await?) {
                    (Finding::InEffect(_), readied) => readied,
                    (Finding::Absent, Finding::Absent) => Finding::Absent,
                    _ => Finding::Inconclusive("it has changed, but is not as this write asked"),
                })
            }
        }
    }

    async fn still_holds(
        &self,
        github: &Github,
        _: &Upsert,
        _: Timestamp,
    ) -> Result<bool, ToolError> {
        let branch = branches::writable(github, &self.0.branch).await?;
        let pages = github.all_pages(&pulls::from_branch(github, Some(&branch))).await?;
        Ok(listed_from(&pages, &branch)?.iter().any(|(pull, details)| {
            self.edit(pull.number).holds(pull, details)
                && !(pull.draft && self.0.draft == Stage::Ready)
        }))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct UpdatePullRequest {
    number: NonZeroU64,
    title: Option<String>,
    body: Option<String>,
    state: Option<State>,
    base: Option<BranchName>,
    #[serde(flatten)]
    triage: Triage,
}

impl Tool for UpdatePullRequest {
    const NAME: &str = "github_update_pull_request";
    const DESCRIPTION: &str = "Edit, retarget, close or reopen a pull request.";
    const PERMISSIONS: Permissions = PERMISSIONS;
    const EMPTIABLE: &[&str] = Triage::EMPTIABLE;
    const OFFER: Offer = Offer::Extended;
}

impl UpdatePullRequest {
    fn plan_edit(
        &self,
        github: &Github,
        pull: &PullRequest<'_>,
        details: &Details<'_>,
        request: WriteRequest,
        is_readied: bool,
    ) -> Planned<Revision> {
        let effects = Effects::on(github, self.number).state(self.state).ready(is_readied);
        let mut planned = self
            .triage
            .effects(effects, pull.triaged(details))
            .base(&pull.base.branch, self.base.as_ref())
            .title(&pull.title, self.title.as_deref())
            .body(&details.body, self.triage.body(self.body.as_deref()))
            .planned(request, pull.revision(details))
            .on_known_pull_request(github, pull);
        // Another base is another piece of work than the one that was approved.
        if same_if_sent(self.base.as_ref().map(BranchName::as_str), &pull.base.branch) {
            planned = planned.routine(Routine::Branch);
        }
        self.triage
            .declare(planned)
            .doing(self.triage.jobs(self.number, pull.triaged(details)))
            .noting("title", &pull.title)
            .noting("author", &pull.author)
            .noting("url", &pull.url)
            .verified_by::<GetPullRequest>(json!({"number": self.number}))
    }

    fn holds(&self, pull: &PullRequest<'_>, details: &Details<'_>) -> bool {
        same_if_sent(self.title.as_deref(), &pull.title)
            && same_if_sent(self.triage.body(self.body.as_deref()), &details.body)
            && same_if_sent(self.state.map(Into::into), &pull.state)
            && same_if_sent(self.base.as_ref().map(BranchName::as_str), &pull.base.branch)
            && self.triage.holds(pull.triaged(details))
    }

    /// No route of GitHub's takes both a base and labels, assignees or a milestone.
    fn route(&self, github: &Github) -> Result<Route, ToolError> {
        match (self.triage.needs_issue_route(), &self.base) {
            (false, _) => Ok(pulls::route(github, self.number)),
            (true, None) => Ok(issues::route(github, self.number)),
            (true, Some(_)) => {
                let message =
                    "change it in another call than `labels`, `assignees` and `milestone`";
                Err(ToolError::invalid_input("base", message))
            }
        }
    }
}

async fn is_from_own_branch(github: &Github, pull: &PullRequest<'_>) -> Result<bool, ToolError> {
    let Some(Ok(branch)) = pull.own_branch().map(|name| name.parse::<BranchName>()) else {
        return Ok(false);
    };
    let owned = branches::owned(github, &branch).await?;
    Ok(owned.is_some_and(|owned| owned.thread == github.call.thread && owned.last_pushed.is_some()))
}

impl WriteTool for UpdatePullRequest {
    type Facts = Revision;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Revision>, ToolError> {
        let route = self.route(github)?;
        let fields = self.triage.resolve(github, changes(github, self)?).await?;
        let response = pulls::read(github, self.number).await?;
        if let Some(base) = &self.base {
            github.policy().check_base(base, &pulls::default_branch(&response)?)?;
        }
        let (pull, details) = pulls::with_details(&response)?;
        pull.triaged(&details).check_empty_lists(github)?;
        let mut planned =
            self.plan_edit(github, &pull, &details, route.send(Method::Patch, &fields), false);
        if self.state.is_some() && !is_from_own_branch(github, &pull).await? {
            planned.subject.routine = None;
        }
        Ok(planned)
    }

    fn reply(&self, github: &Github, _: &Revision, response: &Response) -> Receipt {
        let reply = if self.triage.needs_issue_route() {
            let issue: Issue<'_> = response.json()?;
            let Issue { number, state, url, .. } = &issue;
            let output = json!({"number": number, "state": state});
            let reply = github.written(format_args!("Updated pull request #{number}"), url, output);
            with_dropped(reply, &self.triage.dropped(issue.triaged()))
        } else {
            response.json::<PullRequest<'_>>()?.written(github, "Updated")
        };
        Ok(github.sent_empty.noted(reply))
    }

    async fn prove(&self, github: &Github, before: &Revision, _: Timestamp) -> Proof {
        let response = pulls::read(github, self.number).await?;
        let (pull, details) = pulls::with_details(&response)?;
        Ok(Finding::of_edit(
            self.holds(&pull, &details),
            pull.revision(&details) == *before,
            || pull.written(github, "Updated"),
        ))
    }
}
