//! One repository's objects. Only GitHub fills a mirror, by serving a pack or by accepting one.
//!
//! A mirror has no refs. It grows by whole packs, each complete given those before it, so any
//! commit that it holds comes with its whole history.

mod eviction;
mod registry;
mod state;
mod upload;
mod view;

use std::{fs, io, path::Path, process::Stdio, sync::Arc};

use novo_git_boundary::{CommitSha, GitError, Refs};
use parking_lot::Mutex;

pub(crate) use self::{
    registry::Mirrors,
    state::{Key, State},
    view::MirrorView,
};
use crate::{
    host::{Failure, HostGit, fault, read_output},
    objects::{Objects, Pack, revisions},
    wire::RepositoryClient,
};

/// The name under which the default branch's tip is remembered.
const DEFAULT_BRANCH: &str = "HEAD";
const STATE_FILE: &str = "state.json";

pub(crate) struct Mirror {
    pub(crate) objects: Objects,
    state: Mutex<State>,
    /// Held through a fetch, so that callers who need the same commits share one.
    filling: tokio::sync::Mutex<()>,
    /// The packs that are known to be on disk. Held through a save.
    synced: Mutex<Vec<Pack>>,
}

impl Mirror {
    fn new(objects: Objects, state: State) -> Arc<Self> {
        Arc::new(Self {
            objects,
            state: state.into(),
            filling: ().into(),
            synced: Mutex::default(),
        })
    }

    fn lacks(&self, refs: &Refs) -> Vec<CommitSha> {
        let state = self.state.lock();
        let lacking = refs.tips.iter().filter(|(name, tip)| !state.holds(name, tip));
        lacking.map(|(_, tip)| tip.clone()).collect()
    }

    /// Fetches what it lacks of `refs`.
    async fn fill(&self, client: &mut RepositoryClient, refs: &Refs) -> Result<(), GitError> {
        let _filling = self.filling.lock().await;
        // The first pack holds the default branch and nothing else, so it is the seed as it is.
        let default = refs.branch(&refs.default_branch);
        if let Some(tip) = default.filter(|_| self.state.lock().is_empty()) {
            let pack = self.fetch(client, std::slice::from_ref(tip)).await?;
            self.state.lock().set_seed(DEFAULT_BRANCH, tip, pack);
        }
        let wanted = self.lacks(refs);
        if !wanted.is_empty() {
            let pack = self.fetch(client, &wanted).await?;
            self.state.lock().add_pack(pack);
        }
        self.remember(refs);
        Ok(())
    }

    fn remember(&self, refs: &Refs) {
        let mut state = self.state.lock();
        let default = refs.branch(&refs.default_branch).map(|tip| (DEFAULT_BRANCH, tip));
        // Only the latest are told to GitHub, and branches are worth more there than tags.
        for (name, tip) in
            refs.tips.iter().rev().map(|(name, tip)| (name.as_str(), tip)).chain(default)
        {
            state.set_tip(name, tip);
        }
    }

    /// The pack is indexed beside the mirror and moved in whole, so a broken fetch leaves nothing.
    async fn fetch(
        &self,
        client: &mut RepositoryClient,
        wanted: &[CommitSha],
    ) -> Result<Pack, GitError> {
        let git = &self.objects.git;
        let _slot = git.downloads.take(self.objects.organization).await;
        let scratch = self.objects.scratch()?;
        let held = self.state.lock().tips();
        let download = async |stdin: Option<_>, stdout| {
            let stdin = stdin.expect("it is piped");
            let sending = client.fetch(wanted, &held, stdin, git.limits.mirror_bytes);
            Ok(tokio::try_join!(sending, read_output(stdout))?.1)
        };
        let arguments = ["index-pack", "--stdin", "--fix-thin"];
        let output = match git.converse(&scratch, &arguments, Stdio::piped(), download).await {
            Err(Failure::Exited { said, .. }) => {
                tracing::warn!(said, "a pack from GitHub could not be stored");
                return Err(GitError::Unavailable("its pack could not be stored".into()));
            }
            ended => ended?,
        };
        let pack = scratch.pack_named(&String::from_utf8_lossy(&output)).map_err(fault)?;
        self.objects.take_pack(&scratch, &pack).map_err(fault)?;
        Ok(pack)
    }

    /// A copy in two packs: a new seed, and what the other remembered tips add to it.
    async fn compacted(&self) -> Result<Arc<Self>, GitError> {
        let before = self.state.lock().clone();
        let (objects, mut state) = (self.objects.sibling()?, before.without_packs());
        let default = before.tip(DEFAULT_BRANCH);
        if let Some(tip) = default {
            let pack = self.objects.pack_into(&objects, &revisions([tip], [])).await?;
            state.set_seed(DEFAULT_BRANCH, tip, pack);
        }
        state.add_pack(
            self.objects.pack_into(&objects, &revisions(before.all_tips(), default)).await?,
        );
        state.note_compacted_size();
        Ok(Self::new(objects, state))
    }

    /// Makes the mirror outlast a restart. The state is written last, so it names only whole packs.
    fn save(&self) -> io::Result<()> {
        let mut synced = self.synced.lock();
        let state = self.state.lock().clone();
        let new = state.packs().filter(|pack| !synced.contains(pack));
        for file in new.flat_map(|pack| self.objects.files_of(pack)) {
            fs::File::open(file)?.sync_all()?;
        }
        *synced = state.packs().cloned().collect();
        let file = tempfile::NamedTempFile::new_in(&self.objects.path)?;
        fs::write(&file, serde_json::to_vec(&state)?)?;
        file.persist(self.objects.path.join(STATE_FILE))?;
        Ok(())
    }

    /// Reads a saved mirror, and removes the packs that came after its last save.
    fn load(git: Arc<HostGit>, path: &Path) -> io::Result<Arc<Self>> {
        let state: State = serde_json::from_slice(&fs::read(path.join(STATE_FILE))?)?;
        let organization = state.key.organization;
        let objects = Objects { git, organization, path: path.into(), is_kept: true.into() };
        let files: Vec<_> = state.packs().flat_map(|pack| objects.files_of(pack)).collect();
        for file in &files {
            fs::metadata(file)?;
        }
        for entry in fs::read_dir(objects.path.join("pack"))? {
            let path = entry?.path();
            if !files.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(Self::new(objects, state))
    }
}
