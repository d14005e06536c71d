//! Asks GitHub for a user's role in a repository.

use http::StatusCode;
use novo_connections::{AppError, Token};
use novo_grants::{GithubUser, Login, Repository, RepositoryRole};
use serde::{Deserialize, de::DeserializeOwned};

use super::{App, parse};

#[derive(Deserialize)]
struct Collaborator {
    /// The base of the role, with `maintain` given as `write` and `triage` as `read`.
    permission: String,
    /// It can be the name of an organization's own role.
    role_name: Option<String>,
    user: Option<User>,
}

#[derive(Deserialize)]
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
        let found: Option<Collaborator> = self.find(token, &target).await?;
        Ok(found.filter(|found| found.user.as_ref().is_some_and(|user| user.id == id)))
    }

    async fn find<T: DeserializeOwned>(
        &self,
        token: &Token,
        target: &str,
    ) -> Result<Option<T>, AppError> {
        match self.read_or_refusal(token, target).await? {
            Ok(reply) => parse(&reply).map(Some),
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
