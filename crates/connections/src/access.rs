//! Reading what could be granted, and changing what is.

use std::{collections::HashSet, sync::Arc, time::Duration};

use novo_grants::{Login, Repository, RepositoryId, RepositoryName, RepositorySet};
use novo_primitives::{
    ConnectionId, InvalidField, Metadata, Name, ObjectTag, OrganizationId, Page, PageRequest,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use crate::{
    AppError, ConnectionError, ConnectionRecord, ConnectionRef, Connections, GithubConnection,
    TokenError, record::Binding, resource::sort_key,
};

const MAX_OWNERS: usize = 100;
/// How long an update that only takes access away waits for GitHub before going on without it.
const NARROWING_PATIENCE: Duration = Duration::from_secs(3);

/// Changes the fields that are sent, and leaves the rest.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "GithubConnectionPatch")]
pub struct UpdateConnection {
    pub name: Option<Name>,
    /// Replaces all the metadata.
    pub metadata: Option<Metadata>,
    /// `false` keeps every agent from GitHub, and changes nothing else.
    pub enabled: Option<bool>,
    pub access: Option<AccessChange>,
    /// If sent, the update is refused unless this is still the connection's version.
    pub config_version: Option<u32>,
}

/// Each field that is sent replaces that field alone.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "GithubAccessPatch")]
pub struct AccessChange {
    /// Each must be `grantable` in the connection's list of repositories.
    pub repositories: Option<Vec<RepositoryName>>,
    /// Where repositories may be created or forked to.
    pub owners: Option<Vec<Login>>,
    /// Whether tools may act as the person who authorized the connection.
    pub account: Option<bool>,
}

/// A repository that the installation selects on GitHub.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "github_repository", rename_all = "camelCase")]
#[schemars(rename = "GithubRepository", transform = ObjectTag("github_repository"))]
pub struct SelectedRepository {
    pub repository: RepositoryName,
    pub private: bool,
    /// Whether agents can use it now.
    pub granted: bool,
    /// Whether an update may name it.
    pub grantable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_grantable_reason: Option<NotGrantableReason>,
    /// Its name in the connection's `access`, if it was renamed since the last sync.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_name: Option<RepositoryName>,
}

/// What stands in the way, for the person who authorized the connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotGrantableReason {
    NoPushAccess,
    AuthorizationLapsed,
}

/// An access change that GitHub has borne out, against the binding as it then was.
struct CheckedChange {
    against: Binding,
    repositories: Option<Vec<Repository>>,
    owners: Option<Vec<Login>>,
    account: Option<bool>,
}

impl CheckedChange {
    /// False if the binding has moved in a way that the checks did not cover.
    fn apply(&self, binding: &mut Binding) -> bool {
        let against = &self.against;
        if (binding.installation, binding.person.id) != (against.installation, against.person.id) {
            return false;
        }
        if let Some(repositories) = &self.repositories {
            let (then, now) = (ids(&against.repositories), ids(&binding.repositories));
            // What was kept unchecked must not come back after someone took it away.
            if repositories.iter().any(|each| then.contains(&each.id) && !now.contains(&each.id)) {
                return false;
            }
            binding.repositories.clone_from(repositories);
        }
        if let Some(owners) = &self.owners {
            binding.owners.clone_from(owners);
        }
        binding.account_access = self.account.unwrap_or(binding.account_access);
        true
    }
}

impl ConnectionRecord {
    pub(crate) fn relabel(&mut self, name: Option<&Name>, metadata: Option<&Metadata>) {
        self.name = name.unwrap_or(&self.name).clone();
        self.metadata = metadata.unwrap_or(&self.metadata).clone();
        self.config_version += 1;
    }

    /// The binding, in any health.
    fn bound(&self) -> Result<&Binding, ConnectionError> {
        match &self.binding {
            Some(binding) => Ok(binding),
            None => self.readiness().map_err(|(_, reason)| ConnectionError::NotReady(reason)),
        }
    }

    fn stale(&self) -> ConnectionError {
        ConnectionError::Stale { config_version: self.config_version }
    }

    fn check_version(&self, expected: Option<u32>) -> Result<(), ConnectionError> {
        let is_current = expected.is_none_or(|version| version == self.config_version);
        if is_current { Ok(()) } else { Err(self.stale()) }
    }
}

impl Connections {
    /// The installation's live selection in alphabetical order. It is whole unless `page` has a limit.
    pub async fn repositories(
        self: &Arc<Self>,
        organization: OrganizationId,
        id: ConnectionId,
        page: PageRequest<RepositoryName>,
    ) -> Result<Page<SelectedRepository>, ConnectionError> {
        let record = self.load(ConnectionRef { organization, id }).await?;
        let binding = record.bound()?;
        let selection = self.selection(binding.installation).await;
        // Otherwise the connection would go on showing as ready beside this refusal.
        if let Err(TokenError::Github(AppError::Suspended | AppError::Uninstalled)) = selection {
            self.sync_soon(&[record.reference]).await;
        }
        let selection = selection?;
        let (pushable, obstacle) = match self.pushable(record.reference, binding).await {
            Err(ConnectionError::ReauthorizationRequired) => {
                (HashSet::new(), NotGrantableReason::AuthorizationLapsed)
            }
            outcome => (outcome?, NotGrantableReason::NoPushAccess),
        };
        let granted: RepositorySet = binding.repositories.iter().cloned().collect();
        let after = page.cursor.as_ref().map(sort_key);
        let mut items: Vec<_> = selection
            .into_iter()
            .filter(|each| after.as_ref().is_none_or(|after| sort_key(&each.name) > *after))
            .map(|Repository { id, name, private }| {
                let granted_as = granted.get(id).map(|known| &known.name);
                let grantable = granted_as.is_some() || pushable.contains(&id);
                SelectedRepository {
                    former_name: granted_as.filter(|known| **known != name).cloned(),
                    repository: name,
                    private,
                    granted: granted_as.is_some(),
                    grantable,
                    not_grantable_reason: (!grantable).then_some(obstacle),
                }
            })
            .collect();
        items.sort_by_cached_key(|item| sort_key(&item.repository));
        Ok(page.whole_or_page_of(items))
    }

