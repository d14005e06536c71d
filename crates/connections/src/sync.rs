//! Bringing a connection into line with GitHub. A sync only ever takes repositories away.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures_util::{StreamExt, future::join_all, stream};
use novo_grants::{InstallationId, Permit, RepositorySet};
use novo_primitives::{ConnectionId, OrganizationId, StoreError, Timestamp};
use tokio::{sync::Mutex, task::JoinHandle, time::timeout};

use crate::{
    Account, AppError, ConnectionError, ConnectionRecord, ConnectionRef, Connections,
    GithubConnection, Installation, Lookup, TokenError,
    record::{Binding, Health},
};

/// Webhooks get lost and are not retried, so every connection is synced this often anyway.
const SYNC_INTERVAL: Duration = Duration::from_mins(15);
/// How long whoever cued a sync waits for it. GitHub gives a webhook ten seconds.
const CUE_PATIENCE: Duration = Duration::from_secs(5);
/// How often a sync starts again because the connection changed while GitHub was being read.
const MAX_ATTEMPTS: usize = 4;
const PARALLEL_SYNCS: usize = 4;

/// What GitHub says of an installation.
pub(crate) enum InstallationState {
    Healthy(Installation, RepositorySet),
    Suspended,
    Uninstalled,
}

/// Folds a burst of cues for one connection into one sync that starts after the last of them.
#[derive(Default)]
pub(crate) struct SyncQueue {
    cued: AtomicU64,
    served: Mutex<u64>,
}

impl Binding {
    pub(crate) fn reconcile(&mut self, state: &InstallationState) {
        // The grant outlasts a suspension or an uninstall, so that healing restores it.
        self.health = match state {
            InstallationState::Suspended => Health::Suspended,
            InstallationState::Uninstalled => Health::Uninstalled,
            InstallationState::Healthy(installation, selection) => {
                self.follow_account(installation.account.clone());
                self.permissions = installation.permissions;
                let kept = self.repositories.iter().filter_map(|each| selection.get(each.id));
                self.repositories = kept.cloned().collect();
                Health::Healthy
            }
        };
    }

    pub(crate) fn follow_account(&mut self, account: Account) {
        self.follow_login(&self.account.clone(), &account);
        self.account = account;
    }

    fn follow_person(&mut self, person: &Account) {
        if person.id == self.person.id {
            self.follow_login(&self.person.clone(), person);
            self.person = person.clone();
        }
    }

    /// A stranger can take a login that was given up, so `owners` must not keep it.
    fn follow_login(&mut self, before: &Account, after: &Account) {
        for owner in self.owners.iter_mut().filter(|owner| **owner == before.login) {
            *owner = after.login.clone();
        }
    }
}

impl ConnectionRecord {
    pub(crate) fn set_synced(&mut self, now: Timestamp) {
        self.last_synced_at = Some(now);
        self.next_sync_at = Some(now + SYNC_INTERVAL);
    }
}

