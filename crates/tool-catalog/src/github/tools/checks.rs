//! A commit's check runs and statuses, which GitHub keeps apart.

use std::num::NonZeroU64;

use futures_util::try_join;
use novo_git_boundary::{Check, CheckState};
use novo_grants::Permission;

use super::pulls::{self, PullRequest};
use crate::github::{
    paging::{Position, Window},
    prelude::*,
    wire::{merged, or_blank},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetPullRequestChecks, _>()]
}

#[derive(Deserialize)]
struct Runs {
    check_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    details_url: Option<String>,
    app: Option<App>,
    output: Option<Output>,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
}

#[derive(Deserialize)]
struct Statuses {
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reported {
    name: String,
    state: CheckState,
    /// In GitHub's own word, such as `timed_out`.
    result: String,
    run_id: Option<u64>,
    job_id: Option<u64>,
    summary: Option<String>,
    url: Option<String>,
}

impl From<Run> for Reported {
    fn from(run: Run) -> Self {
        // An Actions job has the id of its check run, and a page below its workflow run's.
        let is_job = run.app.and_then(|app| app.slug).is_some_and(|slug| slug == "github-actions");
        let page = run.details_url.as_deref().filter(|_| is_job);
        let below_runs = page.and_then(|url| url.split_once("/actions/runs/"));
        Self {
            name: run.name,
            state: CheckState::of_run(&run.status, run.conclusion.as_deref()),
            result: run.conclusion.unwrap_or(run.status),
            run_id: below_runs.and_then(|(_, rest)| rest.split('/').next()?.parse().ok()),
            job_id: is_job.then_some(run.id),
            summary: run.output.and_then(|output| output.title),
            url: run.details_url,
        }
    }
}

impl From<Status> for Reported {
    fn from(status: Status) -> Self {
        Self {
            name: status.context,
            state: CheckState::of_status(&status.state),
            result: status.state,
            run_id: None,
            job_id: None,
            summary: status.description,
            url: status.target_url,
        }
    }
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

    pub(super) async fn of(github: &Github, sha: &str) -> Result<Self, ToolError> {
        let commit = github.route().at("commits").named("headSha", sha)?;
        let (runs, statuses) = (commit.clone().at("check-runs").get(), commit.at("status").get());
        let (runs, statuses) = try_join!(github.all_pages(&runs), github.all_pages(&statuses))?;
        let mut checks = Vec::new();
        for page in runs {
            checks.extend(page.json::<Runs>()?.check_runs.into_iter().map(Reported::from));
        }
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
        let response = pulls::read(github, self.number).await?;
        let sha = response.json::<PullRequest<'_>>()?.head.sha;
        let checks = Checks::of(github, &sha).await?;
        let [failing, pending, passing] =
            [CheckState::Failing, CheckState::Pending, CheckState::Passing]
                .map(|state| checks.count(state));
        let mut text = github.text();
        text.line(format_args!(
            "headSha {sha}: {failing} failing, {pending} pending, {passing} passing."
        ));
        if checks.0.is_empty() {
            text.line("No check has reported. CI may not have started yet.");
        }
        let listed = Window::whole(self.cursor).rows(&mut text, "checks", &checks.0);
        let about = json!({
            "headSha": sha,
            "state": checks.0.first().map(|worst| worst.state),
            "failing": failing,
            "pending": pending,
            "passing": passing,
        });
        Ok(text.reply(&merged(about, listed)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_check_of_github_actions_leads_to_a_run_and_a_job() {
        let ids = |slug: &str| {
            let url = "https://github.com/acme/app/actions/runs/31000000007/job/8";
            let run = json!({
                "id": 8, "name": "test", "status": "queued", "details_url": url, "app": {"slug": slug},
            });
            let check = Reported::from(Run::deserialize(run).unwrap());
            (check.run_id, check.job_id)
        };
        assert_eq!(ids("github-actions"), (Some(31_000_000_007), Some(8)));
        assert_eq!(ids("another-app"), (None, None));
    }
}
