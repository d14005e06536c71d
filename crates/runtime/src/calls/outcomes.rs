//! What has become of calls and approvals since their events were recorded.

use std::collections::HashMap;

use novo_journal::{Action, ActionStatus, CallId, Verdict, WriteKey};
use novo_primitives::{ActionId, ApprovalId, InvalidField, Name, Timestamp};
use novo_tools::ToolError;
use serde::Serialize;
use serde_json::json;

use crate::{ActionView, Approver, Calls, GatewayError, RunAccess};

const MAX_CALLS: usize = 200;

/// The journal's word on a write, without its input or output.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WriteState {
    pub action_id: ActionId,
    pub status: ActionStatus,
    pub verdict: Option<Verdict>,
    pub error: Option<ToolError>,
    pub url: Option<String>,
}

impl From<Action> for WriteState {
    fn from(action: Action) -> Self {
        let ActionView { id, status, verdict, error, url, .. } = action.into();
        Self { action_id: id, status, verdict, error, url }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallStates {
    /// When this node started. It is at work on no call that began earlier.
    pub started_at: Timestamp,
    /// Of the calls that are in the journal, by their ids.
    pub writes: HashMap<String, WriteState>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalOutcome {
    /// The name of the person, key or hook.
    pub decided_by: Option<Name>,
    /// None until the write is claimed.
    pub write: Option<WriteState>,
}

impl Calls<'_> {
    pub async fn call_states(
        self,
        access: &RunAccess,
        calls: Vec<CallId>,
    ) -> Result<CallStates, GatewayError> {
        if calls.len() > MAX_CALLS {
            return Err(
                InvalidField::new("toolCallIds", format!("give at most {MAX_CALLS}")).into()
            );
        }
        let (organization, thread) = (access.state.run.organization, access.thread());
        let mut writes = HashMap::new();
        for call in calls {
            let (name, key) = (call.as_str().to_owned(), WriteKey::Id(call));
            let history = self.store().write_history(organization, thread, &key).await?;
            writes.extend(history.latest_action.map(|action| (name, action.into())));
        }
        Ok(CallStates { started_at: self.gateway.0.started_at, writes })
    }

    /// An approver may read neither keys nor the journal, but learns this much of both.
    pub async fn approval_outcome(
        self,
        approver: &Approver,
        id: ApprovalId,
    ) -> Result<ApprovalOutcome, GatewayError> {
        let (approval, organization) = (self.approval(approver, id).await?, approver.organization);
        let decided_by = match json!(approval.decider()).as_str() {
            Some(id) => self.gateway.records().name_of(organization, id).await?,
            None => None,
        };
        let action = match approval.action_id {
            Some(action) => self.store().action(organization, action).await?,
            None => None,
        };
        Ok(ApprovalOutcome { decided_by, write: action.map(WriteState::from) })
    }
}
