//! Reading, giving and asking for reviews.

use std::{
    collections::BTreeMap,
    fmt::Display,
    num::{NonZeroU64, NonZeroUsize},
};

use novo_git_boundary::CommitSha;
use novo_grants::{Login, Permission::PullRequests, Permissions};
use novo_journal::{Reply, ToolError};
use novo_primitives::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    commits::short,
    history::{Seen, Step},
    pulls::{self, Details, GetPullRequest, PullRequest},
};
use crate::{
    Finding,
    github::{
        Method, ReadRequest, Response, WriteFailure,
        arguments::{FilePath, require_text},
        catalog::{Entry, Offer},
        context::Github,
        declare::{Planned, ReadTool, Tool, WriteTool},
        listing::Passage,
        paging::{Paging, items},
        proof::{Likeness, same_text},
        wire::{Maybe, Str, User, author, joined},
    },
};

/// GitHub's limit for one pull request.
const MAX_REVIEWERS: usize = 15;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListReviews, _>(),
        Entry::write::<CreateReview, _>(),
        Entry::write::<RequestReviewers, _>(),
    ]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
struct Review<'a> {
    id: u64,
    state: Str<'a>,
    #[serde(rename(deserialize = "user"))]
    author: User<'a>,
    author_association: Maybe<'a>,
    #[serde(rename(deserialize = "commit_id"))]
    head_sha: Maybe<'a>,
    submitted_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    url: Maybe<'a>,
    #[serde(skip_serializing)]
    body: Maybe<'a>,
}

impl Passage for Review<'_> {
    fn source(&self) -> impl Display {
        let (author, head) =
            (author(&self.author, &self.author_association), short(&self.head_sha));
        format!("review by {author}, {} at {head}, {}", self.state, self.submitted_at)
    }

    fn text(&self) -> &str {
        &self.body
    }
}

impl Review<'_> {
    fn submitted(&self, github: &Github) -> Reply {
        let Self { id, state, url, .. } = self;
        let mut text = github.text();
        text.line(format_args!("Reviewed, {state}: {url}"));
        text.reply(&json!({"id": id, "state": state, "url": url})).at(&**url)
    }
}

fn list(github: &Github, number: NonZeroU64) -> ReadRequest {
    pulls::route(github, number).at("reviews").get()
}

/// The reviewers, by the latest of their reviews that takes a side. Anyone can review a public
/// repository, so each is named with their association.
pub(super) struct Verdicts {
    pub(super) approving: Vec<String>,
    pub(super) objecting: Vec<String>,
}

pub(super) async fn verdicts(github: &Github, number: NonZeroU64) -> Result<Verdicts, ToolError> {
    let pages = github.all_pages(&list(github, number)).await?;
    let reviews = items::<Review<'_>>(&pages)?;
    let latest: BTreeMap<&str, &Review<'_>> = reviews
        .iter()
        .filter(|review| !matches!(&*review.state, "COMMENTED" | "PENDING"))
        .map(|review| (&*review.author, review))
        .collect();
    let those = |wanted: &str| {
        let reviews = latest.values().filter(|review| *review.state == *wanted);
        reviews
            .map(|review| author(&review.author, &review.author_association).to_string())
            .collect()
    };
    Ok(Verdicts { approving: those("APPROVED"), objecting: those("CHANGES_REQUESTED") })
}

#[derive(Deserialize, JsonSchema)]
struct ListReviews {
    number: NonZeroU64,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListReviews {
    const NAME: &str = "github_list_pull_request_reviews";
    const DESCRIPTION: &str =
        "Read a pull request's reviews, oldest first. Comments on lines are in its review threads.";
    const PERMISSIONS: Permissions = Permissions::read(PullRequests);
}

impl ReadTool for ListReviews {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, list(github, self.number)).await?;
        github.passages(page.window, &page.json::<Vec<Review<'_>>>()?)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Verdict {
    Approve,
    RequestChanges,
    #[default]
    Comment,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum DiffSide {
    Left,
    #[default]
    Right,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct LineComment {
    path: FilePath,
    line: NonZeroUsize,
    #[serde(default)]
    side: DiffSide,
    body: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateReview {
    number: NonZeroU64,
    head_sha: CommitSha,
    #[serde(default)]
    event: Verdict,
    #[serde(default)]
    body: String,
    #[serde(default)]
    comments: Vec<LineComment>,
}

impl Tool for CreateReview {
    const NAME: &str = "github_create_pull_request_review";
    const DESCRIPTION: &str = "Review a pull request, with comments on lines of its diff. `headSha` is the commit that \
         you inspected.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests);
}

impl Verdict {
    /// What a summary says, and the state that GitHub gives the review.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Approve => ("Approve", "APPROVED"),
            Self::RequestChanges => ("Request changes to", "CHANGES_REQUESTED"),
            Self::Comment => ("Review", "COMMENTED"),
        }
    }
}

impl WriteTool for CreateReview {
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        let Self { number, head_sha, event, body, comments } = self;
        if *event != Verdict::Approve {
            require_text("body", body)?;
        }
        comments.iter().try_for_each(|comment| require_text("comments", &comment.body))?;
        // To GitHub `commit_id` is only a label, so the head is compared here.
        let response = pulls::read(github, *number).await?;
        let pull: PullRequest<'_> = response.json()?;
        pull.check_head(head_sha)?;

        let fields =
            json!({"commit_id": head_sha, "event": event, "body": body, "comments": comments});
        let request = pulls::route(github, *number).at("reviews").send(Method::Post, &fields);
        let summary =
            format!("{} {}#{number} at {}", event.words().0, github.name(), head_sha.short());
        let planned = pull.pin(Planned::new(summary, request, ())).creating();
        Ok(planned.verified_by::<ListReviews>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Review<'_>>()?.submitted(github))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Result<Finding, ToolError> {
        let (pages, marker) = github.marked_pages(list(github, self.number), sent).await?;
        let ours = items::<Review<'_>>(&pages)?.into_iter().filter(|review| {
            [self.event.words().1, "DISMISSED"].contains(&&*review.state)
                && marker.fits(&review.author, &review.submitted_at)
        });
        // A review has no time of change. An empty one is what GitHub wraps a thread's reply in.
        Ok(marker.found(ours.map(|review| {
            let is_same = same_text(&self.body, &review.body);
            (Likeness::of(is_same, !review.body.is_empty()), review.submitted(github))
        })))
    }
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
        let mut text = github.text();
        text.line(format_args!("Asked {} to review {}", joined(&self.reviewers), pull.url));
        let mut output: Value = json!(self);
        output["url"] = json!(pull.url);
        text.reply(&output).at(&*pull.url)
    }
}

impl WriteTool for RequestReviewers {
    type Facts = Seen;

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
            .showing("title", &pull.title)
            .verified_by::<GetPullRequest>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, _: &Seen, response: &Response) -> Result<Reply, WriteFailure> {
        Ok(self.requested(github, &response.json()?))
    }

    async fn prove(
        &self,
        github: &Github,
        seen: &Seen,
        sent: Timestamp,
    ) -> Result<Finding, ToolError> {
        let response = pulls::read(github, self.number).await?;
        let (pull, details): (PullRequest<'_>, Details<'_>) = (response.json()?, response.json()?);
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
