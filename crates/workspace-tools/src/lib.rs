#![doc = include_str!("../README.md")]

mod backend;
mod declare;
mod edit;
mod input;
mod managed;
mod output;
mod render;

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use novo_journal::{CallId, Claim, Evidence, Outcome};
use novo_tools::{
    Call, CallContext, Dispatch, Effect, ErrorCode, Plan, Read, ReadyDispatch, Reply, ToolError,
    ToolFamily, ToolSpec, Write, WriteSteps,
};
use novo_workspaces::{ManagedConfig, Workspaces};
use serde_json::{Map, Value, json};

pub use backend::{BackendError, WorkspaceBackend};
pub use input::{EditFile, Input, ListFiles, ReadFile, SearchFiles, Shell, WriteFile};
pub use output::{Edited, FileText, Output, Rows, ShellOutput, Written};

use self::declare::{Declaration, Switch};

static TOOLS: LazyLock<[Declaration; 6]> = LazyLock::new(declare::declarations);

/// One agent's workspace tools.
#[derive(Clone)]
pub struct WorkspaceTools {
    backend: Arc<dyn WorkspaceBackend>,
    has_filesystem: bool,
    has_shell: bool,
}

impl WorkspaceTools {
    pub fn managed(workspaces: Workspaces, config: ManagedConfig) -> Self {
        let (has_filesystem, has_shell) = (config.filesystem, config.shell);
        let backend = Arc::new(managed::Managed { workspaces, config });
        Self { backend, has_filesystem, has_shell }
    }

    pub fn remote(backend: Arc<dyn WorkspaceBackend>) -> Self {
        Self { backend, has_filesystem: true, has_shell: true }
    }

    /// Whether `tool` is one of these, whose effects stay in the workspace.
    pub fn includes(tool: &str) -> bool {
        declaration(tool).is_some()
    }

    /// A whole file, for export. One that is over `max_bytes` is refused.
    pub async fn read_bytes(
        &self,
        context: &CallContext,
        path: &str,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ToolError> {
        self.require(Switch::Filesystem)?;
        input::check_path(path)?;
        self.backend.read_bytes(context, path, max_bytes).await
    }

    fn require(&self, switch: Switch) -> Result<(), ToolError> {
        let (is_on, name) = match switch {
            Switch::Filesystem => (self.has_filesystem, "filesystem"),
            Switch::Shell => (self.has_shell, "shell"),
        };
        is_on.then_some(()).ok_or_else(|| {
            let message =
                format!("this agent's `workspace.{name}` is off. An admin can turn it on");
            ToolError::new(ErrorCode::ToolNotAvailable, message)
        })
    }
}

fn declaration(name: &str) -> Option<&'static Declaration> {
    TOOLS.iter().find(|tool| tool.spec.name == name)
}

#[async_trait]
impl ToolFamily for WorkspaceTools {
    fn owns(&self, name: &str) -> bool {
        Self::includes(name)
    }

    fn may_ask(&self) -> bool {
        false
    }

    async fn list(&self, _: &CallContext) -> Vec<Arc<ToolSpec>> {
        let offered = TOOLS.iter().filter(|tool| self.require(tool.switch).is_ok());
        offered.map(|tool| tool.spec.clone()).collect()
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let tool = declaration(name).ok_or_else(|| novo_tools::no_such_tool(name))?;
        self.require(tool.switch)?;
        let input = tool.read(input)?;
        let call = Bound { backend: self.backend.clone(), context: context.clone(), input };
        let Value::Object(input) = json!(call.input) else { unreachable!("an input is a struct") };
        let effect = tool.spec.effect;
        // Without an id nothing could be replayed, so the journal would only cost time.
        if effect == Effect::Read || context.call_id.is_none() {
            let reply = async move { Ok(call.run(call.context.call_id.as_ref()).await?) };
            return Ok(Call::Read(Read { input: Some(input), effect, ..Read::new(reply) }));
        }
        Ok(Call::Write(Write::internal(input, call)))
    }
}

struct Bound {
    backend: Arc<dyn WorkspaceBackend>,
    context: CallContext,
    input: Input,
}

impl Bound {
    async fn run(&self, id: Option<&CallId>) -> Result<Reply, BackendError> {
        let output = self.backend.call(&self.context, id, &self.input).await?;
        Ok(render::reply(self.context.text(), &self.input, output))
    }
}

#[async_trait]
impl WriteSteps for Bound {
    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        let summary = format!("Use {} in the workspace", self.input.tool());
        let evidence = Evidence { verify: self.input.verifying_read(), ..Evidence::default() };
        Ok(Plan { evidence, ..Plan::with_dispatch(summary, *self) })
    }
}

#[async_trait]
impl Dispatch for Bound {
    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError> {
        self.backend.prepare(&self.context).await?;
        Ok(self)
    }
}

#[async_trait]
impl ReadyDispatch for Bound {
    async fn send(self: Box<Self>, claim: &Claim) -> Outcome {
        match self.run(Some(claim.call_id())).await {
            Ok(reply) => Outcome::Completed(reply),
            Err(BackendError::Failed(error)) => Outcome::Failed(error),
            Err(BackendError::Unknown { cause }) => Outcome::Unknown { cause },
        }
    }
}

#[cfg(test)]
mod tests;
