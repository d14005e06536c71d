//! Starting, cancelling and repeating workflow runs.

use std::{collections::BTreeMap, num::NonZeroU64};

use novo_grants::Permission::{Actions, Contents};
use novo_tools::visible;

use super::{
    actions::{
        GetWorkflowRun, ListWorkflowRuns, Run, read_run, run_route, workflow_file, workflow_route,
    },
    branches,
    repository::default_branch,
};
use crate::github::{arguments::Ref, prelude::*, wire::Identified};

/// GitHub's limit.
const MAX_INPUTS: usize = 25;
const MAX_WORKFLOW_BYTES: usize = 200;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::write::<TriggerWorkflow, _>(),
        Entry::write::<CancelWorkflowRun, _>(),
        Entry::write::<RerunWorkflowRun, _>(),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct TriggerWorkflow {
    /// File name or id
    workflow: String,
    r#ref: Option<Ref>,
    #[serde(default)]
    inputs: BTreeMap<String, Value>,
}

impl Tool for TriggerWorkflow {
    const NAME: &str = "github_trigger_workflow";
    const DESCRIPTION: &str = "Start a workflow that has workflow_dispatch, on a branch or tag.";
    const PERMISSIONS: Permissions = Permissions::write(Actions).and_read(Contents);
}

impl TriggerWorkflow {
    /// GitHub takes every input as a string.
    fn inputs(&self) -> Result<BTreeMap<&str, String>, ToolError> {
        let is_nested = |value: &Value| value.is_array() || value.is_object();
        if self.inputs.len() > MAX_INPUTS || self.inputs.values().any(is_nested) {
            let message = format!("give up to {MAX_INPUTS} strings, numbers or booleans");
            return Err(ToolError::invalid_input("inputs", message));
        }
        let given = self.inputs.iter().filter(|(_, value)| !value.is_null());
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        Ok(given.map(|(name, value)| (name.as_str(), text(value))).collect())
    }
}

impl WriteTool for TriggerWorkflow {
    type Facts = ();

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        let (route, inputs) = (workflow_route(github, &self.workflow)?, self.inputs()?);
        let name = match &self.r#ref {
            Some(name) => name.to_string(),
            None => default_branch(github).await?.to_string(),
        };
        let fields = json!({"ref": name, "inputs": inputs, "return_run_details": true});
        let mut request = route.at("dispatches").send(Method::Post, &fields);
        request.optional_field = Some("return_run_details");
        let workflow = visible(&self.workflow, MAX_WORKFLOW_BYTES);
        let summary = format!("Start the workflow {workflow} on {name} in {}", github.name());
        // The commit decides which code runs, with the repository's secrets.
        let (commit, branch) = branches::resolve(github, "ref", &name).await?;
        let plain_ref = match branch {
            Some(branch) => branch.to_string(),
            None => branches::plain_name(&name, &default_branch(github).await?).to_owned(),
        };
        let file = workflow_file(github, &self.workflow).await?;
        let (pinned, permissions) = (Some(commit.to_string()), Some(Permissions::write(Actions)));
        Ok(Planned { permissions, pinned, ..Planned::new(summary, request, ()) }
            .resolving("workflow", file)
            .resolving("ref", plain_ref)
            .resolving("inputs", &inputs)
            .showing("ref", &name)
            .verified_by::<ListWorkflowRuns>(json!({"workflow": self.workflow, "branch": name})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        #[derive(Deserialize)]
        struct Started {
            workflow_run_id: u64,
            html_url: String,
        }
        // Older hosts answer 204, without the run.
        if response.body.is_empty() {
            let mut text = github.text();
            text.line(format_args!("Started. Find the run with {}.", ListWorkflowRuns::NAME));
            return Ok(text.reply(&json!({"runId": null, "url": null})));
        }
        let Started { workflow_run_id: id, html_url: url } = response.json()?;
        Ok(github.written(format_args!("Started runId {id}"), &url, json!({"runId": id})))
    }

    fn prove(&self, _: &Github, (): &(), _: Timestamp) -> impl Future<Output = Proof> {
        let reason = "a run does not show its inputs, so none can be matched to this call";
        std::future::ready(Ok(Finding::Inconclusive(reason)))
    }
}

/// Where a run's branch is. A fork's may share its name with one of ours.
#[derive(Deserialize)]
struct Origin {
    head_repository: Option<Identified>,
}

/// The run as it was before the write.
#[derive(Serialize, Deserialize)]
struct Before {
    id: NonZeroU64,
    attempt: u64,
    url: String,
}

