//! The GitHub user whom an agent acts for, and what GitHub lets them do.

use crate::{Level, Login, Permission, Permissions};

/// Logins are renamed and recycled, so only the id says who this is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GithubUser {
    pub id: u64,
    /// As it was when they last signed in.
    pub login: Login,
}

/// A user's role in a repository. Each has the rights of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum RepositoryRole {
    Read,
    Triage,
    Write,
    Maintain,
    Admin,
}

impl RepositoryRole {
    /// The least role that may do all that a token with these permissions can.
    pub fn covering(permissions: Permissions) -> Self {
        let role_for = |held| match held {
            (Permission::Administration, _) => Self::Admin,
            (_, Level::Write) => Self::Write,
            (_, Level::Read) => Self::Read,
        };
        permissions.iter().map(role_for).max().unwrap_or(Self::Read)
    }
}
