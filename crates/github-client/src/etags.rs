//! Replies kept for conditional reads. None is ever used before GitHub has said 304.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderValue, StatusCode, header::ETAG};
use moka::{policy::EvictionPolicy, sync::Cache};
use novo_grants::{Permissions, Permit, RepositoryId, Scope};
use novo_primitives::ConnectionId;
use novo_tool_catalog::github::Media;
use serde::de::IgnoredAny;

use crate::reply::Reply;

const CAPACITY_BYTES: u64 = 8 << 20;
/// One large file should not push out every issue, so larger bodies are kept apart.
const MAX_SMALL_BODY_BYTES: usize = 1 << 20;
const LARGE_CAPACITY_BYTES: u64 = 16 << 20;
/// A large body is kept while someone reads it piece by piece.
const LARGE_IDLE_LIFETIME: Duration = Duration::from_mins(5);
/// The cache evicts in batches, so it is made to evict at once after a body of this size.
const LARGE_BODY_BYTES: usize = 32 << 10;
/// A generous guess at what the cache itself spends on an entry.
const ENTRY_OVERHEAD_BYTES: usize = 512;
const DEFAULT_PAGE_SIZE: usize = 30;

/// A read, and the scope of the token that makes it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    connection: ConnectionId,
    repositories: Vec<RepositoryId>,
    permissions: Option<Permissions>,
    media: Media,
    target: String,
}

impl Key {
    pub(crate) fn new(permit: &Permit, media: Media, target: &str) -> Self {
        Self {
            connection: permit.connection(),
            repositories: permit.repositories().iter().map(|repository| repository.id).collect(),
            permissions: match permit.scope() {
                Scope::Repositories { permissions, .. } => Some(*permissions),
                Scope::Account => None,
            },
            media,
            target: target.into(),
        }
    }
}

pub(crate) struct CachedReply {
    pub etag: HeaderValue,
    pub body: Bytes,
    pub has_next_page: bool,
    pub next_after: Option<String>,
    /// Worked out at the first 304, since it takes a pass over the body.
    is_full_last_page: OnceLock<bool>,
}

impl CachedReply {
    /// A tag covers the body alone, so a 304 would hide that a full last page has gained a successor.
    pub(crate) fn is_proven_by_tag(&self, target: &str) -> bool {
        !self
            .is_full_last_page
            .get_or_init(|| !self.has_next_page && is_full_page(target, &self.body))
    }
}

fn weight(key: &Key, cached: &Arc<CachedReply>) -> u32 {
    let key_bytes = key.target.len() + size_of_val(key.repositories.as_slice());
    let bytes = ENTRY_OVERHEAD_BYTES + key_bytes + cached.etag.len() + cached.body.len();
    bytes.try_into().unwrap_or(u32::MAX)
}

pub(crate) struct EtagCache {
    small: Cache<Key, Arc<CachedReply>>,
    large: Cache<Key, Arc<CachedReply>>,
}

impl EtagCache {
    pub(crate) fn new() -> Self {
        let cache = |bytes| {
            Cache::builder()
                .max_capacity(bytes)
                .weigher(weight)
                .eviction_policy(EvictionPolicy::lru())
        };
        Self {
            small: cache(CAPACITY_BYTES).build(),
            large: cache(LARGE_CAPACITY_BYTES).time_to_idle(LARGE_IDLE_LIFETIME).build(),
        }
    }

    /// The reply to revalidate, unless that has turned out to prove too little.
    pub(crate) fn get(&self, key: &Key) -> Option<Arc<CachedReply>> {
        let cached = self.small.get(key).or_else(|| self.large.get(key));
        cached.filter(|cached| cached.is_full_last_page.get() != Some(&true))
    }

    pub(crate) fn keep(&self, key: Key, reply: &Reply) {
        let Some(etag) = reply.headers.get(ETAG) else { return };
        let has_next_page = reply.has_next_page();
        let is_small = reply.body.len() <= MAX_SMALL_BODY_BYTES;
        let (cache, other) =
            if is_small { (&self.small, &self.large) } else { (&self.large, &self.small) };
        other.invalidate(&key);
        if reply.status != StatusCode::OK {
            cache.invalidate(&key);
        } else if cache.get(&key).is_none_or(|cached| cached.etag != etag || cached.has_next_page != has_next_page)
// Copied, since a slice would keep the connection's whole read buffer alive.
&& let Ok(etag) = HeaderValue::from_bytes(etag.as_bytes())
        {
            let cached = CachedReply {
                etag,
                body: reply.body.clone(),
                has_next_page,
                next_after: reply.next_after(),
                is_full_last_page: OnceLock::new(),
            };
            cache.insert(key, Arc::new(cached));
            if reply.body.len() > LARGE_BODY_BYTES {
                cache.run_pending_tasks();
            }
        }
    }
}

fn is_full_page(target: &str, body: &[u8]) -> bool {
    let asked = target.split(['?', '&']).find_map(|pair| pair.strip_prefix("per_page="));
    let size = asked.and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_PAGE_SIZE);
    body.starts_with(b"[")
        && serde_json::from_slice::<Vec<IgnoredAny>>(body).is_ok_and(|items| items.len() >= size)
}
