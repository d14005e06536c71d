//! A branch belongs to the thread that created it, until a person hands it to another.

use novo_journal::OwnedBranch;
use novo_primitives::ThreadId;

use crate::{BranchName, CommitSha, Violation};

/// Whether `branch` is the thread's, or free for it to create. Returns where the thread left it.
///
/// `owned` is the journal's record of the name, which it finds without case.
pub fn check_owner(
    thread: ThreadId,
    branch: &BranchName,
    owned: Option<&OwnedBranch>,
    exists_upstream: bool,
) -> Result<Option<CommitSha>, Violation> {
    let owned = match owned {
        None if !exists_upstream => return Ok(None),
        Some(owned) if owned.thread == thread => owned,
        _ => return Err(Violation::NotOwned(branch.clone())),
    };
    if owned.name != branch.as_str() {
        return Err(Violation::CaseVariant(owned.name.clone()));
    }
    match (last_pushed(owned), exists_upstream) {
        (None, true) => Err(Violation::OwnershipUnproven(branch.clone())),
        (Some(_), false) => Err(Violation::BranchDeleted(branch.clone())),
        (last_pushed, _) => Ok(last_pushed),
    }
}

/// [`check_owner`], and that the branch's `tip` on GitHub is still where the thread left it.
pub fn check_ownership(
    thread: ThreadId,
    branch: &BranchName,
    owned: Option<&OwnedBranch>,
    tip: Option<&CommitSha>,
) -> Result<(), Violation> {
    match (check_owner(thread, branch, owned, tip.is_some())?, tip) {
        (Some(expected), Some(actual)) if expected != *actual => {
            Err(Violation::BranchMoved { branch: branch.clone(), expected, actual: actual.clone() })
        }
        _ => Ok(()),
    }
}

/// Where a branch was when `thread` took it over, if it did. Such a branch needs no prefix, and
/// keeps that commit for good.
pub fn inherited_tip(thread: ThreadId, owned: Option<&OwnedBranch>) -> Option<CommitSha> {
    owned.filter(|owned| owned.thread == thread)?.inherited.as_ref()?.parse().ok()
}

/// Where `thread` left its branch, if someone has deleted that since. New work may start it again.
pub fn deleted_tip(
    thread: ThreadId,
    branch: &BranchName,
    owned: Option<&OwnedBranch>,
    exists_upstream: bool,
) -> Option<CommitSha> {
    let verdict = check_owner(thread, branch, owned, exists_upstream);
    last_pushed(owned.filter(|_| matches!(verdict, Err(Violation::BranchDeleted(_))))?)
}

fn last_pushed(owned: &OwnedBranch) -> Option<CommitSha> {
    owned.last_pushed.as_ref()?.parse().ok()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn thread(number: u8) -> ThreadId {
        format!("thread_{number:032x}").parse().unwrap()
    }

    pub(crate) fn sha(digit: &str) -> CommitSha {
        digit.repeat(40).parse().unwrap()
    }

    pub(crate) fn owned(owner: u8, name: &str, last_pushed: Option<&str>) -> OwnedBranch {
        let last_pushed = last_pushed.map(|digit| sha(digit).to_string());
        OwnedBranch {
            thread: thread(owner),
            name: name.into(),
            last_pushed,
            inherited: None,
            foreign_commits: Vec::new(),
        }
    }

    fn check(owned: Option<&OwnedBranch>, tip: Option<&str>) -> Result<(), Violation> {
        check_ownership(thread(1), &"novo/a".parse().unwrap(), owned, tip.map(sha).as_ref())
    }

    #[test]
    fn a_free_name_or_an_unmoved_own_branch_may_be_written() {
        assert_eq!(check(None, None), Ok(()));
        assert_eq!(check(Some(&owned(1, "novo/a", None)), None), Ok(()));
        assert_eq!(check(Some(&owned(1, "novo/a", Some("a"))), Some("a")), Ok(()));
    }

    #[test]
    fn an_existing_or_another_threads_branch_is_refused() {
        assert!(matches!(check(None, Some("a")), Err(Violation::NotOwned(_))));
        let theirs = owned(2, "novo/a", None);
        assert!(matches!(check(Some(&theirs), None), Err(Violation::NotOwned(_))));
    }

    #[test]
    fn a_case_variant_of_an_owned_name_is_refused() {
        let refusal = check(Some(&owned(1, "novo/A", Some("a"))), None);
        assert_eq!(refusal, Err(Violation::CaseVariant("novo/A".into())));
    }

    #[test]
    fn a_moved_deleted_or_unproven_branch_is_refused() {
        let (mine, unproven) = (owned(1, "novo/a", Some("a")), owned(1, "novo/a", None));
        assert!(matches!(check(Some(&mine), Some("b")), Err(Violation::BranchMoved { .. })));
        assert!(matches!(check(Some(&mine), None), Err(Violation::BranchDeleted(_))));
        assert!(matches!(check(Some(&unproven), Some("a")), Err(Violation::OwnershipUnproven(_))));
    }
}
