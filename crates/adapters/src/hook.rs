//! Approval hooks.

use novo_primitives::{AgentId, ApprovalHookId, ApprovalId, OrganizationId, RunId, ThreadId};
use novo_tools::visible;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    AdapterError, Adapters, ApprovalHook, OnHookError, adapters::Freshness, callback::Callback,
};

const MAX_REASON_BYTES: usize = 1_000;

/// What a hook is asked.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review<'a> {
    /// The tool call's id.
    pub id: &'a str,
    pub approval_id: ApprovalId,
    /// Where a person decides, once the hook has paused.
    pub url: &'a str,
    pub run_id: RunId,
    pub thread_id: ThreadId,
    pub agent_id: AgentId,
    pub tool: &'a str,
    pub input: &'a Value,
    pub summary: &'a str,
    pub preview: &'a Map<String, Value>,
}

/// What to do with a call, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Approve(Option<String>),
    Deny(Option<String>),
    /// A person decides.
    Pause(Option<String>),
    FailRun(String),
}

#[derive(Deserialize)]
struct HookReply {
    decision: Decision,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Approve,
    Deny,
    Pause,
}

impl Adapters {
    /// Asks a hook, and applies its `onHookError` if it gives no valid decision.
    pub async fn review(
        &self,
        organization: OrganizationId,
        hook: ApprovalHookId,
        review: &Review<'_>,
    ) -> Result<Verdict, AdapterError> {
        let hook = self.load::<ApprovalHook>(organization, hook, Freshness::Current).await?;
        if !hook.config.enabled {
            return Ok(Verdict::Pause(Some("the approval hook is disabled".into())));
        }
        let reply = self.post(&hook, Callback { body: json!(review), ..Callback::default() }).await;
        let shape = r#"{"decision": "approve" | "deny" | "pause"}"#;
        Ok(match reply.and_then(|reply| reply.json(shape)) {
            Ok(HookReply { decision, reason }) => {
                let reason = reason.map(|text| visible(&text, MAX_REASON_BYTES).into_owned());
                match decision {
                    Decision::Approve => Verdict::Approve(reason),
                    Decision::Deny => Verdict::Deny(reason),
                    Decision::Pause => Verdict::Pause(reason),
                }
            }
            Err(failure) => {
                let reason = format!("the approval hook `{}` failed: {failure}", hook.config.name);
                match hook.config.on_hook_error {
                    OnHookError::Deny => Verdict::Deny(Some(reason)),
                    OnHookError::Pause => Verdict::Pause(Some(reason)),
                    OnHookError::FailRun => Verdict::FailRun(reason),
                }
            }
        })
    }
}
