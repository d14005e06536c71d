//! A consent holds only while whoever gave it could still give it. Roles, groups and an agent's
//! approvers can all change between a decision and its write.

use novo_primitives::{OrganizationId, StoreError};

use super::approvers::{Asked, Decider};
use crate::{Actor, Approval, ApprovalStatus, Approvers, Calls};

impl Calls<'_> {
    /// Whether all who have approved an open approval could do so now, and would be enough.
    pub(in crate::calls) async fn is_still_backed(
        self,
        approval: &Approval,
        approvers: &Approvers,
    ) -> Result<bool, StoreError> {
        let (organization, asked) = (approval.organization, approval.asked());
        if let Some(first) = asked.first_approver.map(Actor::Person) {
            let at_first = Asked { first_approver: None, ..asked };
            if !self.could_approve(organization, first, at_first, approvers).await? {
                return Ok(false);
            }
        }
        // One that a standing approval let through rests on that, which is checked by itself.
        let is_own = approval.status == ApprovalStatus::Approved && approval.covered_by().is_none();
        match approval.decider().filter(|_| is_own) {
            Some(decider) => Ok(!approvers.needs_another(asked)
                && self.could_approve(organization, decider, asked, approvers).await?),
            None => Ok(true),
        }
    }

    pub(super) async fn could_approve(
        self,
        organization: OrganizationId,
        actor: Actor,
        asked: Asked<'_>,
        approvers: &Approvers,
    ) -> Result<bool, StoreError> {
        Ok(match actor {
            Actor::Person(id) => {
                let person = self.store().person(organization, id).await?;
                person.is_some_and(|it| approvers.rights(Decider::Person(&it), asked).may_approve)
            }
            Actor::Key(_) | Actor::Operator => approvers.rights(Decider::Key, asked).may_approve,
            Actor::Hook(_) => true,
        })
    }
}
