//! Which of a commit's check runs and workflow runs still count.

use std::collections::HashMap;

use novo_git_boundary::CheckState;
use novo_primitives::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub(super) struct CheckRun {
    id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    started_at: Option<Timestamp>,
    details_url: Option<String>,
    check_suite: Option<Suite>,
    app: Option<App>,
    output: Option<Output>,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
struct App {
    id: Option<u64>,
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Status {
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct WorkflowRun {
    id: u64,
    name: Option<String>,
    workflow_id: u64,
    event: String,
    check_suite_id: Option<u64>,
    status: Option<String>,
    conclusion: Option<String>,
    /// A re-run resets it.
    run_started_at: Option<Timestamp>,
    html_url: Option<String>,
}

/// One line of a commit's CI results.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reported {
    pub(super) name: String,
    pub(super) state: CheckState,
    /// In GitHub's own word, such as `timed_out`.
    pub(super) result: String,
    pub(super) run_id: Option<u64>,
    pub(super) job_id: Option<u64>,
    pub(super) summary: Option<String>,
    url: Option<String>,
}

/// A check run supersedes an older one only if both have this and their name in common.
#[derive(PartialEq, Eq, Hash)]
enum Reporter<'a> {
    WorkflowAndEvent((u64, &'a str)),
    /// A job whose workflow run is unknown. Another workflow may have a job of its name.
    LoneJob(u64),
    App(Option<u64>),
}

/// Sorts older before newer. What has not started yet is the newest.
fn recency(started_at: Option<Timestamp>, id: u64) -> impl Ord {
    (started_at.is_none(), started_at, id)
}

impl CheckRun {
    /// A job of GitHub Actions has the id of its check run.
    fn is_job(&self) -> bool {
        self.app.as_ref().and_then(|app| app.slug.as_deref()) == Some("github-actions")
    }

    /// A job's page is below its workflow run's.
    fn linked_run_id(&self) -> Option<u64> {
        let page = self.details_url.as_deref().filter(|_| self.is_job())?;
        page.split_once("/actions/runs/")?.1.split('/').next()?.parse().ok()
    }

    fn workflow_run<'a>(&self, runs: &'a [WorkflowRun]) -> Option<&'a WorkflowRun> {
        let (suite, linked) =
            (self.check_suite.as_ref().map(|suite| suite.id), self.linked_run_id());
        runs.iter().find(|run| match run.check_suite_id {
            Some(_) => run.check_suite_id == suite,
            None => Some(run.id) == linked,
        })
    }

    fn reporter<'a>(&self, run: Option<&'a WorkflowRun>) -> Reporter<'a> {
        match run {
            Some(run) => Reporter::WorkflowAndEvent(run.workflow_and_event()),
            None if self.is_job() => Reporter::LoneJob(self.id),
            None => Reporter::App(self.app.as_ref().and_then(|app| app.id)),
        }
    }
}

impl WorkflowRun {
    fn workflow_and_event(&self) -> (u64, &str) {
        (self.workflow_id, &self.event)
    }

    fn status(&self) -> &str {
        self.status.as_deref().unwrap_or("queued")
    }

    fn state(&self) -> CheckState {
        CheckState::of_run(self.status(), self.conclusion.as_deref())
    }

    /// The later runs of the same workflow for the same event.
    fn successors<'a>(&'a self, runs: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        runs.iter().filter(|other| {
            other.workflow_and_event() == self.workflow_and_event()
                && recency(other.run_started_at, other.id) > recency(self.run_started_at, self.id)
        })
    }
}

/// The newest check run of each name, workflow and event, which is the rule of `gh pr checks`.
/// After them come the workflow runs that are unfinished or failed, if no check run shows that.
pub(super) fn current(check_runs: Vec<CheckRun>, runs: &[WorkflowRun]) -> Vec<Reported> {
    let mut checks = Vec::new();
    for check in newest(check_runs, runs) {
        let run = check.workflow_run(runs);
        let mut reported = Reported::from(check);
        if let Some(run) = run {
            reported.run_id = Some(run.id);
            if let Some(next) =
                run.successors(runs).find(|next| next.state() == CheckState::Pending)
            {
                // The later run is about to report this check again.
                reported = Reported { name: reported.name, ..next.into() };
            }
        }
        checks.push(reported);
    }
    for run in runs {
        let counts = match run.state() {
            CheckState::Passing => false,
            CheckState::Pending => true,
            CheckState::Failing => run.successors(runs).next().is_none(),
        };
        let shows_it =
            |check: &Reported| check.run_id == Some(run.id) && check.state == run.state();
        if counts && !checks.iter().any(shows_it) {
            checks.push(run.into());
        }
    }
    checks
}

/// Keeps GitHub's order. Its own `filter=latest` compares only within one check suite, and each
/// workflow run has a suite of its own.
fn newest(check_runs: Vec<CheckRun>, runs: &[WorkflowRun]) -> Vec<CheckRun> {
    let mut kept: Vec<CheckRun> = Vec::new();
    let mut places = HashMap::new();
    for check in check_runs {
        let key = (check.name.clone(), check.reporter(check.workflow_run(runs)));
        let place = *places.entry(key).or_insert(kept.len());
        match kept.get_mut(place) {
            None => kept.push(check),
            Some(other) => {
                if recency(check.started_at, check.id) > recency(other.started_at, other.id) {
                    *other = check;
                }
            }
        }
    }
    kept
}

impl From<CheckRun> for Reported {
    fn from(check: CheckRun) -> Self {
        Self {
            run_id: check.linked_run_id(),
            job_id: check.is_job().then_some(check.id),
            name: check.name,
            state: CheckState::of_run(&check.status, check.conclusion.as_deref()),
            result: check.conclusion.unwrap_or(check.status),
            summary: check.output.and_then(|output| output.title),
            url: check.details_url,
        }
    }
}

impl From<&WorkflowRun> for Reported {
    fn from(run: &WorkflowRun) -> Self {
        Self {
            name: run.name.clone().unwrap_or_else(|| format!("workflow {}", run.workflow_id)),
            state: run.state(),
            result: run.conclusion.as_deref().unwrap_or(run.status()).to_owned(),
            run_id: Some(run.id),
            job_id: None,
            summary: Some(format!("Workflow run on {}", run.event)),
            url: run.html_url.clone(),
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

#[cfg(test)]
mod tests;
