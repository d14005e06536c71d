//! Asks GitHub for a user's role in a repository.

use std::time::Duration;

use http::{HeaderValue, StatusCode, header::ETAG};
use moka::sync::Cache;
use novo_connections::{AppError, Token};
use novo_grants::{GithubUser, Login, Repository, RepositoryRole};
use serde::{Deserialize, de::DeserializeOwned};

use super::{App, parse};
use crate::{reply::Reply, transport::Outgoing};

const MAX_TAGGED_ROLES: u64 = 20_000;
/// A tag is tied to its token, which lasts no longer.
const TAG_LIFE: Duration = Duration::from_hours(1);

/// GitHub's answers by their paths, with their tags. A search asks about every granted repository,
/// and an answer of 304 costs no rate limit. None is used before GitHub has said 304.
pub(super) struct TaggedRoles(Cache<String, (HeaderValue, Collaborator)>);

impl TaggedRoles {
    pub(super) fn new() -> Self {
        Self(Cache::builder().max_capacity(MAX_TAGGED_ROLES).time_to_live(TAG_LIFE).build())
    }

    fn keep(&self, target: &str, reply: &Reply, found: &Collaborator) {
        // Copied, since a slice would keep the connection's whole read buffer alive.
        let etag = reply.headers.get(ETAG).map(|etag| HeaderValue::from_bytes(etag.as_bytes()));
        if let Some(Ok(etag)) = etag {
            self.0.insert(target.to_owned(), (etag, found.clone()));
        }
    }
}

#[derive(Clone, Deserialize)]
struct Collaborator {
    /// The base of the role, with `maintain` given as `write` and `triage` as `read`.
    permission: String,
    /// It can be the name of an organization's own role.
    role_name: Option<String>,
    user: Option<User>,
}

#[derive(Clone, Deserialize)]
struct User {
    id: u64,
    login: Login,
}

#[derive(Deserialize)]
struct Visibility {
    private: bool,
}

impl Collaborator {
    fn role(&self) -> Option<RepositoryRole> {
        Some(match (self.permission.as_str(), self.role_name.as_deref()) {
            ("admin", _) => RepositoryRole::Admin,
            ("write", Some("maintain")) => RepositoryRole::Maintain,
            ("write", _) => RepositoryRole::Write,
            ("read", Some("triage")) => RepositoryRole::Triage,
            ("read", _) => RepositoryRole::Read,
            _ => return None,
        })
    }
}

impl App {
    pub(super) async fn find_role(
        &self,
        token: &Token,
        repository: &Repository,
        user: &GithubUser,
    ) -> Result<Option<RepositoryRole>, AppError> {
        let route = format!("/repositories/{}", repository.id);
        let mut found = self.collaborator(token, &route, &user.login, user.id).await?;
        if found.is_none()
            && let Some(User { login, .. }) =
                self.find(token, &format!("/user/{}", user.id)).await?
            && login != user.login
        {
            found = self.collaborator(token, &route, &login, user.id).await?;
        }
        let role = found.and_then(|found| found.role());
        if role.is_some() || repository.private {
            return Ok(role);
        }
        // It was public at the last sync, which may be long ago.
        let now: Option<Visibility> = self.find(token, &route).await?;
        Ok(now.filter(|now| !now.private).map(|_| RepositoryRole::Read))
    }

    /// None unless `login` is that of the user with this id.
    async fn collaborator(
        &self,
        token: &Token,
        route: &str,
        login: &Login,
        id: u64,
    ) -> Result<Option<Collaborator>, AppError> {
        let target = format!("{route}/collaborators/{login}/permission");
        let earlier = self.tagged_roles.0.get(&target);
        let mut request = self.get(&target);
        request.if_none_match = earlier.as_ref().map(|(etag, _)| etag.clone());
        let Some(reply) = self.reply_if_found(token, &request).await? else { return Ok(None) };
        let found = if let Some((_, found)) =
            earlier.filter(|_| reply.status == StatusCode::NOT_MODIFIED)
        {
            found
        } else {
            let found: Collaborator = parse(&reply)?;
            self.tagged_roles.keep(&target, &reply, &found);
            found
        };
        Ok(Some(found).filter(|found| found.user.as_ref().is_some_and(|user| user.id == id)))
    }

    async fn find<T: DeserializeOwned>(
        &self,
        token: &Token,
        target: &str,
    ) -> Result<Option<T>, AppError> {
        let reply = self.reply_if_found(token, &self.get(target)).await?;
        reply.map(|reply| parse(&reply)).transpose()
    }

    async fn reply_if_found(
        &self,
        token: &Token,
        request: &Outgoing<'_>,
    ) -> Result<Option<Reply>, AppError> {
        match self.read_or_refusal(token, request).await? {
            Ok(reply) => Ok(Some(reply)),
            Err((StatusCode::NOT_FOUND, _)) => Ok(None),
            Err((_, error)) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{RepositoryRole::*, *};

    #[test]
    fn an_organizations_own_role_counts_as_its_base_whatever_its_name() {
        for (permission, name, role) in [
            ("write", "maintain", Some(Maintain)),
            ("read", "triage", Some(Triage)),
            ("write", "Release manager", Some(Write)),
            ("read", "admin", Some(Read)),
            ("none", "write", None),
        ] {
            let (permission, role_name) = (permission.into(), Some(name.into()));
            assert_eq!(Collaborator { permission, role_name, user: None }.role(), role, "{name}");
        }
    }
}
