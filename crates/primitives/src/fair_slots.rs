//! A fixed number of slots that no owner can keep to itself.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// An owner gets another slot while it holds fewer than this many for each that is free.
const HELD_PER_FREE: usize = 3;

/// A semaphore that is shared fairly between owners, such as organizations. Clones share it.
///
/// A slot cannot be taken back, so some are kept free for whoever comes next: an owner gets at most
/// three quarters, rounded up, of the slots that others do not hold. A slot that comes free goes to
/// the waiting owner that holds the fewest, and each owner's callers are served in order.
#[derive(Clone)]
pub struct FairSlots<O: Clone + Eq + Hash>(Arc<Mutex<State<O>>>);

/// One of the [`FairSlots`], held until it is dropped.
#[must_use = "dropping a slot gives it back"]
pub struct FairSlot<O: Clone + Eq + Hash> {
    slots: FairSlots<O>,
    owner: O,
}

struct State<O: Clone + Eq + Hash> {
    free: usize,
    /// An owner that holds none has no entry.
    held: HashMap<O, usize>,
    /// In order of arrival. None of them may take a slot now.
    waiting: Vec<(O, oneshot::Sender<FairSlot<O>>)>,
}

impl<O: Clone + Eq + Hash> FairSlots<O> {
    pub fn new(count: usize) -> Self {
        Self(Arc::new(Mutex::new(State { free: count, held: HashMap::new(), waiting: Vec::new() })))
    }

    /// None if no slot is free, or if `owner` holds its share.
    pub fn try_take(&self, owner: O) -> Option<FairSlot<O>> {
        let is_taken = self.0.lock().take(&owner);
        is_taken.then(|| FairSlot { slots: self.clone(), owner })
    }

    /// Waits for a slot. A caller that stops waiting loses only its place in the queue.
    pub async fn take(&self, owner: O) -> FairSlot<O> {
        let granted = {
            let mut state = self.0.lock();
            if state.take(&owner) {
                return FairSlot { slots: self.clone(), owner };
            }
            let (sender, receiver) = oneshot::channel();
            state.forget_those_who_left();
            state.waiting.push((owner, sender));
            receiver
        };
        granted.await.expect("a caller that still waits leaves the queue only with a slot")
    }
}

impl<O: Clone + Eq + Hash> State<O> {
    fn held_by(&self, owner: &O) -> usize {
        self.held.get(owner).copied().unwrap_or(0)
    }

    fn take(&mut self, owner: &O) -> bool {
        let may_take = self.held_by(owner) < self.free.saturating_mul(HELD_PER_FREE);
        if may_take {
            self.free -= 1;
            *self.held.entry(owner.clone()).or_default() += 1;
        }
        may_take
    }

    fn give_back(&mut self, owner: &O) {
        self.free += 1;
        match self.held.get_mut(owner) {
            Some(held @ 2..) => *held -= 1,
            _ => drop(self.held.remove(owner)),
        }
    }

    fn forget_those_who_left(&mut self) {
        self.waiting.retain(|(_, sender)| !sender.is_closed());
    }

    /// Takes a slot for the first waiter of the owner that holds the fewest, if it may have one.
    fn serve_next(&mut self) -> Option<(O, oneshot::Sender<FairSlot<O>>)> {
        let next = (0..self.waiting.len()).min_by_key(|&at| self.held_by(&self.waiting[at].0))?;
        self.take(&self.waiting[next].0.clone()).then(|| self.waiting.remove(next))
    }
}

impl<O: Clone + Eq + Hash> Drop for FairSlot<O> {
    fn drop(&mut self) {
        let served: Vec<_> = {
            let mut state = self.slots.0.lock();
            state.give_back(&self.owner);
            state.forget_those_who_left();
            std::iter::from_fn(|| state.serve_next()).collect()
        };
        // The lock is released first, because a slot whose caller has just left is dropped here.
        for (owner, sender) in served {
            let _ = sender.send(Self { slots: self.slots.clone(), owner });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{
        pin::Pin,
        task::{Context, Poll, Waker},
    };

    use super::*;

    type Waiter<'a> = Pin<Box<dyn Future<Output = FairSlot<char>> + 'a>>;

    fn all_it_gets(slots: &FairSlots<char>, owner: char) -> Vec<FairSlot<char>> {
        std::iter::from_fn(|| slots.try_take(owner)).collect()
    }

    fn served(waiter: &mut Waiter<'_>) -> Option<FairSlot<char>> {
        match waiter.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(slot) => Some(slot),
            Poll::Pending => None,
        }
    }

    fn waiting(slots: &FairSlots<char>, owner: char) -> Waiter<'_> {
        let mut waiter: Waiter<'_> = Box::pin(slots.take(owner));
        assert!(served(&mut waiter).is_none(), "{owner} did not have to wait");
        waiter
    }

    #[test]
    fn each_owner_leaves_room_for_the_next() {
        let slots = FairSlots::new(16);
        let held = ['a', 'b', 'c', 'd'].map(|owner| all_it_gets(&slots, owner));
        assert_eq!(held.each_ref().map(Vec::len), [12, 3, 1, 0]);
        drop(held);
        assert!(slots.0.lock().held.is_empty());
        assert_eq!(all_it_gets(&slots, 'd').len(), 12);
    }

    #[test]
    fn a_freed_slot_goes_to_the_owner_that_holds_the_fewest() {
        let slots = FairSlots::new(2);
        let mut held = all_it_gets(&slots, 'a');
        let (mut earlier, mut later) = (waiting(&slots, 'a'), waiting(&slots, 'b'));
        held.pop();
        let slot = served(&mut later).unwrap();
        assert!(served(&mut earlier).is_none());
        drop(slot);
        assert!(served(&mut earlier).is_some());
    }

    #[test]
    fn an_owners_callers_are_served_in_order() {
        let slots = FairSlots::new(1);
        let held = slots.try_take('a');
        let (mut first, mut second) = (waiting(&slots, 'a'), waiting(&slots, 'a'));
        drop(held);
        assert!(slots.try_take('a').is_none() && served(&mut second).is_none());
        assert!(served(&mut first).is_some());
        assert!(served(&mut second).is_some());
    }

    #[test]
    fn a_caller_that_leaves_before_or_after_it_is_served_keeps_no_slot() {
        let slots = FairSlots::new(1);
        let held = slots.try_take('a');
        let [before, after, mut staying] = ['b', 'c', 'd'].map(|owner| waiting(&slots, owner));
        drop((before, held, after));
        assert!(served(&mut staying).is_some());
        assert!(slots.try_take('a').is_some());
    }
}
