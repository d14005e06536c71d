//! Recognising our own writes among what GitHub lists.

use std::time::Duration;

use novo_primitives::Timestamp;
use novo_tools::{Finding, Reply, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha1::{Digest, Sha1};

use super::{ReadRequest, Response, context::Github, targets::Target};

/// Covers GitHub's whole-second times and the travel of its `Date` header.
const SLACK: Duration = Duration::from_secs(5);
/// How far back a list is read, in case our clock is ahead of GitHub's.
const LOOK_BACK: Duration = Duration::from_hours(1);

/// Tells the items that one write could have made from all others.
pub(super) struct Marker {
    author: String,
    /// On GitHub's clock.
    not_before: Timestamp,
    /// Whether the list that was read reaches back that far.
    is_covered: bool,
}

impl Marker {
    /// Whether we made this after the write was sent. Anyone can copy a text, so the text alone
    /// proves nothing.
    pub(super) fn fits(&self, author: &str, created_at: &str) -> bool {
        author.eq_ignore_ascii_case(&self.author) && self.precedes(created_at)
    }

    pub(super) fn precedes(&self, time: &str) -> bool {
        time.parse::<Timestamp>().is_ok_and(|time| time >= self.not_before)
    }

    /// The finding, given the items that fit, oldest first.
    pub(super) fn found(&self, items: impl IntoIterator<Item = (Likeness, Reply)>) -> Finding {
        if !self.is_covered {
            return Finding::Inconclusive("this machine's clock is far ahead of GitHub's");
        }
        let (mut matching, mut edited) = (Vec::new(), Vec::new());
        for (likeness, reply) in items {
            match likeness {
                Likeness::Same => matching.push(reply),
                Likeness::Edited => edited.push(reply),
                Likeness::Other => {}
            }
        }
        Finding::Created { matching, edited }
    }
}

/// How an item that we made compares with what one write sent.
pub(super) enum Likeness {
    Same,
    /// It differs, but may not have when it was made.
    Edited,
    Other,
}

impl Likeness {
    pub(super) fn of(is_same: bool, may_be_edited: bool) -> Self {
        match (is_same, may_be_edited) {
            (true, _) => Self::Same,
            (false, true) => Self::Edited,
            (false, false) => Self::Other,
        }
    }
}

/// A digest of an item's editable fields and its time of change, from just before an edit.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Revision {
    digest: String,
}

impl Revision {
    pub(super) fn of(fields: &impl Serialize) -> Self {
        Self { digest: hex::encode(Sha1::digest(json!(fields).to_string())) }
    }
}

/// Whether GitHub could have stored `sent` as `found`: it trims, and may change line endings.
pub(super) fn same_text(sent: &str, found: &str) -> bool {
    sent.trim().lines().eq(found.trim().lines())
}

/// [`same_text`], for a field that a write may leave as it is.
pub(super) fn same_if_sent(sent: Option<&str>, found: &str) -> bool {
    sent.is_none_or(|sent| same_text(sent, found))
}

impl<T: Target> Github<T> {
    /// The marker of our write at `sent`, with the clocks compared through `response`.
    pub(super) async fn marker(
        &self,
        sent: Timestamp,
        response: &Response,
    ) -> Result<Marker, ToolError> {
        let now = self.call.ambient.now();
        let not_before = response.date.unwrap_or(now) - now.since(sent) - SLACK;
        Ok(Marker { author: self.author().await?, not_before, is_covered: true })
    }

    /// All pages of a list, and the marker of our write at `sent`.
    pub(super) async fn marked_pages(
        &self,
        list: ReadRequest,
        sent: Timestamp,
    ) -> Result<(Vec<Response>, Marker), ToolError> {
        let pages = self.all_pages(&list).await?;
        let marker = self.marker(sent, pages.last().expect("a list has a first page")).await?;
        Ok((pages, marker))
    }

    /// [`marked_pages`](Self::marked_pages) of a list that takes `since`.
    pub(super) async fn changed_since(
        &self,
        list: ReadRequest,
        sent: Timestamp,
    ) -> Result<(Vec<Response>, Marker), ToolError> {
        let since = (sent - LOOK_BACK).whole_seconds();
        let (pages, marker) = self.marked_pages(list.query("since", since), sent).await?;
        Ok((pages, Marker { is_covered: since <= marker.not_before, ..marker }))
    }
}
