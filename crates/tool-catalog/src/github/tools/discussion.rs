//! An issue's or a pull request's opening post, shown with its latest comments.

use std::num::NonZeroU64;

use futures_util::future::try_join_all;

use super::comments::{self, Comment, ListIssueComments};
use crate::github::{
    paging::{Cursor, MAX_LIMIT, items},
    prelude::*,
    wire::{Merged, merged},
};

/// How many comments an issue or a pull request is shown with.
const LATEST: usize = 20;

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
    /// The first page, if comments are wanted. It is read beside the post, and usually holds all.
    pub(super) async fn first_page(
        github: &Github,
        number: NonZeroU64,
        is_wanted: Option<bool>,
    ) -> Result<Option<Response>, GithubError> {
        if is_wanted != Some(true) {
            return Ok(None);
        }
        github.read(&comments::route(github, number).get().page(1, MAX_LIMIT)).await.map(Some)
    }

    /// Reads on to the last [`LATEST`] of `count` comments, unless the first page has them.
    pub(super) async fn complete(
        github: &Github,
        number: NonZeroU64,
        first_page: Option<Response>,
        count: usize,
    ) -> Result<Self, GithubError> {
        let Some(first_page) = first_page else { return Ok(Self(None)) };
        if !first_page.has_next_page {
            return Ok(Self(Some((vec![first_page], count))));
        }
        let pages = count.saturating_sub(LATEST) / LATEST + 1..=count.div_ceil(LATEST);
        let list = comments::route(github, number).get();
        let read = async |page| github.read(&list.clone().page(page, LATEST)).await;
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
            .take_while(|each| {
                text.fence(each.source()).prose(each.text()).len() == each.text().len()
            })
            .map(|comment| {
                let body = json!({"body": comment.text()});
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
