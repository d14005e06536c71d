//! The one path of a tool call. Every edge and embedder enters at [`Gateway::call_tool`] or
//! [`Calls::call_through`].

pub(crate) mod actions;
mod answer;
pub(crate) mod approvals;
pub(crate) mod asker;
pub(crate) mod client;
mod consent;
mod decide;
mod follow_ups;
mod hook;
pub(crate) mod limits;
mod locks;
mod matching;
mod offer;
pub(crate) mod outcomes;
mod polling;
mod proposal;
pub(crate) mod providers;
pub(crate) mod read;
pub(crate) mod receipts;
pub(crate) mod reconciliation;
mod record;
mod repeats;
pub(crate) mod rules;
pub(crate) mod run_log;
pub(crate) mod run_state;
pub(crate) mod sending;
pub(crate) mod toolset;
pub(crate) mod unheard;
mod wait_tool;
pub(crate) mod waiting;
mod write;

use std::sync::Arc;

use novo_journal::CallId;
use novo_primitives::{ActionId, Ambient, Timestamp, nests_within};
use novo_tools::{
    Call, CallContext, ErrorCode, RETRY_OF, Read, ToolError, ToolFamily, Upstream, no_such_tool,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use tracing::Instrument;

use self::answer::Answer;
pub use self::answer::{CallStatus, ToolCall};
pub(crate) use self::locks::WriteLocks;
use self::unheard::CallKey;
use crate::{
    AgentSetup, Gateway, GatewayError, Receipt, Received, Run, RunAccess, RunStatus, RuntimeStore,
    ToolProvider, calls::limits::over_budget, calls::toolset::Toolset,
};

/// Well under the depth that JSON is read to, since the journal keeps an input inside its own record.
const MAX_INPUT_LEVELS: usize = 64;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NewToolCall")]
pub struct CallRequest {
    /// Unique in the thread. Sending a write again under its id replays it. Without an id, a
    /// repeated write is recognised by its content.
    pub id: Option<CallId>,
    pub name: String,
    #[serde(default, deserialize_with = "novo_primitives::read_input")]
    pub input: Option<Map<String, Value>>,
}

/// Serves a run's calls, and the people who oversee them: it lists tools, decides approvals, and
/// reads and reconciles the journal.
#[derive(Clone, Copy)]
pub struct Calls<'a> {
    gateway: &'a Gateway,
}

/// One call on its way.
struct Calling {
    gateway: Gateway,
    access: RunAccess,
    toolset: Arc<Toolset>,
    /// Binds the call in place of the agent's own families.
    edge_provider: Option<Arc<dyn ToolProvider>>,
    given_id: Option<CallId>,
    /// Set if the result is to be kept for a client that stops waiting.
    kept_as: Option<CallKey>,
    /// The id that the gateway once derived for this call, which it now repeats for the agent.
    resumed_id: Option<CallId>,
    name: String,
    /// As the caller sent it.
    input: Box<RawValue>,
    arrived_at: Timestamp,
}

/// A call that is on record, and what to put on record if its caller is still there for it.
struct Answered {
    call: ToolCall,
    received: Vec<Received>,
}

/// What ends a call early.
enum Stop {
    /// It becomes the call's result.
    Failed(ToolError),
    /// The request itself is refused.
    Refused(GatewayError),
}

impl From<ToolError> for Stop {
    fn from(error: ToolError) -> Self {
        Self::Failed(error)
    }
}

