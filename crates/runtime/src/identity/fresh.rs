//! A cache of who may do what, which never outlives a revocation by more than a second.

use std::{collections::HashMap, hash::Hash, time::Duration};

use novo_primitives::Timestamp;
use parking_lot::RwLock;

/// How long a change made elsewhere can go unnoticed by reads. Writes check in their claim.
pub(crate) const MAX_AGE: Duration = Duration::from_millis(900);

/// A moment: the time, and how many changes this node had made by then.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    pub(crate) time: Timestamp,
    pub(crate) changes: u64,
}

impl Stamp {
    fn holds_at(self, now: Self) -> bool {
        // Both directions, or a clock that was set back would keep an entry alive.
        self.changes == now.changes
            && now.time < self.time + MAX_AGE
            && self.time < now.time + MAX_AGE
    }
}

pub(crate) struct Fresh<K, V>(RwLock<HashMap<K, (Stamp, V)>>);

impl<K: Eq + Hash, V: Clone> Fresh<K, V> {
    pub(crate) fn new() -> Self {
        Self(RwLock::default())
    }

    /// A loaded value is stamped with the moment before the load, so that a change which
    /// overtakes the load still outdates it.
    pub(crate) async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: K,
        now: Stamp,
        load: impl FnOnce() -> F,
    ) -> Result<V, E> {
        if let Some((_, value)) = self.0.read().get(&key).filter(|(stamp, _)| stamp.holds_at(now)) {
            return Ok(value.clone());
        }
        let value = Box::pin(load()).await?;
        let mut entries = self.0.write();
        if entries.len() == entries.capacity() {
            entries.retain(|_, (stamp, _)| stamp.holds_at(now));
            // Room for as many again keeps the sweeps rare.
            let kept = entries.len();
            entries.reserve(kept);
        }
        entries.insert(key, (now, value.clone()));
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_entry_ends_with_its_age_or_any_local_change() {
        let cache = Fresh::new();
        let get = async |millis: i64, changes, loaded: &'static str| {
            let now = Stamp { time: Timestamp::from_unix_micros(millis * 1000), changes };
            cache.get((), now, || async { Ok::<_, ()>(loaded) }).await.unwrap()
        };
        assert_eq!(get(5000, 0, "first").await, "first");
        assert_eq!(get(5800, 0, "unused").await, "first");
        assert_eq!(get(6000, 0, "aged").await, "aged");
        assert_eq!(get(6000, 1, "changed").await, "changed");
        assert_eq!(get(1000, 1, "clock set back").await, "clock set back");
    }
}
