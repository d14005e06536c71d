use std::time::Duration;

use novo_replies::{ErrorCode, ToolError};
use novo_workspaces::{Cut, Redactor, SandboxError, WorkspaceError};

use crate::{CommitSha, Violation, quote};

/// Why a checkout, a status or a push failed. No variant holds a credential.
#[derive(Debug, Clone, thiserror::Error)]
pub enum GitError {
    #[error(transparent)]
    Violation(#[from] Violation),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    /// No token could be had.
    #[error(transparent)]
    Credential(ToolError),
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
        "the checkout has no local branch of that name, and HEAD has left the branch that was last \
         pushed under it. Say which commit to publish with `git branch NAME COMMIT`, then push again"
    )]
    OtherWork,
    #[error("git failed in the workspace: {}. Repair the checkout or remove it", quote::message(.0))]
    Step(String),
    #[error(
        "the commits could not be read from the workspace: {}. Check them with `git fsck`",
        quote::message(.0)
    )]
    BadExport(String),
    #[error(
        "{} has {size} bytes, and the limit is {limit}. Take it out of every commit",
        quote::names([path])
    )]
    FileTooLarge { path: String, size: u64, limit: u64 },
    #[error("{0}")]
    Limit(String),

    #[error(
        "GitHub has no such branch, tag or commit as `{0}`. Pass a name as github_list_branches \
         shows it, or a full SHA"
    )]
    NoSuchRef(String),
    #[error("the pull request's head is {actual}, not {expected}. Read it again, then retry")]
    PullRequestMoved { expected: CommitSha, actual: CommitSha },
    #[error("GitHub redirected, so the repository was renamed or moved. Sync the connection")]
    Redirected,
    #[error("GitHub answered {status}: {}. Test or sync the connection", quote::message(message))]
    Denied { status: u16, message: String },
    /// The server understood the fetch or the push, and said no.
    #[error("GitHub refused: {}", quote::message(.0))]
    Rejected(String),
    #[error("GitHub's rate limit is reached. Try again in {} s", retry_after.as_secs())]
    RateLimited { retry_after: Duration },
    #[error("GitHub is unavailable: {}. Try again shortly", quote::message(.0))]
    Unavailable(String),
    /// The cause is logged, since it can name the gateway's own files.
    #[error("git failed on the gateway. Try again; if it lasts, the operator should read the log")]
    Host,
}

impl GitError {
    /// Hides secrets in whatever quotes the workspace, before a message escapes or shortens it.
    pub(crate) fn redacted(mut self, redactor: &Redactor) -> Self {
        if let Self::LocalWork(quoted)
        | Self::Step(quoted)
        | Self::BadExport(quoted)
        | Self::Rejected(quoted)
        | Self::FileTooLarge { path: quoted, .. }
        | Self::Violation(Violation::PathProtected(quoted) | Violation::LfsPointer(quoted))
        | Self::Workspace(WorkspaceError::Sandbox(
            SandboxError::Refused(quoted) | SandboxError::Lost(quoted),
        )) = &mut self
        {
            redactor.hide_in(quoted, Cut::END);
        }
        self
    }
}

impl From<SandboxError> for GitError {
    fn from(error: SandboxError) -> Self {
        Self::Workspace(error.into())
    }
}

impl From<GitError> for ToolError {
    fn from(error: GitError) -> Self {
        let coded = |code| Self::new(code, &error);
        match &error {
            GitError::Violation(violation) => violation.clone().into(),
            GitError::Workspace(cause) => cause.clone().into(),
            GitError::Credential(cause) | GitError::Secrets(cause) => cause.clone(),
            GitError::NoCheckout
            | GitError::NoCommit
            | GitError::FolderTaken
            | GitError::DetachedWork
            | GitError::LocalWork(_)
            | GitError::OtherWork
            | GitError::Step(_)
            | GitError::BadExport(_) => coded(ErrorCode::ToolFailed),
            GitError::FileTooLarge { .. } | GitError::Limit(_) => coded(ErrorCode::LimitReached),
            GitError::NoSuchRef(_) | GitError::Denied { status: 404, .. } => {
                coded(ErrorCode::GithubNotFound)
            }
            GitError::PullRequestMoved { expected, actual } => {
                coded(ErrorCode::HeadMoved).with("expected", expected).with("actual", actual)
            }
            GitError::Redirected | GitError::Denied { .. } | GitError::Rejected(_) => {
                coded(ErrorCode::GithubRejected)
            }
            GitError::RateLimited { retry_after } => {
                coded(ErrorCode::GithubRateLimited).with("retryAfterSeconds", retry_after.as_secs())
            }
            GitError::Unavailable(_) => coded(ErrorCode::GithubUnavailable),
            GitError::Host => coded(ErrorCode::WorkspaceUnavailable),
        }
    }
}
