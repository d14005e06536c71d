//! Asking for reviews.

use std::num::NonZeroU64;

use novo_grants::{Login, Permission::PullRequests};

use super::{
    events::{Seen, Step},
    pulls::{self, GetPullRequest, PullRequest},
};
use crate::github::{prelude::*, wire::joined};

/// GitHub's limit for one pull request.
const MAX_REVIEWERS: usize = 15;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<RequestReviewers, _>()]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RequestReviewers {
    number: NonZeroU64,
    reviewers: Vec<Login>,
}

impl Tool for RequestReviewers {
    const NAME: &str = "github_request_reviewers";
    const DESCRIPTION: &str = "Ask collaborators, by login, to review a pull request.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests);
    const OFFER: Offer = Offer::Extended;
}

impl RequestReviewers {
    fn requested(&self, github: &Github, pull: &PullRequest<'_>) -> Reply {
        let done = format_args!("Asked {} to review #{}", joined(&self.reviewers), self.number);
        github.written(done, &pull.url, json!(self))
    }
}

impl WriteTool for RequestReviewers {
    type Facts = Seen;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Seen>, ToolError> {
        let Self { number, reviewers } = self;
        if !(1..=MAX_REVIEWERS).contains(&reviewers.len()) {
            return Err(ToolError::invalid_input(
                "reviewers",
                format!("name 1 to {MAX_REVIEWERS}"),
            ));
        }
        let route = pulls::route(github, *number).at("requested_reviewers");
        let request = route.send(Method::Post, &json!({"reviewers": reviewers}));
        let summary = format!("Ask {} to review {}#{number}", joined(reviewers), github.name());
        let response = pulls::read(github, *number).await?;
        let pull: PullRequest<'_> = response.json()?;
        let seen = Seen { number: *number, updated_at: pull.updated_at.to_string() };
        Ok(Planned::new(summary, request, seen)
            .noting("title", &pull.title)
            .verified_by::<GetPullRequest>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, _: &Seen, response: &Response) -> Receipt {
        Ok(self.requested(github, &response.json()?))
    }

    async fn prove(&self, github: &Github, seen: &Seen, sent: Timestamp) -> Proof {
        let response = pulls::read(github, self.number).await?;
        let (pull, details) = pulls::with_details(&response)?;
        let is_awaited =
            |login| details.requested_reviewers.iter().any(|user| user.eq_ignore_ascii_case(login));
        let steps: Vec<_> = (self.reviewers.iter().map(Login::as_str))
            .map(|login| Step {
                kind: "review_requested",
                subject: login,
                holds: is_awaited(login),
            })
            .collect();
        seen.prove(github, sent, &pull.updated_at, &steps, || self.requested(github, &pull)).await
    }
}
