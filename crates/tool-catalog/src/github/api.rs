use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use novo_grants::{Grant, Permit, Refusal};
use novo_journal::Claim;
use novo_primitives::{AgentId, Timestamp};
use novo_tools::{ErrorCode, ToolError, visible};
use serde::Deserialize;

use super::{ReadRequest, WriteRequest};

const MAX_QUOTED_BYTES: usize = 600;

/// Sends a request on a token that is narrowed to a permit.
#[async_trait]
pub trait GithubApi: Send + Sync {
    /// May retry, since a read changes nothing. Any status but 2xx is an error. A GraphQL query
    /// that has a `repository` field must select its `databaseId`, which is held to the permit.
    async fn read(&self, permit: &Permit, request: &ReadRequest) -> Result<Response, GithubError>;

    /// Gets the token and waits for the agent's share of the installation's pace, so that the
    /// write can go at once. One that `creates` something has an hourly limit as well.
    async fn ready_write(
        &self,
        permit: &Permit,
        agent: AgentId,
        creates: bool,
    ) -> Result<Box<dyn GithubWrite>, GithubError>;

    /// Waits for the same pace on behalf of a write that goes another way, such as a push.
    async fn pace_write(&self, permit: &Permit, agent: AgentId) -> Result<(), GithubError>;

    /// Fails unless the permit's person, if it has one, has the role that it needs.
    async fn confirm_person(&self, permit: &Permit) -> Result<(), GithubError>;

    /// The part of a grant that its person can read.
    async fn within_reach(&self, grant: &Grant) -> Result<Grant, GithubError>;

    /// Asks GitHub whether the permit's public repositories are still public. A read does so itself.
    async fn check_visibility(&self, permit: &Permit) -> Result<(), GithubError>;

    /// Whether GitHub has lately shown one of the permit's public repositories to be private.
    /// It sends nothing.
    fn has_turned_private(&self, permit: &Permit) -> bool;

    /// The author that GitHub shows on the App's writes: `SLUG[bot]`.
    async fn bot_login(&self) -> Result<String, GithubError>;
}

#[async_trait]
pub trait GithubWrite: Send {
    /// Sends again only after an answer that proves that nothing was applied, and only while the
    /// claim [may send](Claim::may_send).
    async fn send(
        self: Box<Self>,
        claim: &Claim,
        request: &WriteRequest,
    ) -> Result<Response, WriteFailure>;
}

/// A 2xx reply.
#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub body: Bytes,
    /// Whether `Link` names a next page. The link itself is never followed: callers count pages,
    /// so no token can be led elsewhere.
    pub has_next_page: bool,
    /// The link's `after`, for a list whose pages GitHub does not let us count.
    pub next_after: Option<String>,
    /// GitHub's clock, from `Date`.
    pub date: Option<Timestamp>,
}

impl Response {
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, GithubError> {
        // The parser's own message can quote the body, so only the place is reported.
        let unreadable = |at: usize| {
            GithubError::Unavailable(format!("its reply was unreadable at column {at}"))
        };
        // One check of the whole is quicker than the parser's check of each string.
        let text = str::from_utf8(&self.body).map_err(|error| unreadable(error.valid_up_to()))?;
        serde_json::from_str(text).map_err(|error| unreadable(error.column()))
    }
}

/// Why GitHub did not do something. No variant holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GithubError {
    /// A 4xx, with GitHub's message and those of its `errors`.
    #[error("GitHub answered {status}: {}", visible(message, MAX_QUOTED_BYTES))]
    Rejected { status: u16, message: String },
    #[error("GitHub's rate limit is reached. Try again in {} s", retry_after.as_secs().max(1))]
    RateLimited { retry_after: Duration },
    #[error("GitHub is unavailable: {0}. Try again shortly")]
    Unavailable(String),
    /// A redirect to somewhere that the permit does not cover.
    #[error("it has moved out of this repository, so it is outside the grant")]
    MovedOutOfGrant,
    #[error("GitHub's reply is over the limit of {limit} bytes. Ask for less")]
    TooLarge { limit: usize },
    /// No token could be had.
    #[error("{}", .0.message)]
    NoToken(ToolError),
}

/// A write that did not return a 2xx reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WriteFailure {
    /// It was never sent, or GitHub refused it.
    NotApplied(GithubError),
    /// It may have arrived. The text says what was seen.
    Unknown(String),
}

impl GithubError {
    pub fn status(&self) -> Option<u16> {
        if let Self::Rejected { status, .. } = self { Some(*status) } else { None }
    }
}

impl From<GithubError> for ToolError {
    fn from(error: GithubError) -> Self {
        let coded = |code| Self::new(code, &error);
        match &error {
            GithubError::Rejected { status: status @ (404 | 410), .. } => {
                let message = format!("{error}. Check the number, path or ref");
                Self::new(ErrorCode::GithubNotFound, message).with("status", status)
            }
            GithubError::Rejected { status, .. } => {
                coded(ErrorCode::GithubRejected).with("status", status)
            }
            GithubError::RateLimited { retry_after } => coded(ErrorCode::GithubRateLimited)
                .with("retryAfterSeconds", retry_after.as_secs().max(1)),
            GithubError::Unavailable(_) => coded(ErrorCode::GithubUnavailable),
            GithubError::MovedOutOfGrant => coded(ErrorCode::RepositoryNotGranted),
            GithubError::TooLarge { .. } => coded(ErrorCode::LimitReached),
            GithubError::NoToken(cause) => cause.clone(),
        }
    }
}

/// A grant's refusal as a tool reports it.
pub fn refused(refusal: Refusal) -> ToolError {
    let code = match refusal {
        Refusal::RepositoryNotNamed => return ToolError::invalid_input("repository", refusal),
        Refusal::RepositoryNotGranted(_) | Refusal::NoRepository | Refusal::OwnerNotGranted(_) => {
            ErrorCode::RepositoryNotGranted
        }
        Refusal::PermissionMissing(_) | Refusal::NoAccountAccess | Refusal::AnothersAccount => {
            ErrorCode::ToolNotAvailable
        }
    };
    ToolError::new(code, refusal)
}
