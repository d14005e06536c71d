//! Asking an agent's approval hook in a person's place.

use novo_adapters::{Review, Verdict};
use novo_primitives::ApprovalHookId;
use novo_tools::ToolError;

use super::{Calling, Stop, answer::Answer, consent::Consent};
use crate::{Actor, Approval, ApprovalStatus, Decision};

impl Calling {
    /// Opens `approval` with the hook's decision on it.
    pub(super) async fn ask_hook(
        &self,
        hook: ApprovalHookId,
        mut approval: Approval,
    ) -> Result<Consent, Stop> {
        let review = Review {
            id: approval.tool_call_id.as_str(),
            run_id: approval.run_id,
            thread_id: approval.thread_id,
            agent_id: approval.agent_id,
            tool: &approval.request.tool,
            input: &approval.request.input,
            summary: &approval.request.summary,
            preview: &approval.request.preview,
        };
        let verdict = self.gateway.adapters().review(approval.organization, hook, &review).await;
        let verdict = verdict.map_err(ToolError::from)?;
        let fails_run = matches!(verdict, Verdict::FailRun(_));
        let (status, reason) = match verdict {
            Verdict::Approve(reason) => (ApprovalStatus::Approved, reason),
            Verdict::Deny(reason) => (ApprovalStatus::Denied, reason),
            Verdict::FailRun(reason) => (ApprovalStatus::Denied, Some(reason)),
            Verdict::Pause(reason) => {
                approval.request.warning = reason;
                return self.ask_person(&approval).await;
            }
        };
        approval.status = status;
        approval.decision =
            Some(Decision { by: Actor::Hook(hook), reason, at: self.gateway.ambient().now() });
        if !self.gateway.store().insert_approval(&approval).await? {
            return Ok(Consent::Outdated);
        }
        self.gateway.apply_decision(&approval).await?;
        Ok(match status {
            ApprovalStatus::Approved => Consent::Given(Some(approval.into())),
            _ => Consent::Withheld(Answer { fails_run, ..Answer::denied(&approval) }.into()),
        })
    }
}
