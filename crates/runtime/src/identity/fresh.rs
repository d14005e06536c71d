//! A cache of who may do what. A change on this node outdates the entries that it concerns at once,
//! and a change on another node goes unnoticed for less than a second.

use std::{hash::Hash, sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::{ChangeLog, KeyId, OrganizationId, RunId, Timestamp};

/// How long a change made elsewhere can go unnoticed by reads. Writes check in their claim.
pub(crate) const MAX_AGE: Duration = Duration::from_millis(900);
/// When an entry's memory is given back. Its age is judged apart, on the gateway's own clock.
const EVICTION: Duration = Duration::from_mins(1);

/// Something that cached entries were made from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Subject {
    /// Any of its configuration: keys, agents and connections.
    Organization(OrganizationId),
    /// An agent key's current thread and run.
    Key(KeyId),
    Run(RunId),
}

/// As the bare id, which is how `Connections` notes an organization in the same log.
impl Hash for Subject {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Self::Organization(id) => id.hash(state),
            Self::Key(id) => id.hash(state),
            Self::Run(id) => id.hash(state),
        }
    }
}

/// A moment: the time, and how many changes this node had made by then.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    pub(crate) time: Timestamp,
    pub(crate) changes: u64,
}

pub(crate) struct Fresh<K, V> {
    entries: Cache<K, Arc<Entry<V>>>,
    changes: ChangeLog,
    subjects_of: fn(&V) -> Vec<Subject>,
}

struct Entry<V> {
    value: V,
    subjects: Vec<Subject>,
    /// The moment before the load, so that a change which overtakes the load still outdates it.
    loaded: Stamp,
}

impl<K: Eq + Hash + Send + Sync + 'static, V: Clone + Send + Sync + 'static> Fresh<K, V> {
    pub(crate) fn new(changes: &ChangeLog, subjects_of: fn(&V) -> Vec<Subject>) -> Self {
        let entries = Cache::builder().time_to_live(EVICTION).build();
        Self { entries, changes: changes.clone(), subjects_of }
    }

    pub(crate) async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: K,
        now: Stamp,
        load: impl FnOnce() -> F,
    ) -> Result<V, E> {
        if let Some(entry) = self.entries.get(&key).filter(|entry| self.holds(entry, now.time)) {
            return Ok(entry.value.clone());
        }
        let value = Box::pin(load()).await?;
        let subjects = (self.subjects_of)(&value);
        self.entries.insert(key, Entry { value: value.clone(), subjects, loaded: now }.into());
        Ok(value)
    }

    fn holds(&self, Entry { subjects, loaded, .. }: &Entry<V>, now: Timestamp) -> bool {
        // Both directions, or a clock that was set back would keep an entry alive.
        now < loaded.time + MAX_AGE
            && loaded.time < now + MAX_AGE
            && !subjects.iter().any(|subject| self.changes.has_changed(subject, loaded.changes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(digit: char) -> RunId {
        format!("run_{}", digit.to_string().repeat(32)).parse().unwrap()
    }

    #[tokio::test]
    async fn an_entry_ends_with_its_age_or_a_change_of_its_own_subject() {
        let changes = ChangeLog::default();
        let cache = Fresh::new(&changes, |_| vec![Subject::Run(run('1'))]);
        let get = async |millis: i64, loaded: &'static str| {
            let time = Timestamp::from_unix_micros(millis * 1000);
            let load = || async {
                if loaded == "overtaken" {
                    changes.note(run('1'));
                }
                Ok::<_, ()>(loaded)
            };
            cache.get((), Stamp { time, changes: changes.count() }, load).await.unwrap()
        };
        assert_eq!(get(5000, "first").await, "first");
        assert_eq!(get(5800, "unused").await, "first");
        assert_eq!(get(6000, "aged").await, "aged");
        changes.note(Subject::Run(run('2')));
        assert_eq!(get(6000, "unused").await, "aged");
        changes.note(Subject::Run(run('1')));
        assert_eq!(get(6000, "overtaken").await, "overtaken");
        assert_eq!(get(6000, "changed").await, "changed");
        assert_eq!(get(1000, "clock set back").await, "clock set back");
    }
}
