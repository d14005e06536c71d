//! Answering and resolving review threads.

use std::num::NonZeroU64;

use novo_grants::{
    Permission::{Contents, PullRequests},
    RepositoryId,
};
use serde::de::IgnoredAny;

use super::{
    comments::{self, Comment},
    pulls,
    threads::{GetReviewThreads, unreadable},
};
use crate::github::{arguments::require_text, paging::items, prelude::*};

const LOCATE: &str = "query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread {
  isResolved path line repository { databaseId } pullRequest { number url }
  comments(first: 1) { nodes { fullDatabaseId body } }
} } }";

const RESOLVE: &str = "mutation($id: ID!) {
  payload: resolveReviewThread(input: {threadId: $id}) { thread { isResolved } }
}";

const MAX_ID_BYTES: usize = 200;
/// How much of a thread's first comment an approver is shown.
const MAX_PREVIEW_BYTES: usize = 2000;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<ResolveThread, _>(), Entry::write::<ReplyToReviewComment, _>()]
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Located {
    is_resolved: bool,
    path: String,
    line: Option<u64>,
    repository: Identified,
    pull_request: Host,
    comments: Opening,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identified {
    database_id: RepositoryId,
}

/// The pull request that a thread is on.
#[derive(Serialize, Deserialize)]
struct Host {
    number: NonZeroU64,
    url: String,
}

#[derive(Deserialize)]
struct Opening {
    nodes: [FirstComment; 1],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FirstComment {
    /// Digits, as a string.
    full_database_id: String,
    body: String,
}

impl Located {
    /// A thread's id is global, and a token reads every public repository, so its place is checked.
    async fn find(github: &Github, id: &str) -> Result<Self, ToolError> {
        let unknown = || {
            let message = format!("not a review thread. Take one from {}", GetReviewThreads::NAME);
            ToolError::invalid_input("threadId", message)
        };
        if id.len() > MAX_ID_BYTES {
            return Err(unknown());
        }
        let thread: Self =
            github.query(LOCATE, json!({"id": id}), "/node").await?.ok_or_else(unknown)?;
        if thread.repository.database_id != github.target.id {
            let message = format!(
                "that thread is not in {}. Name its repository, if it is granted",
                github.name()
            );
            return Err(ToolError::new(ErrorCode::RepositoryNotGranted, message));
        }
        Ok(thread)
    }

    fn planned(self, github: &Github, verb: &str, request: WriteRequest) -> Planned<Host> {
        let (number, [first]) = (self.pull_request.number, &self.comments.nodes);
        let summary = format!("{verb} a review thread on {}#{number}", github.name());
        Planned::new(summary, request, self.pull_request)
            .on_pull_request(github, number)
            .routine(Routine::Branch)
            .noting("path", self.path)
            .noting("line", self.line)
            .noting("comment", &first.body[..first.body.floor_char_boundary(MAX_PREVIEW_BYTES)])
            .verified_by::<GetReviewThreads>(json!({"number": number}))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResolveThread {
    thread_id: String,
}

impl Tool for ResolveThread {
    const NAME: &str = "github_resolve_review_thread";
    const DESCRIPTION: &str = "Mark a review thread as resolved, once its point is dealt with.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests).and_write(Contents);
}

impl ResolveThread {
    fn resolved(&self, github: &Github, Host { number, url }: &Host) -> Reply {
        let output = json!({"threadId": self.thread_id, "number": number, "isResolved": true});
        github.written(format_args!("Resolved the thread on #{number}"), url, output)
    }
}

impl WriteTool for ResolveThread {
    type Facts = Host;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Host>, ToolError> {
        let request = WriteRequest::graphql(RESOLVE, &json!({"id": self.thread_id}));
        Ok(Located::find(github, &self.thread_id).await?.planned(github, "Resolve", request))
    }

    fn reply(&self, github: &Github, host: &Host, response: &Response) -> Receipt {
        response.payload().map(|IgnoredAny| self.resolved(github, host))
    }

    async fn prove(&self, github: &Github, host: &Host, _: Timestamp) -> Proof {
        let thread = Located::find(github, &self.thread_id).await?;
        Ok(Finding::of_state(thread.is_resolved, || self.resolved(github, host)))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ReplyToReviewComment {
    thread_id: String,
    body: String,
}

impl Tool for ReplyToReviewComment {
    const NAME: &str = "github_reply_to_review_comment";
    const DESCRIPTION: &str = "Answer in a review thread, in Markdown.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests);
    const OFFER: Offer = Offer::Extended;
}

#[derive(Serialize, Deserialize)]
struct Answered {
    number: NonZeroU64,
    /// The thread's first comment.
    comment: u64,
}

impl WriteTool for ReplyToReviewComment {
    type Facts = Answered;

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<Answered>, ToolError> {
        require_text("body", &self.body)?;
        let thread = Located::find(github, &self.thread_id).await?;
        github.check_may_speak(pulls::route(github, thread.pull_request.number).get()).await?;
        let comment =
            thread.comments.nodes[0].full_database_id.parse::<u64>().map_err(|_| unreadable())?;
        let route = pulls::route(github, thread.pull_request.number).at("comments").id(comment);
        let request = route.at("replies").send(Method::Post, &json!({"body": self.body}));
        let planned = thread.planned(github, "Reply in", request).creating();
        Ok(planned.map_facts(|Host { number, .. }| Answered { number, comment }))
    }

    fn reply(&self, github: &Github, _: &Answered, response: &Response) -> Receipt {
        Ok(response.json::<Comment<'_>>()?.posted(github))
    }

    async fn prove(&self, github: &Github, answered: &Answered, sent: Timestamp) -> Proof {
        let list = pulls::route(github, answered.number).at("comments").get();
        let (pages, marker) = github.changed_since(list, sent).await?;
        let mut replies = items::<Comment<'_>>(&pages)?;
        replies.retain(|comment| comment.in_reply_to_id == Some(answered.comment));
        Ok(comments::find_sent(&replies, &marker, &self.body, |each| each.posted(github)))
    }
}
