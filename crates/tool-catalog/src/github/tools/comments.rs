//! Writing and listing the comments of an issue or a pull request.

use std::{fmt::Display, num::NonZeroU64};

use novo_grants::Permission::{Issues, PullRequests};

use super::{
    background,
    issues::{self, GetIssue, read_for_either_kind},
    pulls::{self, GetPullRequest},
};
use crate::github::{
    arguments::require_text,
    paging::items,
    prelude::*,
    proof::{Likeness, Marker, same_text},
    targets::Target,
    wire::{User, author},
};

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
    pub(super) fn posted(&self, github: &Github) -> Reply {
        self.posted_at(github, &self.url)
    }

    pub(super) fn posted_at<T: Target>(&self, github: &Github<T>, url: &str) -> Reply {
        github.written("Commented", url, json!({"id": self.id}))
    }
}

/// Looks among `comments` for the one that the write of `marker` sent with `body`.
pub(super) fn find_sent(
    comments: &[Comment<'_>],
    marker: &Marker,
    body: &str,
    reply: impl Fn(&Comment<'_>) -> Reply,
) -> Finding {
    let ours = comments.iter().filter(|each| marker.fits(&each.author, &each.created_at));
    marker.found(ours.map(|each| {
        let is_edited = *each.updated_at != *each.created_at;
        (Likeness::of(same_text(body, &each.body), is_edited), reply(each))
    }))
}

pub(super) fn route(github: &Github, number: NonZeroU64) -> Route {
    issues::route(github, number).at("comments")
}

/// GitHub takes both kinds of comment at one endpoint. The token has only the permission of the
/// tool's own kind, so no read is spent on telling them apart.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct PostComment<const ON_PULL_REQUEST: bool> {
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

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        require_text("body", &self.body)?;
        let request = route(github, self.number).send(Method::Post, &json!({"body": self.body}));
        let summary = format!("Comment on {}#{}", github.name(), self.number);
        let host = if ON_PULL_REQUEST { pulls::route } else { issues::route };
        github.check_may_speak(host(github, self.number).get()).await?;
        let notes = background::of_conversation(github.clone(), host(github, self.number).get());
        let planned = Planned::new(summary, request, ()).creating().looking_up(notes);
        let read = json!({"number": self.number, "comments": true});
        Ok(if ON_PULL_REQUEST {
            planned
                .on_pull_request(github, self.number)
                .routine(Routine::Branch)
                .verified_by::<GetPullRequest>(read)
        } else {
            planned
                .on_issue(github, self.number)
                .routine(Routine::Triage)
                .verified_by::<GetIssue>(read)
        })
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        Ok(response.json::<Comment<'_>>()?.posted(github))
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

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Proof {
        let (pages, marker) = github.changed_since(route(github, self.number).get(), sent).await?;
        Ok(find_sent(&items(&pages)?, &marker, &self.body, |each| each.posted(github)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListIssueComments {
    number: NonZeroU64,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListIssueComments {
    const NAME: &str = "github_list_issue_comments";
    const DESCRIPTION: &str = "Read all comments of an issue or pull request, oldest first.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
    const SHOWS_AUTHORS: bool = true;
    const OFFER: Offer = Offer::Extended;
}

impl ReadTool for ListIssueComments {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let list = route(github, self.number).get();
        let page = self.paging.fetch(list, |list| read_for_either_kind(github, list)).await?;
        github.passages(page.window, &page.json::<Vec<Comment<'_>>>()?)
    }
}
