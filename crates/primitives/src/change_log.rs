//! Tells a cache which of its entries this node has changed since they were loaded.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

/// Ids share these, so the log never grows or needs sweeping. Sharing one costs a rare reload.
const BUCKETS: usize = 8192;

/// When each id was last changed, by a count of all changes. Clones share it.
///
/// A cache reads [`count`](Self::count) before it loads an entry, and asks
/// [`has_changed`](Self::has_changed) at each use. Unlike removing an entry, that also outdates a
/// load which a change overtakes.
#[derive(Clone)]
pub struct ChangeLog {
    count: Arc<AtomicU64>,
    last_changed: Arc<[AtomicU64]>,
}

impl Default for ChangeLog {
    fn default() -> Self {
        let last_changed = std::iter::repeat_with(AtomicU64::default).take(BUCKETS).collect();
        Self { count: Arc::default(), last_changed }
    }
}

impl ChangeLog {
    pub fn count(&self) -> u64 {
        self.count.load(SeqCst)
    }

    /// Call it once the change is stored.
    pub fn note(&self, id: impl Hash) {
        self.bucket(id).fetch_max(self.count.fetch_add(1, SeqCst) + 1, SeqCst);
    }

    pub fn has_changed(&self, id: impl Hash, since_count: u64) -> bool {
        self.bucket(id).load(SeqCst) > since_count
    }

    #[expect(clippy::cast_possible_truncation, reason = "any bits of a hash will do")]
    fn bucket(&self, id: impl Hash) -> &AtomicU64 {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(id);
        &self.last_changed[hash as usize % BUCKETS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_outdates_only_its_own_id_and_only_earlier_loads() {
        let log = ChangeLog::default();
        let before = log.count();
        log.note("changed");
        assert!(log.has_changed("changed", before));
        assert!(!log.has_changed("changed", log.count()));
        assert!(!log.has_changed("untouched", before));
    }
}
