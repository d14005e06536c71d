//! Every mutation that is offered. What is not here is refused.

use novo_tools::ToolError;
use serde_json::json;

use super::{
    Call, Change, MERGE, REPLY, REVIEW,
    Subject::{self, Issue, IssueOrPullRequest, PullRequest, Repository, ReviewThread},
    Target, Write,
    answer::{Answer, Payload},
    edit::{CLOSE_REASONS, Edit, Milestone, Mode, Name, Names},
    input::Input,
    not_offered,
};
use crate::graphql::{Field, Request};

type Read = fn(&mut Input) -> Result<Change, ToolError>;

/// A mutation's subject, the argument that names it, what its payload holds, and its reader.
type Listed = (Subject, &'static str, &'static str, Read);

fn listed(name: &str) -> Option<Listed> {
    let on_issue = |read: Read| (Issue, "issueId", "issue", read);
    let on_pull = |read: Read| (PullRequest, "pullRequestId", "pullRequest", read);
    let on_labels = |read: Read| (IssueOrPullRequest, "labelableId", "labelable", read);
    let on_assignees = |read: Read| (IssueOrPullRequest, "assignableId", "assignable", read);
    Some(match name {
        "createIssue" => (Repository, "repositoryId", "issue", create_issue),
        "updateIssue" => (Issue, "id", "issue", |input| update(input, Mode::Replace, Issue)),
        "closeIssue" => on_issue(close_issue),
        "reopenIssue" => on_issue(|_| Ok(closing(false))),
        "addComment" => (IssueOrPullRequest, "subjectId", "commentEdge", comment),
        "addLabelsToLabelable" => on_labels(|input| labels(input, Mode::Add)),
        "removeLabelsFromLabelable" => on_labels(|input| labels(input, Mode::Remove)),
        "addAssigneesToAssignable" => on_assignees(|input| assignees(input, Mode::Add)),
        "removeAssigneesFromAssignable" => on_assignees(|input| assignees(input, Mode::Remove)),
        "replaceActorsForAssignable" => on_assignees(actors),
        "createPullRequest" => (Repository, "repositoryId", "pullRequest", create_pull),
        "updatePullRequest" => on_pull(|input| update(input, Mode::Replace, PullRequest)),
        "closePullRequest" => on_pull(|_| Ok(closing(true))),
        "reopenPullRequest" => on_pull(|_| Ok(closing(false))),
        "markPullRequestReadyForReview" => on_pull(|_| Ok(drafting(false))),
        "convertPullRequestToDraft" => on_pull(|_| Ok(drafting(true))),
        "requestReviews" => on_pull(|input| reviewers(input, Name::Id, BY_ID)),
        "requestReviewsByLogin" => on_pull(|input| reviewers(input, Name::Word, BY_LOGIN)),
        "mergePullRequest" => on_pull(merge),
        "addPullRequestReview" => (PullRequest, "pullRequestId", "pullRequestReview", review),
        "addPullRequestReviewThreadReply" => {
            (ReviewThread, "pullRequestReviewThreadId", "comment", reply)
        }
        "resolveReviewThread" => (ReviewThread, "threadId", "thread", |_| {
            Ok(Change::Plain(Call::new("github_resolve_review_thread", json!({}))))
        }),
        _ => return None,
    })
}

const BY_ID: [&str; 3] = ["userIds", "botIds", "teamIds"];
const BY_LOGIN: [&str; 3] = ["userLogins", "botLogins", "teamSlugs"];

impl Write {
    /// `field` is the root of the mutation in `request`.
    pub fn mutation(request: &Request, mut field: Field) -> Result<Self, ToolError> {
        let (subject, id, holds, mut read) =
            listed(&field.name).ok_or_else(|| not_offered(&field.name))?;
        // `gh pr create` sets the labels of what it takes for new. Run again later, it must not
        // remove those that others have added meanwhile.
        if field.name == "updatePullRequest" && request.is_named("PullRequestCreateMetadata") {
            read = |input| update(input, Mode::Add, PullRequest);
        }
        let mut arguments = Input::new(std::mem::take(&mut field.arguments).into())?;
        let mut input = Input::new(arguments.required("input")?)?;
        arguments.finish()?;

        let id: String = input.required(id)?;
        let client_id = input.text("clientMutationId")?;
        let mut change = read(&mut input)?;
        input.finish()?;
        if let (ReviewThread, Change::Plain(call)) = (subject, &mut change) {
            call.input.insert("threadId".into(), id.as_str().into());
        }
        let answer = Answer::Payload(Payload::new(field, holds, client_id)?);
        Ok(Self { target: Target::Node(id), subject, change, answer })
    }
}

