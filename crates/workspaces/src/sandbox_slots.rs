//! Counts the sandboxes that a node runs, by organization.
//!
//! `FairSlots` keeps some slots free, because it cannot take one back. A sandbox can be stopped, so
//! one organization may fill the node for as long as no other needs it.

use std::{collections::HashMap, sync::Arc};

use novo_primitives::OrganizationId;
use parking_lot::Mutex;

type Held = Arc<Mutex<HashMap<OrganizationId, usize>>>;

pub(crate) struct SandboxSlots {
    limit: usize,
    held: Held,
}

/// The right to run one sandbox, until it is dropped.
pub(crate) struct SandboxSlot {
    organization: OrganizationId,
    held: Held,
}

impl SandboxSlots {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, held: Held::default() }
    }

    pub(crate) fn try_take(&self, organization: OrganizationId) -> Option<SandboxSlot> {
        let mut held = self.held.lock();
        (held.values().sum::<usize>() < self.limit).then(|| {
            *held.entry(organization).or_default() += 1;
            SandboxSlot { organization, held: self.held.clone() }
        })
    }

    /// The organization that holds the most, if it would still hold as many as `asking` after
    /// handing one over. Two organizations therefore never take a slot back and forth.
    pub(crate) fn owing_one_to(&self, asking: OrganizationId) -> Option<OrganizationId> {
        let held = self.held.lock();
        let own = held.get(&asking).copied().unwrap_or(0);
        let (&largest, &count) = held.iter().max_by_key(|&(_, count)| count)?;
        (count > own + 1).then_some(largest)
    }
}

impl Drop for SandboxSlot {
    fn drop(&mut self) {
        let mut held = self.held.lock();
        match held.get_mut(&self.organization) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(held.remove(&self.organization)),
        }
    }
}
