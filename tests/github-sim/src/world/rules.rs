//! What GitHub demands of a change to a ref, by whichever route it comes.

use super::{Caller, World};
use crate::git::Git;

const WORKFLOWS: &str = ".github/workflows/";

/// The texts are the reasons in a push's report.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Violation {
    #[error("protected branch hook declined")]
    Protected,
    #[error(
        "push declined due to repository rule violations: commits must have verified signatures"
    )]
    Unsigned,
    #[error(
        "refusing to allow a GitHub App to create or update workflow `{0}` without `workflows` permission"
    )]
    Workflow(String),
}

impl World {
    /// Judges a commit that GitHub itself would make.
    pub(crate) fn check_commit<'a>(
        &self,
        caller: &Caller,
        repo: u64,
        branch: &str,
        mut paths: impl Iterator<Item = &'a str>,
    ) -> Result<(), Violation> {
        if self.repo(repo).protected_branches.contains(branch) {
            return Err(Violation::Protected);
        }
        let workflow = paths.find(|path| {
            path.starts_with(WORKFLOWS) && !self.grants(caller, repo, "workflows:write")
        });
        workflow.map_or(Ok(()), |path| Err(Violation::Workflow(path.into())))
    }

    /// Judges pointing a ref at `new`, or deleting it. `git` can read any objects that came along.
    pub(crate) fn check_ref_update(
        &self,
        caller: &Caller,
        repo: u64,
        git: &Git,
        name: &str,
        new: Option<&str>,
    ) -> Result<(), Violation> {
        let branch = name.strip_prefix("refs/heads/").unwrap_or_default();
        let new = new.and_then(|new| git.resolve(new));
        let workflows =
            new.as_ref().map(|new| changed_workflows(git, name, new)).unwrap_or_default();
        self.check_commit(caller, repo, branch, workflows.iter().map(String::as_str))?;
        if let Some(new) = new.filter(|_| self.repo(repo).requires_signatures) {
            let commits = git
                .text(&["rev-list", "--header", &new, "--not", "--branches"])
                .unwrap_or_default();
            let mut headers =
                commits.split_terminator('\0').filter_map(|commit| commit.split("\n\n").next());
            if !headers.all(|header| header.contains("\ngpgsig ")) {
                return Err(Violation::Unsigned);
            }
        }
        Ok(())
    }
}

/// The workflow files that the update removes, and those that no branch has with the same content.
/// So a ref whose workflows are merely out of date counts as changing them.
fn changed_workflows(git: &Git, name: &str, new: &str) -> Vec<String> {
    let workflows_at = |commit: &str| -> Vec<_> {
        git.list(&["-r", commit, "--", WORKFLOWS])
            .into_iter()
            .map(|entry| (entry.path, entry.sha))
            .collect()
    };
    let mut unknown = workflows_at(new);
    let mut removed = workflows_at(name);
    removed.retain(|(path, _)| unknown.iter().all(|(kept, _)| kept != path));
    for (_, tip) in git.refs("refs/heads") {
        if unknown.is_empty() {
            break;
        }
        let known = workflows_at(&tip);
        unknown.retain(|file| !known.contains(file));
    }
    unknown.into_iter().chain(removed).map(|(path, _)| path).collect()
}