impl From<novo_primitives::StoreError> for Stop {
    fn from(error: novo_primitives::StoreError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<GatewayError> for Stop {
    fn from(error: GatewayError) -> Self {
        if let GatewayError::Store(error) = error { error.into() } else { Self::Refused(error) }
    }
}

impl Gateway {
    /// Makes a call and says what became of it. The call runs in a task of its own, so a write is
    /// settled and recorded even if this future is dropped. Drop it when the caller goes away: a
    /// result that was never handed over is kept for an equal call without an id.
    pub async fn call_tool(
        &self,
        access: RunAccess,
        request: CallRequest,
    ) -> Result<ToolCall, GatewayError> {
        self.calls().start(access, request, None).await
    }

    pub fn calls(&self) -> Calls<'_> {
        Calls { gateway: self }
    }
}

impl<'a> Calls<'a> {
    /// [`Gateway::call_tool`] for an edge that has its own way to do a tool's job, such as a push
    /// from a request's body. The call takes every step under the tool's name, but `provider`'s
    /// family binds it, and so must check the agent's tool filter and grant.
    pub async fn call_through(
        self,
        access: RunAccess,
        request: CallRequest,
        provider: Arc<dyn ToolProvider>,
    ) -> Result<ToolCall, GatewayError> {
        self.start(access, request, Some(provider)).await
    }

    async fn start(
        self,
        access: RunAccess,
        request: CallRequest,
        edge_provider: Option<Arc<dyn ToolProvider>>,
    ) -> Result<ToolCall, GatewayError> {
        access.check_may_work()?;
        let arrived_at = self.ambient().now();
        let (mut name, mut input) = (request.name, request.input.unwrap_or_default());
        let toolset = access.state.live(arrived_at)?.clone();
        for family in &toolset.families {
            family.resolve_alias(&mut name, &mut input);
        }
        let Run { organization, thread_id, .. } = access.state.run;
        let kept_as = access
            .is_model_client
            .then(|| CallKey::new(thread_id, request.id.as_ref(), &name, &input));
        let calling = Calling {
            gateway: self.gateway.clone(),
            toolset,
            access,
            edge_provider,
            given_id: request.id,
            kept_as,
            resumed_id: None,
            name,
            input: serde_json::value::to_raw_value(&input).expect("a JSON value is JSON"),
            arrived_at,
        };
        let Answered { call, received } = if calling.name == wait_tool::NAME {
            Box::pin(calling.wait_for_approval(input)).await?
        } else {
            let task = self.gateway.0.calls.spawn(calling.run(input).in_current_span());
            self.gateway.0.unheard.hand_over(kept_as, task).await?
        };
        for of in received {
            self.gateway.0.recorder.receipt(Receipt { organization, of, at: self.ambient().now() });
        }
        Ok(call)
    }

    /// Starts a call at once. It outlives its caller, and shutdown waits for it.
    fn in_own_task<F>(self, call: F) -> impl Future<Output = F::Output> + use<F>
    where
        F: Future<Output = Result<Answered, GatewayError>> + Send + 'static,
    {
        let task = self.gateway.0.calls.spawn(call.in_current_span());
        async { task.await.map_err(|_| GatewayError::Interrupted)? }
    }

    fn store(self) -> &'a dyn RuntimeStore {
        self.gateway.store()
    }

    fn ambient(self) -> &'a Ambient {
        self.gateway.ambient()
    }
}

impl Calling {
    async fn run(mut self, input: Map<String, Value>) -> Result<Answered, GatewayError> {
        let mut trace = self.begin().await?;
        let ending = self.answer(input, &mut trace).await;
        self.conclude(trace, ending).await
    }

    async fn begin(&self) -> Result<record::Trace, GatewayError> {
        if !self.gateway.0.recorder.make_room().await {
            return Err(novo_primitives::StoreError::new("it is not taking the audit trail").into());
        }
        Ok(self.trace())
    }

    async fn conclude(
        self,
        trace: record::Trace,
        ending: Result<Answer, Stop>,
    ) -> Result<Answered, GatewayError> {
        let mut answer = match ending {
            Ok(answer) => answer,
            Err(Stop::Failed(error)) => Answer::failed(error),
            Err(Stop::Refused(error)) => {
                self.record_refusal(&trace, &error);
                return Err(error);
            }
        };
        let failing = answer.fails_run.then(|| (self.gateway.clone(), self.access.clone()));
        let received = answer.receipts();
        let follow_ups = std::mem::take(&mut answer.follow_ups);
        let caller = (!follow_ups.is_empty()).then(|| (self.gateway.clone(), self.access.clone()));
        let mut call = self.record(trace, answer).await;
        if let Some((gateway, access)) = caller {
            call = gateway.follow_up(access, call, follow_ups).await;
        }
        if let Some((gateway, access)) = failing {
            gateway.identity().end_run(&access, RunStatus::Failed).await?;
        }
        Ok(Answered { call, received })
    }

