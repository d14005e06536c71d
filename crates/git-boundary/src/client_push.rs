//! A push that a git client has sent, as opposed to one that is read from a checkout.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::io::AsyncWrite;

use crate::{
    BRANCHES_AND_TAGS, BranchName, CommitSha, GitBoundary, GitContext, GitError, NamedPush,
    OfferedRefs, PackSource, UncheckedPush, Violation,
};

/// A request's pack on disk. A push that waits for an approval is checked more than once.
#[async_trait]
pub trait SpooledPack: Send + Sync {
    async fn copy_to(&self, sink: &mut (dyn AsyncWrite + Send + Unpin)) -> Result<(), GitError>;
}

/// One command of a client's push, without the name of its ref.
#[derive(Clone)]
pub struct ClientPush {
    /// Where the client saw the branch. It judged by this whether the push needs `--force`.
    pub old: Option<CommitSha>,
    pub new: CommitSha,
    pub pack: Arc<dyn SpooledPack>,
    /// The branches and tags that the client was shown, if that was only moments ago.
    pub shown: Option<Arc<OfferedRefs>>,
}

#[async_trait]
impl PackSource for Arc<dyn SpooledPack> {
    async fn write_pack(
        &mut self,
        _: &[CommitSha],
        sink: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), GitError> {
        self.copy_to(sink).await
    }
}

impl GitBoundary {
    /// [`begin_push`](Self::begin_push), for a client's push.
    pub fn begin_client_push(
        &self,
        context: &GitContext<'_>,
        branch: BranchName,
        ClientPush { old, new, pack, shown }: ClientPush,
    ) -> UncheckedPush {
        let (boundary, permit) = (self.clone(), context.permit.clone());
        let (names, pushed) =
            (context.bases_and([branch.full_ref()]), (branch.clone(), new.clone()));
        let listing = tokio::spawn(async move {
            let offered = match shown {
                Some(shown) => shown,
                None => boundary.offered_refs(&permit, BRANCHES_AND_TAGS).await?.into(),
            };
            let refs = offered.only(|name, _| names.iter().any(|needed| needed == name));
            let (branch, new) = pushed;
            if ![old.as_ref(), Some(&new)].contains(&refs.branch(&branch)) {
                return Err(GitError::from(Violation::StalePush(branch)));
            }
            // Git leaves out of its pack whatever any ref that it was shown leads to.
            boundary.remote.client_mirror(&permit, &offered.only(|_, _| true)).await?;
            Ok(refs)
        });
        NamedPush { branch, listing }.of(new, pack)
    }
}
