//! What became of one ref of a push, in words for someone who has only git.

use novo_runtime::{CallStatus, Gateway, ToolCall};

use crate::failure::Failure;

#[derive(Clone)]
pub(crate) struct Refusal {
    /// A word or two, which git prints beside the ref.
    pub(crate) reason: String,
    pub(crate) message: String,
}

impl Refusal {
    /// None if the ref was updated.
    pub(crate) fn of(gateway: &Gateway, call: &ToolCall) -> Option<Self> {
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
        let message = match call.action_id {
            Some(action) if call.status == CallStatus::OutcomeUnknown => format!(
                "GitHub may or may not have taken the push ({action}). Run it again in two \
                 minutes: it is sent anew only once it is known not to have arrived"
            ),
            _ => error.message.clone(),
        };
        Some(Self { reason: <&str>::from(error.code).into(), message })
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self { reason: "refused".into(), message: failure.message }
    }
}
