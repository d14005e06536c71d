//! Connections as the API shows them.

use novo_grants::{Login, RepositoryName};
use novo_primitives::{ConnectionId, Metadata, Name, ObjectTag, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{AccountKind, ConnectionRecord, record::Step};

const LINK_EXPIRED: &str =
    "the authorization link has expired. Repair the connection to get a new one";

/// Binds an organization to an installation of the GitHub App.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "github_connection", rename_all = "camelCase")]
#[schemars(rename = "GithubConnection", transform = ObjectTag("github_connection"))]
pub struct GithubConnection {
    pub id: ConnectionId,
    pub name: Name,
    pub status: Status,
    /// Why agents cannot use it, and what to do next.
    pub status_reason: Option<String>,
    /// The cause in `statusReason`, for programs. Left out while agents can use it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
    /// True once the authorization of the person who connected is gone, and left out otherwise.
    /// `access` cannot widen until a repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorization_lapsed: Option<bool>,
    /// When the link that is out expires. Left out if none still works.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_link_expires_at: Option<Timestamp>,
    /// An admin's switch. While it is off, no agent can use the connection, whatever its status.
    pub enabled: bool,
    /// Where the App is installed.
    pub account: Option<AccountSummary>,
    pub access: Access,
    /// Whether it is ready, enabled and grants a repository.
    pub supports_repository_tools: bool,
    /// Whether it is ready, enabled and `access.account` is on.
    pub supports_account_tools: bool,
    pub last_synced_at: Option<Timestamp>,
    pub metadata: Metadata,
    /// Rises with each update and each change of `access`.
    pub config_version: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "GithubConnectionStatus")]
pub enum Status {
    /// Nobody has completed the authorization link yet.
    Pending,
    /// An owner of the GitHub organization must approve the installation.
    ActionRequired,
    /// Agents can use it.
    Ready,
    /// The App was uninstalled or suspended, or account access lost its user grant.
    Revoked,
    /// The authorization failed. Repair it with a new link.
    Error,
}

/// Why agents cannot use a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "GithubConnectionProblem")]
pub enum Problem {
    SwitchedOff,
    Suspended,
    Uninstalled,
    AuthorizationLapsed,
    NotInstalled,
    LinkExpired,
    AwaitingOwner,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "GithubAccount")]
pub struct AccountSummary {
    pub login: Login,
    #[serde(rename = "type")]
    pub kind: AccountKind,
}

/// What a connection grants to agents.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "GithubAccess")]
pub struct Access {
    /// In alphabetical order.
    pub repositories: Vec<RepositoryName>,
    /// Where repositories may be created or forked to.
    pub owners: Vec<Login>,
    /// Whether tools may act as the person who authorized the connection.
    pub account: bool,
}

/// How far a connection's latest authorization has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "github_authorization", rename_all = "camelCase")]
#[schemars(rename = "GithubAuthorization", transform = ObjectTag("github_authorization"))]
pub struct AuthorizationProgress {
    /// The connection's id.
    pub id: ConnectionId,
    pub status: AuthorizationStatus,
    /// What went wrong, or what to do next.
    pub status_reason: Option<String>,
    pub expires_at: Timestamp,
    pub connection: GithubConnection,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthorizationStatus {
    Pending,
    ActionRequired,
    Completed,
    Expired,
    Failed,
}

/// The key of alphabetical order.
pub(crate) fn sort_key(name: &RepositoryName) -> String {
    name.as_str().to_ascii_lowercase()
}

impl ConnectionRecord {
    pub(crate) fn access(&self) -> Access {
        self.binding.as_ref().map_or_else(Access::default, |binding| {
            let mut repositories: Vec<_> =
                binding.repositories.iter().map(|each| each.name.clone()).collect();
            repositories.sort_by_cached_key(sort_key);
            Access { repositories, owners: binding.owners.clone(), account: binding.account_access }
        })
    }

    pub(crate) fn resource(&self, now: Timestamp) -> GithubConnection {
        let status = self.status();
        let problem = self.problem(now);
        let has_expired = problem == Some(Problem::LinkExpired);
        let status_reason =
            if has_expired { Some(LINK_EXPIRED.into()) } else { self.usable().err() };
        let is_usable = status_reason.is_none();
        let access = self.access();
        GithubConnection {
            id: self.reference.id,
            name: self.name.clone(),
            status,
            status_reason,
            problem,
            authorization_lapsed: (self.binding.is_some() && !self.has_user_grant())
                .then_some(true),
            open_link_expires_at: self.authorization.open_until(now),
            enabled: self.enabled,
            account: self.binding.as_ref().map(|binding| AccountSummary {
                login: binding.account.login.clone(),
                kind: binding.account.kind,
            }),
            supports_repository_tools: is_usable && !access.repositories.is_empty(),
            supports_account_tools: is_usable && access.account,
            access,
            last_synced_at: self.last_synced_at,
            metadata: self.metadata.clone(),
            config_version: self.config_version,
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }

    pub(crate) fn progress(&self, now: Timestamp) -> AuthorizationProgress {
        let connection = self.resource(now);
        let expires_at = self.authorization.expires_at;
        let (status, status_reason) = match &self.authorization.step {
            Step::Completed => (AuthorizationStatus::Completed, None),
            Step::Failed { reason } => (AuthorizationStatus::Failed, Some(reason.clone())),
            // An owner may take days, so this outlasts the links.
            Step::AwaitingOwner => {
                (AuthorizationStatus::ActionRequired, connection.status_reason.clone())
            }
            _ if expires_at <= now => (AuthorizationStatus::Expired, Some(LINK_EXPIRED.into())),
            _ => (AuthorizationStatus::Pending, None),
        };
        AuthorizationProgress { id: connection.id, status, status_reason, expires_at, connection }
    }
}
