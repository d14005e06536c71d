//! Repositories, their names and who may use them.

use std::collections::{BTreeMap, BTreeSet};

use super::{AccountKind, Ci, Issue, Label, Milestone, Release, World};
use crate::git::Git;

/// Who can read a repository.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Private,
    Public,
}

/// A person's rights in a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Pull,
    Triage,
    Push,
    Maintain,
    Admin,
}

#[derive(Default)]
pub(crate) struct Repository {
    pub(crate) id: u64,
    pub(crate) owner: u64,
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) visibility: Visibility,
    pub(crate) default_branch: String,
    pub(crate) parent: Option<u64>,
    /// The repository that this one was generated from.
    pub(crate) template: Option<u64>,
    pub(crate) archived: bool,
    pub(crate) created_at: i64,
    pub(crate) collaborators: BTreeMap<u64, Role>,
    pub(crate) git: Git,
    /// By SHA-256.
    pub(crate) lfs_objects: BTreeMap<String, bytes::Bytes>,
    pub(crate) protected_branches: BTreeSet<String>,
    pub(crate) requires_signatures: bool,
    /// Of `merge`, `squash` and `rebase`.
    pub(crate) forbidden_merge_methods: BTreeSet<String>,
    pub(crate) branches_with_merge_queue: BTreeSet<String>,
    pub(crate) ci: Ci,
    pub(crate) labels: Vec<Label>,
    pub(crate) milestones: Vec<Milestone>,
    /// Oldest first.
    pub(crate) releases: Vec<Release>,
    /// Issues and pull requests, by number.
    pub(crate) issues: BTreeMap<u64, Issue>,
    pub(crate) last_number: u64,
    /// Issues that left: where to, as repository and number, or `None` if deleted.
    pub(crate) departed_issues: BTreeMap<u64, Option<(u64, u64)>>,
}

impl Repository {
    pub(crate) fn is_private(&self) -> bool {
        self.visibility == Visibility::Private
    }
}

impl World {
    pub(crate) fn repo(&self, id: u64) -> &Repository {
        self.repositories.get(&id).expect("the repository has not been deleted")
    }

    pub(crate) fn repo_mut(&mut self, id: u64) -> &mut Repository {
        self.repositories.get_mut(&id).expect("the repository has not been deleted")
    }

    pub(crate) fn git(&self, id: u64) -> &Git {
        &self.repo(id).git
    }

    pub(crate) fn full_name(&self, id: u64) -> String {
        let repo = self.repo(id);
        format!("{}/{}", self.login(repo.owner), repo.name)
    }

    /// The repository that has or last had this name.
    pub(crate) fn follow_name(&self, full_name: &str) -> Option<u64> {
        self.names
            .get(&full_name.to_lowercase())
            .copied()
            .filter(|id| self.repositories.contains_key(id))
    }

    /// The repository that has this name now.
    pub(crate) fn find_repository(&self, full_name: &str) -> Option<u64> {
        self.follow_name(full_name).filter(|&id| self.full_name(id).eq_ignore_ascii_case(full_name))
    }

    pub(crate) fn add_repository(&mut self, owner: u64, name: &str, visibility: Visibility) -> u64 {
        let id = self.next_id();
        let repository = Repository {
            id,
            visibility,
            default_branch: "main".into(),
            created_at: self.now(),
            git: Git::at(self.folder.path().join(format!("{id}.git"))),
            ..Repository::default()
        };
        self.repositories.insert(id, repository);
        self.name_repository(id, owner, name);
        if let Some(installation) = self.installation_covering(id) {
            self.announce_repositories(installation.id, &[id], &[]);
        }
        id
    }

    pub(crate) fn fork(&mut self, source: u64, owner: u64, name: &str) -> u64 {
        let id = self.add_repository(owner, name, self.repo(source).visibility);
        let default_branch = self.git(id).clone_from_path(self.git(source).path());
        let fork = self.repo_mut(id);
        (fork.parent, fork.default_branch) = (Some(source), default_branch);
        id
    }

    /// The repository of `owner` among this one, its parent and its forks.
    pub(crate) fn relative_owned_by(&self, repo: u64, owner: &str) -> Option<u64> {
        let (owner, parent) = (self.find_account(owner)?, self.repo(repo).parent);
        let relatives = self
            .repositories
            .values()
            .filter(|other| other.parent == Some(repo) || parent == Some(other.id));
        [self.repo(repo)]
            .into_iter()
            .chain(relatives)
            .find(|other| other.owner == owner)
            .map(|other| other.id)
    }

    pub(crate) fn name_repository(&mut self, id: u64, owner: u64, name: &str) {
        let full_name = format!("{}/{name}", self.login(owner));
        let holder = self.find_repository(&full_name);
        assert!(holder.is_none_or(|holder| holder == id), "{full_name} exists already");
        self.names.insert(full_name.to_lowercase(), id);
        let repo = self.repo_mut(id);
        (repo.owner, repo.name) = (owner, name.into());
    }

    /// Organizations here give their members no rights of their own.
    pub(crate) fn role(&self, user: u64, repo: u64) -> Option<Role> {
        let repo = self.repo(repo);
        if self.accounts[&repo.owner].is_owned_by(user) {
            return Some(Role::Admin);
        }
        repo.collaborators.get(&user).copied()
    }

    /// The people who have a role in a repository.
    pub(crate) fn assignable(&self, repo: u64) -> impl Iterator<Item = u64> {
        let users = self.accounts.values().filter(|account| account.kind == AccountKind::User);
        users.map(|user| user.id).filter(move |&user| self.role(user, repo).is_some())
    }

    pub(crate) fn association(&self, user: u64, repo: u64) -> &'static str {
        let repo = self.repo(repo);
        let has_contributed =
            || repo.pulls().any(|(issue, pull)| issue.author == user && pull.merge.is_some());
        if repo.owner == user {
            "OWNER"
        } else if self.accounts[&repo.owner].includes(user)
            && !self.quirks.hides_member(repo.owner, user)
        {
            "MEMBER"
        } else if repo.collaborators.contains_key(&user) {
            "COLLABORATOR"
        } else if has_contributed() {
            "CONTRIBUTOR"
        } else {
            "NONE"
        }
    }
}
