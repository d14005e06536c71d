//! Environments: the workspace tools as signed POSTs.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use novo_journal::CallId;
use novo_primitives::EnvironmentId;
use novo_tools::{CallContext, ErrorCode, Text, ToolError};
use novo_workspace_tools::{BackendError, Input, Output, WorkspaceBackend};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Adapters, Environment, Failure,
    adapters::Freshness,
    callback::{Callback, malformed},
    nesting::is_shallow,
    parse_reply,
    tools::MAX_ERROR_BYTES,
};

/// How long an environment has to report a command that it stopped at the command's own limit.
const SHELL_GRACE: Duration = Duration::from_secs(10);
const REPLY_SHAPE: &str = r#"{"output": ...} or {"error": {"message": ...}}"#;

impl Adapters {
    /// Runs the workspace tools on a customer's own server.
    pub fn environment(self: &Arc<Self>, id: EnvironmentId) -> Arc<dyn WorkspaceBackend> {
        Arc::new(Remote { adapters: self.clone(), id })
    }
}

struct Remote {
    adapters: Arc<Adapters>,
    id: EnvironmentId,
}

struct Request<'a> {
    id: Option<&'a CallId>,
    tool: &'a str,
    input: Value,
    is_change: bool,
    /// How long the work itself may take, where the input says.
    time_limit: Option<Duration>,
}

/// `read_file`'s output when a whole file is asked for.
#[derive(Deserialize)]
struct WholeFile {
    content: String,
    encoding: Option<String>,
    size: Option<usize>,
}

impl Remote {
    async fn post(
        &self,
        context: &CallContext,
        request: Request<'_>,
    ) -> Result<Value, BackendError> {
        let Request { id, tool, input, is_change, time_limit } = request;
        let failed = |failure| match failure {
            Failure::Uncertain(cause) if is_change => {
                BackendError::Unknown { cause: format!("the environment failed: {cause}") }
            }
            failure => unavailable(failure).into(),
        };
        let freshness = if is_change { Freshness::Current } else { Freshness::Recent };
        let environment =
            self.adapters.receiver::<Environment>(context.organization, self.id, freshness);
        let environment = environment.await.map_err(failed)?;

        let id = id.cloned().unwrap_or_else(|| CallId::derived(context.ambient.random_bytes()));
        let mut body = json!({
            "id": id,
            "runId": context.run,
            "threadId": context.thread,
            "agentId": context.agent,
            "tool": tool,
        });
        body["input"] = input;
        let time_limit = time_limit.filter(|_| environment.config.timeout_ms.is_none());
        let timeout = time_limit.map(|limit| limit + SHELL_GRACE);
        let callback = Callback { body, segment: Some(tool), timeout, ..Callback::default() };
        let reply = self.adapters.post(&environment, callback).await.map_err(failed)?;

        let mut answer: Value = parse_reply(&reply.body).unwrap_or_default();
        if let Some(message) = answer["error"]["message"].as_str() {
            let mut text = Text::new(MAX_ERROR_BYTES, &context.ambient);
            text.line("The environment reported an error.").fence("the environment").prose(message);
            return Err(ToolError::new(ErrorCode::ToolFailed, text.into_string()).into());
        }
        reply.success().map_err(failed)?;
        let output = answer.get_mut("output").map(Value::take).filter(is_shallow);
        output.ok_or_else(|| failed(malformed(REPLY_SHAPE)))
    }
}

fn unavailable(cause: impl std::fmt::Display) -> ToolError {
    ToolError::new(ErrorCode::WorkspaceUnavailable, format_args!("the environment failed: {cause}"))
}

#[async_trait]
impl WorkspaceBackend for Remote {
    async fn prepare(&self, context: &CallContext) -> Result<(), ToolError> {
        let environment =
            self.adapters.receiver::<Environment>(context.organization, self.id, Freshness::Recent);
        environment.await.map(drop).map_err(unavailable)
    }

    async fn call(
        &self,
        context: &CallContext,
        id: Option<&CallId>,
        input: &Input,
    ) -> Result<Output, BackendError> {
        let time_limit = if let Input::Shell(shell) = input { Some(shell.timeout()) } else { None };
        let (tool, is_change) = (input.tool(), input.is_change());
        let request = Request { id, tool, input: json!(input), is_change, time_limit };
        Ok(Output::from_json(input, self.post(context, request).await?))
    }

    async fn read_bytes(
        &self,
        context: &CallContext,
        path: &str,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ToolError> {
        let input = json!({"path": path, "encoding": "base64"});
        let request =
            Request { id: None, tool: "read_file", input, is_change: false, time_limit: None };
        let file = serde_json::from_value::<WholeFile>(self.post(context, request).await?);
        let file = file.map_err(|_| unavailable("its `read_file` output has no `content`"))?;
        let bytes = match file.encoding.as_deref() {
            Some("base64") => BASE64_STANDARD.decode(file.content).map_err(unavailable)?,
            _ => file.content.into_bytes(),
        };
        if file.size.unwrap_or(bytes.len()) > max_bytes {
            return Err(ToolError::invalid_input(
                "path",
                format_args!("the file is over {max_bytes} bytes"),
            ));
        }
        if file.size.is_some_and(|size| size != bytes.len()) {
            return Err(unavailable("it sent only a part of the file"));
        }
        Ok(bytes)
    }
}
