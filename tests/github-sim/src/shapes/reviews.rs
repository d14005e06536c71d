//! Reviews and review comments.

use serde_json::{Value, json};

use super::{merge, node_id, time, with_all};
use crate::world::{Comment, Issue, Review, Thread, World};

impl World {
    fn review_links_json(&self, issue: &Issue, fragment: &str) -> Value {
        let (html_url, pull_url) =
            (format!("{}#{fragment}", self.issue_html_url(issue)), self.pull_url(issue));
        json!({
            "html_url": html_url,
            "pull_request_url": pull_url,
            "_links": {"html": {"href": html_url}, "pull_request": {"href": pull_url}},
        })
    }

    pub(crate) fn review_json(&self, issue: &Issue, review: &Review) -> Value {
        let Comment { id, author, body, created_at } = &review.summary;
        let mut json = json!({
            "id": id,
            "node_id": node_id("PRR", *id),
            "user": self.user_json(*author),
            "author_association": self.association(*author, issue.repo),
            "body": body,
            "state": review.state,
            "commit_id": review.commit,
        });
        if review.state != "PENDING" {
            json["submitted_at"] = time(*created_at).into();
        }
        merge(json, self.review_links_json(issue, &format!("pullrequestreview-{id}")))
    }

    pub(crate) fn review_comment_json(
        &self,
        issue: &Issue,
        thread: &Thread,
        (review, comment): &(u64, Comment),
    ) -> Value {
        let (anchor, first) = (&thread.anchor, thread.comments[0].1.id);
        let url = format!("{}/pulls/comments/{}", self.api_url(issue.repo), comment.id);
        let core =
            self.comment_core_json("PRRC", comment, self.association(comment.author, issue.repo));
        let details = json!({"url": url, "pull_request_review_id": review, "path": anchor.path, "diff_hunk": anchor.hunk, "side": anchor.side});
        let json = merge(
            merge(core, details),
            self.review_links_json(issue, &format!("discussion_r{}", comment.id)),
        );
        let json = with_all(json, "commit_id original_commit_id", anchor.commit.as_str());
        let json = with_all(json, "start_line original_start_line", anchor.start_line);
        let mut json = with_all(json, "line original_line", anchor.line);
        json["_links"]["self"] = json!({"href": url});
        if comment.id != first {
            json["in_reply_to_id"] = first.into();
        }
        json
    }
}
