use std::time::Duration;

use novo_replies::{Cut, ErrorCode, Redactor, ToolError};

use crate::{CommitSha, Violation, quote};

/// Why a fetch or a push failed. No variant holds a credential.
#[derive(Debug, Clone, thiserror::Error)]
pub enum GitError {
    #[error(transparent)]
    Violation(#[from] Violation),
    /// No token could be had.
    #[error(transparent)]
    Credential(ToolError),
    /// A [`PackSource`](crate::PackSource) failed in a way of its own.
    #[error(transparent)]
    Source(ToolError),

    #[error(
        "the commits could not be read: {}. Check them with `git fsck`",
        quote::message(.0)
    )]
    BadPack(String),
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
    #[error("no branch, tag or pull request on GitHub leads to {0}. Fetch one of those by name")]
    NotOffered(CommitSha),
    /// The client asked for something that git cannot make, such as a history with no commit.
    #[error("git cannot answer that fetch: {}", quote::message(.0))]
    BadFetch(String),
    #[error("the pull request's head is {actual}, not {expected}. Read it again, then retry")]
    PullRequestMoved { expected: CommitSha, actual: CommitSha },
    #[error("GitHub redirected, so the repository was renamed or moved. Sync the connection")]
    Redirected,
    #[error("GitHub answered {status}: {}. Test or sync the connection", quote::message(message))]
    Denied { status: u16, message: String },
    /// The server understood the fetch or the push, and said no.
    #[error("GitHub refused: {}{}", quote::message(.0), advice(.0))]
    Rejected(String),
    #[error("GitHub's rate limit is reached. Try again in {} s", retry_after.as_secs())]
    RateLimited { retry_after: Duration },
    #[error("GitHub is unavailable: {}. Try again shortly", quote::message(.0))]
    Unavailable(String),
    /// The cause is logged, since it can name the gateway's own files.
    #[error("git failed on the gateway. Try again; if it lasts, the operator should read the log")]
    Host,
}

/// What to do about a refusal whose own words mislead.
fn advice(refusal: &str) -> &'static str {
    if refusal.contains("if workflow can be created or updated due to timeout") {
        ". GitHub ran out of time looking for changed workflow files, which happens in large \
         repositories. Push again. If it keeps failing, fetch the latest base branch and merge it first"
    } else if refusal.contains("to create or update workflow") {
        ". GitHub says this even if you did not change the file, once no other branch has your \
         version of it. Fetch the latest base branch, merge it or rebase onto it, and push again"
    } else {
        ""
    }
}

impl GitError {
    /// Hides secrets in whatever quotes a push, before a message escapes or shortens it.
    pub(crate) fn redacted(mut self, redactor: &Redactor) -> Self {
        if let Self::BadPack(quoted)
        | Self::Rejected(quoted)
        | Self::FileTooLarge { path: quoted, .. }
        | Self::Violation(
            Violation::PathProtected(quoted)
            | Violation::LfsPointer(quoted)
            | Violation::RawLfsFile(quoted),
        ) = &mut self
        {
            redactor.hide_in(quoted, Cut::END);
        }
        self
    }
}

impl From<GitError> for ToolError {
    fn from(error: GitError) -> Self {
        let coded = |code| Self::new(code, &error);
        match &error {
            GitError::Violation(violation) => violation.clone().into(),
            GitError::Credential(cause) | GitError::Source(cause) => cause.clone(),
            GitError::BadPack(_) | GitError::BadFetch(_) => coded(ErrorCode::ToolFailed),
            GitError::FileTooLarge { .. } | GitError::Limit(_) => coded(ErrorCode::LimitReached),
            GitError::NoSuchRef(_)
            | GitError::NotOffered(_)
            | GitError::Denied { status: 404, .. } => coded(ErrorCode::GithubNotFound),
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