    async fn answer(
        &mut self,
        input: Map<String, Value>,
        trace: &mut record::Trace,
    ) -> Result<Answer, Stop> {
        self.admit().await?;
        let bound = self.bind(input, trace).await?;
        if let Some(answer) = self.unheard_answer(&bound.0).await {
            return Ok(answer);
        }
        match bound {
            (Call::Read(read), _) => self.read(read, trace).await,
            // Boxed, so that reads do not carry the write path's state.
            (Call::Write(write), retry_of) => Box::pin(self.write(write, retry_of, trace)).await,
        }
    }

    async fn admit(&self) -> Result<(), Stop> {
        let state = &self.access.state;
        state.counters.admit(self.arrived_at, self.gateway.settings().run_calls_per_minute)?;
        let budgets = self.toolset.agent.config.limits.on_calls(&state.run, self.arrived_at);
        if !budgets.is_empty() {
            let spent = self.gateway.store().spend(state.run.organization, budgets).await?;
            spent.map_err(|budget| over_budget(&budget))?;
        }
        Ok(())
    }

    /// Finds the tool, reads its input and checks the grant. A read is also screened.
    async fn bind(
        &self,
        mut input: Map<String, Value>,
        trace: &mut record::Trace,
    ) -> Result<(Call, Option<ActionId>), ToolError> {
        self.toolset.check_enabled()?;
        if !input.values().all(|value| nests_within(value, MAX_INPUT_LEVELS - 1)) {
            let message = format!("nest lists and objects at most {MAX_INPUT_LEVELS} levels deep");
            return Err(ToolError::invalid_input("input", message));
        }
        let family = self.family()?;
        let retry_of = match input.shift_remove(RETRY_OF) {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) if text.is_empty() => None,
            Some(id) => Some(
                serde_json::from_value(id)
                    .map_err(|fault| ToolError::invalid_input(RETRY_OF, fault))?,
            ),
        };
        let context = CallContext {
            max_text_bytes: self.access.max_text_bytes(),
            ..self.gateway.call_context(&self.access.state.run, self.given_id.clone())
        };
        let call = family.bind(&context, &self.name, input).await?;
        trace.note_bound(&call);
        let call = match call {
            Call::Read(read) => self.screen(read, trace).await?,
            write @ Call::Write(_) => write,
        };
        Ok((call, retry_of))
    }

    fn sent_input(&self) -> Map<String, Value> {
        serde_json::from_str(self.input.get()).expect("the input was written from an object")
    }

    fn family(&self) -> Result<Arc<dyn ToolFamily>, ToolError> {
        let Some(provider) = &self.edge_provider else {
            return self.toolset.family_of(&self.name).cloned();
        };
        let (agent, grant, log) =
            (&self.toolset.agent, &self.toolset.grant, &self.gateway.run_log());
        provider
            .tools_for(&AgentSetup { agent, grant, log })
            .ok_or_else(|| no_such_tool(&self.name))
    }

    fn upstream(&self) -> Upstream {
        self.family().map_or(Upstream::ANY, |family| family.upstream())
    }

    async fn read(&mut self, read: Read, trace: &mut record::Trace) -> Result<Answer, Stop> {
        self.announce(trace);
        let Read { reply, polling, .. } = self.tracked(read)?;
        let mut reply = reply.await?;
        if let Some(polling) = polling {
            reply = Box::pin(self.poll(polling, reply, trace)).await?;
        }
        Ok(Answer::completed(reply))
    }
}

fn kept_changing() -> ToolError {
    ToolError::new(
        ErrorCode::LimitReached,
        "the agent's configuration kept changing, so nothing was sent. Repeat the call",
    )
}
