//! What a caller is told. The text alone is always enough to go on with.

use std::time::Duration;

use novo_journal::{Action, CallId, Intent, Outcome, Verdict};
use novo_primitives::{ActionId, ApprovalId, ObjectTag, StandingApprovalId};
use novo_tools::{ErrorCode, FollowUp, Media, RETRY_OF, Reply, Text, ToolError, Upstream, visible};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Actor, Approval, Received};

const MAX_REASON_BYTES: usize = 1000;

/// A call, and what became of it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "tool_call", rename_all = "camelCase")]
#[schemars(rename = "ToolCall", transform = ObjectTag("tool_call"))]
pub struct ToolCall {
    pub id: CallId,
    pub name: String,
    pub status: CallStatus,
    /// Data for programs. It is not fenced, so do not show it to a model.
    pub output: Option<Box<RawValue>>,
    /// What a model reads.
    pub text: String,
    /// The images, sounds and files that `text` names. Give them to the model with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<Media>,
    pub error: Option<ToolError>,
    pub approval_id: Option<ApprovalId>,
    /// The standing approval that it passed under.
    pub standing_approval_id: Option<StandingApprovalId>,
    pub action_id: Option<ActionId>,
    /// Whether this is the result of an earlier call.
    pub replayed: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CallStatus {
    Completed,
    Failed,
    AwaitingApproval,
    Denied,
    OutcomeUnknown,
}

/// A [`ToolCall`] without its id and name, and with what only the audit trail needs.
pub(super) struct Answer {
    pub(super) status: CallStatus,
    pub(super) output: Option<Box<RawValue>>,
    pub(super) text: String,
    pub(super) media: Vec<Media>,
    pub(super) error: Option<ToolError>,
    pub(super) approval_id: Option<ApprovalId>,
    pub(super) standing_approval_id: Option<StandingApprovalId>,
    pub(super) decided_by: Option<Actor>,
    pub(super) action_id: Option<ActionId>,
    pub(super) replayed: bool,
    pub(super) url: Option<String>,
    pub(super) exit_code: Option<i32>,
    pub(super) follow_ups: Vec<FollowUp>,
    /// What to put on record if the caller is still there for this answer.
    pub(super) receipt: Option<Received>,
    /// Whether the run ends as failed once this answer is recorded.
    pub(super) fails_run: bool,
}

impl Answer {
    pub(super) fn new(status: CallStatus, text: String) -> Self {
        Self {
            status,
            output: None,
            text,
            error: None,
            approval_id: None,
            standing_approval_id: None,
            decided_by: None,
            action_id: None,
            replayed: false,
            url: None,
            exit_code: None,
            media: Vec::new(),
            follow_ups: Vec::new(),
            receipt: None,
            fails_run: false,
        }
    }

    fn with_error(status: CallStatus, mut error: ToolError) -> Self {
        // Leaves room under the cap for the code and a note.
        error
            .message
            .truncate(error.message.floor_char_boundary(Text::DEFAULT_CAP - Text::MIN_CAP));
        Self { error: Some(error.clone()), ..Self::new(status, error.to_string()) }
    }

    pub(super) fn completed(reply: Reply) -> Self {
        Self {
            output: Some(reply.output),
            media: reply.media,
            url: reply.url,
            exit_code: reply.exit_code,
            follow_ups: reply.follow_ups,
            ..Self::new(CallStatus::Completed, reply.text)
        }
    }

    pub(super) fn failed(error: ToolError) -> Self {
        Self::with_error(CallStatus::Failed, error)
    }

    pub(super) fn awaiting(approval: &Approval, url: &str) -> Self {
        let Approval { id, request, expires_at, .. } = approval;
        let warning =
            request.warning.as_ref().map(|warning| format!(" {warning}")).unwrap_or_default();
        let text = format!(
            "awaiting_approval: nothing has been sent. {}.{warning}\nA person can approve {id} at {url} until {}. \
             Tell the user, then call wait_for_approval, which sends it once approved.",
            request.summary,
            expires_at.whole_seconds(),
        );
        Self { approval_id: Some(*id), ..Self::new(CallStatus::AwaitingApproval, text) }
    }

    pub(super) fn denied(approval: &Approval) -> Self {
        let reason = approval.decision.as_ref().and_then(|decision| decision.reason.as_deref());
        let because = reason
            .map(|reason| format!(" ({})", visible(reason, MAX_REASON_BYTES)))
            .unwrap_or_default();
        let message = format!(
            "the write was denied{because} and nothing was sent. Do not repeat it unchanged"
        );
        let error = ToolError::new(ErrorCode::ApprovalDenied, message).with("reason", reason);
        Self {
            approval_id: Some(approval.id),
            decided_by: approval.decider(),
            receipt: approval.is_denial_owed().then_some(Received::Denial(approval.id)),
            ..Self::with_error(CallStatus::Denied, error)
        }
    }

