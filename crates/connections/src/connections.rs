//! The service, and the one way in which it changes a record.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use novo_grants::InstallationId;
use novo_primitives::{
    Ambient, ChangeLog, ConnectionId, OrganizationId, Page, PageRequest, StoreError,
};
use parking_lot::{Mutex, RwLock};
use tokio::sync::broadcast;
use tokio_util::task::TaskTracker;

use crate::{
    Change, ConnectionError, ConnectionRecord, ConnectionRef, ConnectionStore, Deletion, GithubApp,
    GithubConnection, GrantSnapshot, Lookup, TokenError, Withdrawal, change::Observer,
    created_app::CreatedApp, roles::KnownRoles, spending::UnseenLandings, sync::SyncQueue,
    token_cache::TokenCache,
};

/// How many withdrawals a slow listener may fall behind by.
const WITHDRAWAL_BACKLOG: usize = 1024;

/// Every organization's GitHub connections.
pub struct Connections {
    pub(crate) store: Arc<dyn ConnectionStore>,
    pub(crate) ambient: Ambient,
    pub(crate) tokens: TokenCache,
    pub(crate) known_roles: KnownRoles,
    pub(crate) snapshots: Mutex<HashMap<ConnectionId, Arc<GrantSnapshot>>>,
    pub(crate) sync_queues: Mutex<HashMap<ConnectionId, Arc<SyncQueue>>>,
    pub(crate) withdrawals: broadcast::Sender<Withdrawal>,
    pub(crate) observers: RwLock<Vec<Observer>>,
    pub(crate) created_app: OnceLock<CreatedApp>,
    /// The steps that spend a single-use value, and must store what they got for it.
    pub(crate) spending: TaskTracker,
    pub(crate) unseen_landings: UnseenLandings,
    app: RwLock<Option<Arc<dyn GithubApp>>>,
    local_changes: ChangeLog,
}

impl Connections {
    /// Starts without an App. An installation token serves its scope for `token_reuse`; with
    /// zero, each operation mints its own and revokes it afterwards.
    pub fn new(
        store: Arc<dyn ConnectionStore>,
        ambient: Ambient,
        token_reuse: Duration,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            ambient,
            tokens: TokenCache::new(token_reuse),
            known_roles: KnownRoles::new(),
            snapshots: Mutex::default(),
            sync_queues: Mutex::default(),
            withdrawals: broadcast::Sender::new(WITHDRAWAL_BACKLOG),
            observers: RwLock::default(),
            created_app: OnceLock::new(),
            spending: TaskTracker::new(),
            unseen_landings: UnseenLandings::new(),
            app: RwLock::default(),
            local_changes: ChangeLog::default(),
        })
    }

    /// Adds the App or replaces it, at any time.
    pub fn set_app(&self, app: Arc<dyn GithubApp>) {
        *self.app.write() = Some(app);
        self.tokens.forget(|_| true);
    }

    pub fn app(&self) -> Result<Arc<dyn GithubApp>, TokenError> {
        self.app.read().clone().ok_or(TokenError::NoApp)
    }

    /// Notes an organization's id when this node changes what one of its connections lets agents do.
    pub fn local_changes(&self) -> &ChangeLog {
        &self.local_changes
    }

    pub async fn get(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<GithubConnection, ConnectionError> {
        Ok(self.load(ConnectionRef { organization, id }).await?.resource(self.ambient.now()))
    }

    pub async fn list(
        &self,
        organization: OrganizationId,
        page: PageRequest<ConnectionId>,
    ) -> Result<Page<GithubConnection>, ConnectionError> {
        let now = self.ambient.now();
        Ok(self.store.connections(organization, page).await?.map(|record| record.resource(now)))
    }

    /// Leaves the App installed on GitHub.
    pub async fn delete(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<(), ConnectionError> {
        let reference = ConnectionRef { organization, id };
        let record = self.load(reference).await?;
        match self.store.delete_connection(organization, id).await? {
            Deletion::NotFound => Err(ConnectionError::NotFound),
            Deletion::InUse(agents) => Err(ConnectionError::InUse(agents)),
            Deletion::Deleted => {
                self.sync_queues.lock().remove(&id);
                self.changed_here(&record, None);
                Ok(())
            }
        }
    }

    /// Whether more than one organization has a connection to the installation.
    pub async fn is_shared(&self, installation: InstallationId) -> Result<bool, StoreError> {
        let found = self.store.find_connections(Lookup::Installation(installation)).await?;
        Ok(found.iter().any(|each| each.organization != found[0].organization))
    }

    pub(crate) async fn find(
        &self,
        reference: ConnectionRef,
    ) -> Result<Option<ConnectionRecord>, StoreError> {
        self.store.connection(reference.organization, reference.id).await
    }

    pub(crate) async fn load(
        &self,
        reference: ConnectionRef,
    ) -> Result<ConnectionRecord, ConnectionError> {
        self.find(reference).await?.ok_or(ConnectionError::NotFound)
    }

    /// Applies `change` to the stored record, again and again until no other change comes between
    /// reading and writing. Returns the record as stored, or none if there is no such connection.
    pub(crate) async fn modify<T, E: From<StoreError>>(
        &self,
        reference: ConnectionRef,
        change: impl Fn(&mut ConnectionRecord) -> Result<T, E>,
    ) -> Result<Option<(ConnectionRecord, T)>, E> {
        while let Some(before) = self.find(reference).await? {
            let mut record = before.clone();
            let outcome = change(&mut record)?;
            if record == before {
                return Ok(Some((record, outcome)));
            }
            let unasked = Change::between(&before, &record);
            record.succeed(&before, self.ambient.now());
            if self.store.replace_connection(&record).await? {
                if record.revision != before.revision {
                    self.changed_here(&before, Some(&record));
                }
                if let Some(change) = unasked {
                    self.announce(change);
                }
                return Ok(Some((record, outcome)));
            }
        }
        Ok(None)
    }

    fn changed_here(&self, before: &ConnectionRecord, after: Option<&ConnectionRecord>) {
        let known = self.snapshots.lock().get(&before.reference.id).cloned();
        let known = known.unwrap_or_else(|| Arc::new(GrantSnapshot::of(before)));
        self.replace_snapshot(
            before.reference,
            Some(&known),
            after.map(GrantSnapshot::of).map(Arc::new),
        );
        self.local_changes.note(before.reference.organization);
    }
}
