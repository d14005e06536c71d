//! The conversation of an issue or a pull request.

use std::{fmt::Display, num::NonZeroU64};

use futures_util::future::try_join_all;
use novo_grants::{
    Permission::{Issues, PullRequests},
    Permissions,
};
use novo_journal::{Reply, ToolError};
use novo_primitives::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    issues::{self, GetIssue, read_for_either_kind},
    pulls::GetPullRequest,
};
use crate::{
    Fence, Finding, Text,
    github::{
        GithubError, Method, Response, WriteFailure,
        arguments::require_text,
        catalog::{Entry, Offer},
        context::Github,
        declare::{Planned, ReadTool, Tool, WriteTool},
        listing::Passage,
        paging::{Cursor, Paging, items},
        proof::{Likeness, Marker, same_text},
        request::Route,
        wire::{Maybe, Merged, User, author, merged},
    },
};

/// How many comments an issue or a pull request is shown with.
const LATEST: usize = 20;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::write::<PostComment<false>, _>(),
        Entry::write::<PostComment<true>, _>(),
        Entry::read::<ListIssueComments, _>(),
    ]
}

/// A comment on an issue, a pull request, a line of a diff or a gist.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Comment<'a> {
    pub(super) id: u64,
    #[serde(rename(deserialize = "user"))]
    author: User<'a>,
    author_association: Maybe<'a>,
    created_at: Maybe<'a>,
    #[serde(skip_serializing)]
    updated_at: Maybe<'a>,
    /// A gist's comments have none.
    #[serde(rename(deserialize = "html_url"))]
    url: Maybe<'a>,
    #[serde(skip_serializing)]
    body: Maybe<'a>,
    #[serde(skip_serializing)]
    pub(super) in_reply_to_id: Option<u64>,
}

impl Passage for Comment<'_> {
    fn source(&self) -> impl Display {
        let author = author(&self.author, &self.author_association);
        format!("comment by {author}, {}", self.created_at)
    }

    fn text(&self) -> &str {
        &self.body
    }
}

impl Comment<'_> {
    /// How it compares with the comment that the write of `marker` sent.
    pub(super) fn likeness(&self, marker: &Marker, body: &str) -> Likeness {
        if !marker.fits(&self.author, &self.created_at) {
            return Likeness::Other;
        }
        Likeness::of(same_text(body, &self.body), *self.updated_at != *self.created_at)
    }

    pub(super) fn posted(&self, text: Text) -> Reply {
        self.posted_at(text, &self.url)
    }

    pub(super) fn posted_at(&self, mut text: Text, url: &str) -> Reply {
        text.line(format_args!("Commented: {url}"));
        text.reply(&json!({"id": self.id, "url": url})).at(url)
    }
}

fn route(github: &Github, number: NonZeroU64) -> Route {
    issues::route(github, number).at("comments")
}

/// The latest comments of an issue or a pull request, if they were asked for.
pub(super) struct Discussion(Option<(Vec<Response>, usize)>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shown<'a> {
    body: &'a str,
    next_cursor: Option<Cursor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    latest_comments: Option<Vec<Merged<Comment<'a>, serde_json::Value>>>,
}

impl Discussion {
    /// Reads the pages that hold the last [`LATEST`] of `count` comments.
    pub(super) async fn read(
        github: &Github,
        number: NonZeroU64,
        count: Option<usize>,
    ) -> Result<Self, GithubError> {
        let Some(count) = count else { return Ok(Self(None)) };
        let pages = count.saturating_sub(LATEST) / LATEST + 1..=count.div_ceil(LATEST);
        let read = async |page| github.read(&route(github, number).get().page(page, LATEST)).await;
        Ok(Self(Some((try_join_all(pages.map(read)).await?, count))))
    }

