use std::sync::Arc;

use novo_grants::{Permit, Repository};
use novo_primitives::ThreadId;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{BranchName, GitError, GitPolicy, GitRemote, Refs};

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// The one way from a thread's commits to GitHub. Clones share the remote.
#[derive(Clone)]
pub struct GitBoundary {
    pub(crate) remote: Arc<dyn GitRemote>,
}

/// Which thread works on which repository, and under which policy.
pub struct GitContext<'a> {
    pub thread: ThreadId,
    pub repository: &'a Repository,
    /// For reading that repository alone.
    pub permit: Permit,
    pub policy: &'a GitPolicy,
}

impl GitContext<'_> {
    /// The full names of the policy's bases, and `others`.
    pub(crate) fn bases_and(&self, others: impl IntoIterator<Item = String>) -> Vec<String> {
        self.policy.base_branches().iter().map(BranchName::full_ref).chain(others).collect()
    }
}

impl GitBoundary {
    pub fn new(remote: Arc<dyn GitRemote>) -> Self {
        Self { remote }
    }

    pub fn remote(&self) -> &dyn GitRemote {
        &*self.remote
    }

    /// The repository's page on GitHub.
    pub fn repository_url(&self, repository: &Repository) -> String {
        let url = self.remote.url(repository);
        url.strip_suffix(".git").unwrap_or(&url).to_owned()
    }

    /// The branch's page on GitHub.
    pub fn branch_url(&self, repository: &Repository, branch: &BranchName) -> String {
        let page = self.repository_url(repository);
        format!("{page}/tree/{}", utf8_percent_encode(branch.as_str(), NOT_IN_PATH))
    }

    /// The default branch, the policy's bases and `others`, as the granted repository has them now.
    pub async fn refs(
        &self,
        context: &GitContext<'_>,
        others: impl IntoIterator<Item = String>,
    ) -> Result<Refs, GitError> {
        let (permit, names) = (&context.permit, context.bases_and(others));
        let (is_granted_one, refs) =
            tokio::join!(self.remote.check_name(permit), self.remote.list_refs(permit, &names));
        is_granted_one.and(refs)
    }
}
