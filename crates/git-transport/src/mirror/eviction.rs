//! Which mirrors go when they take too much disk together.

use std::{cmp::Reverse, collections::HashMap, time::Duration};

use super::Key;

/// For how long after its last use a mirror is safe within its organization's share.
const SHARE_KEPT_FOR: Duration = Duration::from_hours(24);

pub(super) struct Usage {
    pub(super) key: Key,
    pub(super) bytes: u64,
    pub(super) idle: Duration,
}

/// The mirrors to drop, so that the rest fit in `limit`. Those that were used longest ago go first,
/// but an organization that stays within an equal share of `limit` loses none to a larger one.
pub(super) fn choose(mut mirrors: Vec<Usage>, limit: u64) -> Vec<Key> {
    let mut held = HashMap::<_, u64>::new();
    for mirror in &mirrors {
        *held.entry(mirror.key.organization).or_default() += mirror.bytes;
    }
    let share = limit / held.len().max(1) as u64;
    let mut total: u64 = held.values().sum();
    mirrors.sort_by_key(|mirror| Reverse(mirror.idle));
    let mut dropped = Vec::new();
    for Usage { key, bytes, idle } in mirrors {
        let held = held.entry(key.organization).or_default();
        if total > limit && (*held > share || idle > SHARE_KEPT_FOR) {
            (*held, total) = (*held - bytes, total - bytes);
            dropped.push(key);
        }
    }
    dropped
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use novo_grants::RepositoryId;
    use novo_primitives::{Ambient, ManualClock, OrganizationId};

    use super::*;

    /// Each mirror is its organization, its bytes and its idle hours. Returns the dropped ones' places.
    fn dropped(mirrors: &[(usize, u64, u64)]) -> Vec<u64> {
        let ambient = Ambient::repeatable(Arc::new(ManualClock::default()));
        let organizations: [OrganizationId; 2] = [ambient.new_id(), ambient.new_id()];
        let usage = (0..).zip(mirrors).map(|(place, &(organization, bytes, hours))| Usage {
            key: Key {
                organization: organizations[organization],
                connection: ambient.new_id(),
                repository: RepositoryId(place),
            },
            bytes,
            idle: Duration::from_hours(hours),
        });
        choose(usage.collect(), 100).into_iter().map(|key| key.repository.0).collect()
    }

    #[test]
    fn only_as_many_go_as_must_and_the_longest_unused_first() {
        assert!(dropped(&[(0, 90, 99), (1, 10, 0)]).is_empty());
        assert_eq!(dropped(&[(0, 40, 1), (0, 40, 2), (0, 40, 0)]), [1]);
    }

    #[test]
    fn an_organization_over_its_share_makes_room_from_its_own() {
        assert_eq!(dropped(&[(0, 30, 9), (1, 40, 1), (1, 40, 0)]), [1]);
    }

    #[test]
    fn a_share_that_is_not_used_is_not_kept() {
        assert_eq!(dropped(&[(0, 30, 25), (1, 40, 1), (1, 40, 0)]), [0]);
    }
}
