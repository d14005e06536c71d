//! A family of tools, and what it is told about each call.

use std::sync::Arc;

use async_trait::async_trait;
use novo_grants::Repository;
use novo_journal::{Action, CallId};
use novo_primitives::{AgentId, Ambient, OrganizationId, RunId, ThreadId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Audience, Call, ErrorCode, Finding, InputSchema, Text, ToolError};

/// The argument with which any write replaces one whose outcome was unknown. The runtime takes it
/// out before a tool reads its input.
pub const RETRY_OF: &str = "retryOf";

pub fn no_such_tool(name: &str) -> ToolError {
    let message = format!("this run has no tool {}. List its tools", crate::visible(name, 128));
    ToolError::new(ErrorCode::ToolNotAvailable, message)
}

/// A tool as a model is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub input_schema: Arc<Map<String, Value>>,
    pub effect: Effect,
}

impl ToolSpec {
    /// A tool that changes nothing.
    pub fn read(name: &str, description: impl Into<String>, input: &InputSchema) -> Self {
        let (description, input_schema) = (description.into(), input.as_map().clone());
        Self { name: name.to_owned(), description, input_schema, effect: Effect::Read }
    }

    /// A tool that changes something. Its schema gains [`RETRY_OF`].
    pub fn write(name: &str, description: impl Into<String>, input: &InputSchema) -> Self {
        let input = input.clone().with_argument(RETRY_OF, None);
        Self { effect: Effect::Write, ..Self::read(name, description, &input) }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
}

/// Whose call this is, and what it needs to build its result.
#[derive(Clone)]
pub struct CallContext {
    pub organization: OrganizationId,
    pub agent: AgentId,
    pub thread: ThreadId,
    pub run: RunId,
    /// None if the caller gave no id.
    pub call_id: Option<CallId>,
    pub max_text_bytes: usize,
    pub ambient: Ambient,
}

impl CallContext {
    pub fn text(&self) -> Text {
        Text::new(self.max_text_bytes, &self.ambient)
    }
}

/// The tools that one agent has from one source.
#[async_trait]
pub trait ToolFamily: Send + Sync {
    /// Whether `name` is this family's to answer for, even if only with a refusal.
    fn owns(&self, name: &str) -> bool;

    /// What is on offer now, in a fixed order.
    async fn list(&self, context: &CallContext) -> Vec<Arc<ToolSpec>>;

    /// Finds the tool, reads its input and checks the grant. It changes nothing.
    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError>;

    /// Whether any of its calls can need approval. If so, the agent is offered `wait_for_approval`.
    fn may_ask(&self) -> bool {
        true
    }

    /// Whether a read that was bound as public has since turned out to be of something private.
    fn has_turned_private(&self, _repository: Option<&Repository>) -> bool {
        false
    }

    /// Looks for evidence of a write whose outcome is unknown. It only reads.
    async fn prove(&self, _context: &CallContext, _action: &Action) -> Result<Finding, ToolError> {
        Ok(Finding::NO_EVIDENCE)
    }

    /// How messages about an unknown outcome name the system that the write went to.
    fn upstream(&self) -> Upstream {
        Upstream::ANY
    }

    /// Replaces a call that only stands for another with that one, so that approval, the journal
    /// and events all see the real tool. Every call of the agent passes here before it is bound.
    fn resolve_alias(&self, _name: &mut String, _input: &mut Map<String, Value>) {}

    /// Text that is added to the instructions of each run.
    async fn instructions(
        &self,
        _context: &CallContext,
    ) -> Result<Option<Instructions>, ToolError> {
        Ok(None)
    }
}

/// The system that a family's writes go to.
#[derive(Debug, Clone, Copy)]
pub struct Upstream {
    /// The subject of a sentence such as "GitHub shows it".
    pub name: &'static str,
    /// The error code of a write whose outcome is unknown.
    pub unknown_outcome: ErrorCode,
}

impl Upstream {
    pub const ANY: Self =
        Self { name: "the service", unknown_outcome: ErrorCode::ActionOutcomeUnknown };
}

/// A family's part of a run's instructions.
pub struct Instructions {
    pub text: String,
    /// Whose data the text is.
    pub source: Audience,
}
