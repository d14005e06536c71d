//! Tells a repeated write from a new one. These rules are pure; the journal's unique rows settle
//! any race between two callers who both see a new one.

use std::time::Duration;

use novo_grants::Repository;
use novo_journal::{Action, ActionStatus, CallId};
use novo_primitives::{ActionId, Timestamp};
use novo_signing::Digest;
use novo_tools::Repeat;
use serde_json::{Map, Value};

use crate::{Approval, ApprovalStatus, WriteHistory};

/// How long the thread's latest write is replayed to an equal call without an id.
const REPEAT_WINDOW: Duration = Duration::from_mins(2);
/// The same for any write whose caller had given up, or was told "unknown".
const UNHEARD_WINDOW: Duration = Duration::from_hours(24);

#[derive(Debug)]
pub(super) enum Match {
    /// It is, or was, on its way.
    Action(Box<Action>),
    Denied(Box<Approval>),
    /// It has not been sent. It goes on under this id, with its latest approval if it has one.
    Unsent(CallId, Option<Box<Approval>>),
}

pub(super) fn fingerprint(
    tool: &str,
    repository: Option<&Repository>,
    input: &Map<String, Value>,
) -> Digest {
    let mut input = Value::Object(input.clone());
    input.sort_all_objects();
    let repository = repository.map_or(0, |repository| repository.id.0);
    Digest::of_parts(&[tool.as_bytes(), &repository.to_be_bytes(), input.to_string().as_bytes()])
}

/// Each action can be retried once, because its retry always gets the same id.
pub(super) fn retry_id(action: ActionId) -> CallId {
    derived_id(&[b"retry", action.to_string().as_bytes()])
}

fn derived_id(parts: &[&[u8]]) -> CallId {
    CallId::derived(
        *Digest::of_parts(parts).as_bytes().first_chunk().expect("a digest has 32 bytes"),
    )
}

/// Gives no match if the id stands for another input.
pub(super) fn by_id(id: &CallId, fingerprint: Digest, history: WriteHistory) -> Option<Match> {
    match (history.latest_action, history.latest_approval) {
        (Some(action), _) => {
            (action.intent.fingerprint == fingerprint).then(|| Match::Action(action.into()))
        }
        (None, Some(approval)) if approval.fingerprint != fingerprint => None,
        (None, Some(approval)) if approval.status == ApprovalStatus::Denied => {
            Some(Match::Denied(approval.into()))
        }
        (None, approval) => Some(Match::Unsent(id.clone(), approval.map(Box::new))),
    }
}

/// When a call without an id is matched.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) arrived_at: Timestamp,
    pub(super) now: Timestamp,
    /// Whether the thread's latest write has the call's content.
    pub(super) is_latest: bool,
}

impl Moment {
    fn is_just_after(self, at: Timestamp) -> bool {
        self.is_latest && self.now.since(at) < REPEAT_WINDOW
    }

    /// Whether the action was still on its way when the call arrived, so that its result is as new
    /// as the call's own would be.
    pub(super) fn overlaps(self, action: &Action) -> bool {
        action.review.is_none() && action.settled_at.is_some_and(|at| at >= self.arrived_at)
    }

    fn is_repeat_of(self, action: &Action) -> bool {
        let settled_at = action.settled_at.unwrap_or(self.now);
        let may_be_unheard = action.is_owed() || action.review.is_some();
        let is_remembered = self.is_just_after(action.received_at.unwrap_or(settled_at))
            || (may_be_unheard && self.now.since(settled_at) < UNHEARD_WINDOW);
        settled_at >= self.arrived_at
            || (action.status() == ActionStatus::Completed && is_remembered)
    }

    /// A denial is given at least once, however late the agent asks.
    fn is_answered_by(self, approval: &Approval) -> bool {
        approval.status == ApprovalStatus::Denied
            && approval.received_at.is_none_or(|at| self.is_just_after(at))
    }
}

/// The id of a call that repeats nothing. Callers who see the same history derive the same one, so
/// only one of them can claim it.
pub(super) fn next_id(content: Digest, history: &WriteHistory) -> CallId {
    let past = format!(
        "{:?}{:?}",
        history.latest_action.as_ref().map(|action| action.intent.id),
        history.latest_approval.as_ref().map(|approval| approval.id)
    );
    derived_id(&[content.as_bytes(), past.as_bytes()])
}

/// Gives no match if the call is a new one.
pub(super) fn by_content(history: WriteHistory, repeat: Repeat, moment: Moment) -> Option<Match> {
    let WriteHistory { latest_action, open_action, latest_approval } = history;
    let is_replayable = repeat != Repeat::ChangesNothing;
    if let Some(action) = open_action.filter(|_| is_replayable) {
        return Some(Match::Action(action.into()));
    }
    match (latest_action, latest_approval) {
        (_, Some(approval)) if approval.is_open(moment.now) => {
            Some(Match::Unsent(approval.tool_call_id.clone(), Some(approval.into())))
        }
        (action, Some(approval))
            if moment.is_answered_by(&approval)
                && action
                    .as_ref()
                    .is_none_or(|action| action.intent.created_at < approval.created_at) =>
        {
            Some(Match::Denied(approval.into()))
        }
        (Some(action), _) if is_replayable && moment.is_repeat_of(&action) => {
            Some(Match::Action(action.into()))
        }
        _ => None,
    }
}

/// Whether a completed write that asked for a state may be replayed. `holds` is what a look at the
/// state showed, if one is possible. Without one, only a result that is new or still owed is given.
pub(super) fn is_state_replayed(action: &Action, holds: Option<bool>, moment: Moment) -> bool {
    holds.unwrap_or(moment.overlaps(action) || (moment.is_latest && action.is_owed()))
}

#[cfg(test)]
mod tests;
