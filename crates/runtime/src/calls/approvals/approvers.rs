//! Who may decide an agent's approvals. [`Approvers::rights`] is the only place that says so, and it
//! does no I/O.

use std::collections::BTreeSet;

use novo_primitives::{InvalidField, Name, PersonId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Person, PersonRole};

const MAX_NAMED: usize = 200;
const MERGE_TOOL: &str = "github_merge_pull_request";

const KEY_IS_NOBODY: &str = "this agent's approvals depend on who decides, and a key is nobody. Sign in to the console as yourself";
const NOT_NAMED: &str = "this agent names who may approve, and you are not among them";
const NOT_AN_APPROVER: &str = "you are a member, so an approver or an admin must approve this";
const OWN_REQUEST: &str = "you asked for this, and this agent needs somebody else to approve it";
const NEEDS_SECOND: &str = "a merge by this agent needs a second person. You asked for it or have approved it, so somebody else must";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Approvers {
    /// With any `people` or `groups`, only they approve, whatever their role, and no key does.
    pub people: BTreeSet<PersonId>,
    /// As the OpenID Connect provider spells them.
    pub groups: BTreeSet<Name>,
    pub self_approval: SelfApproval,
    /// A merge needs two people: the one who asked and another, or two approvers if a key asked.
    pub second_person_for_merges: bool,
}

/// Whether the person who asked may approve: only if they could approve anybody's request, always,
/// or never. Under `never` no key approves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SelfApproval {
    #[default]
    IfApprover,
    Always,
    Never,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Decider<'a> {
    /// An approver's or an admin's.
    Key,
    Person(&'a Person),
}

/// What rights depend on in a request.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Asked<'a> {
    pub(crate) tool: &'a str,
    pub(crate) by: Option<PersonId>,
    pub(crate) first_approver: Option<PersonId>,
}

/// What the caller may do with an approval while it is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ApprovalRights")]
pub struct Rights {
    pub may_approve: bool,
    /// It also covers taking an approval back, and withdrawing a standing one.
    pub may_deny: bool,
    /// Whether it would still wait for a second person after the caller's approval.
    pub needs_another: bool,
    /// Why the caller may not approve.
    pub reason: Option<&'static str>,
}

impl Approvers {
    /// Under this, a store finds the agents that name their approvers.
    pub(crate) const INDEX_KEY: &str = "named approvers";

    pub(crate) fn validate(&self) -> Result<(), InvalidField> {
        for (field, count) in [("people", self.people.len()), ("groups", self.groups.len())] {
            if count > MAX_NAMED {
                return Err(InvalidField::new(field, format!("name at most {MAX_NAMED}")));
            }
        }
        Ok(())
    }

    pub(crate) fn names_anybody(&self) -> bool {
        !(self.people.is_empty() && self.groups.is_empty())
    }

    pub(crate) fn names(&self, person: &Person) -> bool {
        person.access.is_some()
            && (self.people.contains(&person.id) || self.groups.iter().any(|it| person.is_in(it)))
    }

    /// Whether a call of `tool` goes to people, whatever the agent's other settings say.
    pub(crate) fn needs_two_for(&self, tool: &str) -> bool {
        self.second_person_for_merges && tool == MERGE_TOOL
    }

    /// Whether one more approval would still be too few.
    pub(crate) fn needs_another(&self, asked: Asked<'_>) -> bool {
        self.needs_two_for(asked.tool) && asked.by.or(asked.first_approver).is_none()
    }

    pub(crate) fn rights(&self, decider: Decider<'_>, asked: Asked<'_>) -> Rights {
        let needs_two = self.needs_two_for(asked.tool);
        let is_never_own = self.self_approval == SelfApproval::Never;
        let (reason, may_deny) = match decider {
            // Anybody may hold a key, the person who asked included.
            Decider::Key => {
                ((self.names_anybody() || is_never_own || needs_two).then_some(KEY_IS_NOBODY), true)
            }
            Decider::Person(person) => {
                let is_own = asked.by == Some(person.id);
                let has_role = person.is_at_least(PersonRole::Approver);
                let is_chosen = if self.names_anybody() { self.names(person) } else { has_role };
                let may_as_asker =
                    is_own && self.self_approval == SelfApproval::Always && person.access.is_some();
                let reason = if !is_chosen && !may_as_asker {
                    Some(if self.names_anybody() { NOT_NAMED } else { NOT_AN_APPROVER })
                } else if needs_two && (is_own || asked.first_approver == Some(person.id)) {
                    Some(NEEDS_SECOND)
                } else {
                    (is_own && is_never_own).then_some(OWN_REQUEST)
                };
                // A denial sends nothing, so whoever oversees agents may always give one.
                (reason, has_role || is_chosen || may_as_asker)
            }
        };
        let needs_another = self.needs_another(asked);
        Rights { may_approve: reason.is_none(), may_deny, needs_another, reason }
    }
}

#[cfg(test)]
mod tests;
