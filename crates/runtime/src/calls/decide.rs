//! Whether a call may go, must be asked about, or is denied. This is the only place that says so,
//! and it does no I/O: `consent` gathers the facts and acts on the ruling.

use novo_rules::Then;
use novo_tools::{ApprovalMode, Audience};

/// All that a ruling depends on. The grant and the git policy have been checked before.
#[derive(Debug, Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent of each other")]
pub(super) struct Facts {
    /// What the first matching rule says. One that cannot be evaluated denies.
    pub(super) rule: Option<Then>,
    /// The agent's setting for this tool.
    pub(super) mode: ApprovalMode,
    /// Whether the tool, such as a merge, is never covered by another call's approval.
    pub(super) asks_each_time: bool,
    /// Whether the call takes a branch from someone else, drops their commits, or is a merge that
    /// needs two people.
    pub(super) affects_others: bool,
    /// Whether a standing approval has the call in its scope.
    pub(super) is_covered: bool,
    pub(super) has_hook: bool,
    /// Who can see what the call sends.
    pub(super) destination: Audience,
    pub(super) has_read_private: bool,
    /// The call's own approval, if it has one that still describes it.
    pub(super) approval: Option<OwnApproval>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OwnApproval {
    Pending,
    Approved(Reviewer),
    Denied,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reviewer {
    Person,
    Hook,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    /// A rule or the agent's mode lets it pass.
    Allow,
    /// It passes on its own approval, and uses that up.
    AllowAsApproved,
    /// It passes under a standing approval.
    AllowAsCovered,
    /// An approval must be opened.
    Ask(Reviewer),
    /// Its approval is open already.
    KeepWaiting,
    /// Its approval is denied.
    Deny,
    DenyByRule,
}

impl Facts {
    /// Those of a read that has no approval yet.
    pub(super) fn of_read(
        rule: Option<Then>,
        destination: Audience,
        has_read_private: bool,
    ) -> Self {
        Self {
            rule,
            mode: ApprovalMode::Never,
            asks_each_time: false,
            affects_others: false,
            is_covered: false,
            has_hook: false,
            destination,
            has_read_private,
            approval: None,
        }
    }

    /// The guard on data flow: whether the call could carry private data to outsiders.
    pub(super) fn could_leak(self) -> bool {
        self.has_read_private && matches!(self.destination, Audience::Public | Audience::External)
    }

    /// Whether only a person's approval of this very call lets it pass.
    pub(super) fn is_for_a_person(self) -> bool {
        self.affects_others || self.could_leak()
    }

    /// Whether a standing approval could let the call pass.
    pub(super) fn is_coverable(self) -> bool {
        !self.asks_each_time && !self.is_for_a_person()
    }

    /// Whether approving the call also lets its tool pass on its repository until the run ends.
    pub(super) fn covers_run(self) -> bool {
        self.mode == ApprovalMode::Once
            && self.rule.is_none()
            && !self.asks_each_time
            && !self.affects_others
    }

    fn is_free(self) -> bool {
        self.rule.map_or(self.mode == ApprovalMode::Never, |then| then == Then::Allow)
    }
}

/// The first line that applies decides.
pub(super) fn decide(facts: Facts) -> Ruling {
    let is_for_a_person = facts.is_for_a_person();
    match facts.approval {
        _ if facts.rule == Some(Then::Deny) => Ruling::DenyByRule,
        Some(OwnApproval::Denied) => Ruling::Deny,
        Some(OwnApproval::Approved(Reviewer::Person)) => Ruling::AllowAsApproved,
        Some(OwnApproval::Approved(Reviewer::Hook)) if !is_for_a_person => Ruling::AllowAsApproved,
        _ if facts.is_free() && !is_for_a_person => Ruling::Allow,
        _ if facts.is_covered && facts.is_coverable() => Ruling::AllowAsCovered,
        Some(OwnApproval::Pending) => Ruling::KeepWaiting,
        _ if facts.has_hook && !is_for_a_person => Ruling::Ask(Reviewer::Hook),
        _ => Ruling::Ask(Reviewer::Person),
    }
}

#[cfg(test)]
mod tests;
