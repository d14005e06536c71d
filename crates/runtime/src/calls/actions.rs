//! Reading the journal.

use std::collections::HashMap;

use novo_grants::RepositoryName;
use novo_journal::{Action, ActionFilter, ActionStatus, CallId, Outcome, Review, ToolUse, Verdict};
use novo_primitives::{
    ActionId, AgentId, ApprovalId, Name, ObjectTag, OrganizationId, Page, PageRequest, PersonId,
    RunId, StandingApprovalId, ThreadId, Timestamp,
};
use novo_tools::ToolError;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use crate::{Actor, Admin, Calls, GatewayError};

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
    /// Who asked. Null if a key did.
    pub person_id: Option<PersonId>,
    pub person_name: Option<Name>,
    pub thread_id: ThreadId,
    pub run_id: RunId,
    pub tool_call_id: CallId,
    pub approval_id: Option<ApprovalId>,
    pub standing_approval_id: Option<StandingApprovalId>,
    /// Who approved it, or gave the standing approval that it passed under.
    pub decided_by: Option<Actor>,
    pub decided_by_name: Option<Name>,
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
            person_id: intent.person,
            person_name: None,
            decided_by: None,
            decided_by_name: None,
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
        let Page { items, has_more } =
            self.store().actions(admin.organization(), filter, page).await?;
        Ok(Page { items: self.views(admin.organization(), items).await?, has_more })
    }

    pub async fn action(self, admin: &Admin, id: ActionId) -> Result<ActionView, GatewayError> {
        self.view(self.find_action(admin.organization(), id).await?).await
    }

    pub(super) async fn view(self, action: Action) -> Result<ActionView, GatewayError> {
        let mut views = self.views(action.intent.organization, vec![action]).await?;
        views.pop().ok_or(GatewayError::NotFound("action"))
    }

    /// With the names of those who asked and who decided.
    async fn views(
        self,
        organization: OrganizationId,
        actions: Vec<Action>,
    ) -> Result<Vec<ActionView>, GatewayError> {
        let records = self.gateway.records();
        let mut names = HashMap::<String, Option<Name>>::new();
        let mut views = Vec::new();
        for action in actions {
            let decided_by = action.intent.approved_by.clone();
            let ids = [action.intent.person.map(|person| person.to_string()), decided_by.clone()];
            for id in ids.iter().flatten() {
                if !names.contains_key(id) {
                    names.insert(id.clone(), records.name_of(organization, id).await?);
                }
            }
            let [person_name, decided_by_name] = ids.map(|id| names.get(&id?)?.clone());
            let decided_by = decided_by.and_then(|id| serde_json::from_value(id.into()).ok());
            views.push(ActionView { person_name, decided_by, decided_by_name, ..action.into() });
        }
        Ok(views)
    }

    pub(crate) async fn find_action(
        self,
        organization: OrganizationId,
        id: ActionId,
    ) -> Result<Action, GatewayError> {
        self.store().action(organization, id).await?.ok_or(GatewayError::NotFound("action"))
    }
}
