//! The steps that every tool offers to the runtime.

use std::{pin::Pin, sync::Arc};

use async_trait::async_trait;
use novo_grants::Repository;
use novo_journal::{Action, CallId, Claim, Evidence, Outcome};
use novo_primitives::{AgentId, Ambient, OrganizationId, RunId, ThreadId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{ErrorCode, Reply, Text, ToolError};

pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalMode {
    #[default]
    Always,
    /// After one approval, the tool passes on that repository until the run ends.
    Once,
    Never,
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

    /// Whether a read that was bound as public has since turned out to be of something private.
    fn has_turned_private(&self, _repository: Option<&Repository>) -> bool {
        false
    }

    /// Looks for evidence of a write whose outcome is unknown. It only reads.
    async fn prove(&self, _context: &CallContext, _action: &Action) -> Result<Finding, ToolError> {
        Ok(Finding::NO_EVIDENCE)
    }
}

pub enum Call {
    Read(Read),
    Write(Write),
}

pub struct Read {
    /// Whose data it returns.
    pub source: Audience,
    pub repository: Option<Repository>,
    pub reply: BoxFuture<Result<Reply, ToolError>>,
}

/// Who can see the GitHub data that a call reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// A private repository.
    Private,
    /// A public repository, or any gist: a secret gist is open to whoever has its link.
    Public,
    /// Not on GitHub.
    Elsewhere,
}

impl Audience {
    pub fn of(repository: &Repository) -> Self {
        if repository.private { Self::Private } else { Self::Public }
    }
}

pub struct Write {
    /// The input in its one normal form, without the repository: equal calls give equal values.
    pub input: Map<String, Value>,
    pub repository: Option<Repository>,
    pub destination: Audience,
    pub approval: ApprovalMode,
    /// Whether an equal call without an id is taken for a repeat.
    pub is_matched_by_content: bool,
    pub steps: Box<dyn WriteSteps>,
}

#[async_trait]
pub trait WriteSteps: Send {
    /// What decides the write's content beside its input, such as the commit being pushed.
    async fn local_facts(&mut self) -> Result<Option<String>, ToolError> {
        Ok(None)
    }

    /// Resolves remote facts and checks policy. It only reads.
    async fn plan(self: Box<Self>) -> Result<Plan, ToolError>;
}

/// A write that has passed its checks.
pub struct Plan {
    /// One line that says what will happen.
    pub summary: String,
    /// What an approver should see beside the input, such as commits and checks.
    pub preview: Map<String, Value>,
    /// The commit that the preview describes. An approval holds for that commit alone.
    pub pinned: Option<String>,
    /// The branch that the write moves, and that the thread will own.
    pub branch: Option<String>,
    pub evidence: Evidence,
    pub dispatch: Box<dyn Dispatch>,
}

#[async_trait]
pub trait Dispatch: Send {
    /// More of the plan's preview, worked out only when an approval is opened.
    async fn costly_preview(&mut self) -> Result<Map<String, Value>, ToolError> {
        Ok(Map::new())
    }

    /// Does whatever can wait or fail before the claim, such as minting and pacing, so that it
    /// costs no approval.
    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError>;
}

#[async_trait]
pub trait ReadyDispatch: Send {
    /// Sends the write. It never sends again what may have arrived.
    async fn send(self: Box<Self>, claim: &Claim) -> Outcome;
}

/// What a read showed about a write.
#[derive(Debug)]
pub enum Finding {
    /// What we have made since it was sent, oldest first, whichever journal entry made it.
    Created {
        /// The write made one of these, unless other entries account for them all.
        matching: Vec<Reply>,
        /// These differ from what was sent, but may have matched before an edit.
        edited: Vec<Reply>,
    },
    /// The state that the write asked for holds.
    InEffect(Reply),
    Absent,
    Inconclusive(&'static str),
}

impl Finding {
    pub const NO_EVIDENCE: Self = Self::Inconclusive("no read can prove this kind of write");

    /// For a write that asks for a state.
    pub fn of_state(holds: bool, reply: impl FnOnce() -> Reply) -> Self {
        if holds { Self::InEffect(reply()) } else { Self::Absent }
    }

    /// For an edit, which a later one can undo without a trace.
    pub fn of_edit(holds: bool, is_untouched: bool, reply: impl FnOnce() -> Reply) -> Self {
        if holds || is_untouched {
            return Self::of_state(holds, reply);
        }
        Self::Inconclusive("it has changed since, and that may have undone this write")
    }
}
