//! Releases and milestones.

use bytes::Bytes;

use crate::{
    Issue, ReleaseStage, Repository,
    world::{self, Attachment, Milestone},
};

/// A release.
#[derive(Clone)]
pub struct Release {
    repository: Repository,
    id: u64,
}

impl Repository {
    /// Adds a release that is named after its tag. It does not create the tag.
    pub fn add_release(
        &self,
        author: &str,
        tag: &str,
        notes: &str,
        stage: ReleaseStage,
    ) -> Release {
        let mut world = self.world.lock();
        let (id, author, created_at) = (world.next_id(), world.user(author), world.now());
        let release = world::Release {
            id,
            tag: tag.into(),
            name: tag.into(),
            target: None,
            is_prerelease: stage == ReleaseStage::Prerelease,
            notes: notes.into(),
            stage,
            author,
            created_at,
            assets: Vec::new(),
        };
        world.repo_mut(self.id).releases.push(release);
        Release { repository: self.clone(), id }
    }

    /// Every release as REST shows it, drafts included, oldest first.
    pub fn releases(&self) -> Vec<serde_json::Value> {
        let world = self.world.lock();
        world
            .repo(self.id)
            .releases
            .iter()
            .map(|release| world.release_json(self.id, release))
            .collect()
    }

    /// Adds an open milestone, and returns its number.
    pub fn add_milestone(&self, title: &str) -> u64 {
        let mut world = self.world.lock();
        let (id, created_at) = (world.next_id(), world.now());
        let milestones = &mut world.repo_mut(self.id).milestones;
        let number = milestones.last().map_or(1, |last| last.number + 1);
        milestones.push(Milestone { id, number, title: title.into(), created_at });
        number
    }
}

impl Issue {
    /// Puts it in the milestone with this number.
    pub fn set_milestone(&self, number: u64) {
        self.touch().milestone = Some(number);
    }

    /// The title of its milestone.
    pub fn milestone(&self) -> Option<String> {
        self.read(|world, issue| Some(world.milestone_of(issue)?.title.clone()))
    }
}

impl Release {
    /// GitHub's id.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Attaches a file, and returns its id.
    pub fn add_asset(&self, name: &str, content: impl Into<Bytes>) -> u64 {
        let id = self.repository.world.lock().next_id();
        let mut repository = self.repository.state();
        let release = repository.releases.iter_mut().find(|release| release.id == self.id);
        let asset = Attachment { id, name: name.into(), content: content.into() };
        release.expect("releases are never deleted").assets.push(asset);
        id
    }
}
