use novo_journal::{Evidence, Intent, Outcome, Review, ToolUse, Verdict};
use novo_signing::system_ambient;
use novo_tools::{ErrorCode, Text, ToolError};
use serde_json::json;

use super::*;
use crate::{Actor, Decision};

const HOUR: i64 = 3600;

fn at(second: i64) -> Timestamp {
    Timestamp::from_unix_seconds(second)
}

fn digest() -> Digest {
    Digest::of("the write")
}

/// An action that was claimed, settled and received at second 0.
fn action(outcome: Outcome) -> Action {
    let ambient = system_ambient();
    let intent = Intent {
        id: ambient.new_id(),
        organization: ambient.new_id(),
        agent: ambient.new_id(),
        agent_version: 1,
        person: None,
        approved_by: None,
        thread: ambient.new_id(),
        run: ambient.new_id(),
        call_id: "first".parse().unwrap(),
        is_anonymous: true,
        call: ToolUse { name: "tool".into(), input: json!({}) },
        fingerprint: digest(),
        content: digest(),
        repository: None,
        branch: None,
        takeover: None,
        provenance: None,
        subject: None,
        approval: None,
        standing_approval: None,
        retry_of: None,
        evidence: Evidence::default(),
        created_at: at(0),
    };
    Action {
        intent,
        send_deadline: at(10),
        read_at: at(0),
        outcome: Some(outcome),
        settled_at: Some(at(0)),
        received_at: Some(at(0)),
        review: None,
        retried_by: None,
    }
}

fn completed() -> Action {
    action(Outcome::Completed(Text::new(0, &system_ambient()).reply(&())))
}

/// An approval that was opened, and decided and heard of if at all, at second 0.
fn approval(status: ApprovalStatus) -> Approval {
    let ambient = system_ambient();
    let request =
        json!({"tool": "tool", "input": {}, "summary": "", "preview": {}, "coversRun": false});
    Approval {
        id: ambient.new_id(),
        organization: ambient.new_id(),
        status,
        agent_id: ambient.new_id(),
        thread_id: ambient.new_id(),
        run_id: ambient.new_id(),
        tool_call_id: "first".parse().unwrap(),
        attempt: 0,
        fingerprint: digest(),
        content: digest(),
        request: serde_json::from_value(request).unwrap(),
        decision: Some(Decision::new(Actor::Key(ambient.new_id()), None, at(0))),
        first_approval: None,
        rights: None,
        unseen_facts: None,
        sent_call: None,
        later_run: None,
        received_at: Some(at(0)),
        action_id: None,
        expires_at: at(24 * HOUR),
        created_at: at(0),
    }
}

fn after_action(action: Action) -> WriteHistory {
    WriteHistory { latest_action: Some(action), ..WriteHistory::default() }
}

fn after_approval(status: ApprovalStatus) -> WriteHistory {
    WriteHistory { latest_approval: Some(approval(status)), ..WriteHistory::default() }
}

fn moment(is_latest: bool, second: i64) -> Moment {
    Moment { arrived_at: at(second), now: at(second), is_latest }
}

fn is_new(history: &WriteHistory, is_latest: bool, second: i64) -> bool {
    by_content(history.clone(), Repeat::Duplicates, moment(is_latest, second)).is_none()
}

#[test]
fn a_result_that_its_caller_never_got_is_kept_for_a_day_whatever_came_between() {
    let history = after_action(Action { received_at: None, ..completed() });
    assert!(!is_new(&history, false, 23 * HOUR));
    assert!(is_new(&history, false, 24 * HOUR));
}

#[test]
fn a_write_with_an_id_is_not_kept_for_a_caller_without_one() {
    let mut action = Action { received_at: None, ..completed() };
    action.intent.is_anonymous = false;
    assert!(is_new(&after_action(action), false, 1));
}

#[test]
fn a_denial_is_given_however_late_the_agent_first_asks() {
    let unheard = Approval { received_at: None, ..approval(ApprovalStatus::Denied) };
    let history = WriteHistory { latest_approval: Some(unheard), ..WriteHistory::default() };
    assert!(!is_new(&history, false, 1000 * HOUR));
}