    /// Shows the opening post, and then the comments, which get half of the room.
    pub(super) fn show<'a>(
        &'a self,
        text: &mut Text,
        source: &str,
        whole: &'a str,
        cursor: Option<Cursor>,
        write_heading: impl FnOnce(&mut Fence<'_>),
    ) -> Result<Shown<'a>, ToolError> {
        let mut fence = text.fence(source);
        if cursor.is_none() {
            write_heading(&mut fence);
        }
        let cursor = cursor.unwrap_or_default();
        let rest = cursor.rest_of(whole)?;
        let share = if self.0.is_some() { fence.room() / 2 } else { rest.len() };
        let body = fence.prose(&rest[..rest.floor_char_boundary(share)]);
        drop(fence);
        let next_cursor = cursor.after(body, whole, text);
        let Some((pages, count)) = &self.0 else {
            return Ok(Shown { body, next_cursor, latest_comments: None });
        };

        // The newest come first, so that the cap cuts the oldest.
        text.line("Comments, newest first:");
        let newest = items::<Comment<'a>>(pages)?.into_iter().rev().take(LATEST);
        let shown: Vec<_> = newest
            .take_while(|each| text.fence(each.source()).prose(&each.body).len() == each.body.len())
            .map(|comment| {
                let body = json!({"body": comment.body});
                merged(comment, body)
            })
            .collect();
        if shown.len() < *count {
            let (shown, rest) = (shown.len(), ListIssueComments::NAME);
            text.line(format_args!("{shown} of {count} are shown whole; {rest} has the rest."));
        }
        Ok(Shown { body, next_cursor, latest_comments: Some(shown) })
    }
}

/// GitHub takes both kinds of comment at one endpoint. The token has only the permission of the
/// tool's own kind, so no read is spent on telling them apart.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PostComment<const ON_PULL_REQUEST: bool> {
    number: NonZeroU64,
    body: String,
}

impl Tool for PostComment<false> {
    const NAME: &str = "github_comment_issue";
    const DESCRIPTION: &str = "Comment on an issue, in Markdown.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl Tool for PostComment<true> {
    const NAME: &str = "github_comment_pull_request";
    const DESCRIPTION: &str = "Comment on a pull request's conversation, in Markdown.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests);
}

impl<const ON_PULL_REQUEST: bool> WriteTool for PostComment<ON_PULL_REQUEST>
where
    Self: Tool,
{
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        require_text("body", &self.body)?;
        let request = route(github, self.number).send(Method::Post, &json!({"body": self.body}));
        let summary = format!("Comment on {}#{}", github.name(), self.number);
        let planned = Planned::new(summary, request, ()).creating();
        let read = json!({"number": self.number, "comments": true});
        Ok(if ON_PULL_REQUEST {
            planned.verified_by::<GetPullRequest>(read)
        } else {
            planned.verified_by::<GetIssue>(read)
        })
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Comment<'_>>()?.posted(github.text()))
    }

    fn explain(&self, error: GithubError) -> ToolError {
        let is_forbidden = error.status() == Some(403);
        let mut error = ToolError::from(error);
        if is_forbidden {
            error.message.push_str(if ON_PULL_REQUEST {
                ". For an issue, use github_comment_issue"
            } else {
                ". For a pull request, use github_comment_pull_request"
            });
        }
        error
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Result<Finding, ToolError> {
        let (pages, marker) = github.changed_since(route(github, self.number).get(), sent).await?;
        let comments = items::<Comment<'_>>(&pages)?.into_iter();
        Ok(marker.found(
            comments.map(|each| (each.likeness(&marker, &self.body), each.posted(github.text()))),
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListIssueComments {
    number: NonZeroU64,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListIssueComments {
    const NAME: &str = "github_list_issue_comments";
    const DESCRIPTION: &str = "Read all comments of an issue or pull request, oldest first.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for ListIssueComments {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = route(github, self.number).get();
        let page = self.paging.fetch(list, |list| read_for_either_kind(github, list)).await?;
        github.passages(page.window, &page.json::<Vec<Comment<'_>>>()?)
    }
}
