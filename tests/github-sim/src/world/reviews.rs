//! Reviews and their threads.

use super::{Comment, World};
use crate::shapes::node_id;

pub(crate) struct Review {
    /// Holds the review's id, author, body and time.
    pub(crate) summary: Comment,
    pub(crate) state: String,
    pub(crate) commit: String,
}

/// Where in a diff a thread is.
pub(crate) struct Anchor {
    pub(crate) path: String,
    pub(crate) line: u64,
    pub(crate) start_line: Option<u64>,
    pub(crate) side: &'static str,
    pub(crate) commit: String,
    pub(crate) hunk: String,
}

pub(crate) struct Thread {
    pub(crate) node_id: String,
    pub(crate) anchor: Anchor,
    pub(crate) resolved_by: Option<u64>,
    /// Each with the id of its review. Never empty.
    pub(crate) comments: Vec<(u64, Comment)>,
}

impl World {
    pub(crate) fn review(
        &mut self,
        repo: u64,
        number: u64,
        author: u64,
        state: &str,
        body: &str,
        commit: &str,
    ) -> u64 {
        let summary = self.new_comment(author, body);
        let id = summary.id;
        let pull = self.touch_pull(repo, number);
        pull.reviews.push(Review { summary, state: state.into(), commit: commit.into() });
        pull.requested_reviewers.retain(|&reviewer| reviewer != author || state == "PENDING");
        id
    }

    pub(crate) fn start_thread(
        &mut self,
        repo: u64,
        number: u64,
        review: u64,
        author: u64,
        anchor: Anchor,
        body: &str,
    ) {
        let comments = vec![(review, self.new_comment(author, body))];
        let thread = Thread {
            node_id: node_id("PRRT", self.next_id()),
            anchor,
            resolved_by: None,
            comments,
        };
        self.touch_pull(repo, number).threads.push(thread);
    }

    /// Replies to the comment that starts a thread. GitHub wraps a reply in an empty review.
    pub(crate) fn reply(
        &mut self,
        repo: u64,
        number: u64,
        first: u64,
        author: u64,
        body: &str,
    ) -> Option<u64> {
        let pull = self.pull_at(repo, number);
        let index = pull.threads.iter().position(|thread| thread.comments[0].1.id == first)?;
        let review = self.review(repo, number, author, "COMMENTED", "", &pull.head_sha.clone());
        let comment = self.new_comment(author, body);
        let id = comment.id;
        self.touch_pull(repo, number).threads[index].comments.push((review, comment));
        Some(id)
    }

    /// Whether the thread's file has changed since the thread began.
    pub(crate) fn is_outdated(&self, repo: u64, number: u64, thread: &Thread) -> bool {
        let (Anchor { commit, path, .. }, head) =
            (&thread.anchor, &self.pull_at(repo, number).head_sha);
        let blob_at = |commit| self.git(repo).entry(commit, path).map(|entry| entry.sha);
        commit != head && blob_at(commit) != blob_at(head)
    }
}
