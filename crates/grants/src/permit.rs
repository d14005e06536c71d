use std::fmt;

use novo_primitives::{ConnectionId, OrganizationId};
use serde::{Deserialize, Serialize};

use crate::{GithubUser, Permissions, Repository, RepositoryRole};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InstallationId(pub u64);

impl fmt::Display for InstallationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Proof that the grant allows one operation. Only [`Grant`](crate::Grant) makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Permit {
    pub(crate) organization: OrganizationId,
    pub(crate) connection: ConnectionId,
    pub(crate) installation: InstallationId,
    pub(crate) scope: Scope,
    pub(crate) person: Option<(GithubUser, RepositoryRole)>,
}

/// The token that an operation runs on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// An installation token. A permit's list and permissions are never empty, since GitHub
    /// takes an empty one to mean everything.
    Repositories { repositories: Vec<Repository>, permissions: Permissions },
    /// The token of the person who installed the App.
    Account,
}

impl Permit {
    /// GitHub narrows a token to at most this many.
    pub const MAX_REPOSITORIES: usize = 500;

    pub fn organization(&self) -> OrganizationId {
        self.organization
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    pub fn installation(&self) -> InstallationId {
        self.installation
    }

    /// The person whom it is for, and the role that they need in each of its repositories. No token
    /// is handed out until GitHub has confirmed that.
    pub fn person(&self) -> Option<(&GithubUser, RepositoryRole)> {
        self.person.as_ref().map(|(user, role)| (user, *role))
    }

    /// For an operation that needs another role than its token's permissions suggest. A reader may
    /// comment, though the token for that could also close the issue.
    pub fn needing(self, role: RepositoryRole) -> Self {
        Self { person: self.person.map(|(user, _)| (user, role)), ..self }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn repositories(&self) -> &[Repository] {
        match &self.scope {
            Scope::Repositories { repositories, .. } => repositories,
            Scope::Account => &[],
        }
    }
}
