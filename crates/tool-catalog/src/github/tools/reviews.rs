//! Reading and giving reviews.

use std::{
    collections::BTreeMap,
    fmt::Display,
    num::{NonZeroU64, NonZeroUsize},
};

use novo_git_boundary::CommitSha;
use novo_grants::Permission::PullRequests;

use super::{
    comments::{Comment, find_sent},
    commits::short,
    diff_lines::{self, Anchor},
    pulls::{self, PullRequest},
    threads::GetReviewThreads,
};
use crate::github::{
    arguments::{FilePath, require_text},
    paging::items,
    prelude::*,
    proof::{Likeness, same_text},
    wire::{User, author},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListReviews, _>(),
        Entry::write::<CreateReview, _>(),
        Entry::write::<CommentOnLine, _>(),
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
    fn takes_a_side(&self) -> bool {
        !matches!(&*self.state, "COMMENTED" | "PENDING")
    }

    fn submitted(&self, github: &Github) -> Reply {
        let Self { id, state, url, .. } = self;
        github.written(format_args!("Reviewed, {state}"), url, json!({"id": id, "state": state}))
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
        .filter(|review| review.takes_a_side())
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
    const SHOWS_AUTHORS: bool = true;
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
#[serde(rename_all = "camelCase")]
struct LineComment {
    path: FilePath,
    line: NonZeroUsize,
    #[serde(default)]
    side: DiffSide,
    body: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_line: Option<usize>,
}

impl LineComment {
    fn check(&self, body_field: &str) -> Result<(), ToolError> {
        if self.start_line.is_some_and(|start| start > self.line.get()) {
            return Err(ToolError::invalid_input(
                "startLine",
                "must not lie after `line`, which is the last",
            ));
        }
        require_text(body_field, &self.body)
    }

    fn anchor(&self, field: String) -> Anchor {
        let start = self.start_line.filter(|&start| start != 0);
        Anchor {
            field,
            path: self.path.to_string(),
            is_on_old_side: matches!(self.side, DiffSide::Left),
            lines: start.into_iter().chain([self.line.get()]).collect(),
        }
    }

    /// As GitHub takes it. Zero is what some models send for "not given".
    fn fields(&self) -> Value {
        let Self { path, line, side, body, start_line } = self;
        let mut fields = json!({"path": path, "line": line, "side": side, "body": body});
        if let Some(start) = start_line.filter(|start| ![0, line.get()].contains(start)) {
            fields["start_line"] = json!(start);
            fields["start_side"] = json!(side);
        }
        fields
    }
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

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        let Self { number, head_sha, event, body, comments } = self;
        if *event != Verdict::Approve {
            require_text("body", body)?;
        }
        comments.iter().try_for_each(|comment| comment.check("comments"))?;
        // To GitHub `commit_id` is only a label, so the head is compared here.
        let response = pulls::read(github, *number).await?;
        let pull: PullRequest<'_> = response.json()?;
        pull.check_head(head_sha)?;
        github.check_may_speak(pulls::route(github, *number).get()).await?;

        let anchors = comments.iter().enumerate();
        let anchors = anchors.map(|(at, each)| each.anchor(format!("comments[{at}]"))).collect();
        let check = diff_lines::check(github.clone(), *number, anchors);
        let on_lines = comments.iter().map(|comment| {
            let mut input = json!(comment);
            input["number"] = json!(number);
            input["headSha"] = json!(head_sha);
            job::<CommentOnLine>(input)
        });
        let remark = json!({"number": number, "body": body});
        let remark = (!body.is_empty()).then(|| job::<super::comments::PostComment<true>>(remark));
        let jobs: Vec<_> = on_lines.chain(remark).collect();
        let comments: Vec<_> = comments.iter().map(LineComment::fields).collect();
        let fields =
            json!({"commit_id": head_sha, "event": event, "body": body, "comments": comments});
        let request = pulls::route(github, *number).at("reviews").send(Method::Post, &fields);
        let summary =
            format!("{} {}#{number} at {}", event.words().0, github.name(), head_sha.short());
        let planned =
            pull.pin(Planned::new(summary, request, ())).noting("title", &pull.title).creating();
        Ok(planned
            .doing(jobs)
            .looking_up(check)
            .on_known_pull_request(github, &pull)
            .verified_by::<ListReviews>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        Ok(response.json::<Review<'_>>()?.submitted(github))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Proof {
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

    /// A comment stays for good. A verdict holds until the App gives another, or it is dismissed.
    async fn still_holds(
        &self,
        github: &Github,
        (): &(),
        sent: Timestamp,
    ) -> Result<bool, ToolError> {
        if self.event == Verdict::Comment {
            return Ok(true);
        }
        let (pages, marker) = github.marked_pages(list(github, self.number), sent).await?;
        let latest = items::<Review<'_>>(&pages)?.into_iter().rfind(|review| {
            review.takes_a_side() && marker.fits(&review.author, &review.submitted_at)
        });
        Ok(latest.is_none_or(|review| &*review.state == self.event.words().1))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CommentOnLine {
    number: NonZeroU64,
    head_sha: CommitSha,
    #[serde(flatten)]
    comment: LineComment,
}

impl Tool for CommentOnLine {
    const NAME: &str = "github_create_review_comment";
    const DESCRIPTION: &str = "Comment on a line of a pull request's diff.";
    const PERMISSIONS: Permissions = Permissions::write(PullRequests);
    const OFFER: Offer = Offer::Extended;
}

impl WriteTool for CommentOnLine {
    type Facts = ();

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        let Self { number, head_sha, comment } = self;
        comment.check("body")?;
        let response = pulls::read(github, *number).await?;
        let pull: PullRequest<'_> = response.json()?;
        pull.check_head(head_sha)?;
        github.check_may_speak(pulls::route(github, *number).get()).await?;

        let check = diff_lines::check(github.clone(), *number, vec![comment.anchor("line".into())]);
        let mut fields = comment.fields();
        fields["commit_id"] = json!(head_sha);
        let request = pulls::route(github, *number).at("comments").send(Method::Post, &fields);
        let summary =
            format!("Comment on a line of {}#{number} at {}", github.name(), head_sha.short());
        let planned =
            pull.pin(Planned::new(summary, request, ())).noting("title", &pull.title).creating();
        Ok(planned
            .looking_up(check)
            .on_known_pull_request(github, &pull)
            .routine(Routine::Branch)
            .verified_by::<GetReviewThreads>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        Ok(response.json::<Comment<'_>>()?.posted(github))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Proof {
        let list = pulls::route(github, self.number).at("comments").get();
        let (pages, marker) = github.changed_since(list, sent).await?;
        let mut opening = items::<Comment<'_>>(&pages)?;
        opening.retain(|comment| comment.in_reply_to_id.is_none());
        Ok(find_sent(&opening, &marker, &self.comment.body, |each| each.posted(github)))
    }
}
