//! Finding the earlier call that a write repeats, and answering from it.

use std::time::Duration;

use novo_journal::{Action, ActionStatus, CallId, WriteKey};
use novo_primitives::{ActionId, StoreError};
use novo_signing::Digest;
use novo_tools::{RETRY_OF, Repeat, ToolError, Write};

use super::{
    Calling, Stop,
    answer::Answer,
    matching::{self, Match, Moment},
    record::Trace,
};
use crate::{Approval, GatewayError, WriteHistory};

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
        let history = self.history(&WriteKey::Id(id.clone())).await?;
        match matching::by_id(id, fingerprint, history) {
            Some(Match::Action(action)) => {
                Ok(Match::Action(self.outcome_of(*action).await?.into()))
            }
            Some(matched) => Ok(matched),
            None => Err(GatewayError::IdempotencyConflict(id.clone()).into()),
        }
    }

    pub(super) async fn match_by_content(
        &self,
        content: Digest,
        write: &mut Write,
    ) -> Result<Match, Stop> {
        let (store, run) = (self.gateway.store(), &self.access.state.run);
        let key = WriteKey::Content(content);
        let mut history = self.history(&key).await?;
        let is_known = history.latest_action.is_some() || history.latest_approval.is_some();
        if history.latest_action.as_ref().is_some_and(Action::is_owed)
            || history.latest_approval.as_ref().is_some_and(Approval::is_denial_owed)
        {
            // The receipt may be waiting for the next batch.
            self.gateway.0.recorder.flush().await;
            history = self.history(&key).await?;
        }
        let is_latest =
            is_known && store.latest_write(run.organization, run.thread_id).await? == Some(content);
        let moment =
            Moment { arrived_at: self.arrived_at, now: self.gateway.ambient().now(), is_latest };
        let new = Match::Unsent(matching::next_id(content, &history), None);
        let action = match matching::by_content(history, write.repeat, moment) {
            Some(Match::Action(action)) => self.outcome_of(*action).await?,
            matched => return Ok(matched.unwrap_or(new)),
        };
        if write.repeat == Repeat::SetsState
            && action.status() == ActionStatus::Completed
            && !matching::is_state_replayed(
                &action,
                write.steps.still_holds(&action).await?,
                moment,
            )
        {
            return Ok(new);
        }
        Ok(Match::Action(action.into()))
    }

    /// A retry has an id that its caller did not choose. So once its state no longer holds, it is
    /// not replayed, and counts as a second retry.
    pub(super) async fn match_retry(
        &self,
        id: &CallId,
        fingerprint: Digest,
        write: &mut Write,
    ) -> Result<Match, Stop> {
        let matched = self.match_by_id(id, fingerprint).await?;
        if let Match::Action(action) = &matched
            && write.repeat == Repeat::SetsState
            && action.status() == ActionStatus::Completed
            && write.steps.still_holds(action).await? == Some(false)
        {
            return Ok(Match::Unsent(id.clone(), None));
        }
        Ok(matched)
    }

    pub(super) fn replay(&self, action: &Action, trace: &mut Trace) -> Answer {
        trace.id = action.intent.call_id.clone();
        let answer = Answer::replay(action, self.upstream());
        if self.given_id.is_some() { answer } else { answer.noting_repeat(Some(action)) }
    }

    pub(super) fn replay_denial(&self, approval: &Approval, trace: &mut Trace) -> Answer {
        trace.id = approval.tool_call_id.clone();
        let answer = Answer::denied(approval);
        let is_named = self.given_id.is_some() || self.resumed_id.is_some();
        if is_named { answer } else { answer.noting_repeat(None) }
    }

    async fn history(&self, key: &WriteKey) -> Result<WriteHistory, StoreError> {
        let run = &self.access.state.run;
        self.gateway.store().write_history(run.organization, run.thread_id, key).await
    }

    /// The action once it is no longer in flight.
    async fn outcome_of(&self, mut action: Action) -> Result<Action, GatewayError> {
        if action.status() != ActionStatus::InFlight && self.given_id.is_none() {
            // A caller without ids has no other way to ask what became of its write.
            action = self.gateway.calls().review_by_evidence(action).await?;
        }
        let mut pause = FIRST_POLL;
        while action.status() == ActionStatus::InFlight {
            tokio::time::sleep(pause).await;
            pause = SLOWEST_POLL.min(pause * 2);
            action = self
                .gateway
                .calls()
                .find_action(action.intent.organization, action.intent.id)
                .await?;
        }
        Ok(action)
    }

    /// The action that `retryOf` names, if it must be reported instead of retried.
    pub(super) async fn unretryable(
        &self,
        retry_of: Option<ActionId>,
        fingerprint: Digest,
    ) -> Result<Option<Action>, Stop> {
        let Some(id) = retry_of else { return Ok(None) };
        let run = &self.access.state.run;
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
        let action = self.gateway.calls().review_by_evidence(action).await?;
        match action.status() {
            _ if action.may_be_retried() => Ok(None),
            ActionStatus::InFlight => refuse("that action is still in flight. Leave it out"),
            _ => Ok(Some(action)),
        }
    }
}
