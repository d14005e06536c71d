//! What an agent may merge.

use novo_journal::OwnedBranch;
use novo_primitives::ThreadId;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{BranchName, CommitSha, Violation, check_ownership};

/// What must hold before the agent merges a pull request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct MergePolicy {
    required_checks: RequiredChecks,
    /// The allowed ways to merge. The first is used when a call names none.
    #[serde(deserialize_with = "at_least_one")]
    methods: Vec<MergeMethod>,
    /// Whether it may merge from branches that its thread does not own.
    allow_unowned: bool,
}

/// The checks that must pass: `"all"` that were reported and at least one, or those named.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", expecting = "use \"all\" or a list of check names")]
enum RequiredChecks {
    All,
    #[serde(untagged)]
    Named(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

/// A check run or a commit status.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    pub name: String,
    pub state: CheckState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CheckState {
    Passing,
    Pending,
    Failing,
}

impl CheckState {
    /// From a check run's `status` and `conclusion`.
    pub fn of_run(status: &str, conclusion: Option<&str>) -> Self {
        match (status, conclusion) {
            ("completed", Some("success" | "neutral" | "skipped")) => Self::Passing,
            ("completed", _) => Self::Failing,
            _ => Self::Pending,
        }
    }

    /// From a commit status's `state`.
    pub fn of_status(state: &str) -> Self {
        match state {
            "success" => Self::Passing,
            "pending" => Self::Pending,
            _ => Self::Failing,
        }
    }
}

impl MergePolicy {
    /// The method to merge with, given the one that the call asked for.
    pub fn method(&self, requested: Option<MergeMethod>) -> Result<MergeMethod, Violation> {
        let method = requested.unwrap_or(self.methods[0]);
        if self.methods.contains(&method) {
            return Ok(method);
        }
        Err(Violation::MethodNotAllowed { method, allowed: self.methods.clone() })
    }

    /// Whether the thread may merge `head`. `owned` is the journal's record of the pull request's
    /// branch, and must be `None` for a fork's, whatever it is called.
    pub fn check_source(
        &self,
        thread: ThreadId,
        owned: Option<&OwnedBranch>,
        branch: &BranchName,
        head: &CommitSha,
    ) -> Result<(), Violation> {
        match owned.filter(|owned| owned.thread == thread && owned.name == branch.as_str()) {
            Some(owned) => check_ownership(thread, branch, Some(owned), Some(head)),
            None if self.allow_unowned => Ok(()),
            None => Err(Violation::UnownedMerge),
        }
    }

    /// Whether [`check_checks`](Self::check_checks) can refuse anything.
    pub fn requires_checks(&self) -> bool {
        self.required_checks != RequiredChecks::Named(Vec::new())
    }

    /// `checks` are all of the head commit's latest check runs and statuses.
    pub fn check_checks(&self, checks: &[Check]) -> Result<(), Violation> {
        let named = match &self.required_checks {
            RequiredChecks::All if checks.is_empty() => return Err(Violation::NoChecks),
            RequiredChecks::All => None,
            RequiredChecks::Named(names) => Some(names),
        };
        let names_in = |state| {
            let required = |check: &&Check| named.is_none_or(|names| names.contains(&check.name));
            let matching = checks.iter().filter(required).filter(move |check| check.state == state);
            matching.map(|check| check.name.clone())
        };
        let is_unreported = |name: &&String| checks.iter().all(|check| check.name != **name);
        let unreported = named.into_iter().flatten().filter(is_unreported).cloned();
        let failing: Vec<_> = names_in(CheckState::Failing).collect();
        let pending: Vec<_> = names_in(CheckState::Pending).chain(unreported).collect();
        if failing.is_empty() && pending.is_empty() {
            return Ok(());
        }
        Err(Violation::ChecksNotPassing { failing, pending })
    }
}

impl Default for MergePolicy {
    fn default() -> Self {
        Self {
            required_checks: RequiredChecks::All,
            methods: vec![MergeMethod::Merge, MergeMethod::Squash, MergeMethod::Rebase],
            allow_unowned: false,
        }
    }
}

fn at_least_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<MergeMethod>, D::Error> {
    let methods = Vec::deserialize(deserializer)?;
    if methods.is_empty() {
        return Err(de::Error::custom("name at least one method, or block the merge tool"));
    }
    Ok(methods)
}

#[cfg(test)]
mod tests;
