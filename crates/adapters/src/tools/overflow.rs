//! Archives the results of workspace tools that are over the cap.

use async_trait::async_trait;
use novo_journal::{Claim, Outcome};
use novo_tool_catalog::workspace::WorkspaceTools;
use novo_tools::{
    Call, CallContext, Dispatch, Plan, Read, ReadyDispatch, Reply, ToolError, ToolFamily, Write,
    WriteSteps,
};
use serde_json::{Map, Value};

use super::{AdapterTools, present::Presenter, reply::bounded_output};

/// The cap under which a workspace tool works when its result can be archived.
const MAX_ARCHIVED_BYTES: usize = 4 * 1024 * 1024;

impl AdapterTools {
    pub(super) async fn bind_workspace(
        &self,
        workspace: &WorkspaceTools,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let archive @ Some(_) = self.results(|artifacts| artifacts.overflow) else {
            return workspace.bind(context, name, input).await;
        };
        let presenter = Presenter {
            context: context.clone(),
            tool: name.to_owned(),
            author: Some("the workspace".into()),
            max_bytes: context.max_text_bytes,
            archive,
        };
        let roomy = CallContext { max_text_bytes: MAX_ARCHIVED_BYTES, ..context.clone() };
        Ok(match workspace.bind(&roomy, name, input).await? {
            Call::Read(read) => {
                let reply = Box::pin(async move { Ok(presenter.fit(read.reply.await?).await) });
                Call::Read(Read { reply, ..read })
            }
            Call::Write(write) => {
                Call::Write(Write { steps: Box::new(Fitting(write.steps, presenter)), ..write })
            }
        })
    }
}

impl Presenter {
    async fn fit(&self, mut reply: Reply) -> Reply {
        if reply.text.len() > self.max_bytes {
            reply.text = self.text(&[], &reply.text).await;
        }
        Reply { output: bounded_output(reply.output), ..reply }
    }
}

/// One of a write's steps, whose result will be fitted under the cap.
struct Fitting<Step: ?Sized>(Box<Step>, Presenter);

#[async_trait]
impl WriteSteps for Fitting<dyn WriteSteps> {
    async fn local_facts(&mut self) -> Result<Option<String>, ToolError> {
        self.0.local_facts().await
    }

    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        let plan = self.0.plan().await?;
        Ok(Plan { dispatch: Box::new(Fitting(plan.dispatch, self.1)), ..plan })
    }
}

#[async_trait]
impl Dispatch for Fitting<dyn Dispatch> {
    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError> {
        Ok(Box::new(Fitting(self.0.ready().await?, self.1)))
    }
}

#[async_trait]
impl ReadyDispatch for Fitting<dyn ReadyDispatch> {
    async fn send(self: Box<Self>, claim: &Claim) -> Outcome {
        match self.0.send(claim).await {
            Outcome::Completed(reply) => Outcome::Completed(self.1.fit(reply).await),
            other => other,
        }
    }
}
