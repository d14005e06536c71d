//! Finding an object by its global id, in any repository that the caller can see.

use serde_json::Value;

use crate::{
    graphql::{Failure, Resolved, Resolver},
    shapes::{git_node_id, node_id},
    world::{Issue, Repository},
};

impl Resolver<'_> {
    pub(in crate::graphql) fn node(&self, id: &str) -> Resolved {
        let is = |prefix, own| node_id(prefix, own) == id;
        if let Some(&account) = self.world.accounts.keys().find(|&&account| is("U", account)) {
            return Ok(self.account(account));
        }
        for repo in self.visible_repositories() {
            if let Some(name) = id.strip_prefix(&git_node_id("C", repo.id, "")) {
                let name = hex::decode(name).unwrap_or_default();
                return self.commit_named(repo.id, &String::from_utf8_lossy(&name));
            }
            if let Some((permission, node)) = self.node_in_repository(repo, id) {
                self.require(repo.id, permission)?;
                return Ok(node);
            }
        }
        Err(Failure::not_found(&format!("a node with the global id of '{id}'")))
    }

    /// The node, with the permission that reading it needs.
    fn node_in_repository(&self, repo: &Repository, id: &str) -> Option<(&'static str, Value)> {
        let is = |prefix, own| node_id(prefix, own) == id;
        let either = "issues:read;pull_requests:read";
        if is("R", repo.id) {
            Some(("metadata:read", self.repository(repo.id)))
        } else if let Some(label) = repo.labels.iter().find(|label| is("LA", label.id)) {
            Some((either, self.label(repo.id, label)))
        } else if let Some(found) = repo.milestones.iter().find(|found| is("MI", found.id)) {
            Some((either, self.milestone(repo.id, found)))
        } else if let Some(found) = self.releases(repo.id).find(|found| is("RE", found.id)) {
            Some(("contents:read", self.release(repo.id, found)))
        } else {
            let mut issues = repo.issues.values();
            issues.find_map(|issue| Some((issue.read_permission(), self.node_in_issue(issue, id)?)))
        }
    }

    fn node_in_issue(&self, issue: &Issue, id: &str) -> Option<Value> {
        let is = |prefix, own| node_id(prefix, own) == id;
        if issue.node_id() == id {
            return Some(self.issue(issue));
        }
        if let Some(comment) = issue.comments.iter().find(|comment| is("IC", comment.id)) {
            return Some(self.issue_comment(issue, comment));
        }
        let pull = issue.pull.as_ref()?;
        if let Some(review) = self.reviews(pull).find(|review| is("PRR", review.summary.id)) {
            return Some(self.review(issue, pull, review));
        }
        pull.threads.iter().find_map(|thread| {
            if thread.node_id == id {
                return Some(self.thread(issue, thread));
            }
            let (_, comment) = thread.comments.iter().find(|(_, found)| is("PRRC", found.id))?;
            Some(self.review_comment(issue, thread, comment))
        })
    }
}
