//! Releases and milestones.

use bytes::Bytes;

use super::{Caller, Issue, Repository, World};

/// How far a release has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseStage {
    Draft,
    Prerelease,
    Published,
}

/// A release's asset, or a workflow run's artifact.
pub(crate) struct Attachment {
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) content: Bytes,
}

pub(crate) struct Release {
    pub(crate) id: u64,
    pub(crate) tag: String,
    pub(crate) name: String,
    /// Where its tag is made, if that is not the default branch.
    pub(crate) target: Option<String>,
    /// Whether a draft will be a prerelease.
    pub(crate) is_prerelease: bool,
    pub(crate) notes: String,
    pub(crate) stage: ReleaseStage,
    pub(crate) author: u64,
    pub(crate) created_at: i64,
    pub(crate) assets: Vec<Attachment>,
}

pub(crate) struct Milestone {
    pub(crate) id: u64,
    pub(crate) number: u64,
    pub(crate) title: String,
    pub(crate) created_at: i64,
}

impl Repository {
    pub(crate) fn latest_release(&self) -> Option<&Release> {
        self.releases.iter().rfind(|release| release.stage == ReleaseStage::Published)
    }

    pub(crate) fn milestone(&self, number: u64) -> Option<&Milestone> {
        self.milestones.iter().find(|milestone| milestone.number == number)
    }
}

impl World {
    /// Oldest first. Only those who can push see drafts.
    pub(crate) fn releases_for(
        &self,
        caller: &Caller,
        repo: u64,
    ) -> impl DoubleEndedIterator<Item = &Release> {
        let sees_drafts = self.grants(caller, repo, "contents:write");
        let releases = self.repo(repo).releases.iter();
        releases.filter(move |release| sees_drafts || release.stage != ReleaseStage::Draft)
    }

    pub(crate) fn milestone_of(&self, issue: &Issue) -> Option<&Milestone> {
        self.repo(issue.repo).milestone(issue.milestone?)
    }
}
