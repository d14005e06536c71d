//! What CI says of a commit. GitHub keeps check runs, statuses and workflow runs apart.

mod reported;

use std::{num::NonZeroU64, time::Duration};

use futures_util::try_join;
use novo_git_boundary::{Check, CheckState, CommitSha};
use novo_grants::Permission;
use novo_tools::Polling;

use self::reported::{CheckRun, Reported, Status, WorkflowRun};
use super::{
    branches,
    pulls::{self, PullRequest},
};
use crate::github::{
    arguments::Ref,
    paging::{Position, Window},
    prelude::*,
    wire::{merged, or_blank},
};

/// GitHub ends a filtered list of workflow runs there.
const MAX_WORKFLOW_RUNS: usize = 1000;
/// How long a wait goes on while no check has reported. The repository may have no CI.
const MAX_WAIT_FOR_FIRST_CHECK: Duration = Duration::from_secs(30);

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetPullRequestChecks, _>(), Entry::read::<WaitForChecks, _>()]
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct Statuses {
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct WorkflowRuns {
    workflow_runs: Vec<WorkflowRun>,
}

async fn workflow_runs(github: &Github, sha: &str) -> Result<Vec<WorkflowRun>, ToolError> {
    let list = github.route().at("actions/runs").get().query("head_sha", sha);
    let mut runs = Vec::new();
    for page in github.all_pages(&list).await? {
        runs.extend(page.json::<WorkflowRuns>()?.workflow_runs);
    }
    if runs.len() >= MAX_WORKFLOW_RUNS {
        let message = format!(
            "the commit has {MAX_WORKFLOW_RUNS} workflow runs, and GitHub lists no more. Add a commit"
        );
        return Err(ToolError::new(ErrorCode::LimitReached, message));
    }
    Ok(runs)
}

impl Row for Reported {
    const HEADER: &'static str = "name\tresult\trunId\tjobId\tsummary";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let (run, job) = (or_blank(self.run_id), or_blank(self.job_id));
        fence.row(&[&self.name, &self.result, &run, &job, &or_blank(self.summary.as_ref())])
    }
}

/// Every latest check of one commit: the failing first, then the unfinished.
pub(super) struct Checks(Vec<Reported>);

impl Checks {
    pub(super) const PERMISSIONS: Permissions = Permissions::read(Permission::PullRequests)
        .and_read(Permission::Checks)
        .and_read(Permission::Statuses);

    /// The tools do not declare `actions:read`, since they are of use to an installation without it.
    const WITH_WORKFLOW_RUNS: Permissions = Self::PERMISSIONS.and_read(Permission::Actions);

    /// Fails unless workflow runs can be read too: a queued one has no check run yet.
    pub(super) async fn of(github: &Github, sha: &str) -> Result<Self, ToolError> {
        let github = github.reading_with(Self::WITH_WORKFLOW_RUNS)?;
        Self::read(&github, sha, workflow_runs(&github, sha)).await
    }

    async fn read(
        github: &Github,
        sha: &str,
        workflow_runs: impl Future<Output = Result<Vec<WorkflowRun>, ToolError>>,
    ) -> Result<Self, ToolError> {
        let commit = github.route().at("commits").named("headSha", sha)?;
        let (runs, statuses) = (commit.clone().at("check-runs").get(), commit.at("status").get());
        let (runs, statuses, workflow_runs) =
            try_join!(github.all_pages(&runs), github.all_pages(&statuses), workflow_runs)?;
        let mut check_runs = Vec::new();
        for page in runs {
            check_runs.extend(page.json::<CheckRuns>()?.check_runs);
        }
        let mut checks = reported::current(check_runs, &workflow_runs);
        for page in statuses {
            checks.extend(page.json::<Statuses>()?.statuses.into_iter().map(Reported::from));
        }
        checks.sort_by_key(|check| {
            (check.state == CheckState::Passing, check.state == CheckState::Pending)
        });
        Ok(Self(checks))
    }

    pub(super) fn for_policy(&self) -> Vec<Check> {
        self.0.iter().map(|check| Check { name: check.name.clone(), state: check.state }).collect()
    }

    /// For an approver.
    pub(super) fn preview(&self) -> impl Serialize {
        let describe = |check: &Reported| json!({"name": check.name, "state": check.state});
        self.0.iter().map(describe).collect::<Vec<_>>()
    }

