//! Asking for reviews.

use std::num::NonZeroU64;

use novo_grants::{Login, Permission::PullRequests};
use novo_tools::visible;

use super::{
    events::{Seen, Step},
    pulls::{self, GetPullRequest, PullRequest},
};
use crate::github::{empties::with_dropped, prelude::*, wire::joined};

/// GitHub's limit for one pull request.
const MAX_REVIEWERS: usize = 15;
const MAX_SLUG_BYTES: usize = 100;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<RequestReviewers, _>()]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RequestReviewers {
    number: NonZeroU64,
    #[serde(default)]
    reviewers: Vec<Login>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    teams: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    remove: bool,
}

impl Tool for RequestReviewers {
    const NAME: &str = "github_request_reviewers";
    const DESCRIPTION: &str = "Ask collaborators, by login, to review a pull request.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests);
    const OFFER: Offer = Offer::Extended;
}

impl RequestReviewers {
    fn names(&self) -> String {
        let teams = self.teams.iter().map(|team| format!("team {}", visible(team, MAX_SLUG_BYTES)));
        let all: Vec<_> = self.reviewers.iter().map(ToString::to_string).chain(teams).collect();
        joined(&all).to_string()
    }

    fn requested(&self, github: &Github, pull: &PullRequest<'_>) -> Reply {
        let verb = if self.remove { "Stopped asking" } else { "Asked" };
        let done = format!("{verb} {} to review #{}", self.names(), self.number);
        github.written(done, &pull.url, json!(self))
    }
}

impl WriteTool for RequestReviewers {
    type Facts = Seen;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Seen>, ToolError> {
        let Self { number, reviewers, teams, remove } = self;
        if !(1..=MAX_REVIEWERS).contains(&(reviewers.len() + teams.len())) {
            return Err(ToolError::invalid_input(
                "reviewers",
                format!("name 1 to {MAX_REVIEWERS}"),
            ));
        }
        let route = pulls::route(github, *number).at("requested_reviewers");
        let mut fields = json!({"reviewers": reviewers});
        if !teams.is_empty() {
            fields["team_reviewers"] = json!(teams);
        }
        let (method, verb) =
            if *remove { (Method::Delete, "Stop asking") } else { (Method::Post, "Ask") };
        let request = route.send(method, &fields);
        let summary = format!("{verb} {} to review {}#{number}", self.names(), github.name());
        let response = pulls::read(github, *number).await?;
        let pull: PullRequest<'_> = response.json()?;
        let seen = Seen { number: *number, updated_at: pull.updated_at.to_string() };
        Ok(Planned::new(summary, request, seen)
            .on_known_pull_request(github, &pull)
            .routine(Routine::Branch)
            .noting("title", &pull.title)
            .verified_by::<GetPullRequest>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, _: &Seen, response: &Response) -> Receipt {
        let (pull, details) = pulls::with_details(response)?;
        // A team is left out of this, since GitHub may ask some of its members in its place.
        let is_awaited = |login: &Login| {
            details.requested_reviewers.iter().any(|user| user.eq_ignore_ascii_case(login.as_str()))
        };
        let dropped = self.reviewers.iter().filter(|login| is_awaited(login) == self.remove);
        let dropped: Vec<_> = dropped.map(|login| format!("reviewer {login}")).collect();
        Ok(with_dropped(self.requested(github, &pull), &dropped))
    }

    async fn prove(&self, github: &Github, seen: &Seen, sent: Timestamp) -> Proof {
        let response = pulls::read(github, self.number).await?;
        let (pull, details) = pulls::with_details(&response)?;
        let is_awaited =
            |login| details.requested_reviewers.iter().any(|user| user.eq_ignore_ascii_case(login));
        let has_team =
            |slug| details.requested_teams.iter().any(|team| team.slug.eq_ignore_ascii_case(slug));
        let kind = if self.remove { "review_request_removed" } else { "review_requested" };
        let steps: Vec<_> = (self.reviewers.iter().map(Login::as_str))
            .map(|login| (login, is_awaited(login)))
            .chain(self.teams.iter().map(|slug| (slug.as_str(), has_team(slug.as_str()))))
            .map(|(subject, is_asked)| Step { kind, subject, holds: is_asked != self.remove })
            .collect();
        seen.prove(github, sent, &pull.updated_at, &steps, || self.requested(github, &pull)).await
    }
}
