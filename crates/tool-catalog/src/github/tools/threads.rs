//! Review threads: the conversations on lines of a diff.

use std::{fmt::Display, num::NonZeroU64};

use futures_util::future::try_join_all;
use novo_grants::Permission::PullRequests;
use serde::de::DeserializeOwned;

use crate::github::{
    context::MAX_PARALLEL_READS,
    paging::{MAX_PAGES, Position, Window, too_many_items},
    prelude::*,
    wire::{author, merged, or_blank},
};

macro_rules! with_comments {
    ($query:literal) => {
        concat!(
            $query,
            " fragment Comments on PullRequestReviewCommentConnection {
              pageInfo { hasNextPage endCursor }
              nodes { author { login } authorAssociation createdAt url body }
            }"
        )
    };
}

const THREADS: &str = with_comments!(
    "query($owner: String!, $name: String!, $number: Int!, $after: String) {
      repository(owner: $owner, name: $name) { databaseId pullRequest(number: $number) {
        reviewThreads(first: 100, after: $after) {
          pageInfo { hasNextPage endCursor }
          nodes {
            threadId: id isResolved isOutdated path line originalLine
            comments(first: 50) { ...Comments }
          }
        }
      } }
    }"
);

const MORE_COMMENTS: &str = with_comments!(
    "query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread {
      comments(first: 100, after: $after) { ...Comments }
    } } }"
);

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<GetReviewThreads, _>()]
}

pub(super) fn unreadable() -> GithubError {
    GithubError::Unavailable("its list of review threads was unreadable".into())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection<T> {
    page_info: PageInfo,
    nodes: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T: DeserializeOwned> Connection<T> {
    /// Adds the pages that follow, which `document` reads given `$after`.
    async fn complete(
        &mut self,
        github: &Github,
        document: &'static str,
        mut variables: Value,
        pointer: &str,
    ) -> Result<(), ToolError> {
        for _ in 0..MAX_PAGES {
            if !self.page_info.has_next_page {
                return Ok(());
            }
            variables["after"] = json!(self.page_info.end_cursor);
            let page: Option<Self> = github.query(document, variables.clone(), pointer).await?;
            let page = page.ok_or_else(unreadable)?;
            self.nodes.extend(page.nodes);
            self.page_info = page.page_info;
        }
        Err(too_many_items())
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    #[serde(rename = "threadId")]
    id: String,
    is_resolved: bool,
    is_outdated: bool,
    path: String,
    line: Option<u64>,
    original_line: Option<u64>,
    #[serde(skip_serializing)]
    comments: Connection<ThreadComment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadComment {
    author: Option<Actor>,
    author_association: String,
    created_at: String,
    url: String,
    body: String,
}

#[derive(Deserialize)]
struct Actor {
    login: String,
}

/// A comment, with the facts of its thread.
struct Remark<'a> {
    thread: &'a Thread,
    comment: &'a ThreadComment,
    is_first: bool,
}

impl Remark<'_> {
    fn login(&self) -> &str {
        self.comment.author.as_ref().map_or("ghost", |author| &author.login)
    }
}

impl Serialize for Remark<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ThreadComment { author_association, created_at, url, .. } = self.comment;
        let comment = json!({
            "author": self.login(),
            "authorAssociation": author_association,
            "createdAt": created_at,
            "url": url,
        });
        merged(self.thread, comment).serialize(serializer)
    }
}

impl Passage for Remark<'_> {
    fn source(&self) -> impl Display {
        let Thread { id, is_resolved, .. } = self.thread;
        let author = author(self.login(), &self.comment.author_association);
        let role = match (self.is_first, is_resolved) {
            (true, true) => "resolved",
            (true, false) => "unresolved",
            (false, _) => "reply in",
        };
        format!("{role} threadId {id} by {author}, {}", self.comment.created_at)
    }

    fn write_heading(&self, fence: &mut Fence<'_>) {
        let Thread { path, line, original_line, is_outdated, .. } = self.thread;
        if self.is_first {
            let place = format_args!("{path}:{}", or_blank(line.or(*original_line)));
            fence.field(if *is_outdated { "outdated, was on" } else { "on" }, place);
        }
    }

    fn text(&self) -> &str {
        &self.comment.body
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetReviewThreads {
    number: NonZeroU64,
    #[serde(default)]
    unresolved: bool,
    cursor: Option<Position>,
}

impl Tool for GetReviewThreads {
    const NAME: &str = "github_get_pull_request_review_threads";
    const DESCRIPTION: &str = "Read the comments on lines of a pull request, with each threadId.";
    const PERMISSIONS: Permissions = Permissions::read(PullRequests);
    const SHOWS_AUTHORS: bool = true;
    const IS_READ_IN_PIECES: bool = true;
}

impl ReadTool for GetReviewThreads {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let name = github.name();
        let variables = json!({"owner": name.owner(), "name": name.name(), "number": self.number});
        let page_info = PageInfo { has_next_page: true, end_cursor: None };
        let mut threads = Connection::<Thread> { page_info, nodes: Vec::new() };
        threads
            .complete(github, THREADS, variables, "/repository/pullRequest/reviewThreads")
            .await?;
        let mut long: Vec<_> =
            threads.nodes.iter_mut().filter(|each| each.comments.page_info.has_next_page).collect();
        for batch in long.chunks_mut(MAX_PARALLEL_READS) {
            try_join_all(batch.iter_mut().map(|Thread { id, comments, .. }| {
                comments.complete(github, MORE_COMMENTS, json!({"id": id}), "/node/comments")
            }))
            .await?;
        }

        let remarks = threads.nodes.iter().flat_map(|thread| {
            let comments = thread.comments.nodes.iter().enumerate();
            comments.map(move |(index, comment)| Remark { thread, comment, is_first: index == 0 })
        });
        let remarks: Vec<_> = remarks.collect();
        let total = threads.nodes.len();
        let unresolved = threads.nodes.iter().filter(|thread| !thread.is_resolved).count();
        let mut text = github.text();
        text.line(format_args!("{total} threads, {unresolved} unresolved."));
        let is_shown = |remark: &Remark<'_>| !(self.unresolved && remark.thread.is_resolved);
        let listed = Window::whole(self.cursor).passages_where(&mut text, &remarks, is_shown)?;
        Ok(text.reply(&merged(json!({"threads": total, "unresolved": unresolved}), listed)))
    }
}
