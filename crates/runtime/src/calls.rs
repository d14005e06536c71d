//! The one path of a tool call. REST, MCP and embedders all enter at [`Gateway::call_tool`].

pub(crate) mod actions;
mod answer;
pub(crate) mod approvals;
mod consent;
mod hook;
pub(crate) mod limits;
mod locks;
mod matching;
pub(crate) mod profile;
pub(crate) mod reconciliation;
mod record;
mod repeats;
pub(crate) mod run_log;
pub(crate) mod session;
mod write;

use std::sync::Arc;

use novo_adapters::AdapterTools;
use novo_journal::CallId;
use novo_primitives::{ActionId, Timestamp, nests_within};
use novo_tools::{Audience, Call, ErrorCode, RETRY_OF, Read, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use tracing::Instrument;

use self::answer::Answer;
pub use self::answer::{CallStatus, ToolCall};
pub(crate) use self::locks::WriteLocks;
use crate::{
    Gateway, GatewayError, RunAccess, RunStatus, calls::limits::over_budget,
    calls::profile::Profile,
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
    #[serde(default)]
    pub input: Option<Map<String, Value>>,
}

/// One call on its way.
struct Calling {
    gateway: Gateway,
    access: RunAccess,
    profile: Arc<Profile>,
    given_id: Option<CallId>,
    name: String,
    /// As the caller sent it.
    input: Box<RawValue>,
    arrived_at: Timestamp,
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
    /// settled and recorded even if this future is dropped.
    pub async fn call_tool(
        &self,
        access: RunAccess,
        request: CallRequest,
    ) -> Result<ToolCall, GatewayError> {
        let arrived_at = self.ambient().now();
        let (mut name, mut input) = (request.name, request.input.unwrap_or_default());
        AdapterTools::resolve(&mut name, &mut input);
        let calling = Calling {
            gateway: self.clone(),
            profile: access.session.live(arrived_at)?.clone(),
            access,
            given_id: request.id,
            name,
            input: serde_json::value::to_raw_value(&input).expect("a JSON value is JSON"),
            arrived_at,
        };
        self.0
            .calls
            .spawn(calling.run(input).in_current_span())
            .await
            .map_err(|_| GatewayError::Interrupted)?
    }
}

impl Calling {
    async fn run(mut self, input: Map<String, Value>) -> Result<ToolCall, GatewayError> {
        if !self.gateway.0.recorder.make_room().await {
            return Err(novo_primitives::StoreError::new("it is not taking the audit trail").into());
        }
        let mut trace = self.trace();
        let answer = match self.answer(input, &mut trace).await {
            Ok(answer) => answer,
            Err(Stop::Failed(error)) => Answer::failed(error),
            Err(Stop::Refused(error)) => {
                self.record_refusal(trace, &error);
                return Err(error);
            }
        };
        let failing = answer.fails_run.then(|| (self.gateway.clone(), self.access.clone()));
        let call = self.record(trace, answer).await;
        if let Some((gateway, access)) = failing {
            gateway.identity().end_run(&access, RunStatus::Failed).await?;
        }
        Ok(call)
    }

    async fn answer(
        &mut self,
        input: Map<String, Value>,
        trace: &mut record::Trace,
    ) -> Result<Answer, Stop> {
        self.admit().await?;
        match self.bind(input).await? {
            (Call::Read(read), _) => self.read(read, trace).await,
            // Boxed, so that reads do not carry the write path's state.
            (Call::Write(write), retry_of) => Box::pin(self.write(write, retry_of, trace)).await,
        }
    }

    async fn admit(&self) -> Result<(), Stop> {
        let session = &self.access.session;
        session.rate.admit(self.arrived_at, self.gateway.settings().run_calls_per_minute)?;
        let budgets = self.profile.agent.config.limits.on_calls(&session.run, self.arrived_at);
        if !budgets.is_empty() {
            let spent = self.gateway.store().spend(session.run.organization, budgets).await?;
            spent.map_err(|budget| over_budget(&budget))?;
        }
        Ok(())
    }

    /// Finds the tool, reads its input and checks the grant.
    async fn bind(
        &self,
        mut input: Map<String, Value>,
    ) -> Result<(Call, Option<ActionId>), ToolError> {
        self.profile.check_enabled()?;
        if !input.values().all(|value| nests_within(value, MAX_INPUT_LEVELS - 1)) {
            let message = format!("nest lists and objects at most {MAX_INPUT_LEVELS} levels deep");
            return Err(ToolError::invalid_input("input", message));
        }
        let family = self.profile.family_of(&self.name)?;
        let retry_of = match input.shift_remove(RETRY_OF) {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) if text.is_empty() => None,
            Some(id) => Some(
                serde_json::from_value(id)
                    .map_err(|fault| ToolError::invalid_input(RETRY_OF, fault))?,
            ),
        };
        let context = self.gateway.call_context(&self.access.session.run, self.given_id.clone());
        Ok((family.bind(&context, &self.name, input).await?, retry_of))
    }

    async fn read(&self, read: Read, trace: &mut record::Trace) -> Result<Answer, Stop> {
        trace.repository = read.repository.as_ref().map(|repository| repository.name.clone());
        self.announce(trace);
        if read.source == Audience::Private {
            self.gateway.note_private_read(&self.access.session).await?;
        }
        let reply = read.reply.await;
        if read.source == Audience::Public
            && self.profile.family_of(&self.name)?.has_turned_private(read.repository.as_ref())
        {
            self.gateway.note_private_read(&self.access.session).await?;
        }
        Ok(Answer::completed(reply?))
    }
}

fn kept_changing() -> ToolError {
    ToolError::new(
        ErrorCode::LimitReached,
        "the agent's configuration kept changing, so nothing was sent. Repeat the call",
    )
}
