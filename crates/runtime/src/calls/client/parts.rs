//! The later parts of results that were too long to give at once.

use std::{sync::Arc, time::Duration};

use moka::{policy::EvictionPolicy, sync::Cache};
use novo_primitives::{Ambient, ThreadId};
use novo_tools::split_into_parts;

use super::tools::READ_MORE;

/// As a JSON string. Codex gives a model about 40,000 bytes of a call, and drops the middle of more.
const MAX_PART_BYTES: usize = 32_000;
/// Kept free for the line that leads to the next part.
const NOTE_BYTES: usize = 200;
const LIFE: Duration = Duration::from_hours(1);
const MAX_BYTES: u64 = 64 << 20;

/// By thread and cursor.
pub(crate) struct KeptParts(Cache<(ThreadId, String), Arc<str>>);

impl KeptParts {
    pub(crate) fn new() -> Self {
        let cache = Cache::builder()
            .time_to_live(LIFE)
            .max_capacity(MAX_BYTES)
            .weigher(|_: &(ThreadId, String), part: &Arc<str>| {
                (NOTE_BYTES + part.len()).try_into().unwrap_or(u32::MAX)
            })
            .eviction_policy(EvictionPolicy::lru());
        Self(cache.build())
    }

    /// All of `text` if it fits. Otherwise the other parts are kept, and each leads to the next.
    pub(super) fn first_part(&self, thread: ThreadId, text: String, ambient: &Ambient) -> String {
        if novo_tools::json_bytes(&text) <= MAX_PART_BYTES {
            return text;
        }
        let parts = split_into_parts(&text, MAX_PART_BYTES - NOTE_BYTES);
        let (result, count) = (u64::from_le_bytes(ambient.random_bytes()), parts.len());
        let cursor = |number: usize| format!("{result:016x}-{number}");
        let mut parts = parts.into_iter().zip(1..).map(|(part, number)| {
            if number == count {
                return part;
            }
            format!(
                "{}\nPart {number} of {count}. Read on with {READ_MORE} and cursor \"{}\".",
                part.strip_suffix('\n').unwrap_or(&part),
                cursor(number + 1)
            )
        });
        let first = parts.next().unwrap_or_default();
        for (part, number) in parts.zip(2..) {
            self.0.insert((thread, cursor(number)), part.into());
        }
        first
    }

    pub(super) fn part(&self, thread: ThreadId, cursor: String) -> Option<Arc<str>> {
        self.0.get(&(thread, cursor))
    }

    pub(crate) fn forget(&self, thread: ThreadId) {
        for (key, _) in self.0.iter().filter(|(key, _)| key.0 == thread) {
            self.0.invalidate(&*key);
        }
    }
}
