//! A write's steps, as futures that do nothing until the runtime reaches them.

use async_trait::async_trait;
use novo_journal::{Claim, Evidence, Outcome, ToolUse};
use novo_tools::{
    ApprovalMode, Audience, BoxFuture, Call, Dispatch, ErrorCode, Plan, Read, ReadyDispatch, Reply,
    ToolError, Write, WriteSteps,
};
use serde_json::{Map, Value};

pub(super) const MAX_SUMMARY_BYTES: usize = 300;

/// A write's plan, or why it may not be made.
pub(super) struct Steps(Result<Plan, ToolError>);

impl Steps {
    /// `ready` gathers what the write needs, and gives the future that sends it.
    pub(super) fn new(
        summary: String,
        verify: Option<ToolUse>,
        ready: impl Future<Output = Result<BoxFuture<Outcome>, ToolError>> + Send + 'static,
    ) -> Self {
        Self(Ok(Plan {
            summary,
            preview: Map::new(),
            pinned: None,
            branch: None,
            evidence: Evidence { verify, ..Evidence::default() },
            dispatch: Box::new(Planned(Box::pin(ready))),
        }))
    }

    /// The refusal comes after replay, so a write that is done still replays once a gate closes.
    pub(super) fn refused(error: ToolError) -> Self {
        Self(Err(error))
    }

    pub(super) fn into_write(self, input: Map<String, Value>, approval: ApprovalMode) -> Write {
        Write {
            input,
            repository: None,
            destination: Audience::Elsewhere,
            approval,
            is_matched_by_content: true,
            steps: Box::new(self),
        }
    }
}

pub(super) fn read(reply: impl Future<Output = Result<Reply, ToolError>> + Send + 'static) -> Call {
    Call::Read(Read { source: Audience::Elsewhere, repository: None, reply: Box::pin(reply) })
}

#[async_trait]
impl WriteSteps for Steps {
    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        self.0
    }
}

struct Planned(BoxFuture<Result<BoxFuture<Outcome>, ToolError>>);

#[async_trait]
impl Dispatch for Planned {
    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError> {
        Ok(Box::new(Ready(self.0.await?)))
    }
}

struct Ready(BoxFuture<Outcome>);

#[async_trait]
impl ReadyDispatch for Ready {
    async fn send(self: Box<Self>, claim: &Claim) -> Outcome {
        if !claim.may_send() {
            let message = "the call waited too long and was not sent. Repeat it with a new id";
            return Outcome::Failed(ToolError::new(ErrorCode::AdapterFailed, message));
        }
        self.0.await
    }
}