impl Before {
    async fn plan(
        github: &Github,
        id: NonZeroU64,
        verb: &str,
        endpoint: &'static str,
    ) -> Result<Planned<Self>, ToolError> {
        let response = read_run(github, id).await?;
        let run: Run<'_> = response.json()?;
        let summary = format!("{verb} workflow run {id} in {}", github.name());
        let request = run_route(github, id).at(endpoint).send_empty(Method::Post);
        let before = Self { id, attempt: run.attempt, url: run.url.to_string() };
        let mut planned = Planned::new(summary, request, before);
        if response.json::<Origin>()?.head_repository.is_some_and(|it| it.id == github.target.id) {
            planned = planned.on_branch(&run.branch).routine(Routine::Branch);
        }
        Ok(planned
            .noting("workflow", &run.workflow)
            .noting("title", &run.title)
            .showing("attempt", run.attempt)
            .showing("branch", &run.branch)
            .showing("headSha", &run.head_sha)
            .verified_by::<GetWorkflowRun>(json!({"runId": id})))
    }

    fn reply(&self, github: &Github, verb: &str) -> Reply {
        let Self { id, url, .. } = self;
        github.written(format_args!("GitHub is {verb} run {id}"), url, json!({"runId": id}))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CancelWorkflowRun {
    run_id: NonZeroU64,
}

impl Tool for CancelWorkflowRun {
    const NAME: &str = "github_cancel_workflow_run";
    const DESCRIPTION: &str = "Cancel a workflow run that has not finished.";
    const PERMISSIONS: Permissions = Permissions::write(Actions);
}

impl WriteTool for CancelWorkflowRun {
    type Facts = Before;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Before>, ToolError> {
        Before::plan(github, self.run_id, "Cancel", "cancel").await
    }

    fn reply(&self, github: &Github, before: &Before, _: &Response) -> Receipt {
        Ok(before.reply(github, "cancelling"))
    }

    async fn prove(&self, github: &Github, before: &Before, _: Timestamp) -> Proof {
        let response = read_run(github, self.run_id).await?;
        let run: Run<'_> = response.json()?;
        Ok(if run.attempt != before.attempt {
            Finding::Inconclusive("the run has since been started again")
        } else if &*run.status == "completed" {
            Finding::of_state(&*run.conclusion == "cancelled", || {
                before.reply(github, "cancelling")
            })
        } else {
            Finding::Inconclusive("the run is still going, and a cancellation can take minutes")
        })
    }

    /// A cancellation that is still at work holds too.
    async fn still_holds(
        &self,
        github: &Github,
        before: &Before,
        _: Timestamp,
    ) -> Result<bool, ToolError> {
        Ok(read_run(github, self.run_id).await?.json::<Run<'_>>()?.attempt == before.attempt)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RerunWorkflowRun {
    run_id: NonZeroU64,
    #[serde(default)]
    failed_only: bool,
}

impl Tool for RerunWorkflowRun {
    const NAME: &str = "github_rerun_workflow_run";
    const DESCRIPTION: &str = "Run a finished workflow run again, on the same commit.";
    const PERMISSIONS: Permissions = Permissions::write(Actions);
}

impl WriteTool for RerunWorkflowRun {
    type Facts = Before;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Before>, ToolError> {
        let (verb, endpoint) = if self.failed_only {
            ("Repeat the failed jobs of", "rerun-failed-jobs")
        } else {
            ("Repeat", "rerun")
        };
        Before::plan(github, self.run_id, verb, endpoint).await
    }

    fn reply(&self, github: &Github, before: &Before, _: &Response) -> Receipt {
        Ok(before.reply(github, "repeating"))
    }

    async fn prove(&self, github: &Github, before: &Before, _: Timestamp) -> Proof {
        let response = read_run(github, self.run_id).await?;
        let run: Run<'_> = response.json()?;
        Ok(if run.attempt <= before.attempt {
            Finding::Absent
        } else if run.triggering_actor.eq_ignore_ascii_case(&github.author().await?) {
            Finding::InEffect(before.reply(github, "repeating"))
        } else {
            Finding::Inconclusive("someone else has since started the run again")
        })
    }

    /// Once the attempt that it started has ended, the same call asks for another.
    async fn still_holds(
        &self,
        github: &Github,
        before: &Before,
        _: Timestamp,
    ) -> Result<bool, ToolError> {
        let response = read_run(github, self.run_id).await?;
        let run: Run<'_> = response.json()?;
        Ok(run.attempt == before.attempt + 1 && &*run.status != "completed")
    }
}
