//! The one read that comes before a write: the words for its ids, and how its subject stands now.

use std::fmt::Write as _;

use novo_grants::{Repository, RepositoryId};
use novo_tool_catalog::github::{GithubError, ReadRequest, Response};
use novo_tools::ToolError;
use serde_json::{Map, Value, json};

use super::{Change, Placed, Subject, edit::Milestone, not_found};
use crate::{invalid, quoted, read_json};

const SHARED: &str = "id url title body closed milestone{word:title} \
    labels(first:100){nodes{word:name}} assignees(first:100){nodes{word:login}}";
const OF_A_PULL_REQUEST: &str = "isDraft baseRefName headRefName headRefOid isCrossRepository";
const ACCOUNTS: &str =
    "__typename ...on User{word:login} ...on Bot{word:login} ...on Team{word:slug}";
const IN_A_REPOSITORY: &str = "...on Label{word:name within:repository{databaseId}} \
    ...on Milestone{word:title within:repository{databaseId}} \
    ...on Issue{number within:repository{databaseId}}";

/// What GitHub said just before a write. The default knows nothing, for a write that needs nothing.
#[derive(Debug, Default)]
pub struct Facts {
    data: Value,
}

/// Where a pull request stands now.
#[derive(Debug)]
pub struct Head<'a> {
    pub number: u64,
    pub sha: &'a str,
    /// None for a fork's.
    pub branch: Option<&'a str>,
}

impl Placed {
    /// The read that the write needs, if any. `after` is the [next page](Self::next_page).
    pub fn lookup(&self, after: Option<&str>) -> Option<ReadRequest> {
        let (mut fields, mut ids) = (String::new(), Vec::new());
        let mut of_pull = OF_A_PULL_REQUEST.to_owned();
        match &self.change {
            Change::Comment(_) if self.subject != Subject::IssueOrPullRequest => return None,
            Change::OpenIssue(edit) | Change::Edit(edit) => {
                ids = edit.ids();
                if let Some(Milestone::Number(number)) = edit.milestone {
                    let _ = write!(fields, "milestone(number:{number}){{word:title}}");
                }
                if edit.reviewers.is_some() || edit.teams.is_some() {
                    let reviewer = format!("requestedReviewer{{{ACCOUNTS}}}");
                    let _ = write!(of_pull, " reviewRequests(first:100){{nodes{{{reviewer}}}}}");
                }
            }
            Change::OpenPull { head, base, .. } if self.answer.is_graphql() => {
                let (head, base) = (json!(self.own_branch(head).ok()?), json!(base));
                fields = format!(
                    "pullRequests(headRefName:{head},baseRefName:{base},states:[OPEN],first:100)\
                     {{nodes{{url isCrossRepository}}}}"
                );
            }
            Change::Reply(..) => {
                let _ = write!(
                    of_pull,
                    " reviewThreads(first:100,after:{}){{pageInfo{{hasNextPage endCursor}} \
                     nodes{{id comments(first:100){{nodes{{fullDatabaseId}}}}}}}}",
                    json!(after)
                );
            }
            _ => {}
        }
        fields.extend(self.number.map(|number| item(number, &of_pull)));
        (!fields.is_empty() || !ids.is_empty()).then(|| request(&self.repository, &fields, &ids))
    }

    /// Where the lookup goes on, if what it seeks was not on this page.
    pub fn next_page(&self, facts: &Facts) -> Option<String> {
        let Change::Reply(comment, _) = self.change else { return None };
        let page = &facts.item()["reviewThreads"]["pageInfo"];
        let has_more = facts.thread_of(comment).is_none() && page["hasNextPage"] == true;
        page["endCursor"].as_str().filter(|_| has_more).map(String::from)
    }

    /// Reads the reply to the lookup.
    pub fn facts(&self, response: &Response) -> Result<Facts, ToolError> {
        let facts = Facts::read(response, self.repository.id)?;
        let Some(number) = self.number else { return Ok(facts) };
        if facts.item().is_null()
            || (self.subject == Subject::PullRequest && !facts.is_pull_request())
        {
            let (name, wanted) = (&self.repository.name, self.subject.words());
            return Err(not_found(format_args!(
                "{name}#{number} is not {wanted} that can be read"
            )));
        }
        Ok(facts)
    }
}

fn item(number: u64, of_pull: &str) -> String {
    format!(
        " item:issueOrPullRequest(number:{number})\
         {{__typename ...on Issue{{{SHARED} stateReason}} ...on PullRequest{{{SHARED} {of_pull}}}}}"
    )
}

