//! Marking a pull request as ready for review, or as a draft. GitHub's REST API cannot.

use std::num::NonZeroU64;

use novo_grants::Permission::{Contents, PullRequests};
use serde::de::IgnoredAny;

use super::pulls::{self, GetPullRequest, PullRequest};
use crate::github::{WriteFailure, prelude::*};

/// GitHub asks for `contents:write`, although no file changes.
pub(super) const PERMISSIONS: Permissions = Permissions::write(PullRequests).and_write(Contents);

const READY: &str = "mutation($id: ID!) {
  payload: markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}";

const EDIT_AND_READY: &str = "mutation($id: ID!, $edit: UpdatePullRequestInput!) {
  edit: updatePullRequest(input: $edit) { clientMutationId }
  payload: markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}";

const DRAFT: &str = "mutation($id: ID!) {
  payload: convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}";

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<MarkReady, _>()]
}

/// What a call says of `draft`. Saying nothing is journalled as `false`, as version 0.1.0 did, so
/// that its calls still replay.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "bool", into = "bool")]
pub(super) enum Stage {
    #[default]
    Unsaid,
    Draft,
    Ready,
}

impl From<bool> for Stage {
    fn from(is_draft: bool) -> Self {
        if is_draft { Self::Draft } else { Self::Ready }
    }
}

impl From<Stage> for bool {
    fn from(stage: Stage) -> Self {
        stage == Stage::Draft
    }
}

/// One request that marks the pull request as ready, after making `edit` if there is one.
pub(super) fn readying(pull: &PullRequest<'_>, edit: Option<Value>) -> WriteRequest {
    let Some(mut edit) = edit else {
        return WriteRequest::graphql(READY, &json!({"id": pull.node_id}));
    };
    edit["pullRequestId"] = json!(pull.node_id);
    WriteRequest::graphql(EDIT_AND_READY, &json!({"id": pull.node_id, "edit": edit}))
}

/// The pull request whose stage changes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Staged {
    pub(super) number: NonZeroU64,
    url: String,
    head_sha: String,
    draft: bool,
}

impl Staged {
    pub(super) fn new(pull: &PullRequest<'_>, draft: bool) -> Self {
        let (url, head_sha) = (pull.url.to_string(), pull.head.sha.to_string());
        Self { number: pull.number, url, head_sha, draft }
    }

    pub(super) fn receipt(&self, github: &Github, response: &Response) -> Receipt {
        let reply: Value = response.json()?;
        let data = &reply["data"];
        if data.get("edit").is_some_and(|edit| edit.is_null() != data["payload"].is_null()) {
            return Err(WriteFailure::Unknown("GitHub applied only a part of it".into()));
        }
        response.payload().map(|IgnoredAny| self.reply(github))
    }

    fn reply(&self, github: &Github) -> Reply {
        let Self { number, url, head_sha, draft } = self;
        let output =
            json!({"number": number, "state": "open", "headSha": head_sha, "draft": draft});
        let stage = stage_in_words(*draft);
        github.written(format_args!("Pull request #{number} is {stage}"), url, output)
    }

    pub(super) async fn prove(&self, github: &Github) -> Proof {
        let response = pulls::read(github, self.number).await?;
        let holds = response.json::<PullRequest<'_>>()?.draft == self.draft;
        Ok(Finding::of_state(holds, || self.reply(github)))
    }
}

fn stage_in_words(is_draft: bool) -> &'static str {
    if is_draft { "a draft" } else { "ready for review" }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct MarkReady {
    number: NonZeroU64,
    #[serde(default)]
    undo: bool,
}

impl Tool for MarkReady {
    const NAME: &str = "github_mark_pull_request_ready";
    const DESCRIPTION: &str = "Mark a draft as ready for review.";
    const PERMISSIONS: Permissions = PERMISSIONS;
    const OFFER: Offer = Offer::Extended;
}

impl WriteTool for MarkReady {
    type Facts = Staged;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Staged>, ToolError> {
        let Self { number, undo } = *self;
        let response = pulls::read(github, number).await?;
        let pull: PullRequest<'_> = response.json()?;
        if &*pull.state != "open" {
            let message = format!("#{number} is {}. Only an open one has this stage", pull.stage());
            return Err(ToolError::new(ErrorCode::GithubRejected, message));
        }
        let request = if undo {
            WriteRequest::graphql(DRAFT, &json!({"id": pull.node_id}))
        } else {
            readying(&pull, None)
        };
        let summary = format!("Mark {}#{number} as {}", github.name(), stage_in_words(undo));
        Ok(Planned::new(summary, request, Staged::new(&pull, undo))
            .on_known_pull_request(github, &pull)
            .routine(Routine::Branch)
            .noting("title", &pull.title)
            .noting("author", &pull.author)
            .verified_by::<GetPullRequest>(json!({"number": number})))
    }

    fn reply(&self, github: &Github, staged: &Staged, response: &Response) -> Receipt {
        staged.receipt(github, response)
    }

    async fn prove(&self, github: &Github, staged: &Staged, _: Timestamp) -> Proof {
        staged.prove(github).await
    }
}