    pub async fn update(
        self: &Arc<Self>,
        organization: OrganizationId,
        id: ConnectionId,
        request: UpdateConnection,
    ) -> Result<GithubConnection, ConnectionError> {
        let record = self.load(ConnectionRef { organization, id }).await?;
        record.check_version(request.config_version)?;
        let change = match request.access {
            Some(access) => Some(self.check_change(&record, access).await?),
            None => None,
        };
        let updated = self.modify(record.reference, |record| {
            record.check_version(request.config_version)?;
            if let Some(change) = &change
                && !record.binding.as_mut().is_some_and(|binding| change.apply(binding))
            {
                return Err(record.stale());
            }
            record.enabled = request.enabled.unwrap_or(record.enabled);
            record.relabel(request.name.as_ref(), request.metadata.as_ref());
            Ok(())
        });
        let (record, ()) = updated.await?.ok_or(ConnectionError::NotFound)?;
        Ok(record.resource(self.ambient.now()))
    }

    async fn check_change(
        self: &Arc<Self>,
        record: &ConnectionRecord,
        change: AccessChange,
    ) -> Result<CheckedChange, ConnectionError> {
        let binding = record.bound()?;
        if change.owners.as_ref().is_some_and(|owners| owners.len() > MAX_OWNERS) {
            let rule = format!("name at most {MAX_OWNERS}");
            return Err(InvalidField::new("access.owners", rule).into());
        }
        let repositories = match change.repositories {
            Some(names) => Some(self.resolve(record.reference, binding, distinct(names)).await?),
            None => None,
        };
        let adds_owner = change.owners.iter().flatten().any(|each| !binding.owners.contains(each));
        if adds_owner || (change.account == Some(true) && !binding.account_access) {
            self.check_person(record.reference).await?;
        }
        Ok(CheckedChange {
            against: binding.clone(),
            repositories,
            owners: change.owners.map(distinct),
            account: change.account,
        })
    }

    /// Turns names into repositories that may be granted, in the order of their ids.
    async fn resolve(
        self: &Arc<Self>,
        reference: ConnectionRef,
        binding: &Binding,
        names: Vec<RepositoryName>,
    ) -> Result<Vec<Repository>, ConnectionError> {
        let granted: RepositorySet = binding.repositories.iter().cloned().collect();
        let selection = self.selection(binding.installation);
        let selected: RepositorySet = if names.is_empty() {
            RepositorySet::default()
        } else if names.iter().all(|name| granted.named(name).is_some()) {
            // Taking access away must work during an outage or a suspension.
            match timeout(NARROWING_PATIENCE, selection).await {
                Ok(Ok(selection)) => selection.into_iter().collect(),
                _ => granted.clone(),
            }
        } else {
            selection.await?.into_iter().collect()
        };
        // A granted name keeps its id, even if GitHub has since given the name to another.
        let find = |name: &RepositoryName| match granted.named(name) {
            Some(known) => selected.get(known.id),
            None => selected.named(name),
        };
        let is_new = |repository: &Repository| granted.get(repository.id).is_none();
        let pushable = if names.iter().filter_map(find).any(is_new) {
            self.pushable(reference, binding).await?
        } else {
            HashSet::new()
        };
        let grantable = |name: &RepositoryName| {
            find(name).filter(|found| !is_new(found) || pushable.contains(&found.id))
        };
        let refused: Vec<_> =
            names.iter().filter(|name| grantable(name).is_none()).cloned().collect();
        if !refused.is_empty() {
            return Err(ConnectionError::NotGrantable(refused));
        }
        let resolved: RepositorySet = names.iter().filter_map(grantable).cloned().collect();
        Ok(resolved.iter().cloned().collect())
    }

    async fn pushable(
        self: &Arc<Self>,
        reference: ConnectionRef,
        binding: &Binding,
    ) -> Result<HashSet<RepositoryId>, ConnectionError> {
        let app = &self.app()?;
        let listed = self.as_person(reference, |token| async move {
            let listed = app.pushable_repositories(&token, binding.installation).await;
            // GitHub refuses the list to someone who has lost all access, as by leaving the company.
            if let Err(AppError::Refused(_)) = listed {
                let visible = app.visible_installations(&token).await?;
                if visible.iter().all(|each| each.id != binding.installation) {
                    return Ok(Vec::new());
                }
            }
            listed
        });
        Ok(ids(&listed.await?))
    }
}

fn ids(repositories: &[Repository]) -> HashSet<RepositoryId> {
    repositories.iter().map(|repository| repository.id).collect()
}

fn distinct<T: Clone + Eq + std::hash::Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}
