//! Takes a fetch along the call path as `github_checkout`, so that rules, limits, events, audit and
//! the guard on data flow all apply. What is fetched stays out of the records.

use std::sync::Arc;

use async_trait::async_trait;
use axum::http::StatusCode;
use novo_git_boundary::GitError;
use novo_grants::{Repository, RepositoryName};
use novo_runtime::{AgentSetup, CallRequest, GatewayError};
use novo_tool_catalog::github::{ClientGit, GitUse, GithubTools};
use novo_tools::{BoxFuture, Call, CallContext, Read, ToolError, ToolFamily, ToolSpec};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::{caller::Caller, failure::Failure};

type Work<T> = dyn Fn(ClientGit) -> BoxFuture<Result<T, GitError>> + Send + Sync;

impl Caller {
    /// Makes one call, which does `work` once it is allowed.
    pub(crate) async fn read<T, F>(
        &self,
        work: impl Fn(ClientGit) -> F + Send + Sync + 'static,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, GitError>> + Send + 'static,
    {
        let (gateway, result) = (self.host.gateway.clone(), Arc::new(Mutex::new(None)));
        let work: Arc<Work<T>> =
            Arc::new(move |git| Box::pin(work(git)) as BoxFuture<Result<T, GitError>>);
        let (repository, slot) = (self.repository.clone(), result.clone());
        let provider = move |setup: &AgentSetup<'_>| {
            let tools = gateway.calls().github_tools_of(setup)?;
            let (repository, work, result) = (repository.clone(), work.clone(), slot.clone());
            Some(Arc::new(OneRead { tools, repository, work, result }) as Arc<dyn ToolFamily>)
        };
        let name = GitUse::Fetch.tool().to_owned();
        let request = CallRequest { id: None, name, input: Some(self.input()) };
        let calls = self.host.gateway.calls();
        let call = calls.call_through(self.access.clone(), request, Arc::new(provider)).await?;
        let result = result.lock().take();
        match (call.error, result, call.approval_id) {
            (Some(error), ..) => Err(error.into()),
            (None, Some(result), _) => Ok(result),
            (None, None, Some(approval)) => {
                let url = self.host.gateway.approval_url(approval);
                let message = format!("this fetch needs approval at {url} . Then run it again");
                Err(Failure::new(StatusCode::FORBIDDEN, message))
            }
            (None, None, None) => Err(GatewayError::Interrupted.into()),
        }
    }
}

/// The family of one call.
struct OneRead<T> {
    tools: GithubTools,
    repository: RepositoryName,
    work: Arc<Work<T>>,
    result: Arc<Mutex<Option<T>>>,
}

#[async_trait]
impl<T: Send + 'static> ToolFamily for OneRead<T> {
    fn owns(&self, _name: &str) -> bool {
        true
    }

    async fn list(&self, _context: &CallContext) -> Vec<Arc<ToolSpec>> {
        Vec::new()
    }

    async fn bind(
        &self,
        context: &CallContext,
        _name: &str,
        _input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let git = self.tools.client_git(GitUse::Fetch, &self.repository)?;
        git.confirm_person().await?;
        let (source, repository) = (git.audience(), Some(git.repository.clone()));
        let (work, result, text) = ((self.work)(git.clone()), self.result.clone(), context.text());
        let reply = async move {
            let done = git.watching_visibility(work).await?;
            *result.lock() = Some(done);
            Ok(text.reply(&json!({"client": "git"})))
        };
        Ok(Call::Read(Read { source, repository, ..Read::new(reply) }))
    }

    fn has_turned_private(&self, repository: Option<&Repository>) -> bool {
        self.tools.has_turned_private(repository)
    }
}
