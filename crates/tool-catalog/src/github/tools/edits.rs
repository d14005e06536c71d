//! What edits of issues and of pull requests share.

use std::{fmt::Write as _, num::NonZeroU64};

use novo_git_boundary::BranchName;
use novo_tools::visible;
use serde_json::Map;

use super::triage::unclear_emptiness;
use crate::github::{prelude::*, proof::same_if_sent};

const MAX_NAMES_BYTES: usize = 300;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum State {
    Open,
    Closed,
}

/// The fields of `input` that an edit sends. It must have some.
pub(super) fn changes(github: &Github, input: &impl Serialize) -> Result<Value, ToolError> {
    let Value::Object(mut fields) = json!(input) else { unreachable!("an input is a struct") };
    fields.retain(|name, value| name != "number" && !value.is_null());
    if fields.is_empty() {
        let nothing = || ToolError::invalid_input("title", "give this or another field to change");
        return Err(github.sent_empty.first().map_or_else(nothing, unclear_emptiness));
    }
    Ok(fields.into())
}

/// An edit as its approver sees it: each effect by name, and the values that it overwrites.
pub(super) struct Effects {
    subject: String,
    /// Verb phrases, each as the words before and after its object.
    phrases: Vec<(&'static str, String)>,
    replaced: Map<String, Value>,
}

impl Effects {
    pub(super) fn on(github: &Github, number: NonZeroU64) -> Self {
        let subject = format!("{}#{number}", github.name());
        Self { subject, phrases: Vec::new(), replaced: Map::new() }
    }

    pub(super) fn state(mut self, new: Option<State>) -> Self {
        self.phrases.extend(new.map(|state| match state {
            State::Closed => ("close", String::new()),
            State::Open => ("reopen", String::new()),
        }));
        self
    }

    pub(super) fn base(self, old: &str, new: Option<&BranchName>) -> Self {
        let Some(new) = new.filter(|new| new.as_str() != old) else { return self };
        let route = format!(" from {} to {new}", visible(old, MAX_NAMES_BYTES));
        self.replacing("base", old, "retarget", route)
    }

    pub(super) fn assignees(self, old: &impl Serialize, new: Option<&[String]>) -> Self {
        match new {
            None => self,
            Some([]) => self.replacing("assignees", old, "remove the assignees of", String::new()),
            Some(new) => self.list("assignees", old, "assign", new),
        }
    }

    /// The empty title takes the milestone away.
    pub(super) fn milestone(self, old: Option<&str>, new: Option<&str>) -> Self {
        match new {
            None => self,
            Some("") => self.replacing("milestone", old, "remove the milestone of", String::new()),
            Some(new) => self.list("milestone", &old, "set the milestone of", &[new.to_owned()]),
        }
    }

    pub(super) fn ready(mut self, is_readied: bool) -> Self {
        self.phrases.extend(is_readied.then(|| ("mark", " as ready for review".to_owned())));
        self
    }

    pub(super) fn labels(self, old: &impl Serialize, new: Option<&[String]>) -> Self {
        match new {
            None => self,
            Some([]) => self.replacing("labels", old, "remove the labels of", String::new()),
            Some(new) => self.list("labels", old, "set the labels of", new),
        }
    }

    pub(super) fn title(self, old: &str, new: Option<&str>) -> Self {
        self.text("title", old, "edit the title of", new)
    }

    pub(super) fn body(self, old: &str, new: Option<&str>) -> Self {
        self.text("body", old, "edit the description of", new)
    }

    pub(super) fn planned<F>(self, request: WriteRequest, facts: F) -> Planned<F> {
        let planned = Planned::new(summary(&self.subject, &self.phrases), request, facts);
        if self.replaced.is_empty() { planned } else { planned.showing("replaces", self.replaced) }
    }

    fn list(self, field: &str, old: &impl Serialize, verb: &'static str, new: &[String]) -> Self {
        let names = format!(" to {}", visible(&new.join(", "), MAX_NAMES_BYTES));
        self.replacing(field, old, verb, names)
    }

    fn text(self, field: &str, old: &str, verb: &'static str, new: Option<&str>) -> Self {
        if same_if_sent(new, old) { self } else { self.replacing(field, old, verb, String::new()) }
    }

    fn replacing(
        mut self,
        field: &str,
        old: impl Serialize,
        verb: &'static str,
        rest: String,
    ) -> Self {
        self.phrases.push((verb, rest));
        self.replaced.insert(field.to_owned(), json!(old));
        self
    }
}

/// Such as "Close acme/app#3 and set its labels to bug".
fn summary(subject: &str, phrases: &[(&'static str, String)]) -> String {
    let Some(((verb, rest), others)) = phrases.split_first() else {
        return format!("Edit {subject}, changing nothing");
    };
    let mut line = format!("{}{} {subject}{rest}", verb[..1].to_uppercase(), &verb[1..]);
    for (index, (verb, rest)) in others.iter().enumerate() {
        let joint = if index + 1 == others.len() { " and" } else { "," };
        let _ = match verb.strip_suffix(" of").and_then(|verb| verb.split_once(" the ")) {
            Some((verb, part)) => write!(line, "{joint} {verb} its {part}{rest}"),
            None => write!(line, "{joint} {verb} it{rest}"),
        };
    }
    line
}
