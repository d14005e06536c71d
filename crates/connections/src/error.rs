use novo_grants::{Login, RepositoryName, RepositoryRole};
use novo_primitives::{AgentId, InvalidField, StoreError, Timestamp};
use novo_replies::{ErrorCode, ToolError};

use crate::AppError;

const NO_APP: &str = "no GitHub App is set up. The operator can create one in the console, \
    or set NOVO_GITHUB_APP_ID, NOVO_GITHUB_APP_SLUG, NOVO_GITHUB_CLIENT_ID, \
    NOVO_GITHUB_CLIENT_SECRET and NOVO_GITHUB_PRIVATE_KEY_FILE";

/// Why a management call failed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ConnectionError {
    #[error("{NO_APP}")]
    NoApp,
    #[error("no such GitHub connection. List the connections to find its id")]
    NotFound,
    #[error(transparent)]
    Invalid(#[from] InvalidField),
    #[error("the connection has changed since it was read. Read it again, then retry")]
    Stale { config_version: u32 },
    #[error("agents use this connection. Delete them or point them at another one first")]
    InUse(Vec<AgentId>),
    #[error(
        "`access.repositories`: leave out {}. A repository can be granted only if the installation selects it and the person who authorized the connection can push to it",
        .0.iter().map(RepositoryName::as_str).collect::<Vec<_>>().join(", ")
    )]
    NotGrantable(Vec<RepositoryName>),
    #[error(
        "widening access needs the person's authorization, which has lapsed. Repair the connection first"
    )]
    ReauthorizationRequired,
    #[error("an earlier link of this connection still works, and a new one would end it")]
    LinkOpen { expires_at: Timestamp },
    #[error("{0}")]
    NotReady(String),
    #[error("the webhook's signature is missing or wrong. Check NOVO_GITHUB_WEBHOOK_SECRET")]
    BadSignature,
    #[error(transparent)]
    Github(AppError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Why there is no token for a permit.
#[derive(Debug, Clone, thiserror::Error)]
pub enum TokenError {
    #[error("{NO_APP}")]
    NoApp,
    #[error(transparent)]
    Github(#[from] AppError),
    #[error(
        "the agent works for {login}, who has {} in {repository} on GitHub, and this needs the role {needed}. An admin of the repository can give them that",
        .held.map_or("no role".to_owned(), |held| format!("the role {held}"))
    )]
    BeyondPerson {
        login: Login,
        repository: RepositoryName,
        held: Option<RepositoryRole>,
        needed: RepositoryRole,
    },
    /// Agents read this, so it leaves out the database's own words.
    #[error("the gateway's database failed. Try again shortly")]
    Store(#[from] StoreError),
}

impl From<TokenError> for ToolError {
    fn from(error: TokenError) -> Self {
        let coded = |code| Self::new(code, &error);
        match &error {
            TokenError::Github(AppError::RateLimited { retry_after }) => {
                coded(ErrorCode::GithubRateLimited)
                    .with("retryAfterSeconds", retry_after.as_secs().max(1))
            }
            TokenError::Github(AppError::Unavailable(_)) => coded(ErrorCode::GithubUnavailable),
            // These leave the connection ready. Each gets the code of the calls after the sync.
            TokenError::Github(AppError::RepositoryGone | AppError::NameTaken(_)) => {
                coded(ErrorCode::RepositoryNotGranted)
            }
            TokenError::BeyondPerson { .. } => coded(ErrorCode::RepositoryNotGranted),
            TokenError::Github(AppError::PermissionMissing) => coded(ErrorCode::ToolNotAvailable),
            TokenError::NoApp | TokenError::Github(_) => coded(ErrorCode::ConnectionNotReady),
            TokenError::Store(_) => coded(ErrorCode::StorageUnavailable),
        }
    }
}

impl From<AppError> for ConnectionError {
    fn from(error: AppError) -> Self {
        match error {
            AppError::Unauthorized => Self::ReauthorizationRequired,
            AppError::Suspended | AppError::Uninstalled => Self::NotReady(error.to_string()),
            other => Self::Github(other),
        }
    }
}

impl From<TokenError> for ConnectionError {
    fn from(error: TokenError) -> Self {
        match error {
            TokenError::NoApp => Self::NoApp,
            TokenError::Github(error) => error.into(),
            TokenError::BeyondPerson { .. } => Self::NotReady(error.to_string()),
            TokenError::Store(error) => error.into(),
        }
    }
}
