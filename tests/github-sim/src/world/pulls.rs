//! Pull requests, and keeping their heads in step with git.

use super::{Issue, Repository, Review, Thread, World};
use crate::git::{Change, File, Signature};

#[derive(Default)]
pub(crate) struct Pull {
    pub(crate) id: u64,
    pub(crate) head_repo: u64,
    pub(crate) head_owner: u64,
    pub(crate) head: String,
    pub(crate) head_sha: String,
    pub(crate) base: String,
    pub(crate) base_sha: String,
    pub(crate) draft: bool,
    /// The commit that merged it.
    pub(crate) merge: Option<String>,
    pub(crate) requested_reviewers: Vec<u64>,
    pub(crate) reviews: Vec<Review>,
    pub(crate) threads: Vec<Thread>,
}

pub(crate) struct NewPull<'a> {
    pub(crate) author: u64,
    pub(crate) title: &'a str,
    pub(crate) body: Option<&'a str>,
    pub(crate) head_repo: u64,
    pub(crate) head: &'a str,
    pub(crate) base: &'a str,
    pub(crate) draft: bool,
}

impl Pull {
    /// A pending review shows only to its author.
    pub(crate) fn reviews_for(&self, viewer: u64) -> impl Iterator<Item = &Review> {
        let reviews = self.reviews.iter();
        reviews.filter(move |review| review.state != "PENDING" || review.summary.author == viewer)
    }

    pub(crate) fn merge_state(&self, mergeable: Option<bool>) -> &'static str {
        match mergeable {
            None => "unknown",
            Some(false) => "dirty",
            Some(true) if self.draft => "draft",
            Some(true) => "clean",
        }
    }
}

impl Repository {
    pub(crate) fn pulls(&self) -> impl Iterator<Item = (&Issue, &Pull)> {
        self.issues.values().filter_map(|issue| Some((issue, issue.pull.as_ref()?)))
    }
}

impl World {
    pub(crate) fn pull_at(&self, repo: u64, number: u64) -> &Pull {
        self.issue_at(repo, number).pull.as_ref().expect("the number is a pull request's")
    }

    pub(crate) fn touch_pull(&mut self, repo: u64, number: u64) -> &mut Pull {
        self.touch_issue(repo, number).pull.as_mut().expect("the number is a pull request's")
    }

    pub(crate) fn open_pull(&mut self, repo: u64, new: &NewPull) -> u64 {
        let number = self.open_issue(repo, new.author, new.title, new.body);
        let pull = Pull {
            id: self.next_id(),
            head_repo: new.head_repo,
            head_owner: self.repo(new.head_repo).owner,
            head: new.head.into(),
            base: new.base.into(),
            draft: new.draft,
            ..Pull::default()
        };
        self.touch_issue(repo, number).pull = Some(pull);
        self.follow_branches(repo, number);
        number
    }

    /// Moves a pull request with its branches, and closes it if one of them is gone.
    pub(crate) fn follow_branches(&mut self, repo: u64, number: u64) {
        let (git, pull) = (self.git(repo), self.pull_at(repo, number));
        let head_git = self.repositories.get(&pull.head_repo).map(|head_repo| &head_repo.git);
        let head = head_git.and_then(|head_git| Some((head_git, head_git.branch(&pull.head)?)));
        let (Some((head_git, head_sha)), Some(base_sha)) = (head, git.branch(&pull.base)) else {
            let owner = pull.head_owner;
            return self.close_issue(repo, number, owner, None);
        };
        if head_sha != pull.head_sha {
            git.borrow_commit(head_git, &head_sha);
            git.set_ref(&format!("refs/pull/{number}/head"), &head_sha);
        }
        if (&head_sha, &base_sha) != (&pull.head_sha, &pull.base_sha) {
            let pull = self.touch_pull(repo, number);
            (pull.head_sha, pull.base_sha) = (head_sha, base_sha);
        }
    }

    /// What a pull request changes, up to `head`.
    pub(crate) fn pull_changes(&self, repo: u64, pull: &Pull, head: &str) -> Vec<Change> {
        let git = self.git(repo);
        git.changes(git.merge_base(&pull.base_sha, head).as_deref(), head)
    }

    /// `None` once it is closed.
    pub(crate) fn is_mergeable(&self, issue: &Issue, pull: &Pull) -> Option<bool> {
        let merge = || self.git(issue.repo).merge_trees(&[&pull.base_sha, &pull.head_sha]);
        issue.closed.is_none().then(|| merge().is_some())
    }

    /// Returns the base branch's new commit, or `None` if there is a conflict.
    pub(crate) fn merge_pull(
        &mut self,
        repo: u64,
        number: u64,
        actor: u64,
        method: &str,
        message: &str,
    ) -> Option<String> {
        let (git, pull, merger) =
            (self.git(repo), self.pull_at(repo, number), self.signature(actor));
        let (base, head) = (pull.base_sha.as_str(), pull.head_sha.as_str());
        let sha = match method {
            "rebase" => git.rebase(base, head, &merger)?,
            "squash" => git.commit_tree(
                &git.merge_trees(&[base, head])?,
                &[base],
                &merger,
                &merger,
                message,
            ),
            _ => git.commit_tree(
                &git.merge_trees(&[base, head])?,
                &[base, head],
                &merger,
                &merger,
                message,
            ),
        };
        let branch = pull.base.clone();
        git.set_ref(&format!("refs/heads/{branch}"), &sha);
        self.signed_commits.insert(sha.clone());
        self.touch_pull(repo, number).merge = Some(sha.clone());
        self.record_event(repo, number, actor, "merged", serde_json::json!({"commit_id": sha}));
        self.close_issue(repo, number, actor, None);
        self.branch_moved(repo, &branch);
        Some(sha)
    }

    /// Every change of a branch ends here.
    pub(crate) fn branch_moved(&mut self, repo: u64, branch: &str) {
        let affected: Vec<_> = self
            .repositories
            .values()
            .flat_map(Repository::pulls)
            .filter(|(issue, pull)| {
                let is_head = pull.head_repo == repo && pull.head == branch;
                issue.closed.is_none() && (is_head || (issue.repo == repo && pull.base == branch))
            })
            .map(|(issue, _)| (issue.repo, issue.number))
            .collect();
        for (repo, number) in affected {
            self.follow_branches(repo, number);
        }
    }

    pub(crate) fn signature(&self, account: u64) -> Signature {
        let name = self.login(account).to_owned();
        Signature {
            email: format!("{account}+{name}@users.noreply.github.com"),
            name,
            time: self.now(),
        }
    }

    /// Commits to a branch. A new branch starts from the default one, if that exists.
    pub(crate) fn commit(
        &mut self,
        repo: u64,
        branch: &str,
        author: u64,
        message: &str,
        files: &[(String, File)],
    ) -> String {
        let git = self.git(repo);
        let parent = git.branch(branch).or_else(|| git.branch(&self.repo(repo).default_branch));
        let sha = git.commit(branch, parent.as_deref(), &self.signature(author), message, files);
        self.branch_moved(repo, branch);
        sha
    }
}
