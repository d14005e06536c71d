//! Counts what is held in nested scopes, such as a run, its organization and the node.

use std::{collections::HashMap, hash::Hash, pin::pin, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub(super) trait Scope: Copy + Eq + Hash {
    fn limit(self) -> usize;
}

pub(super) struct Tally<S>(Arc<Counts<S>>);

struct Counts<S> {
    /// A scope that holds nothing has no entry.
    held: Mutex<HashMap<S, usize>>,
    freed: Notify,
}

/// An amount that counts against its scopes until it is dropped.
pub(super) struct Share<S: Scope> {
    counts: Arc<Counts<S>>,
    scopes: Vec<S>,
    amount: usize,
}

impl<S> Default for Tally<S> {
    fn default() -> Self {
        Self(Arc::new(Counts { held: Mutex::default(), freed: Notify::new() }))
    }
}

impl<S: Scope> Tally<S> {
    pub(super) fn held(&self, scope: S) -> usize {
        self.0.held.lock().get(&scope).copied().unwrap_or(0)
    }

    /// Takes `amount` in all of `scopes` or in none. The error is the first that lacks the room.
    pub(super) fn try_take(&self, scopes: &[S], amount: usize) -> Result<Share<S>, S> {
        let mut held = self.0.held.lock();
        let is_full = |scope: &&S| held.get(scope).unwrap_or(&0) + amount > scope.limit();
        if let Some(&full) = scopes.iter().find(is_full) {
            return Err(full);
        }
        for &scope in scopes {
            *held.entry(scope).or_default() += amount;
        }
        Ok(Share { counts: self.0.clone(), scopes: scopes.to_vec(), amount })
    }

    /// Waits for the room. There is no queue, so a caller who waits holds up nobody else.
    pub(super) async fn take(&self, scopes: &[S], amount: usize) -> Share<S> {
        loop {
            let freed = pin!(self.0.freed.notified());
            match self.try_take(scopes, amount) {
                Ok(share) => return share,
                Err(_) => freed.await,
            }
        }
    }
}

impl<S: Scope> Share<S> {
    /// Gives back whatever it holds beyond `amount`.
    pub(super) fn shrink_to(&mut self, amount: usize) {
        let surplus = self.amount.saturating_sub(amount);
        if surplus == 0 {
            return;
        }
        self.amount = amount;
        let mut held = self.counts.held.lock();
        for &scope in &self.scopes {
            if let Some(left @ 1..) = held.remove(&scope).map(|count| count - surplus) {
                held.insert(scope, left);
            }
        }
        self.counts.freed.notify_waiters();
    }
}

impl<S: Scope> Drop for Share<S> {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Its own limit.
    impl Scope for usize {
        fn limit(self) -> usize {
            self
        }
    }

    #[test]
    fn a_waiter_is_served_once_enough_is_given_back_and_nothing_is_left_behind() {
        let tally = Tally::default();
        let mut first = tally.try_take(&[4, 10], 4).ok().unwrap();
        assert_eq!(tally.try_take(&[9, 10], 7).err(), Some(10));
        assert_eq!(tally.held(9), 0);

        let mut waiter = Box::pin(tally.take(&[9, 10], 8));
        assert!((&mut waiter).now_or_never().is_none());
        first.shrink_to(3);
        assert!((&mut waiter).now_or_never().is_none());
        first.shrink_to(2);
        let second = waiter.now_or_never().unwrap();
        assert_eq!([4, 9, 10].map(|scope| tally.held(scope)), [2, 8, 10]);
        drop((first, second));
        assert!(tally.0.held.lock().is_empty());
    }
}
