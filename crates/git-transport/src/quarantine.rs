//! A push's pack: stored apart, checked, and replaced by one of the gateway's making.

mod contents;
mod history;
mod intake;
mod patches;

use async_trait::async_trait;
use novo_git_boundary::{
    Commit, CommitSha, GitError, Outgoing, PackUpload, PatchLog, PushFailure, Quarantine, RefUpdate,
};
use novo_grants::Permit;
use novo_journal::Claim;
use novo_primitives::{FairSlot, OrganizationId};
use tokio::io::AsyncRead;

use crate::{
    host::Failure,
    mirror::MirrorView,
    objects::{Objects, Pack, revisions},
    wire::RepositoryClient,
};

/// A smaller request is on its way whole before any refusal can cut it off.
const PROBE_ABOVE_BYTES: u64 = 64 << 10;

pub(crate) struct CheckedPack {
    view: MirrorView,
    tip: CommitSha,
    /// The outgoing commits.
    range: String,
    /// Sees the mirror's objects too.
    received: Objects,
    /// Holds only `pack`.
    rebuilt: Objects,
    pack: Pack,
    _slot: FairSlot<OrganizationId>,
}

pub(crate) async fn check(
    view: MirrorView,
    pack: &mut (dyn AsyncRead + Send + Unpin),
    tip: &CommitSha,
    published: &[CommitSha],
) -> Result<(Outgoing, CheckedPack), GitError> {
    let mirror = &view.mirror.objects;
    let slot = mirror.git.quarantines.take(mirror.organization).await;
    let (received, rebuilt) = (mirror.scratch()?, mirror.sibling()?);
    let range = revisions([tip], published);
    let inspect = async {
        let history = history::read(&received, &range).await?;
        let found = contents::check(&received, tip, &history).await?;
        Ok(Outgoing { commits: history.commits, files: history.files, ..found })
    };
    let whole = async {
        intake::index(&received, pack).await?;
        // Walking from the tip leaves out whatever else the source put in its pack.
        tokio::try_join!(inspect, received.pack_into(&rebuilt, &range))
    };
    let (outgoing, pack) = whole.await.map_err(|failure| match failure {
        Failure::Exited { said, .. } => GitError::BadPack(received.without_paths(&said)),
        Failure::Other(error) => error,
    })?;
    Ok((
        outgoing,
        CheckedPack { view, tip: tip.clone(), range, received, rebuilt, pack, _slot: slot },
    ))
}

#[async_trait]
impl Quarantine for CheckedPack {
    async fn descends_from(&self, commit: &CommitSha) -> Result<bool, GitError> {
        self.received.is_ancestor(commit, &self.tip).await
    }

    async fn commits(
        &self,
        tip: &CommitSha,
        without: &[CommitSha],
    ) -> Result<Vec<Commit>, GitError> {
        let range = revisions([tip], without);
        Ok(history::commits(&self.received, &range).await?)
    }

    async fn log(&self) -> Result<PatchLog, GitError> {
        patches::read(&self.received, &self.range).await
    }

    async fn ready(self: Box<Self>, permit: &Permit) -> Result<Box<dyn PackUpload>, GitError> {
        let mut client = RepositoryClient::open(&self.view.http, permit).await?;
        if self.pack.bytes > PROBE_ABOVE_BYTES {
            client.probe_push().await?;
        }
        Ok(Box::new(Upload { checked: *self, client }))
    }
}

struct Upload {
    checked: CheckedPack,
    client: RepositoryClient,
}

#[async_trait]
impl PackUpload for Upload {
    async fn send(self: Box<Self>, claim: &Claim, update: &RefUpdate) -> Result<(), PushFailure> {
        let Self { checked: CheckedPack { view, tip, rebuilt, pack, _slot, .. }, mut client } =
            *self;
        let [file, _] = rebuilt.files_of(&pack);
        client.push(claim, update, &file).await?;
        view.adopt(&rebuilt, pack, &update.branch.full_ref(), &tip);
        Ok(())
    }
}