fn editing(edit: Edit) -> Change {
    Change::Edit(edit.into())
}

fn closing(is_closed: bool) -> Change {
    editing(Edit { is_closed: Some(is_closed), ..Edit::default() })
}

fn drafting(is_draft: bool) -> Change {
    editing(Edit { is_draft: Some(is_draft), ..Edit::default() })
}

/// The fields that opening and editing have alike.
fn fields(input: &mut Input, mode: Mode) -> Result<Edit, ToolError> {
    let milestone = input.nullable::<Option<String>>("milestoneId")?;
    Ok(Edit {
        title: input.filled("title")?,
        body: input.text("body")?,
        labels: input.names("labelIds", Name::Id, mode)?,
        assignees: input.names("assigneeIds", Name::Id, mode)?,
        milestone: milestone.map(|id| id.map_or(Milestone::Removed, Milestone::Id)),
        ..Edit::default()
    })
}

fn create_issue(input: &mut Input) -> Result<Change, ToolError> {
    input.allow_unset(&["issueTemplate", "issueTypeId", "parentIssueId", "projectIds"]);
    Ok(Change::OpenIssue(fields(input, Mode::Add)?.into()))
}

fn update(input: &mut Input, mode: Mode, subject: Subject) -> Result<Change, ToolError> {
    let base = if subject == PullRequest { input.filled("baseRefName")? } else { None };
    let is_closed = input.choice("state", &["open", "closed"])?.map(|state| state == "closed");
    Ok(editing(Edit { base, is_closed, ..fields(input, mode)? }))
}

fn close_issue(input: &mut Input) -> Result<Change, ToolError> {
    let original = input.text("duplicateIssueId")?.filter(|id| !id.is_empty());
    let close_reason = input.choice("stateReason", CLOSE_REASONS)?;
    Ok(editing(Edit { is_closed: Some(true), close_reason, original, ..Edit::default() }))
}

fn comment(input: &mut Input) -> Result<Change, ToolError> {
    input.required("body").map(Change::Comment)
}

fn labels(input: &mut Input, mode: Mode) -> Result<Change, ToolError> {
    Ok(editing(Edit { labels: input.names("labelIds", Name::Id, mode)?, ..Edit::default() }))
}

fn assignees(input: &mut Input, mode: Mode) -> Result<Change, ToolError> {
    Ok(editing(Edit { assignees: input.names("assigneeIds", Name::Id, mode)?, ..Edit::default() }))
}

/// One list of the names in several, which is empty if none is given.
fn joined<const N: usize>(mode: Mode, lists: [Option<Names>; N]) -> Names {
    Names { mode, names: lists.into_iter().flatten().flat_map(|list| list.names).collect() }
}

fn actors(input: &mut Input) -> Result<Change, ToolError> {
    let mode = Mode::Replace;
    let lists =
        [input.names("actorIds", Name::Id, mode)?, input.names("actorLogins", Name::Word, mode)?];
    Ok(editing(Edit { assignees: Some(joined(mode, lists)), ..Edit::default() }))
}

fn reviewers(
    input: &mut Input,
    kind: fn(String) -> Name,
    [users, bots, teams]: [&'static str; 3],
) -> Result<Change, ToolError> {
    let mode = if input.optional("union")? == Some(true) { Mode::Add } else { Mode::Replace };
    let people = [input.names(users, kind, mode)?, input.names(bots, kind, mode)?];
    let teams = Some(joined(mode, [input.names(teams, kind, mode)?]));
    Ok(editing(Edit { reviewers: Some(joined(mode, people)), teams, ..Edit::default() }))
}

fn create_pull(input: &mut Input) -> Result<Change, ToolError> {
    // It means something only for a fork's branch, and those are refused.
    input.optional::<bool>("maintainerCanModify")?;
    let (head, base) = (input.required("headRefName")?, input.required("baseRefName")?);
    Ok(Change::OpenPull { head, base, call: input.opening_pull()? })
}

fn merge(input: &mut Input) -> Result<Change, ToolError> {
    let merge = input.merge(["mergeMethod", "commitHeadline", "commitBody"])?;
    Ok(Change::AtHead(Call::new(MERGE, merge), input.text("expectedHeadOid")?))
}

fn review(input: &mut Input) -> Result<Change, ToolError> {
    let review = input.review("threads", ["startLine", "startSide"])?;
    Ok(Change::AtHead(Call::new(REVIEW, review), input.text("commitOID")?))
}

fn reply(input: &mut Input) -> Result<Change, ToolError> {
    let body: String = input.required("body")?;
    Ok(Change::Plain(Call::new(REPLY, json!({"body": body}))))
}
