//! Reading workflows, their runs and their jobs.

use std::num::NonZeroU64;

use novo_git_boundary::CommitSha;
use novo_grants::Permission::Actions;

use super::commits::short;
use crate::github::{
    arguments::Ref,
    prelude::*,
    wire::{User, compact, joined},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListWorkflows, _>(),
        Entry::read::<ListWorkflowRuns, _>(),
        Entry::read::<GetWorkflowRun, _>(),
        Entry::read::<ListWorkflowJobs, _>(),
    ]
}

/// These lists come inside an object, each under its own name.
#[derive(Deserialize)]
struct Wrapped<T> {
    #[serde(alias = "workflows", alias = "workflow_runs", alias = "jobs")]
    items: Vec<T>,
}

/// `workflow` is an id, a file's name, or the path that the list shows.
pub(super) fn workflow_route(github: &Github, workflow: &str) -> Result<Route, ToolError> {
    github.route().at("actions/workflows").named("workflow", without_folder(workflow))
}

fn without_folder(workflow: &str) -> &str {
    workflow.trim().trim_start_matches(".github/workflows/")
}

/// The name of the workflow's file, however `workflow` names it.
pub(super) async fn workflow_file(github: &Github, workflow: &str) -> Result<String, ToolError> {
    let name = without_folder(workflow);
    if [".yml", ".yaml"].iter().any(|ending| name.ends_with(ending)) {
        return Ok(name.to_owned());
    }
    let response = github.read(&workflow_route(github, name)?.get()).await?;
    Ok(without_folder(&response.json::<Workflow<'_>>()?.path).to_owned())
}

pub(super) fn run_route(github: &Github, id: NonZeroU64) -> Route {
    github.route().at("actions/runs").id(id)
}

pub(super) async fn read_run(github: &Github, id: NonZeroU64) -> Result<Response, GithubError> {
    github.read(&run_route(github, id).get()).await
}

/// How something ended, or else how far it is.
fn progress<'a>(status: &'a str, conclusion: &'a str) -> &'a str {
    if conclusion.is_empty() { status } else { conclusion }
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Workflow<'a> {
    id: u64,
    name: Maybe<'a>,
    path: Maybe<'a>,
    state: Maybe<'a>,
}

impl Row for Workflow<'_> {
    const HEADER: &'static str = "id\tstate\tpath\tname";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&self.id, &self.state, &self.path, &self.name])
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListWorkflows {
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListWorkflows {
    const NAME: &str = "github_list_workflows";
    const DESCRIPTION: &str = "List the GitHub Actions workflows.";
    const PERMISSIONS: Permissions = Permissions::read(Actions);
}

impl ReadTool for ListWorkflows {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, github.route().at("actions/workflows").get()).await?;
        Ok(github.rows(page.window, "workflows", &page.json::<Wrapped<Workflow<'_>>>()?.items))
    }
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Run<'a> {
    #[serde(rename(serialize = "runId"))]
    id: u64,
    #[serde(rename(deserialize = "name"))]
    pub(super) workflow: Maybe<'a>,
    #[serde(rename(deserialize = "display_title"))]
    pub(super) title: Maybe<'a>,
    pub(super) status: Maybe<'a>,
    pub(super) conclusion: Maybe<'a>,
    event: Maybe<'a>,
    #[serde(rename(deserialize = "head_branch"))]
    pub(super) branch: Maybe<'a>,
    pub(super) head_sha: Maybe<'a>,
    #[serde(default, rename(deserialize = "run_attempt"))]
    pub(super) attempt: u64,
    pub(super) triggering_actor: User<'a>,
    created_at: Maybe<'a>,
    updated_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    pub(super) url: Str<'a>,
}

impl Row for Run<'_> {
    const HEADER: &'static str = "runId\tworkflow\tstate\tevent\tbranch\tsha\tcreated\ttitle";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[
            &self.id,
            &self.workflow,
            &progress(&self.status, &self.conclusion),
            &self.event,
            &self.branch,
            &short(&self.head_sha),
            &compact(&self.created_at),
            &self.title,
        ])
    }
}

#[derive(Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum RunState {
    Queued,
    InProgress,
    Completed,
    Success,
    Failure,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListWorkflowRuns {
    /// File name or id
    workflow: Option<String>,
    branch: Option<Ref>,
    head_sha: Option<CommitSha>,
    state: Option<RunState>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListWorkflowRuns {
    const NAME: &str = "github_list_workflow_runs";
    const DESCRIPTION: &str = "List workflow runs, newest first.";
    const PERMISSIONS: Permissions = Permissions::read(Actions);
}

impl ReadTool for ListWorkflowRuns {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let parent = match &self.workflow {
            Some(workflow) => workflow_route(github, workflow)?,
            None => github.route().at("actions"),
        };
        let list = parent.at("runs").get().query("exclude_pull_requests", true);
        let list = list.query_if("branch", self.branch).query_if("head_sha", self.head_sha);
        let page = github.page(&self.paging, list.query_if("status", self.state)).await?;
        Ok(github.rows(page.window, "workflow runs", &page.json::<Wrapped<Run<'_>>>()?.items))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetWorkflowRun {
    run_id: NonZeroU64,
}

impl Tool for GetWorkflowRun {
    const NAME: &str = "github_get_workflow_run";
    const DESCRIPTION: &str = "Read one workflow run's status and conclusion.";
    const PERMISSIONS: Permissions = Permissions::read(Actions);
}

impl ReadTool for GetWorkflowRun {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let response = read_run(github, self.run_id).await?;
        let run: Run<'_> = response.json()?;
        let Run { id, attempt, event, head_sha, created_at, updated_at, url, .. } = &run;
        let state = progress(&run.status, &run.conclusion);
        let mut text = github.text();
        text.line(format_args!(
            "Run {id}, attempt {attempt}, {state}, on {event} at {head_sha}, created \
             {created_at}, updated {updated_at}: {url}"
        ));
        text.fence("workflow run")
            .field("workflow", &run.workflow)
            .field("title", &run.title)
            .field("branch", &run.branch)
            .field("started by", &run.triggering_actor);
        Ok(text.reply(&run))
    }
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
struct Job<'a> {
    #[serde(rename(serialize = "jobId"))]
    id: u64,
    name: Maybe<'a>,
    status: Maybe<'a>,
    conclusion: Maybe<'a>,
    steps: Many<Step<'a>>,
    started_at: Maybe<'a>,
    completed_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    url: Maybe<'a>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Step<'a> {
    name: Maybe<'a>,
    conclusion: Maybe<'a>,
}

impl Row for Job<'_> {
    const HEADER: &'static str = "jobId\tstate\tname\tfailed steps";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let failed = self.steps.iter().filter(|step| &*step.conclusion == "failure");
        let failed: Vec<_> = failed.map(|step| &step.name).collect();
        let state = progress(&self.status, &self.conclusion);
        fence.row(&[&self.id, &state, &self.name, &joined(&failed)])
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListWorkflowJobs {
    run_id: NonZeroU64,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListWorkflowJobs {
    const NAME: &str = "github_list_workflow_jobs";
    const DESCRIPTION: &str = "List a workflow run's jobs and the steps that failed.";
    const PERMISSIONS: Permissions = Permissions::read(Actions);
}

impl ReadTool for ListWorkflowJobs {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = run_route(github, self.run_id).at("jobs").get();
        let page = github.page(&self.paging, list).await?;
        Ok(github.rows(page.window, "jobs", &page.json::<Wrapped<Job<'_>>>()?.items))
    }
}
