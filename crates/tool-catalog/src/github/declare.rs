//! How a GitHub tool is declared. Its schema, listing, checks and proof all derive from this.

use novo_grants::{Permissions, Refusal, Repository};
use novo_journal::{Action, ToolUse};
use novo_primitives::Timestamp;
use novo_tools::{
    Audience, BoxFuture, Call, Effect, Finding, InputSchema, Polling, Read, Repeat, Reply, Subject,
    ToolError, ToolSpec, Write, WriteSteps, deserialize,
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    GithubError, ReadRequest, Response, WriteFailure, WriteRequest,
    api::refused,
    arguments::respell,
    catalog::{Bind, Entry, Offer},
    context::{Github, Invocation},
    targets::{REPOSITORY, Target},
    write_steps::Unplanned,
};

/// What GitHub's 2xx answer to a write says.
pub(super) type Receipt = Result<Reply, WriteFailure>;
/// What a look for a write showed.
pub(super) type Proof = Result<Finding, ToolError>;

/// More notes for an approver, which cost requests. It runs only if an approval is opened.
pub(super) type CostlyNotes = BoxFuture<Result<Map<String, Value>, ToolError>>;

/// A tool's input, and what is said about the tool.
pub(super) trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &'static str;
    /// Says when to use the tool. Every word costs tokens in each request of each agent.
    const DESCRIPTION: &'static str;
    /// The least that GitHub asks for.
    const PERMISSIONS: Permissions;
    const OFFER: Offer = Offer::Standard;
    /// Whether it says how authors are tied to the repository.
    const SHOWS_AUTHORS: bool = false;
    /// Whether its cursor leads on through one long reply of GitHub's, which is then kept for it.
    const IS_READ_IN_PIECES: bool = false;
    /// The arguments of an edit that someone might send empty in order to empty them.
    const EMPTIABLE: &'static [&'static str] = &[];
}

pub(super) trait ReadTool<T: Target = Repository>: Tool {
    fn read(self, github: &Github<T>) -> impl Future<Output = Result<Reply, ToolError>> + Send;

    /// For a read that waits for something.
    fn polling(&self) -> Option<Polling> {
        None
    }
}

pub(super) trait WriteTool<T: Target = Repository>: Tool + Serialize {
    /// What `plan` learns that `reply` and `prove` need. It is journalled.
    type Facts: Serialize + DeserializeOwned + Send + Sync;

    /// What it would do if it were sent twice.
    const REPEAT: Repeat;

    /// Whether a person is asked again although they approved it `once`.
    const ASKS_EACH_TIME: bool = false;

    /// Who can see what it writes.
    fn audience(&self, target: &T) -> Audience {
        target.audience()
    }

    /// The branch that it works on. Models send writes in parallel, and each would find that the
    /// other had moved it, so a thread's writes to one branch wait for each other.
    fn branch(&self) -> Option<&str> {
        None
    }

    /// Checks policy and builds the request. It only reads.
    fn plan(
        &self,
        github: &Github<T>,
    ) -> impl Future<Output = Result<Planned<Self::Facts>, ToolError>> + Send;

    /// Reads GitHub's 2xx answer.
    fn reply(&self, github: &Github<T>, facts: &Self::Facts, response: &Response) -> Receipt;

    /// Words a definite refusal.
    fn explain(&self, error: GithubError) -> ToolError {
        error.into()
    }

    /// Looks for the write, which was claimed at `sent` on our clock.
    fn prove(
        &self,
        github: &Github<T>,
        facts: &Self::Facts,
        sent: Timestamp,
    ) -> impl Future<Output = Proof> + Send;

