use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A push can change any number of files, and records must stay small.
const MAX_RECORDED_FILES: usize = 1000;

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
    /// A second tool whose job it does. A rule that denies that tool denies this write.
    pub also_counts_as: Option<String>,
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
        Self {
            branch: self.branch.clone(),
            url: self.url.clone(),
            also_counts_as: self.also_counts_as.clone(),
            files: self.files.iter().take(MAX_RECORDED_FILES).cloned().collect(),
            has_more_files: self.has_more_files || self.files.len() > MAX_RECORDED_FILES,
            ..*self
        }
    }
}
