//! A mirror, as one checkout or push uses it.

use std::{collections::BTreeSet, io::Seek, process::Stdio, sync::Arc};

use async_trait::async_trait;
use novo_git_boundary::{
    CommitSha, GitError, Outgoing, Packs, Quarantine, Refs, Seed, protocol::FetchRequest,
};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::{Mirror, Mirrors, upload};
use crate::{
    host::{fault, feed},
    objects::{Objects, Pack, revisions},
    quarantine,
    wire::Http,
};

#[derive(Clone)]
pub(crate) struct MirrorView {
    pub(crate) mirrors: Arc<Mirrors>,
    pub(crate) mirror: Arc<Mirror>,
    pub(crate) http: Arc<Http>,
    pub(crate) refs: Refs,
}

impl MirrorView {
    /// Takes in a pack that GitHub accepted, so that the next push need not fetch it back.
    pub(crate) fn adopt(&self, from: &Objects, pack: Pack, name: &str, tip: &CommitSha) {
        if self.mirror.objects.take_pack(from, &pack).is_ok() {
            let mut state = self.mirror.state.lock();
            state.add_pack(pack);
            state.set_tip(name, tip);
            drop(state);
            self.mirrors.tend(&self.mirror);
        }
    }

    /// A mirror that git failed to read may be damaged, and it is only a cache.
    fn dropping_if_damaged<T>(&self, read: Result<T, GitError>) -> Result<T, GitError> {
        if matches!(read, Err(GitError::Host)) {
            self.mirrors.replace(&self.mirror, None);
        }
        read
    }

    /// The seed and its commit, unless it holds history that the default branch has since lost.
    async fn usable_seed(&self) -> Result<Option<(CommitSha, Seed)>, GitError> {
        let Some(default) = self.refs.branch(&self.refs.default_branch) else { return Ok(None) };
        let (seed, objects) = (self.mirror.state.lock().seed.clone(), &self.mirror.objects);
        if let Some((tip, pack)) = seed
            && (tip == *default || objects.is_ancestor(&tip, default).await?)
        {
            let [pack, index] = objects.files_of(&pack);
            return Ok(Some((tip, Seed { pack, index })));
        }
        self.mirror.state.lock().is_seed_unusable = true;
        self.mirrors.tend(&self.mirror);
        Ok(None)
    }

    async fn build_packs(&self, held: Option<&[CommitSha]>) -> Result<Packs, GitError> {
        use novo_git_boundary::Mirror as _;
        let (held, seed) = match held {
            Some(held) => (self.known(held).await?, None),
            None => match self.usable_seed().await? {
                Some((tip, seed)) => (vec![tip], Some(seed)),
                None => (Vec::new(), None),
            },
        };
        if self.refs.tips.values().all(|tip| held.contains(tip)) {
            return Ok(Packs { seed, top_up: None });
        }
        let top_up = self.spool_thin_pack(&revisions(self.refs.tips.values(), &held)).await?;
        Ok(Packs { seed, top_up: Some(Box::new(top_up)) })
    }

    /// Goes through a file, so that a slow workspace holds up no git process of the host's.
    async fn spool_thin_pack(&self, revisions: &str) -> Result<tokio::fs::File, GitError> {
        let objects @ Objects { git, path, .. } = &self.mirror.objects;
        let mut spool = tokio::fs::File::from_std(tempfile::tempfile_in(path).map_err(fault)?);
        let talk = async |stdin, mut stdout| {
            let copy = async { tokio::io::copy(&mut stdout, &mut spool).await.map_err(fault) };
            tokio::try_join!(feed(stdin, revisions), copy)
        };
        let arguments =
            ["pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout"];
        git.converse(objects, &arguments, Stdio::piped(), talk).await?;
        spool.flush().await.map_err(fault)?;
        let mut spool = spool.into_std().await;
        spool.rewind().map_err(fault)?;
        Ok(spool.into())
    }
}

#[async_trait]
impl novo_git_boundary::Mirror for MirrorView {
    async fn known(&self, commits: &[CommitSha]) -> Result<Vec<CommitSha>, GitError> {
        if commits.iter().all(|commit| self.mirror.state.lock().has_tip(commit)) {
            return Ok(commits.to_vec());
        }
        let arguments = ["cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)"];
        let listed = self.mirror.objects.run(&arguments, &revisions(commits, [])).await?;
        Ok(listed.lines().filter_map(|line| line.strip_prefix("commit ")?.parse().ok()).collect())
    }

    async fn is_ancestor(&self, older: &CommitSha, newer: &CommitSha) -> Result<bool, GitError> {
        let both = [older.clone(), newer.clone()];
        Ok(self.known(&both).await? == both
            && self.mirror.objects.is_ancestor(older, newer).await?)
    }

    async fn packs(&self, held: Option<&[CommitSha]>) -> Result<Packs, GitError> {
        self.dropping_if_damaged(self.build_packs(held).await)
    }

    async fn unreachable(
        &self,
        objects: BTreeSet<CommitSha>,
    ) -> Result<BTreeSet<CommitSha>, GitError> {
        self.dropping_if_damaged(
            upload::unreachable(&self.mirror.objects, &self.refs, objects).await,
        )
    }

    async fn upload(
        &self,
        request: &FetchRequest,
        sink: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), GitError> {
        self.dropping_if_damaged(
            upload::answer(&self.mirror.objects, &self.refs, request, sink).await,
        )
    }

    async fn quarantine(
        &self,
        pack: &mut (dyn AsyncRead + Send + Unpin),
        tip: &CommitSha,
        published: &[CommitSha],
    ) -> Result<(Outgoing, Box<dyn Quarantine>), GitError> {
        let (outgoing, checked) = quarantine::check(self.clone(), pack, tip, published).await?;
        Ok((outgoing, Box::new(checked)))
    }
}
