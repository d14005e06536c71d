//! What this node knows of each source's tools.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use moka::future::Cache;
use novo_primitives::{RunId, Timestamp};
use tokio::sync::broadcast::{self, error::RecvError};

use super::{catalog::Catalog, discovery::RETRY_PAUSE, outages::Standings, source::Source};
use crate::AdapterId;

/// How long a source is remembered as hung after the last run that wanted it.
const HUNG_IDLE_TIME: Duration = Duration::from_mins(30);
const MAX_HUNG_SOURCES: u64 = 10_000;
/// How long a tool server's catalog, and with it the session, outlasts its last use.
pub(super) const SERVER_IDLE_TIME: Duration = Duration::from_mins(30);
/// How long an API's catalog outlasts its last use. This clears out versions that another node has
/// replaced.
const API_IDLE_TIME: Duration = Duration::from_hours(24);
/// How long a tool list is used if its server announces no change.
const LIST_LIFETIME: Duration = Duration::from_mins(5);
/// How many ends of runs a waiting call may fall behind by.
const ENDED_RUNS_BACKLOG: usize = 1024;
const MAX_CACHED_BYTES: u64 = 256 * 1024 * 1024;

/// A source at one version. A tool server's session may hold state, so each run has its own.
pub(super) type Key = (AdapterId, u32, Option<RunId>);

#[derive(Clone)]
pub(super) struct Discovered {
    pub(super) catalog: Arc<Catalog>,
    pub(super) at: Timestamp,
    /// When an attempt to list the tools again last failed.
    pub(super) failed_at: Option<Timestamp>,
}

impl Discovered {
    /// Whether it is time to ask a tool server for its list again.
    pub(super) fn is_outdated(&self, now: Timestamp) -> bool {
        let Some(listing) = &self.catalog.listing else { return false };
        let has_changed = listing.session.changes() != listing.changes
            || listing.is_overtaken.load(Ordering::Relaxed);
        (has_changed || now.since(self.at) >= LIST_LIFETIME)
            && self.failed_at.is_none_or(|failed_at| now.since(failed_at) >= RETRY_PAUSE)
    }
}

pub(crate) struct Catalogs {
    servers: Cache<Key, Discovered>,
    apis: Cache<Key, Discovered>,
    /// The sources, each at one version, that no run waits for.
    pub(super) hung: Cache<(AdapterId, u32), ()>,
    /// Joins the callers who want one server's tools listed again at the same time.
    pub(super) relisting: Cache<Key, ()>,
    pub(super) standings: Standings,
    ended_runs: broadcast::Sender<RunId>,
}

impl Default for Catalogs {
    fn default() -> Self {
        let cache = || {
            let weight =
                |_: &Key, each: &Discovered| each.catalog.weight.try_into().unwrap_or(u32::MAX);
            let recent_first = moka::policy::EvictionPolicy::lru();
            Cache::builder()
                .max_capacity(MAX_CACHED_BYTES)
                .weigher(weight)
                .eviction_policy(recent_first)
        };
        Self {
            servers: cache().time_to_idle(SERVER_IDLE_TIME).build(),
            apis: cache().time_to_idle(API_IDLE_TIME).build(),
            hung: Cache::builder()
                .max_capacity(MAX_HUNG_SOURCES)
                .time_to_idle(HUNG_IDLE_TIME)
                .build(),
            relisting: Cache::builder().time_to_live(RETRY_PAUSE).build(),
            standings: Standings::default(),
            ended_runs: broadcast::Sender::new(ENDED_RUNS_BACKLOG),
        }
    }
}

impl Catalogs {
    pub(crate) async fn keep(
        &self,
        id: AdapterId,
        version: u32,
        catalog: Arc<Catalog>,
        at: Timestamp,
    ) {
        self.apis.insert((id, version, None), Discovered { catalog, at, failed_at: None }).await;
    }

    /// Drops every version of a source that has changed.
    pub(crate) async fn forget(&self, id: AdapterId) {
        match id {
            AdapterId::ToolServer(_) => remove(&self.servers, |key| key.0 == id).await,
            AdapterId::HttpConnection(_) => remove(&self.apis, |key| key.0 == id).await,
            _ => {}
        }
    }

    /// Has each run that is still offered one of the `held` tools list its server's tools again.
    pub(super) fn overtake(&self, id: AdapterId, held: &HashSet<String>) {
        if held.is_empty() {
            return;
        }
        for (_, known) in self.servers.iter().filter(|(key, _)| key.0 == id) {
            if let Some(listing) = &known.catalog.listing
                && known.catalog.offers_any(held)
            {
                listing.is_overtaken.store(true, Ordering::Relaxed);
            }
        }
    }

    /// Letting go of a tool server's catalog closes its session.
    pub(super) async fn end_run(&self, run: RunId) {
        let _ = self.ended_runs.send(run);
        remove(&self.servers, |key| key.2 == Some(run)).await;
    }

    /// Returns once this node has ended `run`.
    pub(super) async fn end_of(&self, run: RunId) {
        let mut ended = self.ended_runs.subscribe();
        loop {
            match ended.recv().await {
                Ok(other) if other != run => {}
                Err(RecvError::Lagged(_)) => {}
                _ => return,
            }
        }
    }

    /// What is already known of a source, without asking it.
    pub(super) async fn known(&self, source: &Source, run: RunId) -> Option<Arc<Catalog>> {
        let (cache, key) = self.cache_and_key(source, Some(run));
        Some(cache.get(&key).await?.catalog)
    }

    /// Lets a tool server's last list serve a while longer, and gives it.
    pub(super) async fn postpone(
        &self,
        source: &Source,
        run: RunId,
        now: Timestamp,
    ) -> Option<Arc<Catalog>> {
        let (_, key) = self.cache_and_key(source, Some(run));
        let last = Discovered { failed_at: Some(now), ..self.servers.get(&key).await? };
        self.servers.insert(key, last.clone()).await;
        Some(last.catalog)
    }

    pub(super) fn cache_and_key(
        &self,
        source: &Source,
        run: Option<RunId>,
    ) -> (&Cache<Key, Discovered>, Key) {
        let (id, version) = source.version();
        match source {
            Source::Server(_) => (&self.servers, (id, version, run)),
            Source::Connection(_) => (&self.apis, (id, version, None)),
        }
    }
}

async fn remove(cache: &Cache<Key, Discovered>, is_unwanted: impl Fn(&Key) -> bool) {
    let keys: Vec<_> = cache.iter().map(|(key, _)| *key).filter(is_unwanted).collect();
    for key in &keys {
        cache.invalidate(key).await;
    }
    // The cache holds on to removed entries, and so to their sessions, until this runs.
    cache.run_pending_tasks().await;
}
