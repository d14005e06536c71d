use std::{collections::BTreeSet, sync::Arc};

use novo_primitives::{ConnectionId, OrganizationId};

use crate::{
    GithubUser, InstallationId, Login, Permission, Permissions, Permit, Repository, RepositoryId,
    RepositoryName, RepositoryRole, RepositorySet, Scope,
};

/// What a ready connection offers to agents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConnectionGrant {
    pub organization: OrganizationId,
    pub connection: ConnectionId,
    pub installation: InstallationId,
    /// What the installation has accepted, which may lag behind what the App asks for.
    pub permissions: Permissions,
    pub repositories: RepositorySet,
    /// Where repositories may be created or forked to.
    pub owners: Vec<Login>,
    /// The installing person, while account access is on and their grant is healthy.
    pub account: Option<Login>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "{0} is not granted to this agent. Use a granted repository, or ask an admin to add it"
    )]
    RepositoryNotGranted(RepositoryName),
    #[error("this agent has several repositories, so name one as `repository`")]
    RepositoryNotNamed,
    #[error("no repository is granted to this agent. Ask an admin to grant one")]
    NoRepository,
    #[error("the App's installation lacks {0}. An owner can accept that on GitHub; then sync")]
    PermissionMissing(Permissions),
    #[error("account access is off, or its grant has lapsed. An admin can set `access.account`")]
    NoAccountAccess,
    #[error(
        "this acts as the person who authorized the connection, and the agent works for someone else"
    )]
    AnothersAccount,
    #[error("{0} is not among the connection's `access.owners`. Ask an admin to add it")]
    OwnerNotGranted(Login),
}

/// What one agent may reach: its connection's grant, narrowed.
#[derive(Debug, Clone)]
pub struct Grant {
    connection: Arc<ConnectionGrant>,
    narrowed_to: Option<BTreeSet<RepositoryId>>,
    person: Option<GithubUser>,
    may_use_account: bool,
}

impl Grant {
    pub fn new(
        connection: Arc<ConnectionGrant>,
        narrowed_to: Option<BTreeSet<RepositoryId>>,
    ) -> Self {
        Self { connection, narrowed_to, person: None, may_use_account: true }
    }

    /// The same grant for an agent that acts for `person`, so that each permit needs their role.
    /// `account_holder` is the id of whoever authorized the connection.
    pub fn acting_for(self, person: GithubUser, account_holder: Option<u64>) -> Self {
        Self { may_use_account: account_holder == Some(person.id), person: Some(person), ..self }
    }

    pub fn person(&self) -> Option<&GithubUser> {
        self.person.as_ref()
    }

    /// The part of it that lies within `repositories`.
    pub fn within(&self, repositories: &BTreeSet<RepositoryId>) -> Self {
        let kept = self.repositories().map(|each| each.id).filter(|id| repositories.contains(id));
        Self { narrowed_to: Some(kept.collect()), ..self.clone() }
    }

    pub fn repositories(&self) -> Box<dyn Iterator<Item = &Repository> + Send + '_> {
        let granted = &self.connection.repositories;
        match &self.narrowed_to {
            Some(ids) => Box::new(ids.iter().filter_map(|&id| granted.get(id))),
            None => Box::new(granted.iter()),
        }
    }

    /// The repository, if the grant is exactly one.
    pub fn only_repository(&self) -> Option<&Repository> {
        self.repository(None).ok()
    }

    pub fn repository_by_id(&self, id: RepositoryId) -> Option<&Repository> {
        let is_within = self.narrowed_to.as_ref().is_none_or(|ids| ids.contains(&id));
        self.connection.repositories.get(id).filter(|_| is_within)
    }

    /// The repository that a call names. A grant of one repository needs no name.
    pub fn repository(&self, name: Option<&RepositoryName>) -> Result<&Repository, Refusal> {
        if let Some(name) = name {
            let granted = self.connection.repositories.named(name);
            return granted
                .and_then(|repository| self.repository_by_id(repository.id))
                .ok_or_else(|| Refusal::RepositoryNotGranted(name.clone()));
        }
        let mut repositories = self.repositories();
        match (repositories.next(), repositories.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err(Refusal::RepositoryNotNamed),
            (None, _) => Err(Refusal::NoRepository),
        }
    }

    pub fn check_permissions(&self, needed: Permissions) -> Result<(), Refusal> {
        // Every installation may read metadata, whether or not GitHub lists it.
        let missing = needed.beyond(self.connection.permissions.and_read(Permission::Metadata));
        if missing == Permissions::NONE { Ok(()) } else { Err(Refusal::PermissionMissing(missing)) }
    }

    /// The person whom account tools act as.
    pub fn account(&self) -> Result<&Login, Refusal> {
        let account = self.connection.account.as_ref().ok_or(Refusal::NoAccountAccess)?;
        self.may_use_account.then_some(account).ok_or(Refusal::AnothersAccount)
    }

    pub fn check_owner(&self, owner: &Login) -> Result<(), Refusal> {
        let is_granted = self.connection.owners.contains(owner);
        if is_granted { Ok(()) } else { Err(Refusal::OwnerNotGranted(owner.clone())) }
    }

    pub fn permit(&self, repository: &Repository, needed: Permissions) -> Result<Permit, Refusal> {
        self.permit_several([repository], needed)
    }

    /// A permit for a search. It covers the first [`Permit::MAX_REPOSITORIES`] of `repositories`.
    pub fn permit_several<'a>(
        &self,
        repositories: impl IntoIterator<Item = &'a Repository>,
        needed: Permissions,
    ) -> Result<Permit, Refusal> {
        let granted = |asked: &Repository| {
            let granted = self.repository_by_id(asked.id).cloned();
            granted.ok_or_else(|| Refusal::RepositoryNotGranted(asked.name.clone()))
        };
        let repositories: Vec<_> = repositories
            .into_iter()
            .take(Permit::MAX_REPOSITORIES)
            .map(granted)
            .collect::<Result<_, _>>()?;
        if repositories.is_empty() {
            return Err(Refusal::NoRepository);
        }
        self.check_permissions(needed)?;
        let permissions = if needed == Permissions::NONE {
            Permissions::read(Permission::Metadata)
        } else {
            needed
        };
        Ok(self.permit_for(Scope::Repositories { repositories, permissions }))
    }

    pub fn permit_account(&self) -> Result<Permit, Refusal> {
        self.account().map(|_| self.permit_for(Scope::Account))
    }

    fn permit_for(&self, scope: Scope) -> Permit {
        let ConnectionGrant { organization, connection, installation, .. } = *self.connection;
        let person = match &scope {
            Scope::Repositories { permissions, .. } => {
                self.person.clone().map(|user| (user, RepositoryRole::covering(*permissions)))
            }
            // The token is their own, so GitHub holds it to their rights.
            Scope::Account => None,
        };
        Permit { organization, connection, installation, scope, person }
    }
}

#[cfg(test)]
mod tests;