    /// For a write that [sets a state](Repeat::SetsState): whether that state holds now.
    fn still_holds(
        &self,
        github: &Github<T>,
        facts: &Self::Facts,
        sent: Timestamp,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send {
        let proof = self.prove(github, facts, sent);
        async { Ok(matches!(proof.await?, Finding::InEffect(_))) }
    }
}

/// A 2xx answer that cannot be read leaves the result unknown.
impl From<GithubError> for WriteFailure {
    fn from(_: GithubError) -> Self {
        Self::Unknown("GitHub accepted it, but its reply was unreadable".into())
    }
}

/// The request that a write will send, and what goes on record with it. An approval is bound to
/// the request, the summary, the preview and the pinned commit.
pub(super) struct Planned<F> {
    pub(super) summary: String,
    pub(super) request: WriteRequest,
    pub(super) facts: F,
    pub(super) verify: Option<ToolUse>,
    pub(super) creates: bool,
    /// In place of the tool's own.
    pub(super) permissions: Option<Permissions>,
    pub(super) preview: Map<String, Value>,
    pub(super) notes: Map<String, Value>,
    pub(super) costly_notes: Option<CostlyNotes>,
    /// False only if the request may change in a way that the summary tells the approver of.
    pub(super) is_request_bound: bool,
    pub(super) pinned: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) provenance: Option<novo_journal::Provenance>,
    pub(super) drops_foreign_work: bool,
    pub(super) subject: Subject,
    /// Reads the pull request whose branch `subject` still lacks.
    pub(super) pull_request: Option<ReadRequest>,
}

impl<F> Planned<F> {
    pub(super) fn new(summary: String, request: WriteRequest, facts: F) -> Self {
        Self {
            summary,
            request,
            facts,
            verify: None,
            creates: false,
            permissions: None,
            preview: Map::new(),
            notes: Map::new(),
            costly_notes: None,
            is_request_bound: true,
            pinned: None,
            branch: None,
            provenance: None,
            drops_foreign_work: false,
            subject: Subject::default(),
            pull_request: None,
        }
    }

    /// For a write that makes a new item, and is proved by finding it.
    pub(super) fn creating(self) -> Self {
        Self { creates: true, ..self }
    }

    /// Names the read that would show the write. Its repository is the call's, unless it names one.
    pub(super) fn verified_by<R: Tool>(self, input: Value) -> Self {
        Self { verify: Some(ToolUse { name: R::NAME.into(), input }), ..self }
    }

    pub(super) fn map_facts<G>(self, change: impl FnOnce(F) -> G) -> Planned<G> {
        Planned {
            summary: self.summary,
            request: self.request,
            facts: change(self.facts),
            verify: self.verify,
            creates: self.creates,
            permissions: self.permissions,
            preview: self.preview,
            notes: self.notes,
            costly_notes: self.costly_notes,
            is_request_bound: self.is_request_bound,
            pinned: self.pinned,
            branch: self.branch,
            provenance: self.provenance,
            drops_foreign_work: self.drops_foreign_work,
            subject: self.subject,
            pull_request: self.pull_request,
        }
    }

    /// Tells the approver of something that leaves the effect as it is, such as an issue's title.
    pub(super) fn noting(mut self, name: &str, value: impl Serialize) -> Self {
        self.notes.insert(name.into(), json!(value));
        self
    }

    /// Adds notes that cost requests. `notes` runs only if someone is asked, and can still refuse
    /// the write then. A write that nobody is asked about gets GitHub's own refusal.
    pub(super) fn looking_up(
        self,
        notes: impl Future<Output = Result<Map<String, Value>, ToolError>> + Send + 'static,
    ) -> Self {
        Self { costly_notes: Some(Box::pin(notes)), ..self }
    }

    /// Tells the approver of a fact that decides the effect. If it changes, they are asked again.
    pub(super) fn showing(mut self, name: &str, value: impl Serialize) -> Self {
        self.preview.insert(name.into(), json!(value));
        self
    }
}

