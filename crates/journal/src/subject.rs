use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A push can change any number of files, and records must stay small.
const MAX_RECORDED_FILES: usize = 1000;
const MAX_RECORDED_JOBS: usize = 20;
const MAX_RECORDED_JOB_BYTES: usize = 2000;

/// What a write works on, as its tool declares it. Rules and standing approvals go by this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(rename = "WriteSubject")]
pub struct Subject {
    /// The branch that it changes, or that its pull request or workflow run comes from. Never a fork's.
    pub branch: Option<String>,
    /// Whether the write makes that branch, or has shown it to be the thread's.
    pub is_own_branch: bool,
    /// Of its issue or pull request.
    pub number: Option<u64>,
    /// The page of that issue or pull request.
    pub url: Option<String>,
    /// The paths that it changes. A renamed file has both of its own.
    pub files: Vec<String>,
    /// Whether `files` was cut short.
    pub has_more_files: bool,
    pub routine: Option<Routine>,
    /// The arguments that were left out or have several spellings, as the write will use them.
    /// Rules see these in place of the input's.
    pub resolved: Map<String, Value>,
    /// The jobs of other tools that it does. A rule that denies or asks about one holds for it.
    /// Only the first few small ones go on record.
    pub also_counts_as: Vec<Job>,
}

/// A part of a write, as the tool that is made for it would be called.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "WriteJob")]
pub struct Job {
    pub tool: String,
    pub input: Map<String, Value>,
    /// Whether it is beyond what a rule that allows the write's own tool can have meant.
    pub is_separate: bool,
}

/// Everyday work that takes several tools, and that a person may approve as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Routine {
    /// Bringing a branch and its pull request to where they can be merged.
    Branch,
    /// Labelling, commenting on, assigning, closing and reopening issues.
    Triage,
}

impl Subject {
    /// The copy that goes on record.
    pub fn abridged(&self) -> Self {
        let is_small = |job: &&Job| {
            serde_json::to_vec(&job.input).is_ok_and(|json| json.len() <= MAX_RECORDED_JOB_BYTES)
        };
        let jobs: Vec<Job> =
            self.also_counts_as.iter().take(MAX_RECORDED_JOBS).filter(is_small).cloned().collect();
        Self {
            branch: self.branch.clone(),
            url: self.url.clone(),
            resolved: self.resolved.clone(),
            also_counts_as: jobs,
            files: self.files.iter().take(MAX_RECORDED_FILES).cloned().collect(),
            has_more_files: self.has_more_files || self.files.len() > MAX_RECORDED_FILES,
            ..*self
        }
    }
}
