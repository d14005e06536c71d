//! From the claim to the settlement. All that time the write counts as in flight, on every node
//! and whatever the clocks do.

use std::{collections::HashSet, time::Duration};

use novo_journal::{Action, ActionStatus, Claim, Outcome};
use novo_primitives::ActionId;
use novo_tools::{ErrorCode, ReadyDispatch, ToolError};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::{Calling, answer::Answer, record::Trace};
use crate::{Actor, Calls, GatewayError};

/// How often a write that is still being sent moves its deadline.
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
/// A sender that renews nothing for this long is taken to be dead.
const SENDER_SILENCE: Duration = Duration::from_millis(2500);
/// How long a caller waits for a failing store to take its write's outcome.
const SETTLE_PATIENCE: Duration = Duration::from_secs(8);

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

impl Calling {
    /// Sends a claimed write, and stores what became of it with the call's record.
    pub(super) async fn send_and_settle(
        &self,
        claim: &Claim,
        dispatch: Box<dyn ReadyDispatch>,
        decided_by: Option<Actor>,
        trace: &mut Trace,
    ) -> Answer {
        let (sending, recorder) = (&self.gateway.0.sending, &self.gateway.0.recorder);
        sending.0.lock().insert(claim.action());
        let _listed = Listed(sending, claim.action());
        let answer_for = |outcome| Answer {
            decided_by,
            ..Answer::of_outcome(claim.intent(), outcome, self.upstream())
        };
        let outcome = self.gateway.calls().send(claim, dispatch).await;
        recorder.settlement(claim.settlement(outcome.clone()));
        let answer = answer_for(outcome);
        self.put_on_record(trace, &answer);
        if recorder.flush_within(SETTLE_PATIENCE).await {
            return answer;
        }
        // The recorder keeps trying, but only what is stored is acknowledged: a replay must never say less.
        tracing::error!(action = %claim.action(), "a write's outcome could not be stored");
        answer_for(Outcome::Unknown { cause: "its outcome could not be stored".to_owned() })
    }
}

impl Calls<'_> {
    async fn send(self, claim: &Claim, dispatch: Box<dyn ReadyDispatch>) -> Outcome {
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
