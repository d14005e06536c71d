//! What the adapters need from an MCP client. `novo-outbound` implements it.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use http::HeaderMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::{Failure, ProtocolVersion};

/// How long a call may take, however often its server reports progress.
pub const MAX_CALL_TIME: Duration = Duration::from_mins(30);

#[async_trait]
pub trait ToolServerClient: Send + Sync {
    /// Agrees on a protocol version.
    async fn connect(
        &self,
        url: &Url,
        version: Option<ProtocolVersion>,
        credential: &HeaderMap,
    ) -> Result<Arc<dyn ToolServerSession>, ServerFailure>;
}

/// If the server forgets the session, the next request opens another.
#[async_trait]
pub trait ToolServerSession: Send + Sync {
    async fn tools(&self, credential: &HeaderMap) -> Result<Vec<RemoteTool>, ServerFailure>;

    /// Opens the stream on which the server announces changes, unless it is open or there is none.
    async fn listen(&self, credential: &HeaderMap);

    /// Grows whenever the server's tools may have changed.
    fn changes(&self) -> u64;

    /// Calls a tool, and cancels the call after `patience` without progress. A call that may have
    /// run is never sent again.
    async fn call(
        &self,
        tool: &RemoteTool,
        arguments: &Map<String, Value>,
        credential: &HeaderMap,
        patience: Duration,
    ) -> Result<RemoteResult, ServerFailure>;
}

/// Why a request to a tool server has no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{failure}")]
pub struct ServerFailure {
    pub failure: Failure,
    pub sign: Sign,
}

/// What a failure says about its server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// No connection could be made.
    Unreachable,
    /// It is up, and wants fewer requests.
    Busy,
    /// The same request may well succeed.
    Hiccup,
    /// The same request would fail again.
    Refusal,
}

impl From<Failure> for ServerFailure {
    fn from(failure: Failure) -> Self {
        let sign = match failure {
            Failure::NotDone(_) => Sign::Refusal,
            Failure::Uncertain(_) => Sign::Hiccup,
        };
        Self { failure, sign }
    }
}

impl ServerFailure {
    /// The same failure, of a request whose earlier part has already reached the server.
    pub fn after_arrival(self) -> Self {
        Failure::Uncertain(self.failure.to_string()).into()
    }

    /// The same failure, of a step that comes before the request itself.
    pub fn before_sending(self) -> Self {
        Self { failure: Failure::NotDone(self.failure.to_string()), ..self }
    }
}

/// An entry of an MCP server's `tools/list`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteTool {
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: Value,
    #[serde(default)]
    pub annotations: Value,
    /// Why the protocol does not let it be called.
    #[serde(skip)]
    pub fault: Option<&'static str>,
}

/// An MCP server's answer to `tools/call`.
#[derive(Debug, Clone, PartialEq)]
pub enum RemoteResult {
    /// The result, which may itself report an error. Its long numbers are in the form of
    /// [`novo_primitives::keep_numbers`].
    Returned(Value),
    /// Why the server declined the call.
    Declined(String),
}
