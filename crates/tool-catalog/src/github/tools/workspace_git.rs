//! Git between GitHub and the thread's workspace. No credential enters the workspace.

pub(in crate::github) mod checkout;
mod completion;
pub(in crate::github) mod push;
mod status;

use novo_git_boundary::{CommitSha, GitBoundary, GitContext};
use novo_grants::{Permission::Contents, Permissions};
use novo_tools::{ToolError, visible};
use novo_workspace_git::{ThreadCheckout, WorkspaceGit};

use crate::github::{catalog::Entry, context::Github};

/// For a name that the workspace chose, such as its checkout's folder.
const MAX_NAME_BYTES: usize = 255;

pub(super) fn tools() -> Vec<Entry> {
    let entries = [
        Entry::read::<checkout::Checkout, _>(),
        Entry::read::<checkout::CheckoutPullRequest, _>(),
        Entry::read::<status::Status, _>(),
        push::entry(),
    ];
    entries.map(|entry| Entry { needs_managed_workspace: true, ..entry }).into()
}

impl Github {
    fn git(&self) -> &WorkspaceGit {
        &self.access.services.git
    }

    fn git_boundary(&self) -> &GitBoundary {
        self.git().boundary()
    }

    fn git_context(&self) -> Result<GitContext<'_>, ToolError> {
        Ok(GitContext {
            thread: self.call.thread,
            repository: &self.target,
            permit: self.permit(Permissions::read(Contents))?,
            policy: self.policy(),
        })
    }

    fn checkout(&self) -> Result<ThreadCheckout<'_>, ToolError> {
        Ok(ThreadCheckout {
            context: self.git_context()?,
            workspace: &self.access.workspace,
            submodule: None,
        })
    }
}

/// Where a checkout's HEAD is, in words.
fn position(branch: Option<&str>, sha: Option<&CommitSha>) -> String {
    let branch = branch.map(|branch| visible(branch, MAX_NAME_BYTES));
    let branch = branch.map_or("on no branch".into(), |branch| format!("on branch `{branch}`"));
    sha.map_or_else(|| format!("{branch}, with no commit yet"), |sha| format!("{branch} at {sha}"))
}
