//! Tells a repeated write from a new one. These rules are pure; the journal's unique rows settle
//! any race between two callers who both see a new one.

use std::time::Duration;

use novo_grants::Repository;
use novo_journal::{Action, ActionStatus, CallId};
use novo_primitives::{ActionId, Timestamp};
use novo_signing::Digest;
use serde_json::{Map, Value};

use crate::{Approval, ApprovalStatus, WriteHistory};

/// How long the thread's latest write is replayed to an equal call without an id.
const REPEAT_WINDOW: Duration = Duration::from_mins(2);
/// The same for a write whose caller was told "unknown", and may never have learned better.
const RECOVERED_WINDOW: Duration = Duration::from_hours(24);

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

/// None if the id stands for another input.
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

/// `is_latest` says whether the thread's latest write has this content.
pub(super) fn by_content(
    content: Digest,
    history: WriteHistory,
    is_latest: bool,
    arrived_at: Timestamp,
    now: Timestamp,
) -> Match {
    let WriteHistory { latest_action, open_action, latest_approval } = history;
    if let Some(action) = open_action {
        return Match::Action(action.into());
    }
    // Callers who see the same history derive the same id, so only one of them can claim it.
    let past = format!(
        "{:?}{:?}",
        latest_action.as_ref().map(|action| action.intent.id),
        latest_approval.as_ref().map(|approval| approval.id)
    );
    let is_recent = |at: Timestamp| is_latest && now.since(at) < REPEAT_WINDOW;
    let is_repeat = |action: &Action| {
        let (at, is_completed) =
            (action.settled_at.unwrap_or(now), action.status() == ActionStatus::Completed);
        let was_in_flight_on_arrival = at >= arrived_at;
        let was_recovered = action.review.is_some() && now.since(at) < RECOVERED_WINDOW;
        was_in_flight_on_arrival || (is_completed && (was_recovered || is_recent(at)))
    };
    let was_just_denied = |approval: &Approval| {
        approval.status == ApprovalStatus::Denied
            && approval.decision.as_ref().is_some_and(|decision| is_recent(decision.at))
    };
    match (latest_action, latest_approval) {
        (_, Some(approval)) if approval.is_open(now) => {
            Match::Unsent(approval.tool_call_id.clone(), Some(approval.into()))
        }
        (action, Some(approval))
            if was_just_denied(&approval)
                && action
                    .as_ref()
                    .is_none_or(|action| action.intent.created_at < approval.created_at) =>
        {
            Match::Denied(approval.into())
        }
        (Some(action), _) if is_repeat(&action) => Match::Action(action.into()),
        _ => Match::Unsent(derived_id(&[content.as_bytes(), past.as_bytes()]), None),
    }
}

#[cfg(test)]
mod tests;
