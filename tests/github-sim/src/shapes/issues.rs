//! Issues, comments and labels.

use serde_json::{Value, json};

use super::{merge, node_id, time, with_all, with_urls};
use crate::{
    http::encode_segment,
    world::{Comment, Issue, Label, World},
};

impl Issue {
    /// A pull request has one global id, also where it is shown as an issue.
    pub(crate) fn node_id(&self) -> String {
        self.pull.as_ref().map_or_else(|| node_id("I", self.id), |pull| node_id("PR", pull.id))
    }
}

impl World {
    pub(crate) fn issue_url(&self, issue: &Issue) -> String {
        format!("{}/issues/{}", self.api_url(issue.repo), issue.number)
    }

    pub(crate) fn issue_html_url(&self, issue: &Issue) -> String {
        let kind = if issue.pull.is_some() { "pull" } else { "issues" };
        format!("{}/{kind}/{}", self.html_url(issue.repo), issue.number)
    }

    pub(crate) fn label_json(&self, repo: u64, label: &Label) -> Value {
        json!({
            "id": label.id,
            "node_id": node_id("LA", label.id),
            "url": format!("{}/labels/{}", self.api_url(repo), encode_segment(&label.name)),
            "name": label.name,
            "color": label.color,
            "default": false,
            "description": label.description.as_deref().unwrap_or_default(),
            "archived_at": null,
            "archived_by": null,
        })
    }

    pub(crate) fn labels_json(&self, issue: &Issue) -> Value {
        issue.labels.iter().map(|label| self.label_json(issue.repo, label)).collect()
    }

    /// The fields that an issue and a pull request share.
    pub(super) fn conversation_json(&self, issue: &Issue) -> Value {
        json!({
            "number": issue.number,
            "html_url": self.issue_html_url(issue),
            "comments_url": format!("{}/comments", self.issue_url(issue)),
            "title": issue.title,
            "body": issue.body,
            "user": self.user_json(issue.author),
            "author_association": self.association(issue.author, issue.repo),
            "labels": self.labels_json(issue),
            "state": issue.state(),
            "locked": issue.is_locked,
            "active_lock_reason": null,
            "assignee": issue.assignees.first().map(|&assignee| self.user_json(assignee)),
            "assignees": self.users_json(&issue.assignees),
            "milestone": self.milestone_of(issue).map(|found| self.milestone_json(issue.repo, found)),
            "created_at": time(issue.created_at),
            "updated_at": time(issue.updated_at),
            "closed_at": issue.closed.map(|(at, _)| time(at)),
        })
    }

    pub(crate) fn issue_json(&self, issue: &Issue) -> Value {
        let url = self.issue_url(issue);
        let details = json!({
            "id": issue.id,
            "node_id": issue.node_id(),
            "url": url,
            "repository_url": self.api_url(issue.repo),
            "comments": issue.comments.len(),
            "state_reason": issue.state_reason,
            "closed_by": issue.closed.map(|(_, by)| self.user_json(by)),
            "performed_via_github_app": self.via_app_json(issue.author),
        });
        let mut json = with_urls(
            merge(details, self.conversation_json(issue)),
            &url,
            "labels=labels{/name} events timeline",
        );
        if let Some(pull) = &issue.pull {
            json["draft"] = pull.draft.into();
            json["pull_request"] = self.pull_stub_json(issue, pull);
        }
        json
    }

    /// The fields that every kind of comment has.
    pub(crate) fn comment_core_json(
        &self,
        prefix: &str,
        comment: &Comment,
        association: &str,
    ) -> Value {
        let json = json!({
            "id": comment.id,
            "node_id": node_id(prefix, comment.id),
            "user": self.user_json(comment.author),
            "author_association": association,
            "body": comment.body,
        });
        with_all(json, "created_at updated_at", time(comment.created_at))
    }

    pub(crate) fn comment_json(&self, issue: &Issue, comment: &Comment) -> Value {
        let details = json!({
            "url": format!("{}/issues/comments/{}", self.api_url(issue.repo), comment.id),
            "html_url": format!("{}#issuecomment-{}", self.issue_html_url(issue), comment.id),
            "issue_url": self.issue_url(issue),
            "performed_via_github_app": self.via_app_json(comment.author),
        });
        merge(
            self.comment_core_json("IC", comment, self.association(comment.author, issue.repo)),
            details,
        )
    }
}
