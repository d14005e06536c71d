//! An agent's `capabilities.github.git`.

use novo_grants::{Permission, Permissions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    BranchName, MergePolicy, Violation,
    paths::{ProtectedPaths, is_workflow},
};

/// Which branches and files an agent may write, and what it may merge.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct GitPolicy {
    /// What the name of every branch that the agent writes starts with.
    #[schemars(with = "String")]
    branch_prefix: BranchPrefix,
    /// The branches that pull requests may target. If empty, the repository's default branch.
    base_branches: Vec<BranchName>,
    /// Files that the agent may not change, as `.gitignore` patterns that match without case.
    #[schemars(with = "Vec<String>")]
    protected_paths: ProtectedPaths,
    merge: MergePolicy,
}

impl GitPolicy {
    pub fn branch_prefix(&self) -> &str {
        &self.branch_prefix.0
    }

    pub fn base_branches(&self) -> &[BranchName] {
        &self.base_branches
    }

    pub fn merge(&self) -> &MergePolicy {
        &self.merge
    }

    /// The part of [`check_branch`](Self::check_branch) that needs no fact from GitHub.
    pub fn writable_branch(&self, name: &str) -> Result<BranchName, Violation> {
        let (branch, prefix) = (self.takeable_branch(name)?, self.branch_prefix());
        if name.strip_prefix(prefix).is_none_or(str::is_empty) {
            return Err(Violation::OutsidePrefix { branch, prefix: prefix.to_owned() });
        }
        Ok(branch)
    }

    /// [`writable_branch`](Self::writable_branch), whatever its prefix.
    pub fn takeable_branch(&self, name: &str) -> Result<BranchName, Violation> {
        if name.starts_with("refs/") && !name.starts_with("refs/heads/") {
            return Err(Violation::NotABranch(name.to_owned()));
        }
        let branch: BranchName = name.parse()?;
        // An approver must be able to tell the name from every other.
        if !name.chars().all(|c| c.is_ascii_graphic() || c.is_alphanumeric()) {
            return Err(Violation::UnreadableBranch);
        }
        if self.base_branches.iter().any(|base| base.equals_without_case(&branch)) {
            return Err(Violation::BaseBranch(branch));
        }
        Ok(branch)
    }

    /// Whether a branch of this name may be written at all, whoever owns it.
    pub fn check_branch(&self, branch: &BranchName, default: &BranchName) -> Result<(), Violation> {
        self.writable_branch(branch.as_str())?;
        self.check_not_base(branch, default)
    }

    /// What holds even for a branch that is taken over.
    pub fn check_not_base(
        &self,
        branch: &BranchName,
        default: &BranchName,
    ) -> Result<(), Violation> {
        self.takeable_branch(branch.as_str())?;
        if branch.equals_without_case(default) {
            return Err(Violation::BaseBranch(branch.clone()));
        }
        Ok(())
    }

    /// The base of a pull request that names none.
    pub fn default_base<'a>(&'a self, default: &'a BranchName) -> &'a BranchName {
        let bases = &self.base_branches;
        bases.first().filter(|_| !bases.contains(default)).unwrap_or(default)
    }

    /// Whether a pull request may target `base`.
    pub fn check_base(&self, base: &BranchName, default: &BranchName) -> Result<(), Violation> {
        let allowed = match self.base_branches.as_slice() {
            [] => std::slice::from_ref(default),
            bases => bases,
        };
        if allowed.contains(base) {
            return Ok(());
        }
        Err(Violation::BaseNotAllowed { base: base.clone(), allowed: allowed.to_vec() })
    }

    /// Whether these files may be changed. Returns the permissions that changing them takes.
    pub fn check_paths<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<Permissions, Violation> {
        paths.into_iter().try_fold(Permissions::write(Permission::Contents), |needed, path| {
            if self.protected_paths.covers(path) {
                return Err(Violation::PathProtected(path.to_owned()));
            }
            Ok(if is_workflow(path) { needed.and_write(Permission::Workflows) } else { needed })
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct BranchPrefix(String);

impl Default for BranchPrefix {
    fn default() -> Self {
        Self("novo/".to_owned())
    }
}

impl TryFrom<String> for BranchPrefix {
    type Error = &'static str;

    fn try_from(prefix: String) -> Result<Self, &'static str> {
        if prefix.is_empty() || format!("{prefix}x").parse::<BranchName>().is_err() {
            return Err("expected the start of a branch name, such as `novo/`");
        }
        Ok(Self(prefix))
    }
}

#[cfg(test)]
mod tests;
