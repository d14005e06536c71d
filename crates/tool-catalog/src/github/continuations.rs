//! Keeps what a read fetched for the call that follows its cursor, so that a long text is fetched
//! once and its pieces are of one version.

use std::{any::Any, sync::Arc, time::Duration};

use moka::{policy::EvictionPolicy, sync::Cache};
use novo_grants::RepositoryId;
use novo_primitives::ThreadId;
use novo_tools::Reply;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{ReadRequest, Response};

const CAPACITY_BYTES: u64 = 32 << 20;
const LIFETIME: Duration = Duration::from_mins(5);
/// A generous guess at what a key and a request take.
const OVERHEAD_BYTES: usize = 8 << 10;
const CURSOR: &str = "cursor";

/// What one call leaves for the next.
#[derive(Default)]
struct Left {
    exchanges: Vec<(ReadRequest, Response)>,
    /// What a tool has made of its replies, and how many bytes that takes.
    made: Option<(Arc<dyn Any + Send + Sync>, usize)>,
}

/// What long reads have fetched. Each entry serves one call, of the thread that fetched it.
#[derive(Clone)]
pub struct Continuations(Cache<(Reader, String), Arc<Left>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Reader {
    pub(super) thread: ThreadId,
    pub(super) tool: &'static str,
    pub(super) repository: Option<RepositoryId>,
}

/// One call's part in a long read.
pub(super) struct Continuation {
    store: Continuations,
    reader: Reader,
    input: Map<String, Value>,
    earlier: Arc<Left>,
    used: Mutex<Left>,
}

impl Default for Continuations {
    fn default() -> Self {
        let weight = |(_, input): &(Reader, String), left: &Arc<Left>| {
            let bodies = left.exchanges.iter().map(|(_, response)| response.body.len());
            let parts = bodies.chain(left.made.iter().map(|&(_, bytes)| bytes));
            u32::try_from(input.len() + parts.map(|bytes| OVERHEAD_BYTES + bytes).sum::<usize>())
                .unwrap_or(u32::MAX)
        };
        let cache = Cache::builder().max_capacity(CAPACITY_BYTES).weigher(weight);
        Self(cache.time_to_live(LIFETIME).eviction_policy(EvictionPolicy::lru()).build())
    }
}

fn key(reader: Reader, mut input: Map<String, Value>) -> (Reader, String) {
    input.sort_keys();
    (reader, Value::Object(input).to_string())
}

impl Continuations {
    /// Takes what was left for a call with this input, which has passed the grant.
    pub(super) fn resume(&self, reader: Reader, input: &Map<String, Value>) -> Continuation {
        let key = input.contains_key(CURSOR).then(|| key(reader, input.clone()));
        let earlier = key.and_then(|key| {
            // `remove` alone would also give an entry whose time is up.
            self.0.get(&key).inspect(|_| self.0.invalidate(&key))
        });
        Continuation {
            store: self.clone(),
            reader,
            input: input.clone(),
            earlier: earlier.unwrap_or_default(),
            used: Mutex::default(),
        }
    }
}

impl Continuation {
    pub(super) fn earlier(&self, request: &ReadRequest) -> Option<Response> {
        let found = self.earlier.exchanges.iter().find(|(sent, _)| sent == request);
        found.map(|(_, response)| response.clone())
    }

    pub(super) fn note(&self, request: &ReadRequest, response: &Response) {
        self.used.lock().exchanges.push((request.clone(), response.clone()));
    }

    pub(super) fn kept<K: Any + Send + Sync>(&self) -> Option<Arc<K>> {
        self.earlier.made.as_ref()?.0.clone().downcast().ok()
    }

    pub(super) fn keep(&self, value: Arc<dyn Any + Send + Sync>, bytes: usize) {
        *self.used.lock() = Left { exchanges: Vec::new(), made: Some((value, bytes)) };
    }

    /// Leaves what this call used for the next, if `reply` has a cursor.
    pub(super) fn hand_on(&self, reply: &Reply) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Piece {
            next_cursor: String,
        }
        let output = reply.output.get();
        // Most reads are whole, and a search shows that sooner than a parse.
        if !output.contains(r#""nextCursor":""#) {
            return;
        }
        let Ok(Piece { next_cursor }) = serde_json::from_str(output) else { return };
        let mut next = self.input.clone();
        next.insert(CURSOR.into(), json!(next_cursor));
        let used = std::mem::take(&mut *self.used.lock());
        self.store.0.insert(key(self.reader, next), used.into());
        // The cache would otherwise evict in batches, and so outgrow its capacity.
        self.store.0.run_pending_tasks();
    }
}
