//! Checks, statuses, workflows and their runs.

use bytes::Bytes;
use parking_lot::{MappedMutexGuard, MutexGuard};
use serde_json::Value;

use crate::{
    Repository,
    world::{self, Annotation, Attachment, Job, Progress, Run},
};

/// A workflow of GitHub Actions. Nothing executes it: tests set the state of its runs.
#[derive(Clone)]
pub struct Workflow {
    repository: Repository,
    id: u64,
}

/// One run of a [`Workflow`].
#[derive(Clone)]
pub struct WorkflowRun {
    repository: Repository,
    id: u64,
}

impl Repository {
    /// Reports a check run on a commit, replacing any of that name. `state` is an unfinished
    /// status such as `in_progress`, or a conclusion such as `success` or `failure`.
    pub fn set_check_run(&self, sha: &str, name: &str, state: &str) {
        let check = self.world.lock().new_check(Progress::named(state));
        self.state().ci.check_runs.entry(sha.into()).or_default().insert(name.into(), check);
    }

    /// Reports a commit status: `pending`, `success`, `failure` or `error`.
    pub fn set_status(&self, sha: &str, context: &str, state: &str) {
        assert!(
            ["pending", "success", "failure", "error"].contains(&state),
            "{state} is no commit status"
        );
        let status = self.world.lock().new_check(state.into());
        self.state().ci.statuses.entry(sha.into()).or_default().insert(context.into(), status);
    }

    /// Shows the check run or status of this name as required. A merge does not wait for it.
    pub fn require_check(&self, name: &str) {
        self.state().ci.required.insert(name.into());
    }

    /// Registers a workflow under a file name such as `ci.yml`, without committing that file.
    pub fn add_workflow(&self, name: &str, file: &str) -> Workflow {
        let id = self.world.lock().next_id();
        let workflow =
            world::Workflow { id, name: name.into(), file: file.into(), dispatchable: true };
        self.state().ci.workflows.insert(id, workflow);
        Workflow { repository: self.clone(), id }
    }
}

impl Workflow {
    /// GitHub's id.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Takes away its `workflow_dispatch` trigger.
    pub fn forbid_dispatch(&self) {
        self.repository
            .state()
            .ci
            .workflows
            .entry(self.id)
            .and_modify(|workflow| workflow.dispatchable = false);
    }

    /// Adds a run for a push to an existing branch, in a state as for [`Repository::set_check_run`].
    pub fn add_run(&self, actor: &str, branch: &str, state: &str) -> WorkflowRun {
        let mut world = self.repository.world.lock();
        let actor = world.user(actor);
        let run =
            world.start_run(self.repository.id, self.id, branch, actor).expect("the branch exists");
        run.progress = Progress::named(state);
        WorkflowRun { repository: self.repository.clone(), id: run.id }
    }

    /// Its runs, oldest first.
    pub fn runs(&self) -> Vec<WorkflowRun> {
        let repository = self.repository.state();
        let runs = repository.ci.runs.values().filter(|run| run.workflow == self.id);
        runs.map(|run| WorkflowRun { repository: self.repository.clone(), id: run.id }).collect()
    }
}

impl WorkflowRun {
    fn run(&self) -> MappedMutexGuard<'_, Run> {
        MutexGuard::map(self.repository.world.lock(), |world| {
            world.run_mut(self.repository.id, self.id)
        })
    }

    /// GitHub's id.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Its status while it is unfinished, and then its conclusion.
    pub fn state(&self) -> &'static str {
        self.run().progress.0
    }

    /// Sets its status or conclusion.
    pub fn set_state(&self, state: &str) {
        self.run().progress = Progress::named(state);
    }

    /// Sets the event that started it, such as `pull_request`.
    pub fn set_event(&self, event: &'static str) {
        self.run().event = event;
    }

    /// Its `run_attempt`, from 1.
    pub fn attempt(&self) -> u64 {
        self.run().attempt
    }

    /// The branch or tag that it runs on.
    pub fn branch(&self) -> String {
        self.run().branch.clone()
    }

    /// The inputs that it was dispatched with, or null.
    pub fn inputs(&self) -> Value {
        self.run().inputs.clone()
    }

    /// Adds a job with its log, and returns its id. The job is a check run of the commit too.
    pub fn add_job(&self, name: &str, state: &str, log: impl Into<Bytes>) -> u64 {
        let id = self.repository.world.lock().next_id();
        self.run().jobs.push(Job {
            id,
            name: name.into(),
            progress: Progress::named(state),
            log: log.into(),
        });
        id
    }

    /// Marks a line of a file as the cause of a job's failure.
    pub fn annotate(&self, job: u64, path: &str, line: u64, message: &str) {
        let annotation = Annotation { path: path.into(), line, message: message.into() };
        self.repository.state().ci.annotations.entry(job).or_default().push(annotation);
    }

    /// Adds an artifact that holds one file of the same name, and returns its id.
    pub fn add_artifact(&self, name: &str, content: impl Into<Bytes>) -> u64 {
        let id = self.repository.world.lock().next_id();
        self.run().artifacts.push(Attachment { id, name: name.into(), content: content.into() });
        id
    }
}
