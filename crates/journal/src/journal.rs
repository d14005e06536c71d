use std::{sync::Arc, time::Duration};

use novo_primitives::{ActionId, Ambient, StoreError, Timestamp};

use crate::{CallId, ClaimRefusal, Conditions, Intent, JournalStore, Outcome};

/// How long a claim's owner has to start sending. Other nodes wait this long for a dead one.
const SEND_WINDOW: Duration = Duration::from_secs(10);

/// Hands out claims, and keeps them alive.
pub struct Journal {
    store: Arc<dyn JournalStore>,
    ambient: Ambient,
}

/// The right to send one write, once. Only [`Journal::claim`] makes one.
pub struct Claim {
    intent: Arc<Intent>,
    deadline: Timestamp,
    ambient: Ambient,
}

/// What became of a claim. It is stored in one transaction with the record of its call, unless the
/// action has a definite outcome by then. A completed write moves its branch's last-pushed commit;
/// a failed one frees a branch that nothing was pushed to.
#[derive(Debug, Clone)]
pub struct Settlement {
    pub intent: Arc<Intent>,
    pub outcome: Outcome,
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

    pub fn settlement(&self, outcome: Outcome) -> Settlement {
        Settlement { intent: self.intent.clone(), outcome }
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
        Ok(claimed.map(|()| Claim {
            intent: intent.into(),
            deadline,
            ambient: self.ambient.clone(),
        }))
    }

    /// Tells every node that the write is still being sent, whatever their clocks have done.
    pub async fn renew(&self, intent: &Intent) -> Result<(), StoreError> {
        self.store.renew(intent.organization, intent.id, SEND_WINDOW).await
    }
}
