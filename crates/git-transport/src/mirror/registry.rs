//! The mirrors of one node. One that is dropped from here keeps its files until nobody uses it.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use novo_git_boundary::{GitError, Refs};
use novo_grants::Permit;
use novo_primitives::OrganizationId;
use parking_lot::Mutex;

use super::{
    Key, Mirror, State,
    eviction::{self, Usage},
};
use crate::{
    Limits,
    credential::Credential,
    host::{HostGit, fault},
    objects::{Objects, remove_in_background},
    wire::{Http, RepositoryClient},
};

pub(crate) struct Mirrors {
    git: Arc<HostGit>,
    folder: PathBuf,
    entries: Mutex<HashMap<Key, Entry>>,
}

struct Entry {
    mirror: Arc<Mirror>,
    used_at: Instant,
    is_compacting: bool,
}

impl Entry {
    fn new(mirror: Arc<Mirror>) -> Self {
        *mirror.objects.is_kept.lock() = true;
        Self { mirror, used_at: Instant::now(), is_compacting: false }
    }

    fn retire(self) {
        *self.mirror.objects.is_kept.lock() = false;
    }
}

impl Mirrors {
    /// Takes up the mirrors that were saved under `root`, and removes whatever else is there.
    pub(crate) fn open(root: &Path, limits: Limits) -> io::Result<Self> {
        let home = std::path::absolute(root)?;
        let git = Arc::new(HostGit::new(home.join("git"), limits)?);
        let folder = home.join("objects");
        fs::create_dir_all(&folder)?;
        let mut entries = HashMap::new();
        for found in fs::read_dir(&folder)? {
            let path = found?.path();
            match Mirror::load(git.clone(), &path) {
                Ok(mirror) => {
                    let key = mirror.state.lock().key;
                    entries.insert(key, Entry::new(mirror)).into_iter().for_each(Entry::retire);
                }
                Err(_) => remove_in_background(path),
            }
        }
        let mirrors = Self { git, folder, entries: entries.into() };
        mirrors.evict();
        Ok(mirrors)
    }

    /// The permit's mirror, with the history of `refs` in it.
    pub(crate) async fn filled(
        self: &Arc<Self>,
        http: &Arc<Http>,
        permit: &Permit,
        refs: &Refs,
    ) -> Result<Arc<Mirror>, GitError> {
        let mirror = self.get_or_create(Key::of(permit)?)?;
        if !mirror.lacks(refs).is_empty() {
            Credential::shared(&http.connections, permit)
                .await?
                .check_name(&http.connections, permit)
                .await?;
        }
        self.fill(mirror, http, permit, refs).await
    }

    /// The same for refs that GitHub has just offered, under a name that has been checked.
    pub(crate) async fn filled_for_client(
        self: &Arc<Self>,
        http: &Arc<Http>,
        permit: &Permit,
        refs: &Refs,
    ) -> Result<Arc<Mirror>, GitError> {
        self.fill(self.get_or_create(Key::of(permit)?)?, http, permit, refs).await
    }

    /// An empty folder, which is deleted when dropped unless it becomes a mirror.
    pub(crate) fn scratch(&self, organization: OrganizationId) -> Result<Objects, GitError> {
        Objects::create(self.git.clone(), organization, &self.folder)
    }

    async fn fill(
        self: &Arc<Self>,
        mirror: Arc<Mirror>,
        http: &Arc<Http>,
        permit: &Permit,
        refs: &Refs,
    ) -> Result<Arc<Mirror>, GitError> {
        if mirror.lacks(refs).is_empty() {
            mirror.remember(refs);
            return Ok(mirror);
        }
        let (mirrors, refs) = (self.clone(), refs.clone());
        let mut client = RepositoryClient::open(http, permit).await?;
        // A download that outlasts its caller's patience goes on, so that the next call finds it done.
        let filling = tokio::spawn(async move {
            let filled = mirror.fill(&mut client, &refs).await;
            // A fill that failed may still have added the seed.
            mirrors.tend(&mirror);
            filled.map(|()| mirror)
        });
        filling.await.map_err(fault)?
    }

    fn get_or_create(&self, key: Key) -> Result<Arc<Mirror>, GitError> {
        let mut entries = self.entries.lock();
        if let Some(entry) = entries.get_mut(&key) {
            entry.used_at = Instant::now();
            return Ok(entry.mirror.clone());
        }
        let objects = self.scratch(key.organization)?;
        let mirror = Mirror::new(objects, State::new(key));
        entries.insert(key, Entry::new(mirror.clone()));
        Ok(mirror)
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        self.entries.lock().keys().copied().collect()
    }

    pub(crate) fn remove(&self, key: Key) {
        if let Some(entry) = self.entries.lock().remove(&key) {
            entry.retire();
        }
    }

    /// Puts `successor` in the place of `mirror`, unless that has been dropped or replaced.
    pub(super) fn replace(&self, mirror: &Arc<Mirror>, successor: Option<Arc<Mirror>>) {
        let key = mirror.state.lock().key;
        let mut entries = self.entries.lock();
        if entries.get(&key).is_some_and(|entry| Arc::ptr_eq(&entry.mirror, mirror)) {
            entries.remove(&key).into_iter().for_each(Entry::retire);
            entries.extend(successor.map(|successor| (key, Entry::new(successor))));
        }
    }

    /// After a change: keeps the total in bounds, and saves or compacts in the background.
    pub(super) fn tend(self: &Arc<Self>, mirror: &Arc<Mirror>) {
        self.evict();
        let should_compact = self.start_compacting(mirror);
        let (mirrors, mut mirror) = (self.clone(), mirror.clone());
        tokio::spawn(async move {
            if should_compact {
                let successor = mirror.compacted().await.ok();
                mirrors.replace(&mirror, successor.clone());
                let Some(successor) = successor else { return };
                mirror = successor;
            }
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || mirror.save()).await {
                tracing::warn!(%error, "a mirror was not saved, and will be fetched again");
            }
        });
    }

    fn start_compacting(&self, mirror: &Arc<Mirror>) -> bool {
        let (key, is_due) = {
            let state = mirror.state.lock();
            (state.key, state.needs_compacting())
        };
        let mut entries = self.entries.lock();
        let entry = entries.get_mut(&key).filter(|entry| Arc::ptr_eq(&entry.mirror, mirror));
        is_due && entry.is_some_and(|entry| !std::mem::replace(&mut entry.is_compacting, true))
    }

    fn evict(&self) {
        let mut entries = self.entries.lock();
        let now = Instant::now();
        let usage = entries.iter().map(|(&key, entry)| Usage {
            key,
            bytes: entry.mirror.state.lock().bytes(),
            idle: now - entry.used_at,
        });
        for key in eviction::choose(usage.collect(), self.git.limits.mirror_bytes) {
            entries.remove(&key).into_iter().for_each(Entry::retire);
        }
    }
}
