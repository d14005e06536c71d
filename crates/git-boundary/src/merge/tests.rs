use serde_json::{Value, json};

use super::{CheckState::*, *};
use crate::ownership::tests::{owned, sha, thread};

fn policy(settings: Value) -> MergePolicy {
    serde_json::from_value(settings).unwrap()
}

fn checks(states: &[(&str, CheckState)]) -> Vec<Check> {
    states.iter().map(|&(name, state)| Check { name: name.into(), state }).collect()
}

fn source(policy: &MergePolicy, owned: Option<&OwnedBranch>) -> Result<(), Violation> {
    policy.check_source(thread(1), owned, &"novo/a".parse().unwrap(), &sha("a"))
}

#[test]
fn an_unowned_branch_merges_only_when_allowed() {
    for record in [None, Some(owned(2, "novo/a", Some("a"))), Some(owned(1, "novo/A", Some("a")))] {
        assert_eq!(source(&MergePolicy::default(), record.as_ref()), Err(Violation::UnownedMerge));
        assert_eq!(source(&policy(json!({"allowUnowned": true})), record.as_ref()), Ok(()));
    }
}

#[test]
fn an_owned_branch_merges_only_at_the_commit_that_the_thread_pushed() {
    let policy = policy(json!({"allowUnowned": true}));
    assert_eq!(source(&policy, Some(&owned(1, "novo/a", Some("a")))), Ok(()));
    let moved = source(&policy, Some(&owned(1, "novo/a", Some("b"))));
    assert!(matches!(moved, Err(Violation::BranchMoved { .. })));
}

#[test]
fn an_unlisted_method_is_refused() {
    let policy = policy(json!({"methods": ["squash"]}));
    assert_eq!(policy.method(None), Ok(MergeMethod::Squash));
    assert!(policy.method(Some(MergeMethod::Merge)).is_err());
}

#[test]
fn no_check_at_all_passes_only_after_opting_out() {
    assert_eq!(MergePolicy::default().check_checks(&[]), Err(Violation::NoChecks));
    let opted_out = policy(json!({"requiredChecks": []}));
    assert!(!opted_out.requires_checks());
    assert_eq!(opted_out.check_checks(&checks(&[("ci", Failing)])), Ok(()));
}

#[test]
fn every_report_under_a_required_name_must_pass() {
    let policy = policy(json!({"requiredChecks": ["ci", "lint"]}));
    let reported = checks(&[("ci", Passing), ("ci", Failing), ("docs", Failing)]);
    let (failing, pending) = (vec!["ci".into()], vec!["lint".into()]);
    assert_eq!(
        policy.check_checks(&reported),
        Err(Violation::ChecksNotPassing { failing, pending })
    );
    let reported = checks(&[("ci", Passing), ("lint", Passing), ("docs", Pending)]);
    assert_eq!(policy.check_checks(&reported), Ok(()));
    assert!(MergePolicy::default().check_checks(&reported).is_err());
}

#[test]
fn an_unknown_conclusion_or_state_is_not_passing() {
    assert_eq!(CheckState::of_run("completed", Some("skipped")), Passing);
    assert_eq!(CheckState::of_run("completed", Some("stale")), Failing);
    assert_eq!(CheckState::of_run("queued", None), Pending);
    assert_eq!(CheckState::of_status("error"), Failing);
}