/// GraphQL reads JSON's strings, with all their escapes.
fn request(repository: &Repository, fields: &str, ids: &[&str]) -> ReadRequest {
    let (owner, name) = (json!(repository.name.owner()), json!(repository.name.name()));
    let mut document =
        format!("query{{repository(owner:{owner},name:{name}){{databaseId {fields}}}");
    if !ids.is_empty() {
        let _ = write!(document, "nodes(ids:{}){{id {ACCOUNTS} {IN_A_REPOSITORY}}}", json!(ids));
    }
    document.push('}');
    ReadRequest::graphql(&document, &Map::new())
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn word_of(object: &Value) -> Option<String> {
    object["word"].as_str().map(String::from)
}

fn is_one_of(object: &Value, types: &[&str]) -> bool {
    types.iter().any(|name| object["__typename"] == *name)
}

impl Facts {
    /// Asks how one issue or pull request stands.
    pub fn lookup(repository: &Repository, number: u64) -> ReadRequest {
        request(repository, &item(number, ""), &[])
    }

    /// A part that is missing or cannot be read is null. Any other error could hide a part that
    /// exists, and so fails the lookup.
    pub fn read(response: &Response, repository: RepositoryId) -> Result<Self, ToolError> {
        let mut reply = read_json(response)?;
        let is_partial =
            |error: &&Value| error["type"] == "NOT_FOUND" || error["type"] == "FORBIDDEN";
        let fault = each(&reply["errors"]).find(|error| !is_partial(error));
        let fault = fault.or(reply["errors"].get(0).filter(|_| reply["data"].is_null()));
        if let Some(error) = fault {
            let message = error["message"].as_str().unwrap_or_default().to_owned();
            return Err(GithubError::Rejected { status: 422, message }.into());
        }
        if reply["data"]["repository"]["databaseId"] != repository.0 {
            return Err(GithubError::MovedOutOfGrant.into());
        }
        Ok(Self { data: reply["data"].take() })
    }

    pub fn is_open(&self) -> bool {
        self.item()["closed"] == false
    }

    /// The page of the open pull request that has the head and base of a new one.
    pub fn open_pull_request(&self) -> Option<&str> {
        let mut open = each(&self.data["repository"]["pullRequests"]["nodes"]);
        open.find(|pull| pull["isCrossRepository"] == false)?["url"].as_str()
    }

    pub(super) fn item(&self) -> &Value {
        &self.data["repository"]["item"]
    }

    pub(super) fn is_pull_request(&self) -> bool {
        is_one_of(self.item(), &["PullRequest"])
    }

    pub(super) fn text(&self, field: &str) -> &str {
        self.item()[field].as_str().unwrap_or_default()
    }

    pub(super) fn flag(&self, field: &str) -> bool {
        self.item()[field] == true
    }

    pub(super) fn words(&self, field: &str) -> Vec<String> {
        each(&self.item()[field]["nodes"]).filter_map(word_of).collect()
    }

    pub(super) fn current_milestone(&self) -> &str {
        self.item()["milestone"]["word"].as_str().unwrap_or_default()
    }

    /// The reviewers of these types whose review is awaited.
    pub(super) fn awaited(&self, types: &[&str]) -> Vec<String> {
        let requests = each(&self.item()["reviewRequests"]["nodes"]);
        let reviewers = requests.map(|request| &request["requestedReviewer"]);
        reviewers.filter(|reviewer| is_one_of(reviewer, types)).filter_map(word_of).collect()
    }

    pub(super) fn head(&self, number: u64) -> Option<Head<'_>> {
        let branch = Some(self.text("headRefName")).filter(|_| !self.flag("isCrossRepository"));
        Some(Head { number, sha: self.item()["headRefOid"].as_str()?, branch })
    }

    pub(super) fn thread_of(&self, comment: u64) -> Option<&str> {
        let id = comment.to_string();
        let has_it = |thread: &&Value| {
            each(&thread["comments"]["nodes"]).any(|comment| comment["fullDatabaseId"] == id)
        };
        each(&self.item()["reviewThreads"]["nodes"]).find(has_it)?["id"].as_str()
    }

    pub(super) fn milestone(&self, number: u32) -> Result<String, ToolError> {
        word_of(&self.data["repository"]["milestone"])
            .ok_or_else(|| invalid(format_args!("the repository has no milestone {number}")))
    }

    pub(super) fn word(&self, id: &str, types: &[&str]) -> Result<String, ToolError> {
        self.node(id, types, word_of)
    }

    pub(super) fn issue_number(&self, id: &str) -> Result<u64, ToolError> {
        self.node(id, &["Issue"], |issue| issue["number"].as_u64())
    }

    /// Reads a node of one of `types`. Another repository's counts as missing.
    fn node<T>(
        &self,
        id: &str,
        types: &[&str],
        read: fn(&Value) -> Option<T>,
    ) -> Result<T, ToolError> {
        let here = &self.data["repository"]["databaseId"];
        let is_here =
            |node: &&Value| node.get("within").is_none_or(|within| within["databaseId"] == *here);
        each(&self.data["nodes"])
            .find(|node| node["id"] == id && is_one_of(node, types))
            .filter(is_here)
            .and_then(read)
            .ok_or_else(|| {
                let (id, kind) = (quoted(id), types.join(" or "));
                invalid(format_args!("{id} is not the id of a {kind} for this repository"))
            })
    }
}
