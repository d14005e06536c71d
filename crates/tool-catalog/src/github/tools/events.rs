//! Proving a write from the events of an issue or a pull request, which name who did what.

use std::num::NonZeroU64;

use super::issues;
use crate::github::{
    paging::items,
    prelude::*,
    wire::{Label, User},
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    #[serde(rename = "event")]
    kind: Maybe<'a>,
    actor: User<'a>,
    created_at: Maybe<'a>,
    label: Option<Label<'a>>,
    requested_reviewer: Option<User<'a>>,
}

/// One thing that a write asks for.
pub(super) struct Step<'a> {
    /// The kind of event that it leaves.
    pub(super) kind: &'static str,
    /// The label or login that the event names, if any.
    pub(super) subject: &'a str,
    /// Whether it is in effect now.
    pub(super) holds: bool,
}

impl Step<'_> {
    fn left(&self, event: &Event<'_>) -> bool {
        let subject = event.label.as_deref().or(event.requested_reviewer.as_deref());
        *event.kind == *self.kind
            && subject.unwrap_or_default().to_lowercase() == self.subject.trim().to_lowercase()
    }
}

/// An issue or a pull request, as it was just before the write.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Seen {
    pub(super) number: NonZeroU64,
    pub(super) updated_at: String,
}

impl Seen {
    /// `updated_at` is its time of change now.
    pub(super) async fn prove(
        &self,
        github: &Github,
        sent: Timestamp,
        updated_at: &str,
        steps: &[Step<'_>],
        reply: impl FnOnce() -> Reply,
    ) -> Proof {
        let all_hold = steps.iter().all(|step| step.holds);
        let history = issues::route(github, self.number).at("events").get();
        let (pages, marker) = match github.marked_pages(history, sent).await {
            Err(error) if error.code == ErrorCode::GithubNotFound => {
                return Ok(Finding::of_edit(all_hold, updated_at == self.updated_at, reply));
            }
            read => read?,
        };
        // GitHub's times sort as text. One in the second that was seen may be older than the write.
        let seen = self.updated_at.as_str();
        let (ours, others): (Vec<_>, Vec<_>) = items::<Event<'_>>(&pages)?
            .into_iter()
            .filter(|event| steps.iter().any(|step| step.left(event)))
            .filter(|event| marker.precedes(&event.created_at) && *event.created_at >= *seen)
            .partition(|event| marker.fits(&event.actor, &event.created_at));
        let is_done = |step: &Step<'_>| {
            step.holds || ours.iter().any(|event| step.left(event) && *event.created_at > *seen)
        };
        Ok(match (steps.iter().all(is_done), !ours.is_empty()) {
            (true, _) if !all_hold => Finding::Superseded(reply()),
            (true, false) if !others.is_empty() => {
                Finding::Inconclusive("someone else has made the same change")
            }
            (is_met, has_trace) => Finding::of_edit(is_met, !has_trace, reply),
        })
    }
}
