use std::{sync::Arc, time::Duration};

use novo_primitives::{ActionId, Ambient, StoreError, Timestamp};

use crate::{CallId, ClaimRefusal, Conditions, Intent, JournalStore, Outcome};

/// How long a claim's owner has to start sending. Other nodes wait this long for a dead one.
const SEND_WINDOW: Duration = Duration::from_secs(10);

/// Hands out claims and records what became of them.
pub struct Journal {
    store: Arc<dyn JournalStore>,
    ambient: Ambient,
}

/// The right to send one write, once. Only [`Journal::claim`] makes one.
pub struct Claim {
    intent: Intent,
    deadline: Timestamp,
    ambient: Ambient,
}

impl Claim {
    pub fn intent(&self) -> &Intent {
        &self.intent
    }

    pub fn action(&self) -> ActionId {
        self.intent.id
    }

    pub fn call_id(&self) -> &CallId {
        &self.intent.call_id
    }

    /// Check this just before each attempt to send. Past the deadline, others may already have
    /// concluded that the write never happened.
    #[must_use]
    pub fn may_send(&self) -> bool {
        self.ambient.now() < self.deadline
    }
}

impl Journal {
    pub fn new(store: Arc<dyn JournalStore>, ambient: Ambient) -> Self {
        Self { store, ambient }
    }

    pub async fn claim(
        &self,
        intent: Intent,
        conditions: &Conditions,
    ) -> Result<Result<Claim, ClaimRefusal>, StoreError> {
        // Read before the store reads its own clock, so that this deadline is the earlier one.
        let deadline = self.ambient.now() + SEND_WINDOW;
        let claimed = self.store.claim(&intent, conditions, SEND_WINDOW).await?;
        Ok(claimed.map(|()| Claim { intent, deadline, ambient: self.ambient.clone() }))
    }

    /// Tells every node that the write is still being sent, whatever their clocks have done.
    pub async fn renew(&self, intent: &Intent) -> Result<(), StoreError> {
        self.store.renew(intent.organization, intent.id, SEND_WINDOW).await
    }

    pub async fn settle(&self, claim: &Claim, outcome: &Outcome) -> Result<(), StoreError> {
        self.store.settle(&claim.intent, outcome).await
    }
}