    fn count(&self, state: CheckState) -> usize {
        self.0.iter().filter(|check| check.state == state).count()
    }
}

#[derive(Deserialize, JsonSchema)]
struct GetPullRequestChecks {
    number: NonZeroU64,
    cursor: Option<Position>,
}

impl Tool for GetPullRequestChecks {
    const NAME: &str = "github_get_pull_request_checks";
    const DESCRIPTION: &str = "Read the CI results of a pull request's head, failures first.";
    const PERMISSIONS: Permissions = Checks::PERMISSIONS;
}

impl ReadTool for GetPullRequestChecks {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        // The same token then serves every read.
        let wider = github.reading_with(Checks::WITH_WORKFLOW_RUNS);
        let response = pulls::read(wider.as_ref().unwrap_or(github), self.number).await?;
        report(github, &response.json::<PullRequest<'_>>()?.head.sha, self.cursor, "").await
    }
}

/// `if_pending` is said while some are unfinished.
async fn report(
    github: &Github,
    sha: &str,
    cursor: Option<Position>,
    if_pending: &str,
) -> Result<Reply, ToolError> {
    let refusal = github.reading_with(Checks::WITH_WORKFLOW_RUNS).err();
    let checks = match refusal {
        None => Checks::of(github, sha).await?,
        Some(_) => Checks::read(github, sha, async { Ok(Vec::new()) }).await?,
    };
    let [failing, pending, passing] =
        [CheckState::Failing, CheckState::Pending, CheckState::Passing]
            .map(|state| checks.count(state));
    let mut text = github.text();
    let advice = if pending > 0 { if_pending } else { "" };
    text.line(format_args!(
        "headSha {sha}: {failing} failing, {pending} pending, {passing} passing.{advice}"
    ));
    if checks.0.is_empty() {
        text.line("No check has reported. CI may not have started yet.");
    }
    if let Some(refusal) = &refusal {
        text.line(format_args!("Queued workflow runs are not shown: {}.", refusal.message));
    }
    let listed = Window::whole(cursor).rows(&mut text, "checks", &checks.0);
    let about = json!({
        "headSha": sha,
        "state": checks.0.first().map(|worst| worst.state),
        "failing": failing,
        "pending": pending,
        "passing": passing,
    });
    Ok(text.reply(&merged(about, listed)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WaitForChecks {
    r#ref: Ref,
    #[serde(default)]
    fail_fast: bool,
    timeout_seconds: Option<u64>,
    cursor: Option<Position>,
}

impl Tool for WaitForChecks {
    const NAME: &str = "github_wait_for_checks";
    const DESCRIPTION: &str = "Wait for the CI of a branch or SHA to finish, and read its results.";
    const PERMISSIONS: Permissions = Checks::PERMISSIONS.and_read(Permission::Contents);
    const OFFER: Offer = Offer::Extended;
}

/// The counts in a [`report`].
#[derive(Default, Deserialize)]
struct Tally {
    failing: usize,
    pending: usize,
    passing: usize,
}

impl Tally {
    fn of(reply: &Reply) -> Self {
        serde_json::from_str(reply.output.get()).unwrap_or_default()
    }
}

fn have_finished(reply: &Reply, waited: Duration) -> bool {
    let Tally { failing, pending, passing } = Tally::of(reply);
    pending == 0 && (failing + passing > 0 || waited >= MAX_WAIT_FOR_FIRST_CHECK)
}

fn have_finished_or_failed(reply: &Reply, waited: Duration) -> bool {
    Tally::of(reply).failing > 0 || have_finished(reply, waited)
}

impl ReadTool for WaitForChecks {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let sha = match self.r#ref.parse::<CommitSha>() {
            Ok(sha) => sha,
            Err(_) => branches::resolve(github, "ref", &self.r#ref).await?.0,
        };
        report(github, sha.as_str(), self.cursor, " To wait for the rest, call again.").await
    }

    fn polling(&self) -> Option<Polling> {
        let is_over: fn(&Reply, Duration) -> bool =
            if self.fail_fast { have_finished_or_failed } else { have_finished };
        let timeout = self.timeout_seconds.map(Duration::from_secs);
        self.cursor.is_none().then_some(Polling { timeout, is_over })
    }
}
