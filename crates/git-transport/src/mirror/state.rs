//! What a mirror knows about its own packs.

use std::collections::BTreeMap;

use novo_git_boundary::{CommitSha, GitError};
use novo_grants::{Permit, RepositoryId};
use novo_primitives::{ConnectionId, OrganizationId};
use serde::{Deserialize, Serialize};

use crate::{objects::Pack, transport::repository_of};

/// Each is a line in every fetch request.
const MAX_TIPS: usize = 256;
/// What only further names lead to is lost at a compaction, and fetched again if it is wanted.
const MAX_OLDER_TIPS: usize = 100_000;
/// Git opens the index of every pack.
const MAX_PACKS: usize = 100;
/// Below this, topping up a stale seed costs less than making a new one.
const MIN_STALE_BYTES: u64 = 8 << 20;

/// Mirrors are never shared: a tree that names another's object would get that object published.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) organization: OrganizationId,
    pub(crate) connection: ConnectionId,
    pub(crate) repository: RepositoryId,
}

impl Key {
    pub(crate) fn of(permit: &Permit) -> Result<Self, GitError> {
        let (organization, connection) = (permit.organization(), permit.connection());
        Ok(Self { organization, connection, repository: repository_of(permit)?.id })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) key: Key,
    /// Exactly the history of one commit of the default branch.
    pub(super) seed: Option<(CommitSha, Pack)>,
    others: Vec<Pack>,
    /// The last commit seen under each name, the most recently used last.
    tips: Vec<(String, CommitSha)>,
    /// Those that `tips` had no room for. A clone wants every branch and tag.
    #[serde(default)]
    older_tips: BTreeMap<String, CommitSha>,
    /// Its size after the last compaction, or that of the first seed.
    compact_bytes: u64,
    pub(super) is_seed_unusable: bool,
}

impl State {
    pub(super) fn new(key: Key) -> Self {
        let (others, tips, older_tips) = Default::default();
        Self {
            key,
            seed: None,
            others,
            tips,
            older_tips,
            compact_bytes: 0,
            is_seed_unusable: false,
        }
    }

    pub(super) fn without_packs(&self) -> Self {
        Self { tips: self.tips.clone(), older_tips: self.older_tips.clone(), ..Self::new(self.key) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.packs().next().is_none()
    }

    pub(super) fn packs(&self) -> impl Iterator<Item = &Pack> {
        self.seed.iter().map(|(_, pack)| pack).chain(&self.others)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.packs().map(|pack| pack.bytes).sum()
    }

    pub(super) fn tips(&self) -> Vec<CommitSha> {
        self.tips.iter().map(|(_, tip)| tip.clone()).collect()
    }

    pub(super) fn tip(&self, name: &str) -> Option<&CommitSha> {
        self.tips.iter().find(|(known, _)| known == name).map(|(_, tip)| tip)
    }

    pub(super) fn has_tip(&self, commit: &CommitSha) -> bool {
        self.tips.iter().any(|(_, tip)| tip == commit)
    }

    pub(super) fn all_tips(&self) -> impl Iterator<Item = &CommitSha> {
        self.tips.iter().map(|(_, tip)| tip).chain(self.older_tips.values())
    }

    pub(super) fn holds(&self, name: &str, tip: &CommitSha) -> bool {
        self.older_tips.get(name) == Some(tip) || self.has_tip(tip)
    }

    pub(super) fn set_tip(&mut self, name: &str, tip: &CommitSha) {
        self.tips.retain(|(known, _)| known != name);
        self.tips.push((name.to_owned(), tip.clone()));
        self.older_tips.remove(name);
        if self.tips.len() > MAX_TIPS {
            let (name, tip) = self.tips.remove(0);
            if self.older_tips.len() < MAX_OLDER_TIPS {
                self.older_tips.insert(name, tip);
            }
        }
    }

    pub(super) fn set_seed(&mut self, name: &str, tip: &CommitSha, pack: Pack) {
        self.set_tip(name, tip);
        self.seed = Some((tip.clone(), pack));
        self.note_compacted_size();
    }

    pub(super) fn add_pack(&mut self, pack: Pack) {
        if !self.packs().any(|known| *known == pack) {
            self.others.push(pack);
        }
    }

    pub(super) fn note_compacted_size(&mut self) {
        self.compact_bytes = self.bytes();
    }

    pub(super) fn needs_compacting(&self) -> bool {
        let growth = self.bytes().saturating_sub(self.compact_bytes);
        self.is_seed_unusable
            || self.others.len() > MAX_PACKS
            || growth > MIN_STALE_BYTES.max(self.compact_bytes / 4)
    }
}
