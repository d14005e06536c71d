//! Checking a connection without changing it.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use novo_grants::{Grant, Login, Permissions, Repository, RepositoryName, RepositorySet};
use novo_primitives::{ConnectionId, ObjectTag, OrganizationId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    AppError, ConnectionError, ConnectionRecord, ConnectionRef, Connections, GithubConnection,
    Problem, Status, TokenError, record::Binding, resource::sort_key, sync::InstallationState,
};

/// Reading thousands of repositories one by one would use up the installation's hourly budget.
/// Past this many, it is enough that a read-only token lists them.
const MAX_SINGLE_READS: usize = 100;
pub(crate) const PARALLEL_READS: usize = 8;

/// What a test of a connection found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "github_connection_test", rename_all = "camelCase")]
#[schemars(rename = "GithubConnectionTest", transform = ObjectTag("github_connection_test"))]
pub struct Probe {
    /// Whether every check passed.
    pub ok: bool,
    /// The status that a sync would give the connection.
    pub status: Status,
    /// Why agents cannot use it, or why GitHub could not be asked.
    pub error: Option<String>,
    /// The `problem` that a sync would give the connection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
    /// One for each granted repository.
    pub repositories: Vec<RepositoryProbe>,
    /// Null while account access is off.
    pub account_grant: Option<AccountProbe>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RepositoryProbe {
    pub repository: RepositoryName,
    pub ok: bool,
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct AccountProbe {
    /// The person whom account tools act as.
    pub login: Login,
    pub ok: bool,
    pub error: Option<String>,
}

impl RepositoryProbe {
    fn new(repository: &Repository, error: Option<String>) -> Self {
        Self { repository: repository.name.clone(), ok: error.is_none(), error }
    }
}

impl Connections {
    /// Changes nothing, except that it refreshes the user grant while account access is on.
    pub async fn test(
        self: &Arc<Self>,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Probe, ConnectionError> {
        self.app()?;
        let reference = ConnectionRef { organization, id };
        let account_grant = self.probe_account(&self.load(reference).await?).await;
        let mut record = self.load(reference).await?;
        let mut repositories = Vec::new();
        let mut outage = None;
        if let Some(mut binding) = record.binding.clone() {
            let state = self.installation_state(binding.installation).await;
            repositories = self.probe_repositories(&record, &binding, &state).await;
            repositories.sort_by_cached_key(|probe| sort_key(&probe.repository));
            match state {
                Ok(state) => binding.reconcile(&state),
                Err(error) => outage = Some(error.to_string()),
            }
            record.binding = Some(binding);
        }
        let GithubConnection { status, status_reason, problem, .. } =
            record.resource(self.ambient.now());
        let error = outage.or(status_reason);
        let ok = error.is_none()
            && repositories.iter().all(|probe| probe.ok)
            && account_grant.as_ref().is_none_or(|probe| probe.ok);
        Ok(Probe { ok, status, error, problem, repositories, account_grant })
    }

    async fn probe_account(self: &Arc<Self>, record: &ConnectionRecord) -> Option<AccountProbe> {
        let binding = record.binding.as_ref().filter(|binding| binding.account_access)?;
        let renewable = record.secrets.0.user_grant.as_ref().filter(|held| held.refresh.is_some());
        let checked = async {
            if let Some(grant) = renewable {
                // What this node holds may be older still, and would pass for the new one.
                self.tokens.forget(|connection| connection == record.reference.id);
                self.user_token(record.reference, Some(&grant.token())).await?;
            }
            self.check_person(record.reference).await
        };
        let error = checked.await.err().map(|error| error.to_string());
        Some(AccountProbe { login: binding.person.login.clone(), ok: error.is_none(), error })
    }

    async fn probe_repositories(
        &self,
        record: &ConnectionRecord,
        binding: &Binding,
        state: &Result<InstallationState, TokenError>,
    ) -> Vec<RepositoryProbe> {
        let cause = match state {
            Ok(InstallationState::Healthy(_, selection)) => {
                return self.read_repositories(record, binding, selection).await;
            }
            Ok(InstallationState::Suspended) => AppError::Suspended.to_string(),
            Ok(InstallationState::Uninstalled) => AppError::Uninstalled.to_string(),
            Err(error) => error.to_string(),
        };
        let failed = |repository| RepositoryProbe::new(repository, Some(cause.clone()));
        binding.repositories.iter().map(failed).collect()
    }

    async fn read_repositories(
        &self,
        record: &ConnectionRecord,
        binding: &Binding,
        selection: &RepositorySet,
    ) -> Vec<RepositoryProbe> {
        // Under their present names, since a rename is no fault.
        let granted = binding.repositories.iter();
        let mut to_read: Vec<_> =
            granted.clone().filter_map(|each| selection.get(each.id)).cloned().collect();
        let gone = granted.filter(|each| selection.get(each.id).is_none());
        let listed = to_read.split_off(to_read.len().min(MAX_SINGLE_READS));
        let gone_error = AppError::RepositoryGone.to_string();
        let mut probes: Vec<_> = gone
            .map(|each| (each, Some(gone_error.clone())))
            .chain(listed.iter().map(|each| (each, None)))
            .map(|(repository, error)| RepositoryProbe::new(repository, error))
            .collect();

        let grant = Grant::new(Arc::new(record.grant(binding)), None);
        // The only refusal that can come is for an empty list.
        let Ok(permit) = grant.permit_several(&to_read, Permissions::NONE) else { return probes };
        let token = &self.mint_for_probe(&permit).await;
        let reads = stream::iter(to_read).map(|repository| async move {
            let read = async {
                let token = token.as_ref().map_err(Clone::clone)?;
                Ok::<_, TokenError>(self.app()?.probe(token, &repository).await?)
            };
            RepositoryProbe::new(&repository, read.await.err().map(|error| error.to_string()))
        });
        probes.extend(reads.buffer_unordered(PARALLEL_READS).collect::<Vec<_>>().await);
        probes
    }
}
