//! Checks, statuses, workflows and their runs.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde_json::Value;

use super::{Attachment, World};

const UNFINISHED: [&str; 5] = ["queued", "in_progress", "waiting", "requested", "pending"];
const CONCLUSIONS: [&str; 7] =
    ["success", "neutral", "skipped", "failure", "cancelled", "timed_out", "action_required"];

/// An unfinished status, or the conclusion of something completed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Progress(pub(crate) &'static str);

impl Progress {
    pub(crate) fn named(word: &str) -> Self {
        Self(
            UNFINISHED
                .into_iter()
                .chain(CONCLUSIONS)
                .find(|&known| known == word)
                .expect("a status or a conclusion"),
        )
    }

    pub(crate) fn conclusion(self) -> Option<&'static str> {
        CONCLUSIONS.contains(&self.0).then_some(self.0)
    }

    pub(crate) fn status(self) -> &'static str {
        self.conclusion().map_or(self.0, |_| "completed")
    }

    pub(crate) fn has_passed(self) -> bool {
        matches!(self.0, "success" | "neutral" | "skipped")
    }
}

/// A check run or a commit status.
pub(crate) struct Check<State> {
    pub(crate) id: u64,
    pub(crate) state: State,
    pub(crate) at: i64,
}

pub(crate) struct Workflow {
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) dispatchable: bool,
}

pub(crate) struct Job {
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) progress: Progress,
    pub(crate) log: Bytes,
}

pub(crate) struct Annotation {
    pub(crate) path: String,
    pub(crate) line: u64,
    pub(crate) message: String,
}

pub(crate) struct Run {
    pub(crate) id: u64,
    pub(crate) workflow: u64,
    pub(crate) check_suite: u64,
    pub(crate) number: usize,
    pub(crate) attempt: u64,
    pub(crate) branch: String,
    pub(crate) sha: String,
    pub(crate) event: &'static str,
    pub(crate) progress: Progress,
    pub(crate) actor: u64,
    pub(crate) triggering_actor: u64,
    pub(crate) inputs: Value,
    pub(crate) jobs: Vec<Job>,
    pub(crate) artifacts: Vec<Attachment>,
    pub(crate) created_at: i64,
    /// When its latest attempt began.
    pub(crate) started_at: i64,
}

/// A repository's continuous integration.
#[derive(Default)]
pub(crate) struct Ci {
    /// By commit, then by name.
    pub(crate) check_runs: BTreeMap<String, BTreeMap<String, Check<Progress>>>,
    pub(crate) statuses: BTreeMap<String, BTreeMap<String, Check<String>>>,
    pub(crate) workflows: BTreeMap<u64, Workflow>,
    pub(crate) runs: BTreeMap<u64, Run>,
    /// By check run.
    pub(crate) annotations: BTreeMap<u64, Vec<Annotation>>,
    /// The names of the checks and statuses that are shown as required.
    pub(crate) required: BTreeSet<String>,
}

/// A check run, and the workflow run whose job it is.
pub(crate) struct CheckRun<'a> {
    pub(crate) id: u64,
    pub(crate) name: &'a str,
    pub(crate) progress: Progress,
    pub(crate) started_at: i64,
    pub(crate) run: Option<&'a Run>,
}

impl CheckRun<'_> {
    pub(crate) fn suite(&self) -> u64 {
        self.run.map_or(self.id, |run| run.check_suite)
    }
}

impl Ci {
    /// Each workflow run has a check suite of its own, and `filter=latest` compares only within
    /// one. So the jobs of every run are listed, and a run that has no job yet does not show.
    pub(crate) fn check_runs_of(&self, sha: &str) -> impl Iterator<Item = CheckRun<'_>> {
        let of_apps = self.check_runs.get(sha).into_iter().flatten().map(|(name, check)| {
            CheckRun { id: check.id, name, progress: check.state, started_at: check.at, run: None }
        });
        let jobs = self.runs.values().rev().filter(move |run| run.sha == sha).flat_map(|run| {
            run.jobs.iter().map(move |job| CheckRun {
                id: job.id,
                name: &job.name,
                progress: job.progress,
                started_at: run.started_at,
                run: Some(run),
            })
        });
        of_apps.chain(jobs)
    }
}

impl World {
    pub(crate) fn new_check<State>(&mut self, state: State) -> Check<State> {
        Check { id: self.next_id(), state, at: self.now() }
    }

    pub(crate) fn run_mut(&mut self, repo: u64, id: u64) -> &mut Run {
        self.repo_mut(repo).ci.runs.get_mut(&id).expect("runs are never deleted")
    }

    /// Queues a run for a push, unless there is no such branch or tag.
    pub(crate) fn start_run(
        &mut self,
        repo: u64,
        workflow: u64,
        branch: &str,
        actor: u64,
    ) -> Option<&mut Run> {
        let git = self.git(repo);
        let branch = branch.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/");
        let sha = git.branch(branch).or_else(|| git.resolve(&format!("refs/tags/{branch}")))?;
        let (id, check_suite, created_at) = (self.next_id(), self.next_id(), self.now());
        let runs = &mut self.repo_mut(repo).ci.runs;
        let run = Run {
            id,
            workflow,
            check_suite,
            number: runs.values().filter(|run| run.workflow == workflow).count() + 1,
            attempt: 1,
            branch: branch.into(),
            sha,
            event: "push",
            progress: Progress("queued"),
            actor,
            triggering_actor: actor,
            inputs: Value::Null,
            jobs: Vec::new(),
            artifacts: Vec::new(),
            created_at,
            started_at: created_at,
        };
        Some(runs.entry(id).or_insert(run))
    }
}
