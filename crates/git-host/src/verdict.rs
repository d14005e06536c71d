//! What became of one ref of a push, in words for someone who has only git.

use novo_git_boundary::protocol::Command;
use novo_runtime::{CallStatus, Gateway, ToolCall};
use novo_tools::ErrorCode;

use crate::failure::Failure;

const OFFER_TO_TAKE: &str = ". To continue another thread's branch or an open pull request's, ask \
                             for it with `git push -o take-branch`";

#[derive(Clone)]
pub(crate) struct Refusal {
    /// A word or two, which git prints beside the ref.
    pub(crate) reason: String,
    pub(crate) message: String,
}

impl Refusal {
    /// None if the ref was updated.
    pub(crate) fn of(
        gateway: &Gateway,
        call: &ToolCall,
        command: &Command,
        takes_branch: bool,
    ) -> Option<Self> {
        let Some(error) = &call.error else {
            let approval = call.approval_id.filter(|_| call.status == CallStatus::AwaitingApproval);
            return approval.map(|id| Self {
                reason: "awaiting_approval".into(),
                message: format!(
                    "nothing was sent. Run the same push again once a person has approved {}",
                    gateway.approval_url(id)
                ),
            });
        };
        let mut message = match call.action_id {
            Some(action) if call.status == CallStatus::OutcomeUnknown => format!(
                "GitHub may or may not have taken the push ({action}). Run it again in two \
                 minutes: it is sent anew only once it is known not to have arrived"
            ),
            _ => error.message.clone(),
        };
        let is_not_ours =
            matches!(error.code, ErrorCode::BranchNotOwned | ErrorCode::BranchNotAllowed);
        let is_update = command.old.is_some() && command.new.is_some();
        if is_not_ours && is_update && !takes_branch && command.name.starts_with("refs/heads/") {
            message += OFFER_TO_TAKE;
        }
        Some(Self { reason: <&str>::from(error.code).into(), message })
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self { reason: "refused".into(), message: failure.message }
    }
}
