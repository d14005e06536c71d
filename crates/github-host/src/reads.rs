//! Takes a read along the call path, so that it counts as a call of a tool: limits, events, audit
//! and the guard on data flow all apply. The reply itself stays out of the records.

use std::sync::Arc;

use async_trait::async_trait;
use axum::{http::StatusCode, response::Response};
use novo_grants::Repository;
use novo_runtime::{AgentSetup, CallRequest, CallStatus, GatewayError};
use novo_tool_catalog::github::GithubReader;
use novo_tools::{Audience, BoxFuture, Call, CallContext, Read, ToolError, ToolFamily, ToolSpec};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::{caller::Caller, failure::Failure};

/// A read that has passed the grant and the tool filter, and has not been sent.
pub(crate) struct Allowed {
    pub(crate) repositories: Vec<Repository>,
    pub(crate) send: BoxFuture<Result<Served, ToolError>>,
}

pub(crate) struct Served {
    pub(crate) response: Response,
    /// An error that the response itself reports, as GraphQL's do.
    pub(crate) failure: Option<ToolError>,
}

impl Caller {
    /// Makes a call of `tool`, whose records show `input`. `confine` runs once the call is within
    /// its limits.
    pub(crate) async fn read(
        &self,
        tool: &str,
        input: Map<String, Value>,
        confine: impl Future<Output = Result<Allowed, ToolError>> + Send + 'static,
    ) -> Result<Response, Failure> {
        let family = Arc::new(OneRead {
            github: self.github.clone(),
            confine: Mutex::new(Some(Box::pin(confine))),
            served: Arc::default(),
        });
        let served = family.served.clone();
        let provider = move |_: &AgentSetup<'_>| Some(family.clone() as Arc<dyn ToolFamily>);
        let request = CallRequest { id: None, name: tool.to_owned(), input: Some(input) };
        let calls = self.host.gateway.calls();
        let call = calls.call_through(self.access.clone(), request, Arc::new(provider)).await?;
        // The call path can still fail a read that GitHub has answered. The answer is then withheld.
        let served = served.lock().take().filter(|served| served.failure == call.error);
        match (served, call.error) {
            (Some(served), _) => Ok(served.response),
            (None, Some(error)) => Err(error.into()),
            (None, None) if call.status == CallStatus::AwaitingApproval => {
                Err(Failure::new(StatusCode::FORBIDDEN, "awaiting_approval", call.text))
            }
            (None, None) => Err(GatewayError::Interrupted.into()),
        }
    }
}

/// The family of one call.
struct OneRead {
    github: GithubReader,
    confine: Mutex<Option<BoxFuture<Result<Allowed, ToolError>>>>,
    served: Arc<Mutex<Option<Served>>>,
}

#[async_trait]
impl ToolFamily for OneRead {
    fn owns(&self, _name: &str) -> bool {
        true
    }

    async fn list(&self, _context: &CallContext) -> Vec<Arc<ToolSpec>> {
        Vec::new()
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        _input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let confine = self.confine.lock().take().ok_or_else(|| novo_tools::no_such_tool(name))?;
        let Allowed { mut repositories, send } = confine.await?;
        let (slot, text) = (self.served.clone(), context.text());
        let reply = async move {
            let served = send.await?;
            let (status, failure) = (served.response.status().as_u16(), served.failure.clone());
            *slot.lock() = Some(served);
            failure.map_or_else(|| Ok(text.reply(&json!({"status": status}))), Err)
        };
        let is_private = repositories.iter().any(|repository| repository.private);
        let spans = Read::spans_of(&repositories);
        Ok(Call::Read(Read {
            source: if is_private { Audience::Private } else { Audience::Public },
            repository: repositories.pop().filter(|_| repositories.is_empty()),
            spans,
            ..Read::new(reply)
        }))
    }

    fn has_turned_private(&self, repository: Option<&Repository>) -> bool {
        self.github.has_turned_private(repository)
    }
}
