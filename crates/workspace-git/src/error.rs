use novo_git_boundary::{GitError, quote};
use novo_replies::{ErrorCode, ToolError};
use novo_workspaces::{SandboxError, WorkspaceError};

/// Why work on a checkout failed. What it quotes from the workspace has had its secrets hidden.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CheckoutError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    /// The workspace's secrets could not be read, so they could not be hidden either.
    #[error(transparent)]
    Secrets(ToolError),

    #[error("the repository is not checked out in this thread's workspace. Run github_checkout")]
    NoCheckout,
    #[error("the checkout has no commit yet. Run `git add` and `git commit` first")]
    NoCommit,
    #[error(
        "the workspace's folder of the repository's name holds something else. Move it away, then \
         check out again"
    )]
    FolderTaken,
    #[error(
        "the checkout has commits that are on no branch, and they would be lost. Keep them with \
         `git switch -c NAME`, then check out again"
    )]
    DetachedWork,
    #[error(
        "git would not switch, and local work is untouched: {}. Commit or stash that work, then \
         check out again",
        quote::message(.0)
    )]
    LocalWork(String),
    #[error(
        "the checkout has no local branch of that name, and HEAD is on other work than was last \
         pushed under it. Say which commit to publish with `git branch NAME COMMIT`, then push again"
    )]
    OtherWork,
    #[error(
        "no checkout has a submodule in that folder. Name it from the shell's starting folder, as \
         in `app/vendor/lib`"
    )]
    NoSubmodule,
    #[error(
        "that folder is the submodule of another repository. Give that one as `repository`. If it \
         has a new name, also give the pinned commit as `ref`"
    )]
    OtherSubmodule,
    #[error("git failed in the workspace: {}. Repair the checkout or remove it", quote::message(.0))]
    Step(String),
}

impl From<SandboxError> for CheckoutError {
    fn from(error: SandboxError) -> Self {
        Self::Workspace(error.into())
    }
}

impl From<CheckoutError> for ToolError {
    fn from(error: CheckoutError) -> Self {
        match error {
            CheckoutError::Git(cause) => cause.into(),
            CheckoutError::Workspace(cause) => cause.into(),
            CheckoutError::Secrets(cause) => cause,
            CheckoutError::NoSubmodule | CheckoutError::OtherSubmodule => {
                Self::invalid_input("submodule", error)
            }
            CheckoutError::NoCheckout
            | CheckoutError::NoCommit
            | CheckoutError::FolderTaken
            | CheckoutError::DetachedWork
            | CheckoutError::LocalWork(_)
            | CheckoutError::OtherWork
            | CheckoutError::Step(_) => Self::new(ErrorCode::ToolFailed, error),
        }
    }
}
