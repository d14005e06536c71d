//! `gh` sends some commands as several writes, and all of them again when it is run again. An edit
//! that holds needs no call, but a first step that makes something must be known for a repeat,
//! although other writes have followed it.

use std::time::Duration;

use novo_journal::CallId;
use novo_primitives::Timestamp;
use novo_signing::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Call, Change, Placed};

/// As long as a later step's approval can wait.
const MEMORY: Duration = Duration::from_hours(24);
/// How soon after a comment a close or a reopening counts as part of the same command.
const SAME_COMMAND: Duration = Duration::from_mins(1);

/// A mutation's part in a command of several. Each has the name of the note that it works with.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// It is a repeat while the issue that it opened is open.
    OpensIssue(String),
    /// It is a repeat while its branch has an open pull request.
    OpensPull(String),
    /// It is a repeat while a change of state that followed it is not done.
    Comments(String),
    ChangesState(String),
}

/// What a thread remembers of a command's first step.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FirstStep {
    content: Digest,
    at: Timestamp,
    /// Once it has completed: the call that replays it, and the number of what it opened.
    pub call: Option<CallId>,
    pub number: Option<u64>,
    /// Whether a later step has begun and not completed.
    pub is_followed: bool,
}

impl Step {
    /// The name of the note on opening a pull request from `branch`.
    pub fn note_on_branch(branch: &str) -> String {
        format!("pull request {}", Digest::of_parts(&[branch.as_bytes()]))
    }
}

impl Placed {
    /// `first` is the first of the write's calls.
    pub fn step(&self, first: &Call) -> Option<Step> {
        let on_comment = || Some(format!("comment {}", self.number?));
        match &self.change {
            _ if !self.answer.is_graphql() => None,
            Change::OpenIssue(_) => Some(Step::OpensIssue(format!("issue {}", first.content()))),
            Change::OpenPull { head, .. } => {
                Some(Step::OpensPull(Step::note_on_branch(self.own_branch(head).ok()?)))
            }
            Change::Comment(_) => on_comment().map(Step::Comments),
            Change::Edit(edit) if edit.is_closed.is_some() => on_comment().map(Step::ChangesState),
            _ => None,
        }
    }
}

impl Call {
    fn content(&self) -> Digest {
        Digest::of_parts(&[self.tool.as_bytes(), json!(self.input).to_string().as_bytes()])
    }
}

impl FirstStep {
    pub fn new(call: &Call, at: Timestamp) -> Self {
        Self { content: call.content(), at, call: None, number: None, is_followed: false }
    }

    pub fn is_remembered(&self, now: Timestamp) -> bool {
        now.since(self.at) < MEMORY
    }

    pub fn equals(&self, call: &Call, now: Timestamp) -> bool {
        self.is_remembered(now) && self.content == call.content()
    }

    /// Whether a change of state at `now` belongs to the command that this step began.
    pub fn leads_to_change_at(&self, now: Timestamp) -> bool {
        self.is_followed || now.since(self.at) < SAME_COMMAND
    }
}
