//! Finding the earlier call that a write repeats, and answering from it.

use std::time::Duration;

use novo_journal::{Action, ActionStatus, CallId, WriteKey};
use novo_primitives::ActionId;
use novo_signing::Digest;
use novo_tools::{RETRY_OF, ToolError};

use super::{
    Calling, Stop,
    answer::Answer,
    matching::{self, Match},
    record::Trace,
};
use crate::GatewayError;

/// The pause between looks at an action that is in flight elsewhere. It grows, since a dead node
/// leaves many callers waiting.
const FIRST_POLL: Duration = Duration::from_millis(25);
const SLOWEST_POLL: Duration = Duration::from_millis(800);

impl Calling {
    pub(super) async fn match_by_id(
        &self,
        id: &CallId,
        fingerprint: Digest,
    ) -> Result<Match, Stop> {
        let run = &self.access.session.run;
        let history = self
            .gateway
            .store()
            .write_history(run.organization, run.thread_id, &WriteKey::Id(id.clone()))
            .await?;
        Ok(matching::by_id(id, fingerprint, history)
            .ok_or_else(|| GatewayError::IdempotencyConflict(id.clone()))?)
    }

    pub(super) async fn match_by_content(&self, content: Digest) -> Result<Match, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.session.run);
        let history = store
            .write_history(run.organization, run.thread_id, &WriteKey::Content(content))
            .await?;
        let is_known = history.latest_action.is_some() || history.latest_approval.is_some();
        let is_latest =
            is_known && store.latest_write(run.organization, run.thread_id).await? == Some(content);
        Ok(matching::by_content(
            content,
            history,
            is_latest,
            self.arrived_at,
            self.gateway.ambient().now(),
        ))
    }

    pub(super) async fn repeat(
        &self,
        mut action: Action,
        trace: &mut Trace,
    ) -> Result<Answer, Stop> {
        trace.id = action.intent.call_id.clone();
        let was_in_flight = action.status() == ActionStatus::InFlight;
        let mut pause = FIRST_POLL;
        while action.status() == ActionStatus::InFlight {
            tokio::time::sleep(pause).await;
            pause = SLOWEST_POLL.min(pause * 2);
            action = self.gateway.find_action(action.intent.organization, action.intent.id).await?;
        }
        if self.given_id.is_some() {
            return Ok(Answer::replay(&action));
        }
        // A caller without ids has no other way to ask what became of its write.
        if !was_in_flight {
            action = self.gateway.review_by_evidence(action).await?;
        }
        Ok(Answer::replay(&action).noting_repeat(Some(&action)))
    }

    /// The action that `retryOf` names, if it must be reported instead of retried.
    pub(super) async fn unretryable(
        &self,
        retry_of: Option<ActionId>,
        fingerprint: Digest,
    ) -> Result<Option<Action>, Stop> {
        let Some(id) = retry_of else { return Ok(None) };
        let run = &self.access.session.run;
        let refuse = |message: &str| Err(ToolError::invalid_input(RETRY_OF, message).into());
        let action = self.gateway.store().action(run.organization, id).await?;
        let Some(action) = action.filter(|action| {
            action.intent.thread == run.thread_id && action.intent.fingerprint == fingerprint
        }) else {
            return refuse("it must name an action of this thread with the same tool and input");
        };
        if action.retried_by.is_some() {
            return refuse("that action has been retried already. Leave it out");
        }
        // One more look, in case the write has shown up since it was ruled out.
        let action = self.gateway.review_by_evidence(action).await?;
        match action.status() {
            _ if action.may_be_retried() => Ok(None),
            ActionStatus::InFlight => refuse("that action is still in flight. Leave it out"),
            _ => Ok(Some(action)),
        }
    }
}
