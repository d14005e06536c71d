//! A pull request.

use std::ops::Deref;

use parking_lot::{MappedMutexGuard, MutexGuard};

use crate::{
    Issue, Repository,
    world::{NewPull, Pull},
};

/// A pull request. It is an [`Issue`] too, and has all of its methods.
#[derive(Clone)]
pub struct PullRequest(Issue);

impl Deref for PullRequest {
    type Target = Issue;

    fn deref(&self) -> &Issue {
        &self.0
    }
}

impl Repository {
    /// Opens a pull request from `branch` into the default branch. Either branch that is missing
    /// is first created with a commit of one file.
    pub fn open_pull_request(
        &self,
        author: &str,
        branch: &str,
        title: &str,
        body: &str,
    ) -> PullRequest {
        self.open_pull_request_from(self, author, branch, title, body)
    }

    /// The same, from a branch of a fork.
    pub fn open_pull_request_from(
        &self,
        fork: &Self,
        author: &str,
        branch: &str,
        title: &str,
        body: &str,
    ) -> PullRequest {
        let base = self.default_branch();
        if self.branch(&base).is_none() {
            self.write("README.md", "# Read me\n");
        }
        if fork.branch(branch).is_none() {
            fork.commit_as(
                author,
                branch,
                title,
                [(format!("changes/{branch}.txt"), format!("{title}\n"))],
            );
        }
        let mut world = self.world.lock();
        let author = world.user(author);
        let new = NewPull {
            author,
            title,
            body: Some(body),
            head_repo: fork.id,
            head: branch,
            base: &base,
            draft: false,
        };
        self.pull_request(world.open_pull(self.id, &new))
    }

    /// The pull request with this number.
    pub fn pull_request(&self, number: u64) -> PullRequest {
        PullRequest(self.issue(number))
    }

    /// Its pull requests, open or closed, oldest first.
    pub fn pull_requests(&self) -> Vec<PullRequest> {
        self.world
            .lock()
            .repo(self.id)
            .pulls()
            .map(|(issue, _)| self.pull_request(issue.number))
            .collect()
    }
}

impl PullRequest {
    fn read_pull<T>(&self, read: impl FnOnce(&Pull) -> T) -> T {
        read(self.world.lock().pull_at(self.repo, self.number))
    }

    fn touch_pull(&self) -> MappedMutexGuard<'_, Pull> {
        MutexGuard::map(self.world.lock(), |world| world.touch_pull(self.repo, self.number))
    }

    /// The name of its head branch.
    pub fn head(&self) -> String {
        self.read_pull(|pull| pull.head.clone())
    }

    /// The commit at its head. It follows the branch while the pull request is open.
    pub fn head_sha(&self) -> String {
        self.read_pull(|pull| pull.head_sha.clone())
    }

    /// The name of its base branch.
    pub fn base(&self) -> String {
        self.read_pull(|pull| pull.base.clone())
    }

    /// The commit that merged it, if it is merged.
    pub fn merge_commit(&self) -> Option<String> {
        self.read_pull(|pull| pull.merge.clone())
    }

    /// Points it at another base branch.
    pub fn set_base(&self, branch: &str) {
        self.touch_pull().base = branch.into();
        self.world.lock().follow_branches(self.repo, self.number);
    }

    /// Makes it a draft, or ready for review.
    pub fn set_draft(&self, draft: bool) {
        self.touch_pull().draft = draft;
    }
}
