//! Every REST write that is offered. What is not here is refused.

use novo_grants::RepositoryId;
use novo_tools::ToolError;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::{
    Call, Change, DELETE_BRANCH, MERGE, REVIEW, Subject, Target, Write,
    answer::{Answer, Made, Rest},
    edit::{CLOSE_REASONS, Edit, Milestone, Mode, Name, Names},
    input::Input,
    not_offered,
};
use crate::invalid;

const START: [&str; 2] = ["start_line", "start_side"];

/// None for a route that is not listed.
type Found = Result<Option<(Change, Rest)>, ToolError>;

impl Write {
    /// `path` lies below the API's root, and is still encoded.
    pub fn rest(method: &str, path: &str, query: &str, body: &[u8]) -> Result<Self, ToolError> {
        let unlisted = |below: &[&str]| not_offered(&format!("{method} /{}", below.join("/")));
        // Decoded before it is split, since `gh` encodes the slashes of a ref.
        let decoded = percent_decode_str(path).decode_utf8().map_err(|_| unlisted(&[path]))?;
        let segments: Vec<&str> = decoded.split_terminator('/').skip(1).collect();
        let (place, below) = match segments[..] {
            ["repos", _, _, ..] => segments.split_at(3),
            ["repositories", _, ..] => segments.split_at(2),
            _ => return Err(unlisted(&segments)),
        };
        let mut input = Input::new(arguments(body)?)?;
        let (subject, number, found) = match *below {
            [kind @ ("issues" | "pulls"), number, ref rest @ ..] => {
                // GraphQL's numbers have 32 bits.
                let number = number.parse::<i32>().ok().and_then(|it| u64::try_from(it).ok());
                let number = Some(number.ok_or_else(|| unlisted(below))?);
                if kind == "issues" {
                    (Subject::IssueOrPullRequest, number, on_issue(method, rest, &mut input)?)
                } else {
                    (Subject::PullRequest, number, on_pull(method, rest, &mut input)?)
                }
            }
            _ => (Subject::Repository, None, on_repository(method, below, &mut input)?),
        };
        let (change, reply) = found.ok_or_else(|| unlisted(below))?;
        input.finish()?;
        if !query.is_empty() {
            return Err(invalid("give a write's arguments in its JSON body, and not in the URL"));
        }
        let target = if let [_, owner, name] = *place {
            Target::Named { owner: owner.into(), name: name.into(), number }
        } else {
            let id = place[1].parse().map_err(|_| unlisted(&segments))?;
            Target::Id { repository: RepositoryId(id), number }
        };
        Ok(Self { target, subject, change, answer: Answer::Rest(reply) })
    }
}

fn arguments(body: &[u8]) -> Result<Value, ToolError> {
    if body.trim_ascii().is_empty() {
        return Ok(json!({}));
    }
    Ok(
        match serde_json::from_slice::<Value>(body).map_err(|_| invalid("the body is not JSON"))? {
            Value::Null => json!({}),
            // GitHub takes a list of labels by itself.
            labels @ Value::Array(_) => json!({"labels": labels}),
            object => object,
        },
    )
}

fn on_repository(method: &str, path: &[&str], input: &mut Input) -> Found {
    let plain = |tool, arguments| Change::Plain(Call::new(tool, arguments));
    Ok(Some(match (method, path) {
        ("POST", ["issues"]) => {
            input.allow_unset(&["type"]);
            (Change::OpenIssue(issue_fields(input)?.into()), Rest::Object(201, Made::Issue))
        }
        ("POST", ["pulls"]) => {
            // It means something only for a fork's branch, and those are refused.
            input.optional::<bool>("maintainer_can_modify")?;
            let (head, base) = (input.required("head")?, input.required("base")?);
            let change = Change::OpenPull { head, base, call: input.opening_pull()? };
            (change, Rest::Object(201, Made::PullRequest))
        }
        ("POST", ["releases"]) => {
            (plain("github_create_draft_release", draft_release(input)?), Rest::Drafted)
        }
        ("DELETE", ["git", "refs", "heads", branch @ ..]) => {
            (plain(DELETE_BRANCH, json!({"branch": branch.join("/")})), Rest::Empty(204))
        }
        ("POST", ["actions", "workflows", workflow, "dispatches"]) => {
            let (name, inputs): (String, Option<Map<String, Value>>) =
                (input.required("ref")?, input.optional("inputs")?);
            if name.is_empty() {
                return Err(ToolError::invalid_input("ref", "must not be blank"));
            }
            let wants_run = input.optional("return_run_details")? == Some(true);
            let arguments = json!({"workflow": workflow, "ref": name, "inputs": inputs});
            let reply = if wants_run { Rest::Started } else { Rest::Empty(204) };
            (plain("github_trigger_workflow", arguments), reply)
        }
        ("POST", ["actions", "runs", run, how @ ("rerun" | "rerun-failed-jobs")]) => {
            input.allow_unset(&["enable_debug_logging"]);
            let arguments = json!({"runId": id(run)?, "failedOnly": *how != "rerun"});
            (plain("github_rerun_workflow_run", arguments), Rest::Empty(201))
        }
        ("POST", ["actions", "runs", run, "cancel"]) => {
            (plain("github_cancel_workflow_run", json!({"runId": id(run)?})), Rest::Empty(202))
        }
        _ => return Ok(None),
    }))
}

