//! The steps of a write: plan, get ready, send. The runtime decides between the first two, and
//! claims between the last two.

use async_trait::async_trait;
use novo_journal::{Action, Claim, Evidence, Outcome, Provenance, Subject, Takeover};
use novo_signing::Digest;
use serde_json::{Map, Value};

use crate::{BoxFuture, ToolError};

/// In a write's [background](Dispatch::background), the whole of a `diff` that was cut. An approval
/// keeps it apart from its preview.
pub const WHOLE_DIFF: &str = "wholeDiff";

#[async_trait]
pub trait WriteSteps: Send {
    /// What decides the write's content beside its input, such as the commit being pushed.
    async fn local_facts(&mut self) -> Result<Option<String>, ToolError> {
        Ok(None)
    }

    /// Whether the state that the equal, completed write `earlier` asked for holds now. None if
    /// nothing can tell. It only reads.
    async fn still_holds(&mut self, _earlier: &Action) -> Result<Option<bool>, ToolError> {
        Ok(None)
    }

    /// Resolves remote facts and checks policy. It only reads.
    async fn plan(self: Box<Self>) -> Result<Plan, ToolError>;
}

/// A write that has passed its checks.
///
/// An approval is bound to `summary`, `preview`, `pinned` and `request`. The write is planned
/// again before it is sent, and if any of them differs then, a new approval opens.
pub struct Plan {
    /// One line that names the effect.
    pub summary: String,
    /// The facts beside the input that decide the effect, such as the files of a merge.
    pub preview: Map<String, Value>,
    /// The commit that the preview describes.
    pub pinned: Option<String>,
    /// A digest of what will be sent and where, which binds even what the approver is not shown.
    pub request: Option<Digest>,
    /// The branch that the write moves, and that the thread will own.
    pub branch: Option<String>,
    /// Present if that branch is someone else's. Only a person can then let the write go.
    pub takeover: Option<Takeover>,
    /// Present if the write changes whose commits that branch has.
    pub provenance: Option<Provenance>,
    /// Whether it drops someone else's work. Only a person can then let the write go.
    pub drops_foreign_work: bool,
    /// False if the request itself fails once the plan's facts have changed, as a compare-and-swap
    /// does. Such a write is not planned again when it was slow to plan or had to wait.
    pub can_go_stale: bool,
    /// What it works on. A write that moves a `branch` need not repeat that here.
    pub subject: Subject,
    pub evidence: Evidence,
    pub dispatch: Box<dyn Dispatch>,
}

#[async_trait]
pub trait Dispatch: Send {
    /// More for the approver to read, worked out only when an approval is opened. The approval is
    /// not bound to it, so it must follow from the plan or leave the effect as it is.
    async fn background(&mut self) -> Result<Map<String, Value>, ToolError> {
        Ok(Map::new())
    }

    /// The [subject's branch](Subject::branch), where finding it costs a request that the plan
    /// did not need. It is asked only if a rule or an approval depends on it.
    async fn find_branch(&mut self) -> Result<Option<String>, ToolError> {
        Ok(None)
    }

    /// Whether `branch` is one that work is merged into. It is asked only if an approval depends
    /// on it.
    async fn is_base_branch(&mut self, _branch: &str) -> Result<bool, ToolError> {
        Ok(false)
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

impl Plan {
    /// The plan of a write that `send` makes. That is not polled until the write is claimed.
    pub fn new(summary: String, send: impl Future<Output = Outcome> + Send + 'static) -> Self {
        Self::after(summary, async { Ok(send) })
    }

    /// The same, where `ready` first gathers what can fail before the claim.
    pub fn after<F: Future<Output = Outcome> + Send + 'static>(
        summary: String,
        ready: impl Future<Output = Result<F, ToolError>> + Send + 'static,
    ) -> Self {
        let ready = async { Ok(SendLater(Box::pin(ready.await?))) };
        Self::with_dispatch(summary, ReadyLater(Box::pin(ready)))
    }

    pub fn with_dispatch(summary: String, dispatch: impl Dispatch + 'static) -> Self {
        Self {
            summary,
            preview: Map::new(),
            pinned: None,
            request: None,
            branch: None,
            takeover: None,
            provenance: None,
            drops_foreign_work: false,
            can_go_stale: true,
            subject: Subject::default(),
            evidence: Evidence::default(),
            dispatch: Box::new(dispatch),
        }
    }
}

/// A write with nothing to look up has its plan from the start.
#[async_trait]
impl WriteSteps for Plan {
    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        Ok(*self)
    }
}

/// A write that is refused only after replay, so that one which is done still replays.
#[async_trait]
impl WriteSteps for ToolError {
    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        Err(*self)
    }
}

struct ReadyLater(BoxFuture<Result<SendLater, ToolError>>);

#[async_trait]
impl Dispatch for ReadyLater {
    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError> {
        Ok(Box::new(self.0.await?))
    }
}

struct SendLater(BoxFuture<Outcome>);

#[async_trait]
impl ReadyDispatch for SendLater {
    async fn send(self: Box<Self>, _: &Claim) -> Outcome {
        self.0.await
    }
}
