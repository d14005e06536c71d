//! Holds an agent that acts for a person to that person's own roles on GitHub.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use moka::sync::Cache;
use novo_grants::{
    GithubUser, Grant, Permissions, Permit, Repository, RepositoryId, RepositoryRole, Scope,
};
use novo_primitives::Timestamp;
use tokio::sync::OnceCell;

use crate::{Connections, Token, TokenError, probe::PARALLEL_READS, token::TokenKey};

/// How long a read goes by a role that GitHub has confirmed. A write asks again.
const ROLE_LIFE: Duration = Duration::from_secs(30);
/// How long lists and searches leave out a repository in which the person had no role.
const ABSENCE_LIFE: Duration = Duration::from_mins(5);
const REMEMBERED_ROLES: u64 = 200_000;

/// What GitHub last said of each user in each repository, and when it was asked.
pub(crate) struct KnownRoles(Cache<(u64, RepositoryId), (Option<RepositoryRole>, Timestamp)>);

impl KnownRoles {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().max_capacity(REMEMBERED_ROLES).time_to_live(ABSENCE_LIFE).build())
    }

    pub(crate) fn forget(&self) {
        self.0.invalidate_all();
    }
}

/// Which of GitHub's recent answers spare a question.
#[derive(Clone, Copy)]
enum Reuse {
    Nothing,
    /// A refusal is never an old one, so a person who has just been given a role can use it.
    AtLeast(RepositoryRole),
    Any,
}

impl Reuse {
    fn accepts(self, role: Option<RepositoryRole>, age: Duration) -> bool {
        let is_recent = age < if role.is_some() { ROLE_LIFE } else { ABSENCE_LIFE };
        match self {
            Self::Nothing => false,
            Self::AtLeast(needed) => is_recent && role >= Some(needed),
            Self::Any => is_recent,
        }
    }
}

impl Connections {
    /// Fails unless the permit's person, if it has one, has the role that it needs.
    pub async fn confirm_person(self: &Arc<Self>, permit: &Permit) -> Result<(), TokenError> {
        let Some((user, needed)) = permit.person() else { return Ok(()) };
        let is_write = matches!(permit.scope(), Scope::Repositories { permissions, .. }
            if *permissions != permissions.read_only());
        let reuse = if is_write { Reuse::Nothing } else { Reuse::AtLeast(needed) };
        let repositories = permit.repositories().to_vec();
        let roles = Box::pin(self.roles(permit, user, repositories, reuse)).await?;
        match roles.into_iter().find(|(_, held)| *held < Some(needed)) {
            None => Ok(()),
            Some((repository, held)) => Err(TokenError::BeyondPerson {
                login: user.login.clone(),
                repository: repository.name,
                held,
                needed,
            }),
        }
    }

    /// The part of a grant that its person can read, for whatever lists or searches all of it.
    pub async fn within_reach(self: &Arc<Self>, grant: &Grant) -> Result<Grant, TokenError> {
        let any = grant.permit_several(grant.repositories().take(1), Permissions::NONE);
        let (Some(user), Ok(permit)) = (grant.person(), any) else { return Ok(grant.clone()) };
        let repositories = grant.repositories().cloned().collect();
        let roles = self.roles(&permit, user, repositories, Reuse::Any).await?;
        let readable: BTreeSet<_> = roles
            .into_iter()
            .filter_map(|(repository, role)| role.map(|_| repository.id))
            .collect();
        Ok(grant.within(&readable))
    }

    /// `permit` only names the connection to ask through.
    async fn roles(
        self: &Arc<Self>,
        permit: &Permit,
        user: &GithubUser,
        repositories: Vec<Repository>,
        reuse: Reuse,
    ) -> Result<Vec<(Repository, Option<RepositoryRole>)>, TokenError> {
        let (now, token) = (self.ambient.now(), &OnceCell::<Arc<Token>>::new());
        let role_in = move |repository: Repository| async move {
            let key = (user.id, repository.id);
            if let Some((role, asked_at)) = self.known_roles.0.get(&key)
                && asked_at <= now
                && reuse.accepts(role, now.since(asked_at))
            {
                return Ok((repository, role));
            }
            let token = token.get_or_try_init(|| self.inventory_token(permit)).await?;
            let role = self.app()?.role(token, &repository, user).await;
            // The token may be what GitHub refused.
            let role = role.inspect_err(|_| self.tokens.remove(&TokenKey::inventory(permit)))?;
            self.known_roles.0.insert(key, (role, now));
            Ok::<_, TokenError>((repository, role))
        };
        stream::iter(repositories).map(role_in).buffered(PARALLEL_READS).try_collect().await
    }
}

#[cfg(test)]
mod tests {
    use super::{RepositoryRole::*, *};

    #[test]
    fn only_a_recent_and_sufficient_role_spares_a_question() {
        let moment = Duration::from_secs(1);
        assert!(Reuse::AtLeast(Triage).accepts(Some(Write), moment));
        assert!(!Reuse::AtLeast(Triage).accepts(Some(Write), ROLE_LIFE));
        assert!(!Reuse::AtLeast(Triage).accepts(Some(Read), moment));
        assert!(!Reuse::AtLeast(Read).accepts(None, moment));
        assert!(!Reuse::Nothing.accepts(Some(Admin), Duration::ZERO));
        assert!(Reuse::Any.accepts(None, ROLE_LIFE) && !Reuse::Any.accepts(None, ABSENCE_LIFE));
    }
}
