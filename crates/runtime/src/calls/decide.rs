//! Whether a call may go, must be asked about, or is denied. This is the only place that says so,
//! and it does no I/O: `consent` gathers the facts and acts on the ruling.

use novo_tools::{ApprovalMode, Audience};

/// All that a ruling depends on. The grant and the git policy have been checked before.
#[derive(Debug, Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent of each other")]
pub(super) struct Facts {
    /// The agent's setting for this tool.
    pub(super) mode: ApprovalMode,
    /// Whether the tool, such as a merge, is never covered by another call's approval.
    pub(super) asks_each_time: bool,
    /// Whether this run has had this tool approved on this repository.
    pub(super) is_approved_for_run: bool,
    /// Whether the call takes a branch from someone else.
    pub(super) takes_over: bool,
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
    /// The agent's settings let it pass.
    Allow,
    /// It passes on its own approval, and uses that up.
    AllowAsApproved,
    /// An approval must be opened.
    Ask(Reviewer),
    /// Its approval is open already.
    KeepWaiting,
    Deny,
}

impl Facts {
    /// The guard on data flow: whether the call could carry private data to outsiders.
    pub(super) fn could_leak(self) -> bool {
        self.has_read_private && matches!(self.destination, Audience::Public | Audience::External)
    }

    fn mode_asks(self) -> bool {
        match self.mode {
            ApprovalMode::Always => true,
            ApprovalMode::Once => self.asks_each_time || !self.is_approved_for_run,
            ApprovalMode::Never => false,
        }
    }
}

/// The first rule that applies decides.
pub(super) fn decide(facts: Facts) -> Ruling {
    let needs_person = facts.could_leak() || facts.takes_over;
    match facts.approval {
        Some(OwnApproval::Denied) => Ruling::Deny,
        Some(OwnApproval::Approved(Reviewer::Person)) => Ruling::AllowAsApproved,
        Some(OwnApproval::Approved(Reviewer::Hook)) if !needs_person => Ruling::AllowAsApproved,
        _ if !needs_person && !facts.mode_asks() => Ruling::Allow,
        Some(OwnApproval::Pending) => Ruling::KeepWaiting,
        _ if facts.has_hook && !needs_person => Ruling::Ask(Reviewer::Hook),
        _ => Ruling::Ask(Reviewer::Person),
    }
}

#[cfg(test)]
mod tests;
