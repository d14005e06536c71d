//! Archives the results of workspace tools that are over the cap.

use std::sync::Arc;

use async_trait::async_trait;
use novo_tools::{
    Call, CallContext, Claim, Dispatch, Outcome, Plan, Read, ReadyDispatch, Reply, ToolError,
    ToolFamily, ToolSpec, Write, WriteSteps,
};
use novo_workspace_tools::WorkspaceTools;
use serde_json::{Map, Value};

use super::{present::Presenter, reply::bounded_output};
use crate::{Adapters, Artifacts, RunLog, results::Results};

/// The cap under which a workspace tool works when its result can be archived.
const MAX_ARCHIVED_BYTES: usize = 4 * 1024 * 1024;

impl Adapters {
    /// The workspace's tools, with their oversized results archived if `artifacts` asks for that.
    pub fn archiving(
        self: &Arc<Self>,
        workspace: WorkspaceTools,
        artifacts: Option<Artifacts>,
        log: Arc<dyn RunLog>,
    ) -> Arc<dyn ToolFamily> {
        let Some(artifacts) = artifacts.filter(|artifacts| artifacts.overflow) else {
            return Arc::new(workspace);
        };
        let archive = Results { adapters: self.clone(), log, handler: artifacts.result_handler_id };
        Arc::new(Archiving { workspace, archive })
    }
}

struct Archiving {
    workspace: WorkspaceTools,
    archive: Results,
}

#[async_trait]
impl ToolFamily for Archiving {
    fn owns(&self, name: &str) -> bool {
        self.workspace.owns(name)
    }

    fn may_ask(&self) -> bool {
        self.workspace.may_ask()
    }

    async fn list(&self, context: &CallContext) -> Vec<Arc<ToolSpec>> {
        self.workspace.list(context).await
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let presenter = Presenter {
            context: context.clone(),
            tool: name.to_owned(),
            author: Some("the workspace".into()),
            max_bytes: context.max_text_bytes,
            archive: Some(self.archive.clone()),
        };
        let roomy = CallContext { max_text_bytes: MAX_ARCHIVED_BYTES, ..context.clone() };
        Ok(match self.workspace.bind(&roomy, name, input).await? {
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
