//! Reading the journal.

use novo_grants::RepositoryName;
use novo_journal::{Action, ActionFilter, ActionStatus, CallId, Outcome, Review, ToolUse, Verdict};
use novo_primitives::{
    ActionId, AgentId, ApprovalId, ObjectTag, OrganizationId, Page, PageRequest, RunId,
    StandingApprovalId, ThreadId, Timestamp,
};
use novo_tools::ToolError;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use crate::{Admin, Calls, GatewayError};

/// A journal entry as an admin sees it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "action", rename_all = "camelCase")]
#[schemars(rename = "Action", transform = ObjectTag("action"))]
pub struct ActionView {
    pub id: ActionId,
    pub status: ActionStatus,
    pub tool: String,
    pub input: Value,
    pub repository: Option<RepositoryName>,
    pub agent_id: AgentId,
    pub config_version: u32,
    pub thread_id: ThreadId,
    pub run_id: RunId,
    pub tool_call_id: CallId,
    pub approval_id: Option<ApprovalId>,
    pub standing_approval_id: Option<StandingApprovalId>,
    pub output: Option<Box<RawValue>>,
    pub url: Option<String>,
    pub error: Option<ToolError>,
    /// The read that would show whether it happened.
    pub verify: Option<ToolUse>,
    /// Of the latest review, if the outcome was ever unknown.
    pub verdict: Option<Verdict>,
    pub review: Option<Review>,
    pub retry_of: Option<ActionId>,
    pub retried_by: Option<ActionId>,
    pub settled_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

impl From<Action> for ActionView {
    fn from(action: Action) -> Self {
        let status = action.status();
        let Action { intent, outcome, settled_at, review, retried_by, .. } = action;
        let (reply, error) = match outcome {
            Some(Outcome::Completed(reply)) => (Some(reply), None),
            Some(Outcome::Failed(error)) => (None, Some(error)),
            Some(Outcome::Unknown { .. }) | None => (None, None),
        };
        let (output, url) = reply.map(|reply| (reply.output, reply.url)).unzip();
        Self {
            id: intent.id,
            status,
            tool: intent.call.name,
            input: intent.call.input,
            repository: intent.repository.map(|repository| repository.name),
            agent_id: intent.agent,
            config_version: intent.agent_version,
            thread_id: intent.thread,
            run_id: intent.run,
            tool_call_id: intent.call_id,
            approval_id: intent.approval,
            standing_approval_id: intent.standing_approval,
            output,
            url: url.flatten(),
            error,
            verify: intent.evidence.verify,
            // A settlement that arrives late overrules a review.
            verdict: review.as_ref().map(|review| match status {
                ActionStatus::Completed => Verdict::Happened,
                ActionStatus::Failed => Verdict::NotFound,
                ActionStatus::InFlight | ActionStatus::OutcomeUnknown => review.verdict,
            }),
            review,
            retry_of: intent.retry_of,
            retried_by,
            settled_at,
            created_at: intent.created_at,
        }
    }
}

impl Calls<'_> {
    pub async fn actions(
        self,
        admin: &Admin,
        filter: ActionFilter,
        page: PageRequest<ActionId>,
    ) -> Result<Page<ActionView>, GatewayError> {
        Ok(self.store().actions(admin.organization(), filter, page).await?.map(ActionView::from))
    }

    pub async fn action(self, admin: &Admin, id: ActionId) -> Result<ActionView, GatewayError> {
        Ok(self.find_action(admin.organization(), id).await?.into())
    }

    pub(crate) async fn find_action(
        self,
        organization: OrganizationId,
        id: ActionId,
    ) -> Result<Action, GatewayError> {
        self.store().action(organization, id).await?.ok_or(GatewayError::NotFound("action"))
    }
}