fn draft_release(input: &mut Input) -> Result<Value, ToolError> {
    if input.optional("draft")? != Some(true) {
        return Err(invalid(
            "only a person can publish a release. Make a draft, as with `gh release create --draft`",
        ));
    }
    input.allow_unset(&["discussion_category_name"]);
    Ok(json!({
    "tag": input.required::<String>("tag_name")?,
    "ref": input.text("target_commitish")?,
    "title": input.text("name")?,
    "body": input.text("body")?,
    "prerelease": input.optional::<bool>("prerelease")?,
    "generateNotes": input.optional::<bool>("generate_release_notes")?,
    }))
}

fn on_issue(method: &str, path: &[&str], input: &mut Input) -> Found {
    let mode = mode_of(method);
    let labelled = |labels| (Edit { labels, ..Edit::default() }, Rest::Labels);
    let (edit, reply) = match (method, path) {
        ("POST", ["comments"]) => {
            let change = Change::Comment(input.required("body")?);
            return Ok(Some((change, Rest::Object(201, Made::Comment))));
        }
        ("PATCH" | "POST", []) => {
            let is_closed = state(input)?;
            let reasons = [CLOSE_REASONS, &["reopened"]].concat();
            let reason = input.choice("state_reason", &reasons)?;
            let close_reason = reason.filter(|it| *it != "reopened" || is_closed != Some(false));
            (
                Edit { is_closed, close_reason, ..issue_fields(input)? },
                Rest::Object(200, Made::Issue),
            )
        }
        ("POST" | "PUT", ["labels"]) => {
            let labels = input.names("labels", Name::Word, mode)?;
            labelled(Some(labels.ok_or_else(|| ToolError::invalid_input("labels", "is required"))?))
        }
        ("DELETE", ["labels"]) => {
            let labels = Some(Names { mode: Mode::Replace, names: Vec::new() });
            (Edit { labels, ..Edit::default() }, Rest::Empty(204))
        }
        ("DELETE", ["labels", name @ ..]) => {
            labelled(Some(Names { mode, names: vec![Name::Word(name.join("/"))] }))
        }
        ("POST" | "DELETE", ["assignees"]) => {
            let assignees = input.names("assignees", Name::Word, mode)?;
            (Edit { assignees, ..Edit::default() }, Rest::Object(status_of(mode), Made::Issue))
        }
        _ => return Ok(None),
    };
    Ok(Some((Change::Edit(edit.into()), reply)))
}

fn on_pull(method: &str, path: &[&str], input: &mut Input) -> Found {
    let commented = Rest::Object(201, Made::ReviewComment);
    Ok(Some(match (method, path) {
        ("PATCH" | "POST", []) => {
            let (base, is_closed) = (input.filled("base")?, state(input)?);
            let edit = Edit { base, is_closed, ..texts(input)? };
            (Change::Edit(edit.into()), Rest::Object(200, Made::PullRequest))
        }
        ("POST" | "DELETE", ["requested_reviewers"]) => {
            let mode = mode_of(method);
            let reviewers = input.names("reviewers", Name::Word, mode)?;
            let teams = input.names("team_reviewers", Name::Word, mode)?;
            let edit = Edit { reviewers, teams, ..Edit::default() };
            (Change::Edit(edit.into()), Rest::Object(status_of(mode), Made::PullRequest))
        }
        ("PUT", ["merge"]) => {
            let merge = input.merge(["merge_method", "commit_title", "commit_message"])?;
            (Change::AtHead(Call::new(MERGE, merge), input.text("sha")?), Rest::Merged)
        }
        ("POST", ["reviews"]) => {
            let review = Call::new(REVIEW, input.review("comments", START)?);
            (Change::AtHead(review, input.text("commit_id")?), Rest::Object(200, Made::Review))
        }
        ("POST", ["comments"]) => (review_comment(input)?, commented),
        ("POST", ["comments", comment, "replies"]) => {
            (Change::Reply(id(comment)?, input.required("body")?), commented)
        }
        _ => return Ok(None),
    }))
}

fn review_comment(input: &mut Input) -> Result<Change, ToolError> {
    let head = input.text("commit_id")?;
    if let Some(comment) = input.optional("in_reply_to")? {
        // GitHub documents that a reply's place is that of its thread, whatever these say.
        for name in ["path", "line", "side", "position", "start_line", "start_side"] {
            input.optional::<Value>(name)?;
        }
        return Ok(Change::Reply(comment, input.required("body")?));
    }
    input.choice("subject_type", &["line"])?;
    Ok(Change::AtHead(Call::new("github_create_review_comment", input.line_comment(START)?), head))
}

/// A body of null is an empty one.
fn texts(input: &mut Input) -> Result<Edit, ToolError> {
    let body = input.nullable::<Option<String>>("body")?.map(Option::unwrap_or_default);
    Ok(Edit { title: input.filled("title")?, body, ..Edit::default() })
}

fn issue_fields(input: &mut Input) -> Result<Edit, ToolError> {
    let milestone = input.nullable::<Option<u32>>("milestone")?;
    Ok(Edit {
        labels: input.names("labels", Name::Word, Mode::Replace)?,
        assignees: input.names("assignees", Name::Word, Mode::Replace)?,
        milestone: milestone.map(|number| number.map_or(Milestone::Removed, Milestone::Number)),
        ..texts(input)?
    })
}

fn state(input: &mut Input) -> Result<Option<bool>, ToolError> {
    Ok(input.choice("state", &["open", "closed"])?.map(|state| state == "closed"))
}

fn mode_of(method: &str) -> Mode {
    match method {
        "POST" => Mode::Add,
        "DELETE" => Mode::Remove,
        _ => Mode::Replace,
    }
}

fn status_of(mode: Mode) -> u16 {
    if mode == Mode::Add { 201 } else { 200 }
}

fn id(segment: &str) -> Result<u64, ToolError> {
    segment.parse().map_err(|_| invalid("an id in the path must be a number"))
}
