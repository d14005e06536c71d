//! Asking an agent's approval hook in a person's place.

use novo_adapters::{Review, Verdict};
use novo_primitives::ApprovalHookId;
use novo_tools::ToolError;

use super::Calling;
use crate::{Actor, Approval, ApprovalStatus, Decision};

/// What a hook's verdict asks for beside its decision.
pub(super) struct Aftermath {
    pub(super) fails_run: bool,
}

impl Calling {
    /// Puts the hook's decision on `approval`. A hook that pauses leaves it to a person.
    pub(super) async fn ask_hook(
        &self,
        hook: ApprovalHookId,
        approval: &mut Approval,
    ) -> Result<Aftermath, ToolError> {
        let url = self.gateway.approval_url(approval.id);
        let review = Review {
            id: approval.tool_call_id.as_str(),
            approval_id: approval.id,
            url: &url,
            run_id: approval.run_id,
            thread_id: approval.thread_id,
            agent_id: approval.agent_id,
            tool: &approval.request.tool,
            input: &approval.request.input,
            summary: &approval.request.summary,
            preview: &approval.request.preview,
        };
        let verdict = self.gateway.adapters().review(approval.organization, hook, &review).await?;
        let aftermath = Aftermath { fails_run: matches!(verdict, Verdict::FailRun(_)) };
        let (status, reason) = match verdict {
            Verdict::Approve(reason) => (ApprovalStatus::Approved, reason),
            Verdict::Deny(reason) => (ApprovalStatus::Denied, reason),
            Verdict::FailRun(reason) => (ApprovalStatus::Denied, Some(reason)),
            Verdict::Pause(reason) => {
                approval.request.warning = reason;
                return Ok(aftermath);
            }
        };
        let ambient = self.gateway.ambient();
        approval.decide(status, Decision::new(Actor::Hook(hook), reason, ambient.now()), ambient);
        Ok(aftermath)
    }
}
