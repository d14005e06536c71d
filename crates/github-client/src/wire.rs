//! The parts of GitHub's replies that the App uses.

use novo_connections::{self as connections, Account};
use novo_grants::{InstallationId, Permissions, RepositoryId, RepositoryName};
use novo_primitives::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

#[derive(Deserialize)]
pub(crate) struct AppPage {
    pub slug: String,
    pub html_url: Url,
}

#[derive(Deserialize)]
pub(crate) struct Registration {
    pub slug: String,
    pub permissions: Permissions,
}

#[derive(Deserialize)]
pub(crate) struct Installation {
    id: InstallationId,
    /// Null or an enterprise, for an installation that has no repositories of its own.
    #[serde(default)]
    account: Value,
    permissions: Option<Permissions>,
    suspended_at: Option<String>,
}

impl Installation {
    pub(crate) fn on_account(self) -> Option<connections::Installation> {
        Some(connections::Installation {
            id: self.id,
            account: Account::deserialize(self.account).ok()?,
            permissions: self.permissions.unwrap_or(Permissions::NONE),
            is_suspended: self.suspended_at.is_some(),
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Repository {
    pub id: RepositoryId,
    full_name: RepositoryName,
    private: bool,
    permissions: Option<Rights>,
}

#[derive(Deserialize)]
struct Rights {
    #[serde(default)]
    push: bool,
    #[serde(default)]
    admin: bool,
}

impl Repository {
    pub(crate) fn is_pushable(&self) -> bool {
        self.permissions.as_ref().is_some_and(|rights| rights.push || rights.admin)
    }
}

impl From<Repository> for novo_grants::Repository {
    fn from(repository: Repository) -> Self {
        Self { id: repository.id, name: repository.full_name, private: repository.private }
    }
}

#[derive(Deserialize)]
pub(crate) struct InstallationToken {
    pub token: String,
    pub expires_at: Timestamp,
    pub permissions: Permissions,
    pub repositories: Option<Vec<Repository>>,
}

/// Failures come in this shape too, and usually with status 200.
#[derive(Deserialize)]
pub(crate) struct OauthReply {
    pub access_token: Option<String>,
    pub refresh_token: Option<String>,
    pub expires_in: Option<u64>,
    pub error: Option<String>,
}