impl Connections {
    /// A connection that has no installation yet is returned as it is.
    pub async fn sync(
        self: &Arc<Self>,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<GithubConnection, ConnectionError> {
        let synced = self.sync_record(ConnectionRef { organization, id }).await?;
        Ok(synced.resource(self.ambient.now()))
    }

    /// Syncs each connection that is due, and returns how many this node took. Call it about once
    /// a minute, on any number of nodes.
    pub async fn sync_due(self: &Arc<Self>) -> Result<usize, StoreError> {
        let now = self.ambient.now();
        let due = self.store.find_connections(Lookup::DueBy(now)).await?;
        let mut syncs = stream::iter(due)
            .map(|reference| self.sync_if_due(reference, now))
            .buffer_unordered(PARALLEL_SYNCS);
        let mut taken = 0;
        while let Some(was_taken) = syncs.next().await {
            taken += usize::from(was_taken?);
        }
        Ok(taken)
    }

    /// Starts a sync in the background, after a reply showed that the permit is out of date.
    pub fn cue_sync(self: &Arc<Self>, permit: &Permit) {
        self.enqueue(permit.into());
    }

    /// Cues syncs and waits a little, so that the caller's next look usually sees their result.
    pub(crate) async fn sync_soon(self: &Arc<Self>, references: &[ConnectionRef]) {
        let syncs: Vec<_> = references.iter().map(|&reference| self.enqueue(reference)).collect();
        // A slow one goes on by itself.
        let _ = timeout(CUE_PATIENCE, join_all(syncs)).await;
    }

    pub(crate) async fn installation_state(
        &self,
        id: InstallationId,
    ) -> Result<InstallationState, TokenError> {
        let healthy = async {
            let installation = self.app()?.installation(id).await?;
            if installation.is_suspended {
                return Err(AppError::Suspended.into());
            }
            Ok(InstallationState::Healthy(
                installation,
                self.selection(id).await?.into_iter().collect(),
            ))
        };
        match healthy.await {
            Err(TokenError::Github(AppError::Suspended)) => Ok(InstallationState::Suspended),
            Err(TokenError::Github(AppError::Uninstalled)) => Ok(InstallationState::Uninstalled),
            outcome => outcome,
        }
    }

    async fn sync_if_due(
        self: &Arc<Self>,
        reference: ConnectionRef,
        now: Timestamp,
    ) -> Result<bool, StoreError> {
        let claim = self.modify(reference, |record| {
            if record.authorization.offer_end() <= now {
                record.secrets.0.offered_grant = None;
            }
            let is_due = record.next_sync_at.is_some_and(|due| due <= now);
            if is_due {
                record.next_sync_at = Some(now + SYNC_INTERVAL);
            }
            Ok::<_, StoreError>(is_due)
        });
        let is_ours = claim.await?.is_some_and(|(_, is_due)| is_due);
        if is_ours {
            self.sync_unattended(reference).await;
        }
        Ok(is_ours)
    }

    fn enqueue(self: &Arc<Self>, reference: ConnectionRef) -> JoinHandle<()> {
        let queue = self.sync_queues.lock().entry(reference.id).or_default().clone();
        let cue = queue.cued.fetch_add(1, Ordering::SeqCst) + 1;
        let connections = self.clone();
        tokio::spawn(async move {
            let mut served = queue.served.lock().await;
            if *served < cue {
                *served = queue.cued.load(Ordering::SeqCst);
                connections.sync_unattended(reference).await;
            }
        })
    }

    async fn sync_unattended(self: &Arc<Self>, reference: ConnectionRef) {
        if let Err(error) = self.sync_record(reference).await {
            tracing::warn!(connection = %reference.id, %error, "a sync failed; the timer will retry");
        }
    }

    async fn sync_record(
        self: &Arc<Self>,
        reference: ConnectionRef,
    ) -> Result<ConnectionRecord, ConnectionError> {
        // Tokens are cached by connection id alone, so its organization is checked first.
        self.load(reference).await?;
        // This records a lapsed grant by itself, and no other failure of it should stop the sync.
        let person = self.check_person(reference).await.ok();
        let mut record = self.load(reference).await?;
        for _ in 0..MAX_ATTEMPTS {
            let Some(installation) = record.installation() else { return Ok(record) };
            let state = self.installation_state(installation).await?;
            let seen_revision = record.revision;
            let applied = self.modify(reference, |record| {
                // An older reading would take away a repository that was granted since.
                let is_fresh = record.revision == seen_revision;
                if let Some(binding) = record.binding.as_mut().filter(|_| is_fresh) {
                    binding.reconcile(&state);
                    if let Some(person) = &person {
                        binding.follow_person(person);
                    }
                    record.set_synced(self.ambient.now());
                }
                Ok::<_, StoreError>(is_fresh)
            });
            let (current, is_fresh) = applied.await?.ok_or(ConnectionError::NotFound)?;
            if is_fresh {
                return Ok(current);
            }
            record = current;
        }
        Err(ConnectionError::Stale { config_version: record.config_version })
    }
}
