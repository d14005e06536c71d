//! Pull requests.

use serde_json::{Value, json};

use super::{merge, node_id, time};
use crate::world::{Issue, Pull, World};

impl World {
    pub(crate) fn pull_url(&self, issue: &Issue) -> String {
        format!("{}/pulls/{}", self.api_url(issue.repo), issue.number)
    }

    /// The `pull_request` field of an issue.
    pub(super) fn pull_stub_json(&self, issue: &Issue, pull: &Pull) -> Value {
        let html_url = self.issue_html_url(issue);
        json!({
            "url": self.pull_url(issue),
            "html_url": html_url,
            "diff_url": format!("{html_url}.diff"),
            "patch_url": format!("{html_url}.patch"),
            "merged_at": pull.merge.as_ref().and(issue.closed).map(|(at, _)| time(at)),
        })
    }

    fn side_json(&self, repo: u64, owner: u64, branch: &str, sha: &str) -> Value {
        json!({
            "label": format!("{}:{branch}", self.login(owner)),
            "ref": branch,
            "sha": sha,
            "user": self.user_json(owner),
            "repo": self.repositories.contains_key(&repo).then(|| self.repository_json(repo)),
        })
    }

    /// A pull request as lists show it.
    pub(crate) fn pull_json(&self, issue: &Issue, pull: &Pull) -> Value {
        let (url, repo_url) = (self.pull_url(issue), self.api_url(issue.repo));
        let details = json!({
            "id": pull.id,
            "node_id": node_id("PR", pull.id),
            "issue_url": self.issue_url(issue),
            "commits_url": format!("{url}/commits"),
            "review_comments_url": format!("{url}/comments"),
            "review_comment_url": format!("{repo_url}/pulls/comments{{/number}}"),
            "statuses_url": format!("{repo_url}/statuses/{}", pull.head_sha),
            "draft": pull.draft,
            "head": self.side_json(pull.head_repo, pull.head_owner, &pull.head, &pull.head_sha),
            "base": self.side_json(issue.repo, self.repo(issue.repo).owner, &pull.base, &pull.base_sha),
            // Until the merge this names a trial commit, which proves nothing.
            "merge_commit_sha": pull.merge.clone().unwrap_or_else(|| pull.head_sha.chars().rev().collect()),
            "auto_merge": null,
            "requested_reviewers": self.users_json(&pull.requested_reviewers),
            "requested_teams": [],
        });
        let mut json =
            merge(merge(details, self.pull_stub_json(issue, pull)), self.conversation_json(issue));
        json["_links"] = json!({"self": {"href": url}});
        for link in [
            "html",
            "issue",
            "comments",
            "review_comments",
            "review_comment",
            "commits",
            "statuses",
        ] {
            json["_links"][link] = json!({"href": json[format!("{link}_url")]});
        }
        json
    }

    /// A pull request as it is shown alone, with what git has to work out.
    pub(crate) fn full_pull_json(&self, repo: u64, number: u64) -> Value {
        let (issue, pull, git) =
            (self.issue_at(repo, number), self.pull_at(repo, number), self.git(repo));
        let changes = self.pull_changes(repo, pull, &pull.head_sha);
        let count = |sign| changes.iter().map(|change| change.count(sign)).sum::<usize>();
        let mergeable = self.is_mergeable(issue, pull);
        let details = json!({
            "merged": pull.merge.is_some(),
            "merged_by": pull.merge.as_ref().and(issue.closed).map(|(_, by)| self.user_json(by)),
            "mergeable": mergeable,
            "rebaseable": mergeable,
            "mergeable_state": pull.merge_state(mergeable),
            "maintainer_can_modify": false,
            "comments": issue.comments.len(),
            "review_comments": pull.threads.iter().map(|thread| thread.comments.len()).sum::<usize>(),
            "commits": git.between(&pull.base_sha, &pull.head_sha).len(),
            "additions": count('+'),
            "deletions": count('-'),
            "changed_files": changes.len(),
        });
        merge(self.pull_json(issue, pull), details)
    }
}
