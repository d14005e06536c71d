//! A mutation or a REST write is read into one change, placed in a granted repository, and turned
//! into calls of the typed tools.

mod answer;
mod edit;
mod input;
mod lookup;
mod mutations;
mod reruns;
mod routes;
#[cfg(test)]
mod tests;

use novo_grants::{Repository, RepositoryId};
use novo_tools::{ErrorCode, ToolError};
use serde_json::{Map, Value, json};

use self::{answer::Answer, edit::Edit};
pub use self::{
    answer::{Done, RestReply},
    lookup::{Facts, Head},
    reruns::{FirstStep, Step},
};
use crate::{Node, NodeKind, Rights, invalid, quoted};

pub const DELETE_BRANCH: &str = "github_delete_branch";
const MERGE: &str = "github_merge_pull_request";
const REPLY: &str = "github_reply_to_review_comment";
const REVIEW: &str = "github_create_pull_request_review";

/// A write that our lists have. It needs no agent yet.
#[derive(Debug)]
pub struct Write {
    target: Target,
    subject: Subject,
    change: Change,
    answer: Answer,
}

/// A write in a granted repository.
#[derive(Debug)]
pub struct Placed {
    repository: Repository,
    /// The issue or pull request that it changes.
    number: Option<u64>,
    subject: Subject,
    change: Change,
    answer: Answer,
}

/// One call of a tool. Its input lacks only the repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub tool: &'static str,
    pub input: Map<String, Value>,
}

#[derive(Debug)]
enum Target {
    Node(String),
    Named { owner: String, name: String, number: Option<u64> },
    Id { repository: RepositoryId, number: Option<u64> },
}

/// What a write's target must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subject {
    Repository,
    Issue,
    PullRequest,
    IssueOrPullRequest,
    ReviewThread,
}

#[derive(Debug)]
enum Change {
    /// One call whose input is complete.
    Plain(Call),
    /// One call that takes the pull request's number and a head, which the write may not name.
    AtHead(Call, Option<String>),
    OpenIssue(Box<Edit>),
    OpenPull {
        head: String,
        base: String,
        call: Call,
    },
    Comment(String),
    /// An answer in the thread of this review comment.
    Reply(u64, String),
    Edit(Box<Edit>),
}

impl Call {
    /// `input` is an object. Its nulls are arguments that were not given.
    fn new(tool: &'static str, input: Value) -> Self {
        let Value::Object(mut input) = input else { unreachable!("an input is an object") };
        input.retain(|_, value| !value.is_null());
        Self { tool, input }
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.input.insert(name.into(), value.into());
        self
    }
}

impl Subject {
    fn words(self) -> &'static str {
        match self {
            Self::Repository => "a repository",
            Self::Issue => "an issue",
            Self::PullRequest => "a pull request",
            Self::IssueOrPullRequest => "an issue or a pull request",
            Self::ReviewThread => "a review thread",
        }
    }
}

impl Write {
    /// The id that must be located before the write can be [placed](Self::place).
    pub fn node_id(&self) -> Option<&str> {
        if let Target::Node(id) = &self.target { Some(id) } else { None }
    }

    /// `node` is what the write's [id](Self::node_id) stands for.
    pub fn place(self, rights: &dyn Rights, node: Option<Node>) -> Result<Placed, ToolError> {
        let Self { target, mut subject, change, answer } = self;
        let (repository, number) = match target {
            Target::Named { owner, name, number } => (rights.repository(&owner, &name)?, number),
            Target::Id { repository, number } => (rights.granted(repository)?, number),
            Target::Node(id) => {
                let node = node.ok_or_else(|| Node::not_found(&id))?;
                let (found, number) = match node.kind {
                    NodeKind::Repository => (Subject::Repository, None),
                    NodeKind::Issue(number) => (Subject::Issue, Some(number)),
                    NodeKind::PullRequest(number) => (Subject::PullRequest, Some(number)),
                    NodeKind::ReviewThread => (Subject::ReviewThread, None),
                };
                if found != subject && !(subject == Subject::IssueOrPullRequest && number.is_some())
                {
                    let (id, wanted) = (quoted(&id), subject.words());
                    return Err(invalid(format_args!("{id} is not the id of {wanted}")));
                }
                subject = found;
                (rights.granted(node.repository)?, number)
            }
        };
        Ok(Placed { repository: repository.clone(), number, subject, change, answer })
    }
}

