use std::sync::Arc;

use novo_grants::{Permit, Repository};
use novo_primitives::ThreadId;
use novo_workspaces::{ManagedConfig, ManagedSteps, Workspaces};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{BranchName, GitError, GitPolicy, GitRemote, Refs};

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// Git between GitHub and the workspaces of one node. Clones share them.
#[derive(Clone)]
pub struct WorkspaceGit {
    pub(crate) workspaces: Workspaces,
    pub(crate) remote: Arc<dyn GitRemote>,
    pub(crate) delivery: Delivery,
}

/// How commits reach a workspace.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Delivery {
    /// The gateway fetches them and copies packs in.
    #[default]
    Packs,
    /// A sandbox that has a [`NetworkPolicy`](novo_workspaces::NetworkPolicy) fetches them itself.
    Window,
}

/// One thread's checkout of one repository.
pub struct Site<'a> {
    pub thread: ThreadId,
    pub repository: &'a Repository,
    /// For reading that repository alone.
    pub permit: Permit,
    pub policy: &'a GitPolicy,
    pub workspace: &'a ManagedConfig,
}

impl WorkspaceGit {
    pub fn new(workspaces: Workspaces, remote: Arc<dyn GitRemote>, delivery: Delivery) -> Self {
        Self { workspaces, remote, delivery }
    }

    /// The branch's page on GitHub.
    pub fn branch_url(&self, repository: &Repository, branch: &BranchName) -> String {
        let url = self.remote.url(repository);
        let page = url.strip_suffix(".git").unwrap_or(&url);
        format!("{page}/tree/{}", utf8_percent_encode(branch.as_str(), NOT_IN_PATH))
    }

    pub(crate) async fn lock(&self, site: &Site<'_>) -> Result<ManagedSteps, GitError> {
        Ok(self.workspaces.lock(site.permit.organization(), site.thread).await?)
    }

    /// The default branch, the policy's bases and `others`, as they are now.
    pub(crate) fn bases_and<I: IntoIterator<Item = String>>(
        &self,
        site: &Site<'_>,
        others: I,
    ) -> impl Future<Output = Result<Refs, GitError>> + use<I> {
        let bases = site.policy.base_branches().iter().map(BranchName::full_ref);
        let names: Vec<_> = bases.chain(others).collect();
        let (remote, permit) = (self.remote.clone(), site.permit.clone());
        async move { remote.list_refs(&permit, &names).await }
    }
}
