use ApprovalMode::{Always, Never, Once};
use Audience::{External, Internal, Private, Public};
use OwnApproval::{Approved, Denied, Pending};
use Reviewer::{Hook, Person};
use Ruling::{Allow, AllowAsApproved, AllowAsCovered, Ask, Deny, DenyByRule, KeepWaiting};

use super::*;

/// A write to a private repository under the default settings.
const PLAIN: Facts = Facts {
    rule: None,
    mode: Always,
    asks_each_time: false,
    affects_others: false,
    is_covered: false,
    has_hook: false,
    destination: Private,
    has_read_private: false,
    approval: None,
};
const FREE: Facts = Facts { mode: Never, ..PLAIN };
const COVERED: Facts = Facts { mode: Once, is_covered: true, ..PLAIN };
const LEAKING: Facts = Facts { destination: Public, has_read_private: true, ..FREE };

#[track_caller]
fn check(rows: &[(Facts, Ruling)]) {
    for (facts, ruling) in rows {
        assert_eq!(decide(*facts), *ruling, "{facts:?}");
    }
}

#[test]
fn the_agents_mode_says_whether_to_ask() {
    check(&[
        (PLAIN, Ask(Person)),
        (Facts { is_covered: true, ..PLAIN }, AllowAsCovered),
        (FREE, Allow),
        (Facts { asks_each_time: true, ..FREE }, Allow),
        (Facts { mode: Once, ..PLAIN }, Ask(Person)),
        (COVERED, AllowAsCovered),
        (Facts { asks_each_time: true, ..COVERED }, Ask(Person)),
    ]);
}

#[test]
fn a_hook_is_asked_in_the_persons_place_and_only_once() {
    let hooked = Facts { has_hook: true, ..PLAIN };
    check(&[
        (hooked, Ask(Hook)),
        (Facts { mode: Never, ..hooked }, Allow),
        (Facts { approval: Some(Pending), ..hooked }, KeepWaiting),
        (Facts { approval: Some(Approved(Hook)), ..hooked }, AllowAsApproved),
    ]);
}

#[test]
fn a_calls_own_approval_comes_before_the_mode() {
    check(&[
        (Facts { approval: Some(Approved(Person)), ..PLAIN }, AllowAsApproved),
        (Facts { approval: Some(Approved(Person)), ..FREE }, AllowAsApproved),
        (Facts { approval: Some(Denied), ..FREE }, Deny),
        (Facts { approval: Some(Pending), ..PLAIN }, KeepWaiting),
        (Facts { approval: Some(Pending), ..COVERED }, AllowAsCovered),
    ]);
}

#[test]
fn the_guard_holds_only_what_goes_outside_after_a_private_read() {
    check(&[
        (LEAKING, Ask(Person)),
        (Facts { destination: External, ..LEAKING }, Ask(Person)),
        (Facts { destination: Private, ..LEAKING }, Allow),
        (Facts { destination: Internal, ..LEAKING }, Allow),
        (Facts { has_read_private: false, ..LEAKING }, Allow),
        (Facts { approval: Some(Pending), ..LEAKING }, KeepWaiting),
        (Facts { approval: Some(Approved(Person)), ..LEAKING }, AllowAsApproved),
    ]);
}

#[test]
fn no_setting_hook_or_earlier_approval_lifts_the_guard() {
    for mode in [Always, Once, Never] {
        for approval in [None, Some(Approved(Hook))] {
            let facts = Facts { mode, approval, has_hook: true, is_covered: true, ..LEAKING };
            assert_eq!(decide(facts), Ask(Person), "{facts:?}");
        }
    }
}

#[test]
fn a_rule_comes_before_the_mode_and_a_denying_one_before_all_else() {
    let rule = Some;
    check(&[
        (Facts { rule: rule(Then::Allow), ..PLAIN }, Allow),
        (Facts { rule: rule(Then::Ask), ..FREE }, Ask(Person)),
        (Facts { rule: rule(Then::Ask), has_hook: true, ..FREE }, Ask(Hook)),
        (Facts { rule: rule(Then::Deny), ..FREE }, DenyByRule),
        (Facts { rule: rule(Then::Deny), approval: Some(Approved(Person)), ..COVERED }, DenyByRule),
    ]);
}

/// Every combination of facts.
fn all_facts() -> Vec<Facts> {
    fn vary<T: Copy>(all: &[Facts], values: &[T], set: fn(Facts, T) -> Facts) -> Vec<Facts> {
        all.iter().flat_map(|&facts| values.iter().map(move |&value| set(facts, value))).collect()
    }
    let rules = [None, Some(Then::Allow), Some(Then::Ask), Some(Then::Deny)];
    let approvals =
        [None, Some(Pending), Some(Approved(Hook)), Some(Approved(Person)), Some(Denied)];
    let all = vary(&[PLAIN], &rules, |facts, rule| Facts { rule, ..facts });
    let all = vary(&all, &approvals, |facts, approval| Facts { approval, ..facts });
    let all = vary(&all, &[Always, Once, Never], |facts, mode| Facts { mode, ..facts });
    let all = vary(&all, &[Private, Public, Internal, External], |facts, destination| Facts {
        destination,
        ..facts
    });
    vary(&all, &(0..32_u8).collect::<Vec<_>>(), |facts, bits| Facts {
        asks_each_time: bits & 1 != 0,
        affects_others: bits & 2 != 0,
        is_covered: bits & 4 != 0,
        has_hook: bits & 8 != 0,
        has_read_private: bits & 16 != 0,
        ..facts
    })
}

#[test]
fn no_combination_of_facts_lifts_the_guard_or_covers_what_asks_each_time() {
    for facts in all_facts() {
        let ruling = decide(facts);
        let passes = matches!(ruling, Allow | AllowAsApproved | AllowAsCovered);
        let leaks = facts.has_read_private && [Public, External].contains(&facts.destination);
        if leaks || facts.affects_others {
            assert!(!passes || facts.approval == Some(Approved(Person)), "{facts:?}");
            assert_ne!(ruling, Ask(Hook), "{facts:?}");
        }
        assert!(!(facts.asks_each_time && ruling == AllowAsCovered), "{facts:?}");
        assert!(!(passes && facts.rule == Some(Then::Deny)), "{facts:?}");
    }
}