impl Placed {
    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// The head that the pull request has now, if the write needs one and names none.
    pub fn unnamed_head<'a>(&self, facts: &'a Facts) -> Option<Head<'a>> {
        matches!(self.change, Change::AtHead(_, None)).then(|| facts.head(self.number?))?
    }

    /// The calls that the change still needs, in order. What already holds needs none, so a command
    /// that is run again asks only for what is left. `seen` stands in for an unnamed head.
    pub fn calls(&self, facts: &Facts, seen: Option<&str>) -> Result<Vec<Call>, ToolError> {
        let number = self.number;
        let call = match &self.change {
            Change::Edit(edit) => return edit.calls(self, facts),
            Change::Plain(call) => call.clone(),
            Change::AtHead(call, named) => {
                let head = named.as_deref().or(seen);
                let head = head.ok_or_else(|| invalid("name the pull request's head commit"))?;
                call.clone().with("number", number).with("headSha", head)
            }
            Change::OpenIssue(edit) => edit.opening(facts)?,
            Change::OpenPull { head, base, call } => {
                call.clone().with("branch", self.own_branch(head)?).with("base", base.as_str())
            }
            Change::Comment(body) => {
                let is_pull = self.subject == Subject::PullRequest || facts.is_pull_request();
                let tool =
                    if is_pull { "github_comment_pull_request" } else { "github_comment_issue" };
                Call::new(tool, json!({"number": number, "body": body}))
            }
            Change::Reply(comment, body) => {
                let thread = facts.thread_of(*comment).ok_or_else(|| {
                    not_found(format_args!("the pull request has no review comment {comment}"))
                })?;
                Call::new(REPLY, json!({"threadId": thread, "body": body}))
            }
        };
        Ok(vec![call])
    }

    /// Rewords the error of `call` where it names an argument that this caller cannot give.
    pub fn explain(&self, call: &Call, mut error: ToolError) -> ToolError {
        let detail = |name: &str| error.details.get(name).and_then(Value::as_str);
        if let (Change::AtHead(_, None), Some(number), Some(seen), Some(actual)) =
            (&self.change, self.number, detail("expected"), detail("actual"))
            // A branch that is not where the thread left it has the same details.
            && call.input.get("headSha").and_then(Value::as_str) == Some(seen)
        {
            error.message = format!(
                "the head of #{number} is {actual}, but this thread last saw {seen}. Look at the \
                 new commits with `gh pr diff {number}`, then run the command again"
            );
        }
        error
    }

    /// `head` is a branch, which may follow its owner and a colon.
    fn own_branch<'a>(&self, head: &'a str) -> Result<&'a str, ToolError> {
        match head.split_once(':') {
            None => Ok(head),
            Some((owner, branch)) if owner.eq_ignore_ascii_case(self.repository.name.owner()) => {
                Ok(branch)
            }
            Some(_) => Err(invalid(format_args!(
                "{} is a fork's branch. Push yours to {}, and open the pull request from there",
                quoted(head),
                self.repository.name
            ))),
        }
    }
}

fn not_found(message: impl std::fmt::Display) -> ToolError {
    ToolError::new(ErrorCode::GithubNotFound, message).with("status", 404)
}

/// Refuses a write that no tool does, and names the nearest thing that works.
fn not_offered(write: &str) -> ToolError {
    const NEAREST: [(&[&str], &str); 11] = [
        (&["automerge", "queue"], "Wait with `gh pr checks --watch`, then run `gh pr merge`"),
        (
            &["update-branch", "requestbranch"],
            "Merge the base branch in your clone, and `git push`",
        ),
        (
            &["release"],
            "Use `gh release create --draft` without files, and ask a person for the rest",
        ),
        (&["/jobs/"], "Use `gh run rerun --failed`"),
        (&["contents", "/git/", "commit", "teref", "linkedbranch"], "Use `git push`"),
        (&["comment", "reaction"], "Add a new comment with `gh issue comment` or `gh pr comment`"),
        (&["review"], "Submit a whole review with `gh pr review`"),
        (&["project", "label", "issuetype"], "Use a label that exists, with `--add-label`"),
        (&["subissue", "sub_issue", "blockedby"], "Name the other issue in a comment"),
        (&["deleteissue", "transferissue"], "Close it with `gh issue close`"),
        (&["gist"], "Use the gist tools over MCP, if the agent has them"),
    ];
    let words = write.to_lowercase();
    let nearest = NEAREST.iter().find(|(signs, _)| signs.iter().any(|sign| words.contains(sign)));
    let nearest = nearest.map_or(
        "It writes issues, pull requests, reviews, workflow runs and your own branches. Ask a \
         person for anything else",
        |(_, nearest)| *nearest,
    );
    let message = format!("the gateway does not offer {}. {nearest}", quoted(write));
    ToolError::new(ErrorCode::ToolNotAvailable, message)
}
