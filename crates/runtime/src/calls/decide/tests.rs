use ApprovalMode::{Always, Never, Once};
use Audience::{External, Internal, Private, Public};
use OwnApproval::{Approved, Denied, Pending};
use Reviewer::{Hook, Person};
use Ruling::{Allow, AllowAsApproved, Ask, Deny, KeepWaiting};

use super::*;

/// A write to a private repository under the default settings.
const PLAIN: Facts = Facts {
    mode: Always,
    asks_each_time: false,
    is_approved_for_run: false,
    takes_over: false,
    has_hook: false,
    destination: Private,
    has_read_private: false,
    approval: None,
};
const FREE: Facts = Facts { mode: Never, ..PLAIN };
const COVERED: Facts = Facts { mode: Once, is_approved_for_run: true, ..PLAIN };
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
        (Facts { is_approved_for_run: true, ..PLAIN }, Ask(Person)),
        (FREE, Allow),
        (Facts { asks_each_time: true, ..FREE }, Allow),
        (Facts { mode: Once, ..PLAIN }, Ask(Person)),
        (COVERED, Allow),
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
        (Facts { approval: Some(Pending), ..COVERED }, Allow),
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
            let facts =
                Facts { mode, approval, has_hook: true, is_approved_for_run: true, ..LEAKING };
            assert_eq!(decide(facts), Ask(Person), "{facts:?}");
        }
    }
}
