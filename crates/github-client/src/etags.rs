//! Replies kept for conditional reads. None is ever used before GitHub has said 304.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, StatusCode, header::ETAG};
use moka::sync::Cache;
use novo_grants::{Permissions, Permit, RepositoryId, Scope};
use novo_primitives::ConnectionId;
use novo_tool_catalog::github::Media;
use serde::de::IgnoredAny;

use crate::reply::Reply;

const CAPACITY_BYTES: u64 = 32 << 20;
/// One large file should not push out a thousand issues.
const MAX_BODY_BYTES: usize = 1 << 20;
/// A generous guess at what the cache itself spends on an entry.
const ENTRY_OVERHEAD_BYTES: usize = 512;
/// A tag dies with its token, and no installation token lives longer.
const LIFETIME: Duration = Duration::from_hours(1);
const DEFAULT_PAGE_SIZE: usize = 30;

/// A read, and the scope of the token that makes it.
#[derive(PartialEq, Eq, Hash)]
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

pub(crate) struct Known {
    pub etag: HeaderValue,
    pub body: Bytes,
    pub has_next_page: bool,
}

pub(crate) struct EtagCache(Cache<Key, Arc<Known>>);

impl EtagCache {
    pub(crate) fn new() -> Self {
        let weigh = |key: &Key, known: &Arc<Known>| {
            let key_bytes = key.target.len() + size_of_val(key.repositories.as_slice());
            let bytes = ENTRY_OVERHEAD_BYTES + key_bytes + known.etag.len() + known.body.len();
            u32::try_from(bytes).unwrap_or(u32::MAX)
        };
        let cache = Cache::builder().max_capacity(CAPACITY_BYTES).time_to_live(LIFETIME);
        Self(cache.weigher(weigh).build())
    }

    pub(crate) fn get(&self, key: &Key) -> Option<Arc<Known>> {
        self.0.get(key)
    }

    pub(crate) fn keep(&self, key: Key, reply: &Reply) {
        let Some(etag) = reply.headers.get(ETAG) else { return };
        let has_next_page = reply.has_next_page();
        if reply.status != StatusCode::OK
            || reply.body.len() > MAX_BODY_BYTES
            || (!has_next_page && is_full_page(&key.target, &reply.body))
        {
            return self.0.invalidate(&key);
        }
        // Copied, since a slice would keep the connection's whole read buffer alive.
        if let Ok(etag) = HeaderValue::from_bytes(etag.as_bytes()) {
            let body = Bytes::copy_from_slice(&reply.body);
            self.0.insert(key, Arc::new(Known { etag, body, has_next_page }));
        }
    }
}

/// A tag covers the body alone, so a 304 would hide that a full last page has gained a successor.
fn is_full_page(target: &str, body: &[u8]) -> bool {
    let asked = target.split(['?', '&']).find_map(|pair| pair.strip_prefix("per_page="));
    let size = asked.and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_PAGE_SIZE);
    body.starts_with(b"[")
        && serde_json::from_slice::<Vec<IgnoredAny>>(body).is_ok_and(|items| items.len() >= size)
}
