//! Takes a declared write through the runtime's steps: plan, get ready, send.

use async_trait::async_trait;
use novo_grants::Permit;
use novo_journal::{Action, Claim, Evidence, Outcome};
use novo_tools::{Dispatch, Plan, ReadyDispatch, ToolError, WriteSteps, deserialize};
use serde_json::{Map, Value, json};

use super::{
    GithubWrite, ReadRequest, WriteFailure, WriteRequest,
    context::Github,
    declare::{CostlyNotes, Planned, WriteTool},
    targets::{REPOSITORY, Target},
};

pub(super) struct Unplanned<W, T> {
    pub(super) tool: W,
    pub(super) github: Github<T>,
}

#[async_trait]
impl<W: WriteTool<T>, T: Target> WriteSteps for Unplanned<W, T> {
    async fn still_holds(&mut self, earlier: &Action) -> Result<Option<bool>, ToolError> {
        let facts = deserialize(&earlier.intent.evidence.facts)?;
        let holds = self.tool.still_holds(&self.github, &facts, earlier.intent.created_at).await?;
        // A plan's facts are no older than the plan.
        self.github.forget_record().await;
        Ok(Some(holds))
    }

    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        let Self { tool, github } = *self;
        let Planned {
            summary,
            request,
            facts,
            mut verify,
            creates,
            permissions,
            preview,
            notes,
            costly_notes,
            is_request_bound,
            pinned,
            branch,
            provenance,
            drops_foreign_work,
            subject,
            pull_request,
        } = tool.plan(&github).await?;
        if let (Some(read), Some(repository)) = (&mut verify, github.target.repository())
            && read.input.get(REPOSITORY).is_none()
        {
            read.input[REPOSITORY] = json!(repository.name);
        }
        let permit = github.permit(permissions.unwrap_or(W::PERMISSIONS))?;
        let evidence = Evidence { verify, facts: json!(facts), creates };
        let digest = is_request_bound.then(|| request.digest());
        let dispatch = Box::new(Prepared {
            tool,
            github,
            facts,
            request,
            creates,
            permit,
            notes,
            costly_notes,
            pull_request,
        });
        Ok(Plan {
            summary,
            preview,
            pinned,
            request: digest,
            branch,
            takeover: None,
            provenance,
            drops_foreign_work,
            can_go_stale: true,
            subject,
            evidence,
            dispatch,
        })
    }
}

struct Prepared<W: WriteTool<T>, T: Target> {
    tool: W,
    github: Github<T>,
    facts: W::Facts,
    request: WriteRequest,
    creates: bool,
    permit: Permit,
    notes: Map<String, Value>,
    costly_notes: Option<CostlyNotes>,
    pull_request: Option<ReadRequest>,
}

#[async_trait]
impl<W: WriteTool<T>, T: Target> Dispatch for Prepared<W, T> {
    async fn background(&mut self) -> Result<Map<String, Value>, ToolError> {
        let mut notes = std::mem::take(&mut self.notes);
        if let Some(costly) = self.costly_notes.take() {
            notes.extend(costly.await?);
        }
        Ok(notes)
    }

    async fn find_branch(&mut self) -> Result<Option<String>, ToolError> {
        match self.pull_request.take() {
            Some(request) => self.github.branch_of(&request).await,
            None => Ok(None),
        }
    }

    async fn is_base_branch(&mut self, branch: &str) -> Result<bool, ToolError> {
        self.github.is_base_branch(branch).await
    }

    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError> {
        let Github { access, call, .. } = &self.github;
        let write = access.services.api.ready_write(&self.permit, call.agent, self.creates).await?;
        Ok(Box::new(Ready { prepared: self, write }))
    }
}

struct Ready<W: WriteTool<T>, T: Target> {
    prepared: Box<Prepared<W, T>>,
    write: Box<dyn GithubWrite>,
}

#[async_trait]
impl<W: WriteTool<T>, T: Target> ReadyDispatch for Ready<W, T> {
    async fn send(self: Box<Self>, claim: &Claim) -> Outcome {
        let Prepared { tool, github, facts, request, .. } = *self.prepared;
        let sent = self.write.send(claim, &request).await;
        match sent.and_then(|response| tool.reply(&github, &facts, &response)) {
            Ok(reply) => Outcome::Completed(reply),
            Err(WriteFailure::NotApplied(error)) => Outcome::Failed(tool.explain(error)),
            Err(WriteFailure::Unknown(cause)) => Outcome::Unknown { cause },
        }
    }
}