    pub(super) fn of_outcome(intent: &Intent, outcome: Outcome, upstream: Upstream) -> Self {
        let answer = match outcome {
            Outcome::Completed(reply) => Self {
                receipt: intent.is_anonymous.then_some(Received::Result(intent.id)),
                ..Self::completed(reply)
            },
            Outcome::Failed(error) => Self::failed(error),
            Outcome::Unknown { cause } => Self::unknown(intent, &cause, None, upstream),
        };
        answer.for_action(intent)
    }

    /// The journal's word on an action that is no longer in flight.
    pub(super) fn replay(action: &Action, upstream: Upstream) -> Self {
        let intent = &action.intent;
        let answer = match action.outcome.clone().unwrap_or_else(Outcome::interrupted) {
            Outcome::Unknown { cause } => Self::unknown(intent, &cause, Some(action), upstream),
            outcome => Self::of_outcome(intent, outcome, upstream),
        };
        let receipt = answer.receipt.filter(|_| action.is_owed());
        Self { replayed: true, receipt, ..answer.for_action(intent) }
    }

    /// What to put on record if the caller is still there for this answer.
    pub(super) fn receipts(&self) -> Vec<Received> {
        let decided = self.approval_id.filter(|_| self.status != CallStatus::AwaitingApproval);
        self.receipt.into_iter().chain(decided.map(Received::Report)).collect()
    }

    /// The answer as the result of `approval`'s call, without a call of its own behind it.
    pub(super) fn about(self, approval: &Approval) -> ToolCall {
        ToolCall {
            id: approval.tool_call_id.clone(),
            name: approval.request.tool.clone(),
            status: self.status,
            output: self.output,
            text: self.text,
            media: self.media,
            error: self.error,
            approval_id: Some(approval.id),
            standing_approval_id: self.standing_approval_id,
            action_id: self.action_id,
            replayed: self.replayed,
        }
    }

    /// Tells a caller without ids that its call was taken for a repeat.
    pub(super) fn noting_repeat(mut self, action: Option<&Action>) -> Self {
        self.replayed = true;
        if matches!(self.status, CallStatus::Completed | CallStatus::Denied) {
            let verdict = if action.is_some_and(|action| action.review.is_some()) {
                " Verdict: happened."
            } else {
                ""
            };
            let retryable = action.filter(|action| action.may_be_retried());
            let retry = retryable
                .map(|action| format!(" {}", how_to_retry(action.intent.id)))
                .unwrap_or_default();
            self.text = format!(
                "Replayed: this equals an earlier call, so nothing was sent again.{verdict}{retry}\n{}",
                self.text
            );
        }
        self
    }

    /// The result of an equal call that ended `age` ago, and that its client never got.
    pub(super) fn unheard(call: &ToolCall, age: Duration) -> Self {
        let text = format!(
            "Replayed: you did not get the result of an equal call, which ended {} s ago, so here it \
             is and nothing was run again. To run it anew, repeat the call.\n{}",
            age.as_secs(),
            call.text
        );
        Self {
            media: call.media.clone(),
            error: call.error.clone(),
            approval_id: call.approval_id,
            action_id: call.action_id,
            replayed: true,
            ..Self::new(call.status, text)
        }
    }

    fn for_action(self, intent: &Intent) -> Self {
        Self {
            approval_id: intent.approval,
            standing_approval_id: intent.standing_approval,
            action_id: Some(intent.id),
            ..self
        }
    }

    fn unknown(intent: &Intent, cause: &str, action: Option<&Action>, upstream: Upstream) -> Self {
        let review = action.and_then(|action| action.review.as_ref());
        let next_step = match (action, review, &intent.evidence.verify) {
            (Some(action), ..) if action.may_be_retried() => {
                format!("Verdict: not_found. {}", how_to_retry(intent.id))
            }
            (_, Some(review), _) if review.verdict == Verdict::Inconclusive => {
                format!("Verdict: inconclusive ({}). An operator can resolve it.", review.reason)
            }
            (.., Some(read)) => {
                format!("To see whether it happened, call {} with {}.", read.name, read.input)
            }
            _ => "Check whether it happened; an operator can resolve it.".to_owned(),
        };
        let message = format!(
            "{} may or may not have happened ({cause}), and will not be sent again. {next_step}",
            intent.id
        );
        let error = ToolError::new(upstream.unknown_outcome, message)
            .with("verify", &intent.evidence.verify)
            .with("verdict", review.map(|review| review.verdict));
        Self::with_error(CallStatus::OutcomeUnknown, error)
    }
}

fn how_to_retry(action: ActionId) -> String {
    format!("To make a new call, repeat it with `{RETRY_OF}: \"{action}\"` added.")
}
