//! The refs that a git command was just shown. Its next requests then need no second look at GitHub.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_git_boundary::OfferedRefs;
use novo_grants::RepositoryId;
use novo_primitives::ThreadId;
use novo_tool_catalog::github::{ClientGit, GitUse};

use crate::caller::Caller;

const LIFE: Duration = Duration::from_secs(10);
const MAX_REFS: u64 = 200_000;

type Key = (ThreadId, RepositoryId, GitUse);

pub(crate) struct Listings(Cache<Key, Arc<OfferedRefs>>);

impl Listings {
    pub(crate) fn new() -> Self {
        let weigh = |_: &Key, offered: &Arc<OfferedRefs>| {
            u32::try_from(offered.refs.len() + 1).unwrap_or(u32::MAX)
        };
        Self(Cache::builder().time_to_live(LIFE).max_capacity(MAX_REFS).weigher(weigh).build())
    }
}

impl Caller {
    pub(crate) fn keep_listing(&self, git: &ClientGit, purpose: GitUse, offered: Arc<OfferedRefs>) {
        self.host.listings.0.insert((self.access.thread(), git.repository.id, purpose), offered);
    }

    pub(crate) fn listing(&self, git: &ClientGit, purpose: GitUse) -> Option<Arc<OfferedRefs>> {
        self.host.listings.0.get(&(self.access.thread(), git.repository.id, purpose))
    }

    pub(crate) fn forget_listing(&self, git: &ClientGit, purpose: GitUse) {
        self.host.listings.0.invalidate(&(self.access.thread(), git.repository.id, purpose));
    }
}
