//! The commits that someone else put on a thread's branch. Only a person lets a push drop them.

use novo_journal::OwnedBranch;

use crate::{Commit, CommitSha, GitError, Outgoing, Quarantine, RefUpdate, Refs};

/// The newest are enough to notice a loss, since no commit is dropped without those built on it.
const MAX_REMEMBERED: usize = 100;

/// What a push does to others' commits. Each list has the newest first.
#[derive(Debug, Clone, Default)]
pub struct ForeignCommits {
    /// Those that the branch has afterwards.
    pub kept: Vec<CommitSha>,
    pub dropped: Vec<Commit>,
}

/// A push, and what was known of its branch before.
pub(crate) struct Past<'a> {
    update: &'a RefUpdate,
    last_pushed: Option<&'a CommitSha>,
    /// Others' commits that earlier pushes took in.
    foreign: Vec<CommitSha>,
    /// The tips of the base branches. What they hold cannot be lost.
    bases: Vec<CommitSha>,
}

impl<'a> Past<'a> {
    pub(crate) fn new(
        update: &'a RefUpdate,
        last_pushed: Option<&'a CommitSha>,
        owned: Option<&OwnedBranch>,
        refs: &Refs,
    ) -> Self {
        let recorded = owned.into_iter().flat_map(|owned| &owned.foreign_commits);
        let bases = refs.tips.iter().filter(|(name, _)| **name != update.branch.full_ref());
        Self {
            update,
            last_pushed,
            foreign: recorded.filter_map(|sha| sha.parse().ok()).collect(),
            bases: bases.map(|(_, tip)| tip.clone()).collect(),
        }
    }

    /// For a push that drops nothing.
    pub(crate) async fn extended(
        self,
        quarantine: &dyn Quarantine,
    ) -> Result<ForeignCommits, GitError> {
        let added = match self.update.old.as_ref().zip(self.last_pushed) {
            Some((old, left_at)) if old != left_at => self.beyond(quarantine, old, left_at).await?,
            _ => Vec::new(),
        };
        let all = added.into_iter().map(|commit| commit.sha).chain(self.foreign);
        Ok(ForeignCommits { kept: all.take(MAX_REMEMBERED).collect(), dropped: Vec::new() })
    }

    /// For a push that rewrites the branch.
    pub(crate) async fn rewritten(
        self,
        quarantine: &dyn Quarantine,
        outgoing: &Outgoing,
    ) -> Result<ForeignCommits, GitError> {
        let Some(old) = self.update.old.as_ref().filter(|_| !self.foreign.is_empty()) else {
            return Ok(ForeignCommits::default());
        };
        let mut dropped = self.beyond(quarantine, old, &self.update.new).await?;
        dropped.retain(|commit| self.foreign.contains(&commit.sha));
        // A rebase gives their work new ids, and it is theirs all the same.
        let copies = outgoing.commits.iter().filter(|new| {
            dropped.iter().any(|old| old.author == new.author && old.subject == new.subject)
        });
        let left = self.foreign.iter().filter(|sha| dropped.iter().all(|gone| gone.sha != **sha));
        let kept = copies.map(|copy| &copy.sha).chain(left).take(MAX_REMEMBERED).cloned().collect();
        Ok(ForeignCommits { kept, dropped })
    }

    /// The history of `tip` that neither `other` nor a base has.
    async fn beyond(
        &self,
        quarantine: &dyn Quarantine,
        tip: &CommitSha,
        other: &CommitSha,
    ) -> Result<Vec<Commit>, GitError> {
        let without: Vec<_> = self.bases.iter().chain([other]).cloned().collect();
        quarantine.commits(tip, &without).await
    }
}
