//! What the edge for stock git works with, under the same grant and tool filter as the tools.

use std::sync::Arc;

use async_trait::async_trait;
use novo_git_boundary::{BranchName, ClientPush, GitBoundary};
use novo_grants::{
    Permission::Contents, Permissions, Permit, Repository, RepositoryName, RepositoryRole,
};
use novo_primitives::ThreadId;
use novo_tools::{Audience, Call, CallContext, ToolError, ToolFamily, ToolSpec, Upstream};
use serde_json::{Map, Value};

use super::{
    GithubReader, GithubTools,
    api::refused,
    context::{Access, Invocation},
    declare::Tool,
    family::entry,
    tools::{
        takeover::{self, Seen},
        workspace_git::{
            checkout::Checkout,
            push::{self, PushBranch},
        },
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum GitUse {
    Fetch,
    Push,
}

impl GitUse {
    /// The tool that it counts as.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Fetch => Checkout::NAME,
            Self::Push => PushBranch::NAME,
        }
    }
}

/// A repository that an agent's own git may use.
#[derive(Clone)]
pub struct ClientGit {
    access: Arc<Access>,
    pub repository: Repository,
    /// For reading that repository alone.
    pub permit: Permit,
}

impl GithubTools {
    /// Checks the tool filter and the grant.
    pub fn client_git(
        &self,
        purpose: GitUse,
        name: &RepositoryName,
    ) -> Result<ClientGit, ToolError> {
        let access = self.allow(entry(purpose.tool())?)?.clone();
        let repository = access.grant.repository(Some(name)).map_err(refused)?.clone();
        let permit =
            access.grant.permit(&repository, Permissions::read(Contents)).map_err(refused)?;
        Ok(ClientGit { access, repository, permit })
    }
}

impl ClientGit {
    pub fn boundary(&self) -> &GitBoundary {
        self.access.services.git.boundary()
    }

    /// Fails unless the person whom the agent acts for, if there is one, may read the repository.
    pub async fn confirm_person(&self) -> Result<(), ToolError> {
        self.access.confirm_role(&self.repository, RepositoryRole::Read).await
    }

    /// Does `work`, and meanwhile finds out whether the repository has turned private.
    pub async fn watching_visibility<T>(&self, work: impl Future<Output = T>) -> T {
        self.access.watching_visibility(&self.permit, work).await
    }

    /// Who can see the repository, as far as this node has learned.
    pub fn audience(&self) -> Audience {
        if GithubReader(self.access.clone()).has_turned_private(Some(&self.repository)) {
            return Audience::Private;
        }
        Audience::of(&self.repository)
    }

    /// Why `thread` cannot write a branch that GitHub has, if it cannot.
    pub async fn write_warning(
        &self,
        thread: ThreadId,
        branch: &BranchName,
        default: Option<&BranchName>,
    ) -> Result<Option<String>, ToolError> {
        let (seen, way) = (Seen { branch, default, exists: true }, "`git push -o take-branch`");
        takeover::write_warning(&self.access, thread, &self.repository, seen, way).await
    }
}

/// The family of one push that a git client has sent. It takes the input of `github_push_branch`,
/// and `takeBranch`.
pub struct ClientPushTools {
    pub tools: GithubTools,
    pub push: ClientPush,
}

#[async_trait]
impl ToolFamily for ClientPushTools {
    fn owns(&self, name: &str) -> bool {
        name == PushBranch::NAME
    }

    async fn list(&self, _context: &CallContext) -> Vec<Arc<ToolSpec>> {
        Vec::new()
    }

    async fn bind(
        &self,
        context: &CallContext,
        _name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let entry = entry(PushBranch::NAME)?;
        let access = self.tools.allow(entry)?.clone();
        let invocation = Invocation { access: access.clone(), entry, call: context.clone() };
        let call = push::bind_client(invocation, &input, self.push.clone())?;
        access.confirm_call(call, RepositoryRole::Write).await
    }

    fn upstream(&self) -> Upstream {
        self.tools.upstream()
    }
}