#[test]
fn the_two_minutes_count_from_when_the_result_was_handed_over() {
    let history = after_action(Action { received_at: Some(at(HOUR)), ..completed() });
    assert!(!is_new(&history, true, HOUR + 119));
    assert!(is_new(&history, true, HOUR + 120));
}

#[test]
fn a_state_is_replayed_only_if_it_holds_or_cannot_be_read_and_is_owed() {
    let owed = Action { received_at: None, ..completed() };
    for (action, holds, is_latest, is_replayed) in [
        (&completed(), Some(true), true, true),
        (&completed(), Some(false), true, false),
        (&completed(), None, true, false),
        (&owed, Some(true), false, true),
        (&owed, Some(false), true, false),
        (&owed, None, true, true),
        (&owed, None, false, false),
    ] {
        let replayed = is_state_replayed(action, holds, moment(is_latest, 1));
        assert_eq!(replayed, is_replayed, "{:?} {holds:?} {is_latest}", action.received_at);
    }
}

#[test]
fn a_held_read_attaches_to_its_approval_and_to_no_earlier_result() {
    let matched = |history| by_content(history, Repeat::ChangesNothing, moment(true, 1)).is_some();
    let unknown = action(Outcome::interrupted());
    assert!(matched(after_approval(ApprovalStatus::Pending)));
    assert!(!matched(after_action(completed())));
    assert!(!matched(WriteHistory { open_action: Some(unknown.clone()), ..after_action(unknown) }));
}

#[test]
fn a_completed_or_denied_write_is_replayed_for_two_minutes_while_it_is_the_latest() {
    for history in [after_action(completed()), after_approval(ApprovalStatus::Denied)] {
        assert!(!is_new(&history, true, 119));
        assert!(is_new(&history, true, 120));
        assert!(is_new(&history, false, 1));
    }
}

#[test]
fn a_failed_write_is_never_matched() {
    let failed = action(Outcome::Failed(ToolError::new(ErrorCode::GithubRejected, "no")));
    assert!(is_new(&after_action(failed), true, 1));
}

#[test]
fn an_unknown_write_is_matched_however_old() {
    let unknown = action(Outcome::Unknown { cause: "silence".into() });
    let history = WriteHistory { open_action: Some(unknown.clone()), ..after_action(unknown) };
    assert!(!is_new(&history, false, 1000 * HOUR));
}

#[test]
fn a_write_that_the_sweep_recovered_is_still_replayed_later() {
    let review =
        Review { verdict: Verdict::Happened, reason: String::new(), resolved_by: None, at: at(0) };
    assert!(!is_new(&after_action(Action { review: Some(review), ..completed() }), false, HOUR));
}

#[test]
fn a_call_that_waited_its_turn_gets_the_result_that_it_waited_for() {
    let waited = Moment { arrived_at: at(-1), ..moment(false, 1) };
    let matched = by_content(after_action(completed()), Repeat::SetsState, waited);
    assert!(matches!(matched, Some(Match::Action(action)) if waited.overlaps(&action)));
}

#[test]
fn an_approval_is_attached_to_until_it_expires() {
    for history in [ApprovalStatus::Pending, ApprovalStatus::Approved].map(after_approval) {
        assert!(!is_new(&history, false, 23 * HOUR));
        assert!(is_new(&history, false, 24 * HOUR));
    }
}

#[test]
fn callers_share_a_new_id_exactly_when_they_saw_the_same_history() {
    let id = |history| next_id(digest(), &history);
    let history = after_action(completed());
    assert_eq!(id(history.clone()), id(history.clone()));
    assert_ne!(id(history), id(WriteHistory::default()));
}

#[test]
fn an_id_with_other_input_is_a_conflict() {
    for history in [after_action(completed()), after_approval(ApprovalStatus::Pending)] {
        assert!(by_id(&"first".parse().unwrap(), Digest::of("another"), history).is_none());
    }
}

#[test]
fn the_order_of_arguments_does_not_change_the_fingerprint() {
    let of = |input: Value| fingerprint("tool", None, input.as_object().unwrap());
    assert_eq!(
        of(json!({"a": 1, "b": {"c": 2, "d": 3}})),
        of(json!({"b": {"d": 3, "c": 2}, "a": 1}))
    );
    assert_ne!(of(json!({"a": 1})), of(json!({"a": 2})));
}
