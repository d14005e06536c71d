//! Recognising the App's own writes among what GitHub lists.

use std::time::Duration;

use novo_journal::{Reply, ToolError};
use novo_primitives::Timestamp;

use super::{
    ReadRequest, Response,
    context::{Github, Target},
    wire::User,
};
use crate::Finding;

/// Covers GitHub's whole-second times and the travel of its `Date` header.
const SLACK: Duration = Duration::from_secs(5);
/// How far back a list is read, in case our clock is ahead of GitHub's.
const LOOK_BACK: Duration = Duration::from_hours(1);

/// Tells the items that one write could have made from all others.
pub(super) struct Marker {
    author: String,
    /// On GitHub's clock.
    not_before: Timestamp,
}

impl Marker {
    /// Whether the author made this after the write was sent. Anyone can copy a text, so the text
    /// alone proves nothing.
    pub(super) fn fits(&self, author: Option<&User<'_>>, created_at: Option<&str>) -> bool {
        author.is_some_and(|author| author.login.eq_ignore_ascii_case(&self.author))
            && created_at
                .and_then(|time| time.parse::<Timestamp>().ok())
                .is_some_and(|time| time >= self.not_before)
    }
}

/// Whether GitHub could have stored `sent` as `found`: it trims, and may change line endings.
pub(super) fn same_text(sent: &str, found: Option<&str>) -> bool {
    sent.trim().lines().eq(found.unwrap_or_default().trim().lines())
}

impl<T: Target> Github<T> {
    /// The marker of the App's write at `sent_at`, with the clocks compared through `response`.
    pub(super) async fn marker(
        &self,
        sent_at: Timestamp,
        response: &Response,
    ) -> Result<Marker, ToolError> {
        let now = self.call.ambient.now();
        let not_before = response.date.unwrap_or(now) - now.since(sent_at) - SLACK;
        Ok(Marker { author: self.access.services.api.bot_login().await?, not_before })
    }

    /// Reads a list that takes `since`, and collects what `matches` finds on each page.
    pub(super) async fn find_created(
        &self,
        list: ReadRequest,
        sent_at: Timestamp,
        matches: impl Fn(&Response, &Marker) -> Result<Vec<Reply>, ToolError>,
    ) -> Result<Finding, ToolError> {
        let since = (sent_at - LOOK_BACK).whole_seconds();
        let pages = self.all_pages(&list.query("since", since)).await?;
        let mut found = Vec::new();
        for page in &pages {
            let marker = self.marker(sent_at, page).await?;
            if marker.not_before < since {
                return Ok(Finding::Inconclusive("this machine's clock is far ahead of GitHub's"));
            }
            found.extend(matches(page, &marker)?);
        }
        Ok(Finding::Created(found))
    }
}
