//! How a GitHub tool is declared. Its schema, listing, checks and proof all derive from this.

use std::sync::Arc;

use novo_grants::{Permissions, Refusal, Repository};
use novo_journal::{Action, ToolUse};
use novo_primitives::Timestamp;
use novo_tools::{
    Audience, BoxFuture, Call, Effect, Finding, InputSchema, RETRY_OF, Read, Reply, ToolError,
    ToolSpec, Write, WriteSteps, deserialize,
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    GithubError, Response, WriteFailure, WriteRequest,
    api::refused,
    catalog::{Bind, Entry, Offer},
    context::{Github, Invocation},
    targets::{REPOSITORY, Target},
    write_steps::Unplanned,
};

/// What GitHub's 2xx answer to a write says.
pub(super) type Receipt = Result<Reply, WriteFailure>;
/// What a look for a write showed.
pub(super) type Proof = Result<Finding, ToolError>;

/// Fields of a preview that no check depends on. It runs only if an approval is opened.
pub(super) type CostlyPreview = BoxFuture<Result<Map<String, Value>, ToolError>>;

/// A tool's input, and what is said about the tool.
pub(super) trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &'static str;
    /// Says when to use the tool. Every word costs tokens in each request of each agent.
    const DESCRIPTION: &'static str;
    /// The least that GitHub asks for.
    const PERMISSIONS: Permissions;
    const OFFER: Offer = Offer::Standard;
}

pub(super) trait ReadTool<T: Target = Repository>: Tool {
    fn read(self, github: &Github<T>) -> impl Future<Output = Result<Reply, ToolError>> + Send;
}

pub(super) trait WriteTool<T: Target = Repository>: Tool + Serialize {
    /// What `plan` learns that `reply` and `prove` need. It is journalled.
    type Facts: Serialize + DeserializeOwned + Send + Sync;

    /// Whether a person is asked again although they approved it `once`.
    const ASKS_EACH_TIME: bool = false;

    /// Who can see what it writes.
    fn audience(&self, target: &T) -> Audience {
        target.audience()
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
}

/// A 2xx answer that cannot be read leaves the result unknown.
impl From<GithubError> for WriteFailure {
    fn from(_: GithubError) -> Self {
        Self::Unknown("GitHub accepted it, but its reply was unreadable".into())
    }
}

/// The request that a write will send, and what goes on record with it.
pub(super) struct Planned<F> {
    pub(super) summary: String,
    pub(super) request: WriteRequest,
    pub(super) facts: F,
    pub(super) verify: Option<ToolUse>,
    pub(super) creates: bool,
    /// In place of the tool's own.
    pub(super) permissions: Option<Permissions>,
    pub(super) preview: Map<String, Value>,
    pub(super) costly_preview: Option<CostlyPreview>,
    pub(super) pinned: Option<String>,
    pub(super) branch: Option<String>,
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
            costly_preview: None,
            pinned: None,
            branch: None,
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
            costly_preview: self.costly_preview,
            pinned: self.pinned,
            branch: self.branch,
        }
    }

    pub(super) fn showing(mut self, name: &str, value: impl Serialize) -> Self {
        self.preview.insert(name.into(), json!(value));
        self
    }
}

impl Entry {
    pub(super) fn read<R: ReadTool<T>, T: Target>() -> Self {
        Self::new::<R, T>(Effect::Read, |invocation, input| {
            let tool: R = deserialize(&input)?;
            let github = Github::<T>::open(invocation, &input)?;
            let (source, repository) =
                (github.target.audience(), github.target.repository().cloned());
            let reply = Box::pin(async move { tool.read(&github).await });
            Ok(Call::Read(Read { source, repository, reply }))
        })
    }

    pub(super) fn write<W: WriteTool<T>, T: Target>() -> Self {
        let bind: Bind = |invocation, input| {
            let tool: W = deserialize(&input)?;
            let github = Github::<T>::open(invocation, &input)?;
            let destination = tool.audience(&github.target);
            let mut call =
                github.write_call(tool, |tool, github| Box::new(Unplanned { tool, github }));
            if let Call::Write(write) = &mut call {
                write.destination = destination;
            }
            Ok(call)
        };
        Self {
            asks_each_time: W::ASKS_EACH_TIME,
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
        let [spec, spec_for_several] = schemas.map(|schema| {
            let schema =
                if effect == Effect::Write { schema.with_argument(RETRY_OF, None) } else { schema };
            let (name, description) = (D::NAME.into(), D::DESCRIPTION.into());
            Arc::new(ToolSpec { name, description, input_schema: schema.as_map().clone(), effect })
        });
        Self {
            spec,
            spec_for_several,
            schema,
            permissions: D::PERMISSIONS,
            offer: D::OFFER,
            needs_managed_workspace: false,
            asks_each_time: false,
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
    pub(super) fn write_call<W: Serialize>(
        self,
        tool: W,
        steps: fn(W, Self) -> Box<dyn WriteSteps>,
    ) -> Call {
        let Value::Object(mut input) = json!(tool) else { unreachable!("an input is a struct") };
        input.retain(|_, value| !value.is_null());
        Call::Write(Write {
            input,
            repository: self.target.repository().cloned(),
            destination: self.target.audience(),
            approval: self.access.capability.approval_of(self.entry),
            is_matched_by_content: true,
            steps: steps(tool, self),
        })
    }
}
