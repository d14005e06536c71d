//! An issue, or the conversation of a pull request.

use parking_lot::{MappedMutexGuard, MutexGuard};
use serde_json::Value;

use crate::{
    Repository,
    world::{self, SharedWorld, World},
};

/// An issue. Its methods read the present state.
#[derive(Clone)]
pub struct Issue {
    pub(super) world: SharedWorld,
    pub(super) repo: u64,
    pub(super) number: u64,
}

/// A comment, as read back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    /// The author's login.
    pub author: String,
    pub body: String,
}

impl Comment {
    pub(super) fn read(world: &World, comment: &world::Comment) -> Self {
        Self {
            id: comment.id,
            author: world.login(comment.author).into(),
            body: comment.body.clone(),
        }
    }
}

impl Repository {
    /// Opens an issue. The author's association follows from their place in the repository.
    pub fn open_issue(&self, author: &str, title: &str, body: &str) -> Issue {
        let mut world = self.world.lock();
        let author = world.user(author);
        self.issue(world.open_issue(self.id, author, title, Some(body)))
    }

    /// The issue with this number.
    pub fn issue(&self, number: u64) -> Issue {
        Issue { world: self.world.clone(), repo: self.id, number }
    }

    /// Its issues, open or closed, oldest first and without pull requests.
    pub fn issues(&self) -> Vec<Issue> {
        let world = self.world.lock();
        let issues = world.repo(self.id).issues.values().filter(|issue| issue.pull.is_none());
        issues.map(|issue| self.issue(issue.number)).collect()
    }
}

impl Issue {
    pub(super) fn read<T>(&self, read: impl FnOnce(&World, &world::Issue) -> T) -> T {
        let world = self.world.lock();
        read(&world, world.issue_at(self.repo, self.number))
    }

    /// The world, and the id of the user who is about to act in it.
    pub(super) fn as_user(&self, login: &str) -> (MutexGuard<'_, World>, u64) {
        let mut world = self.world.lock();
        let user = world.user(login);
        (world, user)
    }

    pub(super) fn touch(&self) -> MappedMutexGuard<'_, world::Issue> {
        MutexGuard::map(self.world.lock(), |world| world.touch_issue(self.repo, self.number))
    }

    /// Its number in the repository.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Its global id, the same in REST and in GraphQL.
    pub fn node_id(&self) -> String {
        self.read(|_, issue| issue.node_id())
    }

    /// Its title.
    pub fn title(&self) -> String {
        self.read(|_, issue| issue.title.clone())
    }

    /// Its body; empty if it has none.
    pub fn body(&self) -> String {
        self.read(|_, issue| issue.body.clone().unwrap_or_default())
    }

    /// Its author's login.
    pub fn author(&self) -> String {
        self.read(|world, issue| world.login(issue.author).into())
    }

    /// Whether it is open.
    pub fn is_open(&self) -> bool {
        self.read(|_, issue| issue.closed.is_none())
    }

    /// The names of its labels, in the order of adding.
    pub fn labels(&self) -> Vec<String> {
        self.read(|_, issue| issue.labels.iter().map(|label| label.name.clone()).collect())
    }

    /// Its comments, oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        self.read(|world, issue| {
            issue.comments.iter().map(|comment| Comment::read(world, comment)).collect()
        })
    }

    /// The issue as the REST API shows it.
    pub fn json(&self) -> Value {
        self.read(World::issue_json)
    }

    /// Adds a comment and returns its id.
    pub fn comment(&self, author: &str, body: &str) -> u64 {
        let (mut world, author) = self.as_user(author);
        world.comment(self.repo, self.number, author, body)
    }

    /// Replaces the title and the body.
    pub fn edit(&self, title: &str, body: &str) {
        let mut issue = self.touch();
        (issue.title, issue.body) = (title.into(), Some(body.into()));
    }

    /// Adds a label, creating it in the repository if need be.
    pub fn add_label(&self, actor: &str, name: &str) {
        let (mut world, actor) = self.as_user(actor);
        world.add_label(self.repo, self.number, actor, name);
    }

    /// Removes a label.
    pub fn remove_label(&self, actor: &str, name: &str) {
        let (mut world, actor) = self.as_user(actor);
        world.remove_label(self.repo, self.number, actor, name);
    }

    /// Adds an assignee.
    pub fn assign(&self, login: &str) {
        let user = self.as_user(login).1;
        self.touch().assignees.push(user);
    }

    /// The logins of its assignees.
    pub fn assignees(&self) -> Vec<String> {
        self.read(|world, issue| issue.assignees.iter().map(|&id| world.login(id).into()).collect())
    }

    pub(super) fn id(&self) -> u64 {
        self.read(|_, issue| issue.id)
    }

    /// Locks the conversation. The App may write, so it can still comment.
    pub fn lock(&self) {
        self.touch().is_locked = true;
    }

    /// Makes an issue of any repository a sub-issue of this one.
    pub fn add_sub_issue(&self, child: &Self) {
        let parent = self.id();
        child.touch().links.parent = Some(parent);
    }

    /// Records that an issue of any repository blocks this one.
    pub fn add_blocker(&self, blocker: &Self) {
        let blocker = blocker.id();
        self.touch().links.blocked_by.push(blocker);
    }

    /// Shows this as a cross-reference in the timeline of `target`, in any repository.
    pub fn refer_to(&self, target: &Self) {
        let target = target.id();
        self.touch().links.refers_to.push(target);
    }

    /// Closes it.
    pub fn close(&self, actor: &str) {
        let (mut world, actor) = self.as_user(actor);
        world.close_issue(self.repo, self.number, actor, None);
    }

    /// Reopens it.
    pub fn reopen(&self, actor: &str) {
        let (mut world, actor) = self.as_user(actor);
        world.reopen_issue(self.repo, self.number, actor);
    }

    /// Moves it to another repository. The old number redirects those who can read it there.
    pub fn transfer(self, target: &Repository) -> Self {
        let mut world = self.world.lock();
        let issue =
            world.repo_mut(self.repo).issues.remove(&self.number).expect("the issue exists");
        let number = world.file_issue(target.id, issue);
        world.repo_mut(self.repo).departed_issues.insert(self.number, Some((target.id, number)));
        target.issue(number)
    }

    /// Deletes it. Its number answers 410.
    pub fn delete(self) {
        let mut world = self.world.lock();
        let repo = world.repo_mut(self.repo);
        repo.issues.remove(&self.number);
        repo.departed_issues.insert(self.number, None);
    }
}

impl Issue {
    /// The number of the issue that it was closed as a duplicate of.
    pub fn duplicate_of(&self) -> Option<u64> {
        self.read(|world, issue| {
            let original =
                world.all_issues().find(|each| Some(each.id) == issue.links.duplicate_of);
            original.map(|original| original.number)
        })
    }
}
