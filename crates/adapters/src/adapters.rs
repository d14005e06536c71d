use std::{any::Any, sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::{Ambient, ChangeLog, OrganizationId, Timestamp};
use tokio::sync::watch;

use crate::{
    AdapterError, AdapterId, AdapterStore, Config, HttpSender, ToolServerClient,
    access_tokens::AccessTokens, resource::Loaded, tools::Catalogs,
};

/// How long a read may act on a resource that another node has changed.
const REUSE_TIME: Duration = Duration::from_secs(1);
const MAX_RECENT_RESOURCES: u64 = 10_000;

/// Manages the seven resources, and makes every call to a customer's system.
pub struct Adapters {
    pub(crate) store: Arc<dyn AdapterStore>,
    pub(crate) http: Arc<dyn HttpSender>,
    pub(crate) tool_servers: Arc<dyn ToolServerClient>,
    pub(crate) ambient: Ambient,
    pub(crate) catalogs: Catalogs,
    pub(crate) access_tokens: AccessTokens,
    recent: Cache<(OrganizationId, AdapterId), Recent>,
    changes: ChangeLog,
    is_stopping: watch::Sender<bool>,
}

#[derive(Clone)]
struct Recent {
    read_at: Timestamp,
    changes: u64,
    resource: Arc<dyn Any + Send + Sync>,
}

/// How current a resource must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freshness {
    /// For reads: this node's changes hold at once, and other nodes' within a second.
    Recent,
    /// For writes.
    Current,
}

impl Adapters {
    pub fn new(
        store: Arc<dyn AdapterStore>,
        http: Arc<dyn HttpSender>,
        tool_servers: Arc<dyn ToolServerClient>,
        ambient: Ambient,
    ) -> Self {
        let (catalogs, recent) = (Catalogs::default(), Cache::new(MAX_RECENT_RESOURCES));
        Self {
            store,
            http,
            tool_servers,
            ambient,
            catalogs,
            access_tokens: AccessTokens::default(),
            recent,
            changes: ChangeLog::default(),
            is_stopping: watch::Sender::new(false),
        }
    }

    /// From now on, progress no longer extends a call to a tool server.
    pub fn begin_shutdown(&self) {
        self.is_stopping.send_replace(true);
    }

    /// Returns once the node is stopping.
    pub(crate) async fn stopping(&self) {
        let _ = self.is_stopping.subscribe().wait_for(|&is_stopping| is_stopping).await;
    }

    pub(crate) async fn load<K: Config>(
        &self,
        organization: OrganizationId,
        id: K::Id,
        freshness: Freshness,
    ) -> Result<Arc<Loaded<K>>, AdapterError> {
        let key = (organization, id.into());
        let (now, changes) = (self.ambient.now(), self.changes.count());
        if freshness == Freshness::Recent
            && let Some(recent) = self.recent.get(&key)
            && !self.changes.has_changed(key.1, recent.changes)
            && (recent.read_at..recent.read_at + REUSE_TIME).contains(&now)
            && let Ok(resource) = recent.resource.downcast()
        {
            return Ok(resource);
        }
        let resource = Arc::new(self.read::<K>(organization, id).await?);
        self.recent.insert(key, Recent { read_at: now, changes, resource: resource.clone() });
        Ok(resource)
    }

    pub(crate) async fn read<K: Config>(
        &self,
        organization: OrganizationId,
        id: K::Id,
    ) -> Result<Loaded<K>, AdapterError> {
        let record = self.store.get(organization, id.into()).await?;
        Ok(Loaded::parse(record.ok_or(AdapterError::NotFound(id.into()))?)?)
    }

    /// Forgets what this node holds of a resource that has changed in the store.
    pub async fn note_change(&self, organization: OrganizationId, id: AdapterId) {
        self.changes.note(id);
        self.recent.invalidate(&(organization, id));
        self.catalogs.forget(id).await;
    }
}
