//! Reviews, their threads and their comments.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::admits;
use crate::{
    graphql::Resolver,
    shapes::{merge, time, with_all},
    world::{Comment, Issue, Pull, Review, Thread},
};

/// In the order in which they decide a pull request.
const VERDICTS: [&str; 2] = ["CHANGES_REQUESTED", "APPROVED"];

/// Each reviewer's last review among those whose state counts.
fn latest(pull: &Pull, counts: impl Fn(&str) -> bool) -> Vec<&Review> {
    let reviews = pull.reviews.iter().filter(|review| counts(&review.state));
    let by_author: BTreeMap<_, _> = reviews.map(|review| (review.summary.author, review)).collect();
    by_author.into_values().collect()
}

impl Resolver<'_> {
    pub(super) fn review_field(
        &self,
        issue: &Issue,
        pull: &Pull,
        field: &str,
        arguments: &Value,
    ) -> Value {
        let review = |review: &Review| self.review(issue, pull, review);
        match field {
            "reviewDecision" => {
                let verdicts = latest(pull, |state| VERDICTS.contains(&state));
                let is_given = |state: &&str| verdicts.iter().any(|review| review.state == *state);
                VERDICTS.into_iter().find(is_given).into()
            }
            "reviewRequests" => (pull.requested_reviewers.iter())
                .map(|&reviewer| json!({"requestedReviewer": self.account(reviewer)}))
                .collect(),
            "reviews" => (self.reviews(pull))
                .filter(|review| admits(&arguments["states"], &review.state))
                .filter(|review| {
                    let login = self.world.login(review.summary.author);
                    arguments["author"].as_str().is_none_or(|author| author == login)
                })
                .map(review)
                .collect(),
            "latestReviews" => {
                latest(pull, |state| state != "PENDING").into_iter().map(review).collect()
            }
            "reviewThreads" => pull.threads.iter().map(|found| self.thread(issue, found)).collect(),
            _ => Value::Null,
        }
    }

    pub(super) fn reviews<'p>(&self, pull: &'p Pull) -> impl Iterator<Item = &'p Review> {
        pull.reviews_for(self.world.actor(self.caller))
    }

    pub(super) fn review(&self, issue: &Issue, pull: &Pull, review: &Review) -> Value {
        let comments = pull.threads.iter().flat_map(|thread| {
            let own = thread.comments.iter().filter(|(id, _)| *id == review.summary.id);
            own.map(move |(_, comment)| self.review_comment(issue, thread, comment))
        });
        let details = json!({
            "__typename": "PullRequestReview",
            "_commit": review.commit,
            "state": review.state,
            "submittedAt": (review.state != "PENDING").then(|| time(review.summary.created_at)),
            "comments": comments.collect::<Value>(),
        });
        merge(self.comment(issue, &review.summary, "PRR", "pullrequestreview-"), details)
    }

    /// The fields that say where a thread, or a comment in it, is.
    fn position(&self, issue: &Issue, thread: &Thread) -> Value {
        let anchor = &thread.anchor;
        let outdated = self.world.is_outdated(issue.repo, issue.number, thread);
        let json = json!({
            "path": anchor.path,
            "line": (!outdated).then_some(anchor.line),
            "startLine": anchor.start_line.filter(|_| !outdated),
            "originalLine": anchor.line,
            "originalStartLine": anchor.start_line,
            "diffSide": anchor.side,
            "diffHunk": anchor.hunk,
            "subjectType": "LINE",
        });
        with_all(json, "isOutdated outdated", outdated)
    }

    pub(super) fn thread(&self, issue: &Issue, thread: &Thread) -> Value {
        let comments =
            thread.comments.iter().map(|(_, comment)| self.review_comment(issue, thread, comment));
        let json = json!({
            "__typename": "PullRequestReviewThread",
            "_repo": issue.repo,
            "_number": issue.number,
            "id": thread.node_id,
            "resolvedBy": thread.resolved_by.map(|account| self.user(account)),
            "comments": comments.collect::<Value>(),
        });
        let json = merge(json, self.position(issue, thread));
        with_all(json, "isResolved isCollapsed", thread.resolved_by.is_some())
    }

    pub(super) fn review_comment(&self, issue: &Issue, thread: &Thread, own: &Comment) -> Value {
        let json =
            merge(self.comment(issue, own, "PRRC", "discussion_r"), self.position(issue, thread));
        merge(json, json!({"__typename": "PullRequestReviewComment"}))
    }
}