impl Entry {
    pub(super) fn read<R: ReadTool<T>, T: Target>() -> Self {
        Self::new::<R, T>(Effect::Read, |invocation, mut input| {
            let tool: R = deserialize(&input)?;
            let mut github = Github::<T>::open(invocation, &input)?;
            let (source, repository) =
                (github.target.audience(), github.target.repository().cloned());
            let spans = Read::spans_of(github.target.searched());
            input.shift_remove(REPOSITORY);
            respell(&mut input);
            github.begin_read(&input);
            let polling = tool.polling();
            let read = Read::new(async move { Ok(github.end_read(tool.read(&github).await?)) });
            Ok(Call::Read(Read { source, repository, spans, input: Some(input), polling, ..read }))
        })
    }

    pub(super) fn write<W: WriteTool<T>, T: Target>() -> Self {
        let bind: Bind = |invocation, input| {
            let tool: W = deserialize(&input)?;
            let github = Github::<T>::open(invocation, &input)?.asking_once();
            let (destination, lock) =
                (tool.audience(&github.target), tool.branch().map(Into::into));
            let write = github.write(tool, |tool, github| Unplanned { tool, github });
            let (asks_each_time, repeat) = (W::ASKS_EACH_TIME, W::REPEAT);
            Ok(Call::Write(Write { destination, asks_each_time, repeat, lock, ..write }))
        };
        Self {
            prove: Some(|invocation, action| {
                Box::pin(async move {
                    let (github, input) = Github::<T>::reopen(invocation, &action)?;
                    let facts = deserialize(&action.intent.evidence.facts)?;
                    let tool: W = deserialize(&input)?;
                    tool.prove(&github, &facts, action.intent.created_at).await
                })
            }),
            ..Self::new::<W, T>(Effect::Write, bind)
        }
    }

    /// An entry that makes its own [`Call`], for a tool that is more than API requests.
    pub(super) fn new<D: Tool, T: Target>(effect: Effect, bind: Bind) -> Self {
        let schemas = T::schemas(InputSchema::of::<D>());
        let schema = schemas[0].clone();
        let [spec, spec_for_several] = schemas.map(|schema| match effect {
            Effect::Read => ToolSpec::read(D::NAME, D::DESCRIPTION, &schema).into(),
            Effect::Write => ToolSpec::write(D::NAME, D::DESCRIPTION, &schema).into(),
        });
        Self {
            spec,
            spec_for_several,
            schema,
            permissions: D::PERMISSIONS,
            offer: D::OFFER,
            shows_authors: D::SHOWS_AUTHORS,
            is_read_in_pieces: D::IS_READ_IN_PIECES,
            emptiable: D::EMPTIABLE,
            needs_managed_workspace: false,
            check_reach: T::check_reach,
            bind,
            prove: None,
        }
    }
}

impl<T: Target> Github<T> {
    /// Opens a journalled call again. Its repository is found by id, in case it was renamed.
    pub(super) fn reopen(
        invocation: Invocation,
        action: &Action,
    ) -> Result<(Self, Map<String, Value>), ToolError> {
        let mut input: Map<String, Value> = deserialize(&action.intent.call.input)?;
        if let Some(then) = &action.intent.repository {
            let now = invocation.access.grant.repository_by_id(then.id);
            let lost = || refused(Refusal::RepositoryNotGranted(then.name.clone()));
            input.insert(REPOSITORY.into(), json!(now.ok_or_else(lost)?.name));
        }
        Ok((Self::open(invocation, &input)?, input))
    }

    /// Describes a write of `tool` to the runtime.
    pub(super) fn write<W: Serialize, S: WriteSteps + 'static>(
        self,
        tool: W,
        steps: fn(W, Self) -> S,
    ) -> Write {
        let Value::Object(mut input) = json!(tool) else { unreachable!("an input is a struct") };
        input.retain(|_, value| !value.is_null());
        let repository = self.target.repository().cloned();
        Write {
            destination: self.target.audience(),
            destination_check: repository.as_ref().map(|repository| self.audience_now(repository)),
            repository,
            approval: self.access.capability.approval_of(self.entry),
            ..Write::new(input, steps(tool, self))
        }
    }
}
