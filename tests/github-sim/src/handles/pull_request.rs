//! A pull request.

use std::ops::Deref;

use parking_lot::{MappedMutexGuard, MutexGuard};

use crate::{
    Comment, Issue, Repository,
    world::{Anchor, NewPull, Pull},
};

/// A pull request. It is an [`Issue`] too, and has all of its methods.
#[derive(Clone)]
pub struct PullRequest(Issue);

/// A review, as read back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    pub id: u64,
    pub author: String,
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED` or `PENDING`.
    pub state: String,
    pub body: String,
    pub commit: String,
}

/// A thread of review comments, as read back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReviewThread {
    /// Its GraphQL id.
    pub id: String,
    pub path: String,
    pub line: u64,
    pub is_resolved: bool,
    pub comments: Vec<Comment>,
}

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

    /// Whether it is a draft.
    pub fn is_draft(&self) -> bool {
        self.read_pull(|pull| pull.draft)
    }

    /// Makes it a draft, or ready for review.
    pub fn set_draft(&self, draft: bool) {
        self.touch_pull().draft = draft;
    }

    /// Links an issue of any repository as one that it closes. Merging leaves that issue open.
    pub fn add_closing_reference(&self, issue: &Issue) {
        let issue = issue.id();
        self.touch().links.closes.push(issue);
    }

    /// Asks someone to review it.
    pub fn request_review(&self, login: &str) {
        let reviewer = self.as_user(login).1;
        self.touch_pull().requested_reviewers.push(reviewer);
    }

    /// Points it at another base branch.
    pub fn set_base(&self, branch: &str) {
        self.touch_pull().base = branch.into();
        self.world.lock().follow_branches(self.repo, self.number);
    }

    /// Merges it with a merge commit, and returns that commit.
    pub fn merge(&self, actor: &str) -> String {
        let (mut world, actor) = self.as_user(actor);
        world
            .merge_pull(self.repo, self.number, actor, "merge", "Merge")
            .expect("there is no conflict")
    }

    /// Reviews its head. `state` is one of those of [`Review::state`].
    pub fn review(&self, author: &str, state: &str, body: &str) {
        let head = self.head_sha();
        let (mut world, author) = self.as_user(author);
        world.review(self.repo, self.number, author, state, body, &head);
    }

    /// Starts a thread at a line of the head, within a review of its own.
    pub fn start_thread(&self, author: &str, path: &str, line: u64, body: &str) -> ReviewThread {
        let head = self.head_sha();
        {
            let (mut world, author) = self.as_user(author);
            let review = world.review(self.repo, self.number, author, "COMMENTED", "", &head);
            let hunk = format!("@@ -{line},0 +{line},1 @@");
            let anchor = Anchor {
                path: path.into(),
                line,
                start_line: None,
                side: "RIGHT",
                commit: head,
                hunk,
            };
            world.start_thread(self.repo, self.number, review, author, anchor, body);
        }
        self.threads().pop().expect("a thread was just added")
    }

    /// Replies in a thread, and returns the comment's id.
    pub fn reply(&self, thread: &ReviewThread, author: &str, body: &str) -> u64 {
        let (mut world, author) = self.as_user(author);
        world
            .reply(self.repo, self.number, thread.comments[0].id, author, body)
            .expect("the thread is this pull request's")
    }

    /// Resolves a thread.
    pub fn resolve(&self, thread: &ReviewThread, actor: &str) {
        let actor = self.as_user(actor).1;
        for stored in
            self.touch_pull().threads.iter_mut().filter(|stored| stored.node_id == thread.id)
        {
            stored.resolved_by = Some(actor);
        }
    }

    /// Its reviews, oldest first.
    pub fn reviews(&self) -> Vec<Review> {
        let world = self.world.lock();
        let reviews = world.pull_at(self.repo, self.number).reviews.iter().map(|review| Review {
            id: review.summary.id,
            author: world.login(review.summary.author).into(),
            state: review.state.clone(),
            body: review.summary.body.clone(),
            commit: review.commit.clone(),
        });
        reviews.collect()
    }

    /// Its review threads, oldest first.
    pub fn threads(&self) -> Vec<ReviewThread> {
        let world = self.world.lock();
        let threads =
            world.pull_at(self.repo, self.number).threads.iter().map(|thread| ReviewThread {
                id: thread.node_id.clone(),
                path: thread.anchor.path.clone(),
                line: thread.anchor.line,
                is_resolved: thread.resolved_by.is_some(),
                comments: thread
                    .comments
                    .iter()
                    .map(|(_, comment)| Comment::read(&world, comment))
                    .collect(),
            });
        threads.collect()
    }

    /// The logins of those who have been asked to review and have not yet done so.
    pub fn requested_reviewers(&self) -> Vec<String> {
        let world = self.world.lock();
        world
            .pull_at(self.repo, self.number)
            .requested_reviewers
            .iter()
            .map(|&user| world.login(user).into())
            .collect()
    }
}
