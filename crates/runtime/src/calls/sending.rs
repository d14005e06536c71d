//! From the claim to the settlement. All that time the write counts as in flight, on every node
//! and whatever the clocks do.

use std::{collections::HashSet, time::Duration};

use novo_journal::{Action, ActionStatus, Claim, Outcome};
use novo_primitives::ActionId;
use novo_tools::{ErrorCode, ReadyDispatch, ToolError};
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::{Calls, GatewayError};

/// How often a write that is still being sent moves its deadline.
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
/// A sender that renews nothing for this long is taken to be dead.
const SENDER_SILENCE: Duration = Duration::from_millis(2500);
/// The waits between attempts to store an outcome.
const SETTLE_DELAYS: [Duration; 5] = [
    Duration::from_millis(50),
    Duration::from_millis(200),
    Duration::from_millis(750),
    Duration::from_secs(2),
    Duration::from_secs(5),
];

/// The writes that this node is sending.
#[derive(Default)]
pub(crate) struct Sending(Mutex<HashSet<ActionId>>);

/// Takes its write off the list even if a tool panics.
struct Listed<'a>(&'a Sending, ActionId);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl Calls<'_> {
    /// Sends a claimed write, and stores what became of it.
    pub(super) async fn send(self, claim: &Claim, dispatch: Box<dyn ReadyDispatch>) -> Outcome {
        self.gateway.0.sending.0.lock().insert(claim.action());
        let _listed = Listed(&self.gateway.0.sending, claim.action());
        let renewals = async {
            loop {
                sleep(RENEWAL_PAUSE).await;
                // The store has logged a failure, and the send goes on either way.
                let _ = self.gateway.0.journal.renew(claim.intent()).await;
            }
        };
        let outcome = if claim.may_send() {
            tokio::select! {
                biased;
                outcome = dispatch.send(claim) => outcome,
                never = renewals => never,
            }
        } else {
            let message = "the call waited too long and was not sent. Repeat it with a new id";
            Outcome::Failed(ToolError::new(ErrorCode::ToolFailed, message))
        };
        if outcome.status() == ActionStatus::OutcomeUnknown {
            // The time that the request has to finish counts from when we stopped waiting for it.
            let _ = self.gateway.0.journal.renew(claim.intent()).await;
        }
        self.settle(claim, outcome).await
    }

    /// An outcome that could not be stored is not acknowledged: a replay must never say less.
    async fn settle(self, claim: &Claim, outcome: Outcome) -> Outcome {
        let mut delays = SETTLE_DELAYS.into_iter();
        while let Err(error) = self.gateway.0.journal.settle(claim, &outcome).await {
            let Some(delay) = delays.next() else {
                tracing::error!(%error, action = %claim.action(), "a write's outcome could not be stored");
                return Outcome::Unknown { cause: "its outcome could not be stored".to_owned() };
            };
            sleep(delay).await;
        }
        outcome
    }

    /// An action that is past its deadline without an outcome has lost its sender, unless a clock
    /// has jumped. This gives a living sender the time to say so, and reads the action again.
    pub(super) async fn after_word_from_sender(
        self,
        action: Action,
    ) -> Result<Action, GatewayError> {
        if action.outcome.is_some() || action.status() == ActionStatus::InFlight {
            return Ok(action);
        }
        if self.is_sending(&action) {
            self.gateway.0.journal.renew(&action.intent).await?;
        } else {
            sleep(SENDER_SILENCE).await;
        }
        self.find_action(action.intent.organization, action.intent.id).await
    }

    pub(super) fn is_sending(self, action: &Action) -> bool {
        self.gateway.0.sending.0.lock().contains(&action.intent.id)
    }
}
