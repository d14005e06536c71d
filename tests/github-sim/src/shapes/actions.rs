//! Workflows, runs and jobs.

use serde_json::{Value, json};

use super::{merge, node_id, time, with_all, with_urls};
use crate::world::{CheckRun, Job, Progress, Run, Workflow, World};

impl Progress {
    /// The status, conclusion and times of a check run, job or step that began at `at`.
    pub(crate) fn to_json(self, at: i64) -> Value {
        json!({
            "status": self.status(),
            "conclusion": self.conclusion(),
            "started_at": time(at),
            "completed_at": self.conclusion().map(|_| time(at)),
        })
    }
}

impl Workflow {
    fn path(&self) -> String {
        format!(".github/workflows/{}", self.file)
    }
}

impl World {
    pub(crate) fn workflow_json(&self, repo: u64, workflow: &Workflow) -> Value {
        let html_url = format!("{}/actions/workflows/{}", self.html_url(repo), workflow.file);
        let json = json!({
            "id": workflow.id,
            "node_id": node_id("W", workflow.id),
            "name": workflow.name,
            "path": workflow.path(),
            "state": "active",
            "url": format!("{}/actions/workflows/{}", self.api_url(repo), workflow.id),
            "html_url": html_url,
            "badge_url": format!("{html_url}/badge.svg"),
        });
        with_all(json, "created_at updated_at", time(self.repo(repo).created_at))
    }

    /// The API's and the web's URL of a run.
    pub(crate) fn run_urls(&self, repo: u64, run: u64) -> [String; 2] {
        [self.api_url(repo), self.html_url(repo)].map(|base| format!("{base}/actions/runs/{run}"))
    }

    pub(crate) fn check_html_url(&self, repo: u64, check: &CheckRun) -> String {
        let (web, id) = (self.html_url(repo), check.id);
        match check.run {
            Some(run) => format!("{web}/actions/runs/{}/job/{id}", run.id),
            None => format!("{web}/runs/{id}"),
        }
    }

    pub(crate) fn run_json(&self, repo: u64, run: &Run) -> Value {
        let (api, [url, html_url]) = (self.api_url(repo), self.run_urls(repo, run.id));
        let workflow = &self.repo(repo).ci.workflows[&run.workflow];
        let json = json!({
            "id": run.id,
            "node_id": node_id("WFR", run.id),
            "name": workflow.name,
            "display_title": workflow.name,
            "path": workflow.path(),
            "workflow_id": workflow.id,
            "run_number": run.number,
            "run_attempt": run.attempt,
            "head_branch": run.branch,
            "head_sha": run.sha,
            "head_commit": null,
            "event": run.event,
            "status": run.progress.status(),
            "conclusion": run.progress.conclusion(),
            "actor": self.user_json(run.actor),
            "triggering_actor": self.user_json(run.triggering_actor),
            "pull_requests": [],
            "url": url,
            "html_url": html_url,
            "workflow_url": format!("{api}/actions/workflows/{}", workflow.id),
            "check_suite_id": run.check_suite,
            "check_suite_url": format!("{api}/check-suites/{}", run.check_suite),
            "run_started_at": time(run.started_at),
        });
        let json = with_urls(json, &url, "jobs logs cancel rerun artifacts");
        let json = with_all(json, "repository head_repository", self.repository_json(repo));
        with_all(json, "created_at updated_at", time(run.created_at))
    }

    pub(crate) fn job_json(&self, repo: u64, run: &Run, job: &Job) -> Value {
        let (api, [run_url, run_html_url]) = (self.api_url(repo), self.run_urls(repo, run.id));
        let progress = job.progress.to_json(run.created_at);
        let mut step =
            merge(json!({"name": format!("Run {}", job.name), "number": 1}), progress.clone());
        if !matches!(job.progress.status(), "in_progress" | "completed") {
            step["status"] = "queued".into();
        }
        let json = json!({
            "id": job.id,
            "node_id": node_id("CR", job.id),
            "name": job.name,
            "run_id": run.id,
            "run_url": run_url,
            "run_attempt": run.attempt,
            "workflow_name": self.repo(repo).ci.workflows[&run.workflow].name,
            "head_branch": run.branch,
            "head_sha": run.sha,
            "url": format!("{api}/actions/jobs/{}", job.id),
            "html_url": format!("{run_html_url}/job/{}", job.id),
            "check_run_url": format!("{api}/check-runs/{}", job.id),
            "created_at": time(run.created_at),
            "labels": ["ubuntu-latest"],
            "steps": [step],
        });
        with_all(
            merge(json, progress),
            "runner_id runner_name runner_group_id runner_group_name",
            Value::Null,
        )
    }
}
