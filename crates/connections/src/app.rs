//! What connections need from GitHub.

use std::time::Duration;

use async_trait::async_trait;
use novo_grants::{
    GithubUser, InstallationId, Login, Permissions, Repository, RepositoryId, RepositoryRole,
};
use novo_primitives::{SecretString, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Token, TokenScope};

/// One GitHub App. Every list is whole: a list that cannot be read to its end is an error.
#[async_trait]
pub trait GithubApp: Send + Sync {
    async fn slug(&self) -> Result<String, AppError>;

    /// The address by which GitHub knows a commit to be the App's bot's. A host that shows nothing
    /// to strangers tells it only to a `token`.
    async fn commit_address(&self, token: Option<&Token>) -> Result<String, AppError>;

    /// Always asks GitHub, so it also proves the App's id and key.
    async fn registration(&self) -> Result<AppRegistration, AppError>;

    async fn install_url(&self, state: &SecretString) -> Result<Url, AppError>;

    fn oauth_url(&self, state: &SecretString, pkce_challenge: &str) -> Url;

    /// False for every body if the App has no webhook secret.
    fn verifies_webhook(&self, body: &[u8], signature_header: &str) -> bool;

    async fn installation(&self, id: InstallationId) -> Result<Installation, AppError>;

    async fn mint(&self, scope: &TokenScope) -> Result<Minted, AppError>;

    async fn revoke(&self, installation_token: &Token) -> Result<(), AppError>;

    /// The repositories that an installation token covers.
    async fn covered_repositories(&self, token: &Token) -> Result<Vec<Repository>, AppError>;

    /// Reads the repository, and checks that its name still leads to its id.
    async fn probe(&self, token: &Token, repository: &Repository) -> Result<(), AppError>;

    /// The role of the user with this id, whatever their login is by now. In a public repository
    /// it is at least that of a reader.
    async fn role(
        &self,
        token: &Token,
        repository: &Repository,
        user: &GithubUser,
    ) -> Result<Option<RepositoryRole>, AppError>;

    async fn exchange_code(
        &self,
        code: &str,
        pkce_verifier: Option<&SecretString>,
    ) -> Result<UserTokens, AppError>;

    /// Sent at most once, since one use kills the refresh token and its access token.
    async fn refresh(&self, refresh_token: &SecretString) -> Result<UserTokens, AppError>;

    async fn person(&self, user_token: &Token) -> Result<Account, AppError>;

    /// Also ends its refresh token. The person's other tokens stay.
    async fn revoke_user_token(&self, user_token: &Token) -> Result<(), AppError>;

    /// None if GitHub shows no such account to this token, or without one to anybody.
    async fn account_named(
        &self,
        token: Option<&Token>,
        login: &Login,
    ) -> Result<Option<Account>, AppError>;

    /// The installations of which the person can read at least one repository.
    async fn visible_installations(
        &self,
        user_token: &Token,
    ) -> Result<Vec<Installation>, AppError>;

    /// The installation's repositories that the person can push to.
    async fn pushable_repositories(
        &self,
        user_token: &Token,
        installation: InstallationId,
    ) -> Result<Vec<Repository>, AppError>;
}

/// The App as GitHub has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AppRegistration {
    pub slug: String,
    /// What it asks for. An installation may not have accepted all of it.
    pub permissions: Permissions,
    /// When GitHub answered, by its own clock.
    pub githubs_time: Option<Timestamp>,
}

/// A user or an organization on GitHub.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub id: u64,
    pub login: Login,
    #[serde(rename = "type")]
    pub kind: AccountKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AccountKind {
    User,
    Organization,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub id: InstallationId,
    pub account: Account,
    /// What its owner has accepted.
    pub permissions: Permissions,
    pub is_suspended: bool,
}

/// An installation token, and the scope that GitHub says it has.
#[derive(Debug, Clone)]
pub struct Minted {
    pub secret: SecretString,
    pub lifetime: Duration,
    pub permissions: Permissions,
    /// None if the token is not narrowed to repositories.
    pub repositories: Option<Vec<Repository>>,
}

#[derive(Debug, Clone)]
pub struct UserTokens {
    pub access: SecretString,
    /// None, like `lifetime`, if the App's user tokens do not expire.
    pub refresh: Option<SecretString>,
    pub lifetime: Option<Duration>,
}

impl UserTokens {
    /// When to refresh: with a tenth of the lifetime left, so that no operation outlives a token.
    pub(crate) fn renew_at(&self, now: Timestamp) -> Option<Timestamp> {
        self.lifetime.map(|lifetime| now + lifetime - lifetime / 10)
    }
}

/// Why GitHub did not do something for the App. No variant holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AppError {
    #[error(
        "the App's installation is suspended. An owner can unsuspend it on GitHub; then sync the connection"
    )]
    Suspended,
    #[error(
        "the App was uninstalled on GitHub. An admin can repair the connection with a new link"
    )]
    Uninstalled,
    #[error(
        "the App's installation no longer selects the repository. An owner can select it on GitHub; then grant it again"
    )]
    RepositoryGone,
    #[error(
        "the name now belongs to another repository, with id {0}. Use the granted one's new name"
    )]
    NameTaken(RepositoryId),
    #[error(
        "the App's installation lacks a permission that this needs. An owner can accept it on GitHub; then sync the connection"
    )]
    PermissionMissing,
    /// A user token, a refresh token or a code is spent, expired or revoked.
    #[error(
        "GitHub no longer accepts the person's authorization. An admin can repair the connection with a new link"
    )]
    Unauthorized,
    #[error("GitHub's rate limit is reached. Try again in {} s", retry_after.as_secs().max(1))]
    RateLimited { retry_after: Duration },
    /// Trying again will not help. The text says what will.
    #[error("{0}")]
    Refused(String),
    #[error("GitHub is unavailable: {0}. Try again shortly")]
    Unavailable(String),
}
