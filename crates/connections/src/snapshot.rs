//! What the call path knows of a connection.

use std::sync::Arc;

use novo_grants::{ConnectionGrant, RepositoryId, RepositorySet};
use novo_primitives::{ConnectionId, OrganizationId, StoreError};
use tokio::sync::broadcast;

use crate::{ConnectionRecord, ConnectionRef, Connections};

/// What a connection lets agents do, at one revision.
#[derive(Debug)]
pub struct GrantSnapshot {
    pub revision: u32,
    /// The GitHub id of whoever authorized the connection.
    pub account_holder: Option<u64>,
    state: State,
}

#[derive(Debug)]
enum State {
    Ready(Arc<ConnectionGrant>),
    NotReady { reason: String, repositories: RepositorySet },
}

impl GrantSnapshot {
    pub(crate) fn of(record: &ConnectionRecord) -> Self {
        let state = match record.usable() {
            Ok(binding) => State::Ready(Arc::new(record.grant(binding))),
            Err(reason) => {
                let granted = record.binding.iter().flat_map(|binding| &binding.repositories);
                State::NotReady { reason, repositories: granted.cloned().collect() }
            }
        };
        Self { revision: record.revision, account_holder: record.person_id(), state }
    }

    /// The grant, or why the connection is not ready and what an admin should do.
    pub fn grant(&self) -> Result<&Arc<ConnectionGrant>, &str> {
        match &self.state {
            State::Ready(grant) => Ok(grant),
            State::NotReady { reason, .. } => Err(reason),
        }
    }

    /// The granted repositories, whether or not the connection is ready.
    pub fn repositories(&self) -> &RepositorySet {
        match &self.state {
            State::Ready(grant) => &grant.repositories,
            State::NotReady { repositories, .. } => repositories,
        }
    }

    fn reaches(&self, repository: RepositoryId) -> bool {
        self.grant().is_ok_and(|grant| grant.repositories.get(repository).is_some())
    }
}

/// Repositories that agents could reach through a connection, and no longer can.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Withdrawal {
    pub organization: OrganizationId,
    pub connection: ConnectionId,
    pub repositories: Vec<RepositoryId>,
}

impl Connections {
    /// Reads only the revision from the store while that is unchanged.
    pub async fn snapshot(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<Arc<GrantSnapshot>>, StoreError> {
        let reference = ConnectionRef { organization, id };
        let revision = self.store.connection_revision(organization, id).await?;
        let known = self.snapshots.lock().get(&id).cloned();
        if revision.is_none() {
            // Asking under the wrong organization must not disturb the right one.
            let is_own = |known: &&Arc<GrantSnapshot>| {
                known.grant().is_ok_and(|grant| grant.organization == organization)
            };
            if let Some(deleted) = known.as_ref().filter(is_own) {
                self.replace_snapshot(reference, Some(deleted), None);
            }
            return Ok(None);
        }
        if known.as_ref().map(|known| known.revision) == revision {
            return Ok(known);
        }
        let current =
            self.find(reference).await?.map(|record| Arc::new(GrantSnapshot::of(&record)));
        self.replace_snapshot(reference, known.as_deref(), current.clone());
        Ok(current)
    }

    /// Tells of each withdrawal once this node knows of it: at once if it was made here, and
    /// otherwise when [`snapshot`](Self::snapshot) next looks.
    pub fn withdrawals(&self) -> broadcast::Receiver<Withdrawal> {
        self.withdrawals.subscribe()
    }

    /// Keeps `after`, drops the tokens that were minted under `before`, and announces what was lost.
    pub(crate) fn replace_snapshot(
        &self,
        reference: ConnectionRef,
        before: Option<&GrantSnapshot>,
        after: Option<Arc<GrantSnapshot>>,
    ) {
        let ConnectionRef { organization, id } = reference;
        if let Some(before) = before {
            self.tokens.forget(|connection| connection == id);
            let is_lost = |&repository: &RepositoryId| {
                before.reaches(repository)
                    && !after.as_ref().is_some_and(|after| after.reaches(repository))
            };
            let repositories: Vec<_> =
                before.repositories().iter().map(|each| each.id).filter(is_lost).collect();
            if !repositories.is_empty() {
                // Sending fails only when nobody listens.
                let _ = self.withdrawals.send(Withdrawal {
                    organization,
                    connection: id,
                    repositories,
                });
            }
        }
        let mut snapshots = self.snapshots.lock();
        match after {
            Some(after) => snapshots.insert(id, after),
            None => snapshots.remove(&id),
        };
    }
}
