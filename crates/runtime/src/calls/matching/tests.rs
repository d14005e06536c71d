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

/// An action that was claimed and settled at second 0.
fn action(outcome: Outcome) -> Action {
    let ambient = system_ambient();
    let intent = Intent {
        id: ambient.new_id(),
        organization: ambient.new_id(),
        agent: ambient.new_id(),
        agent_version: 1,
        thread: ambient.new_id(),
        run: ambient.new_id(),
        call_id: "first".parse().unwrap(),
        call: ToolUse { name: "tool".into(), input: json!({}) },
        fingerprint: digest(),
        content: digest(),
        repository: None,
        branch: None,
        approval: None,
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
        review: None,
        retried_by: None,
    }
}

fn completed() -> Action {
    action(Outcome::Completed(Text::new(0, &system_ambient()).reply(&())))
}

/// An approval that was opened, and decided if at all, at second 0.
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
        decision: Some(Decision { by: Actor::Key(ambient.new_id()), reason: None, at: at(0) }),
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

fn is_new(history: &WriteHistory, is_latest: bool, second: i64) -> bool {
    matches!(
        by_content(digest(), history.clone(), is_latest, at(second), at(second)),
        Match::Unsent(_, None)
    )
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
    assert!(matches!(
        by_content(digest(), after_action(completed()), false, at(-1), at(1)),
        Match::Action(_)
    ));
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
    let id = |history| match by_content(digest(), history, false, at(500), at(500)) {
        Match::Unsent(id, _) => id,
        other => panic!("{other:?}"),
    };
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
