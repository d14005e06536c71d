//! A call whose input has been read, and what it declares to the runtime.

use std::{pin::Pin, time::Duration};

use novo_grants::{Repository, RepositoryName};
use novo_journal::Outcome;
use novo_signing::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Effect, Plan, Reply, ToolError, WriteSteps};

pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// A bound call. Nothing has been sent yet.
pub enum Call {
    Read(Read),
    Write(Write),
}

/// Who can see the data that a call reads or sends. The guard on data flow works from this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Audience {
    /// A private repository.
    Private,
    /// A public repository, or any gist: a secret gist is open to whoever has its link.
    Public,
    /// The thread's workspace, or a system that may be given private data.
    Internal,
    /// A system that must not be given private data unasked.
    External,
}

impl Audience {
    pub fn of(repository: &Repository) -> Self {
        if repository.private { Self::Private } else { Self::Public }
    }
}

pub struct Read {
    /// Whose data it returns.
    pub source: Audience,
    pub repository: Option<Repository>,
    /// The repositories that it reads, if they are several.
    pub spans: Vec<RepositoryName>,
    /// The input in its normal form, without the repository, unless `disclosure` has it. With
    /// neither, rules see the input as it was sent.
    pub input: Option<Map<String, Value>>,
    /// What rules are told. A change that needs no journal, such as a shell command without an id,
    /// is served as a read.
    pub effect: Effect,
    /// Whether rules pass it over, since it only hands on what the run was already allowed.
    pub is_exempt: bool,
    /// Present if the read carries its input to an [external](Audience::External) system.
    pub disclosure: Option<Box<Disclosure>>,
    /// Present if the read waits for something.
    pub polling: Option<Polling>,
    pub reply: BoxFuture<Result<Reply, ToolError>>,
}

/// Has the runtime bind and make a read again and again, and answer with its last reply.
#[derive(Debug, Clone, Copy)]
pub struct Polling {
    /// None, or more than the caller can wait, is as long as it can.
    pub timeout: Option<Duration>,
    /// Whether this reply, after so long a wait, ends it.
    pub is_over: fn(&Reply, Duration) -> bool,
}

/// What an approver is told of a read that is held.
pub struct Disclosure {
    /// The input in its normal form.
    pub input: Map<String, Value>,
    pub summary: String,
    /// See [`Plan::request`].
    pub request: Digest,
}

impl Read {
    /// A read of data that is not a repository's. `reply` is not polled until the call is allowed.
    pub fn new(reply: impl Future<Output = Result<Reply, ToolError>> + Send + 'static) -> Self {
        Self {
            source: Audience::Internal,
            repository: None,
            spans: Vec::new(),
            input: None,
            effect: Effect::Read,
            is_exempt: false,
            disclosure: None,
            polling: None,
            reply: Box::pin(reply),
        }
    }

    /// The [`spans`](Self::spans) of a read of `repositories`.
    pub fn spans_of(repositories: &[Repository]) -> Vec<RepositoryName> {
        let several = repositories.iter().filter(|_| repositories.len() > 1);
        several.map(|repository| repository.name.clone()).collect()
    }

    /// The same read as a write, so that it can wait for an approval and use it up.
    pub fn held(self, Disclosure { input, summary, request }: Disclosure) -> Write {
        let send = async { self.reply.await.map_or_else(Outcome::Failed, Outcome::Completed) };
        let plan = Plan { request: Some(request), ..Plan::new(summary, send) };
        Write {
            repository: self.repository,
            spans: self.spans,
            effect: self.effect,
            approval: ApprovalMode::Never,
            repeat: Repeat::ChangesNothing,
            is_budgeted: false,
            ..Write::new(input, plan)
        }
    }
}

/// An agent's setting for when a tool's writes need approval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalMode {
    #[default]
    Always,
    /// After one approval, the tool passes on that repository until the run ends.
    Once,
    Never,
}

/// What a write does when it is sent twice. That decides what becomes of an equal call that has
/// no id; a call with an id always replays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    /// It would happen twice, as a comment would, or could not happen again, as a merge could not.
    /// The earlier result is replayed.
    Duplicates,
    /// It asks for a state, such as "closed". The earlier result is replayed only while the state
    /// [still holds](WriteSteps::still_holds).
    SetsState,
    /// It may wait for an approval, but no earlier result is replayed.
    ChangesNothing,
    /// Equal calls are meant as new ones, as shell commands are.
    IsIntended,
}

pub struct Write {
    /// The input in its one normal form, without the repository: equal calls give equal values.
    pub input: Map<String, Value>,
    pub repository: Option<Repository>,
    /// These two are those of the [read that it holds](Read::held), if it holds one.
    pub spans: Vec<RepositoryName>,
    pub effect: Effect,
    /// Who can see what it sends, as last known.
    pub destination: Audience,
    /// Finds out the destination's audience now. It is polled only if the answer matters.
    pub destination_check: Option<BoxFuture<Result<Audience, ToolError>>>,
    pub approval: ApprovalMode,
    /// Whether an approval of another call can never cover this one.
    pub asks_each_time: bool,
    pub repeat: Repeat,
    /// A thread's writes that name the same lock run one after another.
    pub lock: Option<String>,
    /// Whether it counts against the agent's limits on writes.
    pub is_budgeted: bool,
    pub steps: Box<dyn WriteSteps>,
}

impl Write {
    /// A write with the cautious choice for each field: it always asks, is never sent twice, counts
    /// against the agent's limits, and goes to a person after a private read.
    pub fn new(input: Map<String, Value>, steps: impl WriteSteps + 'static) -> Self {
        Self {
            input,
            repository: None,
            spans: Vec::new(),
            effect: Effect::Write,
            destination: Audience::External,
            destination_check: None,
            approval: ApprovalMode::Always,
            asks_each_time: false,
            repeat: Repeat::Duplicates,
            lock: None,
            is_budgeted: true,
            steps: Box::new(steps),
        }
    }

    /// A change that stays within the thread's own things, and so needs no approval or budget.
    pub fn internal(input: Map<String, Value>, steps: impl WriteSteps + 'static) -> Self {
        Self {
            destination: Audience::Internal,
            approval: ApprovalMode::Never,
            repeat: Repeat::IsIntended,
            is_budgeted: false,
            ..Self::new(input, steps)
        }
    }
}
