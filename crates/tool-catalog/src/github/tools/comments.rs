//! The conversation of an issue or a pull request.

use std::num::NonZeroU64;

use novo_grants::{Permission::Issues, Permissions};
use novo_journal::{Reply, ToolError};
use novo_primitives::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::issues::GetIssue;
use crate::{
    Finding, Text,
    github::{
        GithubError, Method, Response, WriteFailure,
        catalog::Entry,
        context::Github,
        declare::{Planned, Tool, WriteTool},
        proof::same_text,
        request::Route,
        wire::{Str, User, author, day},
    },
};

/// How many comments an issue is shown with.
const LATEST: usize = 20;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<CommentIssue, _>()]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Comment<'a> {
    id: u64,
    #[serde(rename(deserialize = "user"))]
    author: Option<User<'a>>,
    author_association: Option<Str<'a>>,
    created_at: Option<Str<'a>>,
    #[serde(rename(deserialize = "html_url"))]
    url: Str<'a>,
    body: Option<Str<'a>>,
}

impl Comment<'_> {
    /// Shows the comment in a fence of its own, so that it cannot pose as another author's.
    /// Returns whether all of it fitted.
    fn show(&self, text: &mut Text) -> bool {
        let author = author(self.author.as_ref(), self.author_association.as_deref());
        let body = self.body.as_deref().unwrap_or_default();
        let source = format_args!("comment by {author}, {}", day(self.created_at.as_deref()));
        text.fence(source).prose(body).len() == body.len()
    }

    fn posted(&self, github: &Github) -> Reply {
        let mut text = github.text();
        text.line(format_args!("Commented: {}", self.url));
        text.reply(&json!({"id": self.id, "url": self.url})).at(&*self.url)
    }
}

fn route(github: &Github, number: NonZeroU64) -> Route {
    github.route().at("issues").id(number).at("comments")
}

/// The pages that hold the last [`LATEST`] of `count` comments, oldest first.
pub(super) async fn latest_pages(
    github: &Github,
    number: NonZeroU64,
    count: usize,
) -> Result<Vec<Response>, GithubError> {
    let pages = count.saturating_sub(LATEST) / LATEST + 1..=count.div_ceil(LATEST);
    let read = async |page| github.read(&route(github, number).get().page(page, LATEST)).await;
    futures_util::future::try_join_all(pages.map(read)).await
}

/// Shows the newest comments first, so that the cap cuts the oldest.
pub(super) fn show_latest<'a>(
    text: &mut Text,
    pages: &'a [Response],
    count: usize,
) -> Result<Vec<Comment<'a>>, GithubError> {
    let pages =
        pages.iter().map(Response::json::<Vec<Comment<'a>>>).collect::<Result<Vec<_>, _>>()?;
    text.line("Comments, newest first:");
    let newest = pages.into_iter().flatten().rev().take(LATEST);
    let shown: Vec<_> = newest.take_while(|comment| comment.show(text)).collect();
    if shown.len() < count {
        text.line(format_args!(
            "{} of {count} are shown whole; github_list_issue_comments has the rest.",
            shown.len()
        ));
    }
    Ok(shown)
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CommentIssue {
    number: NonZeroU64,
    body: String,
}

impl Tool for CommentIssue {
    const NAME: &str = "github_comment_issue";
    const DESCRIPTION: &str = "Comment on an issue, in Markdown.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for CommentIssue {
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        super::require_text("body", &self.body)?;
        let request = route(github, self.number).send(Method::Post, &json!({"body": self.body}));
        let planned =
            Planned::new(format!("Comment on {}#{}", github.name(), self.number), request, ());
        Ok(planned.verified_by::<GetIssue>(json!({"number": self.number, "comments": true})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Comment<'_>>()?.posted(github))
    }

    /// The token has no pull request permission, so no read is spent on telling the kinds apart.
    fn explain(&self, error: GithubError) -> ToolError {
        let is_forbidden = error.status() == Some(403);
        let mut error = ToolError::from(error);
        if is_forbidden {
            error.message.push_str(". For a pull request, use github_comment_pull_request");
        }
        error
    }

    async fn prove(
        &self,
        github: &Github,
        (): &(),
        sent_at: Timestamp,
    ) -> Result<Finding, ToolError> {
        github
            .find_created(route(github, self.number).get(), sent_at, |page, marker| {
                let is_ours = |comment: &&Comment<'_>| {
                    marker.fits(comment.author.as_ref(), comment.created_at.as_deref())
                        && same_text(&self.body, comment.body.as_deref())
                };
                let comments: Vec<Comment<'_>> = page.json()?;
                Ok(comments.iter().filter(is_ours).map(|comment| comment.posted(github)).collect())
            })
            .await
    }
}
