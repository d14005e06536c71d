//! A write's arguments. Each is taken out as it is used, and one that is left refuses the write.

use novo_tools::ToolError;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{
    Call,
    edit::{Mode, Name, Names},
};
use crate::{invalid, quoted};

/// GitHub's limit for the labels of an issue.
const MAX_NAMES: usize = 100;
const MAX_NAME_BYTES: usize = 256;

pub(super) struct Input {
    given: Map<String, Value>,
    /// Every name that was asked for, for the refusal of the others.
    known: Vec<&'static str>,
}

impl Input {
    pub(super) fn new(given: Value) -> Result<Self, ToolError> {
        match given {
            Value::Object(given) => Ok(Self { given, known: Vec::new() }),
            _ => Err(invalid("give the write's arguments as an object")),
        }
    }

    /// Tells an argument that is null from one that is absent.
    pub(super) fn nullable<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>, ToolError> {
        self.known.push(name);
        let read = self.given.shift_remove(name).map(serde_json::from_value).transpose();
        // The parser's own message would repeat the whole value.
        read.map_err(|_| ToolError::invalid_input(name, "it has the wrong type"))
    }

    pub(super) fn optional<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>, ToolError> {
        self.nullable::<Option<T>>(name).map(Option::flatten)
    }

    pub(super) fn required<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> Result<T, ToolError> {
        self.optional(name)?.ok_or_else(|| ToolError::invalid_input(name, "is required"))
    }

    pub(super) fn text(&mut self, name: &'static str) -> Result<Option<String>, ToolError> {
        self.optional(name)
    }

    /// A text that the tools would take for absent if it were empty.
    pub(super) fn filled(&mut self, name: &'static str) -> Result<Option<String>, ToolError> {
        match self.text(name)? {
            Some(text) if text.trim().is_empty() => {
                Err(ToolError::invalid_input(name, "must not be blank"))
            }
            text => Ok(text),
        }
    }

    /// A value of an enum, in either API's case.
    pub(super) fn choice(
        &mut self,
        name: &'static str,
        choices: &[&'static str],
    ) -> Result<Option<&'static str>, ToolError> {
        let Some(given) = self.text(name)? else { return Ok(None) };
        let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(&given));
        let wrong = || ToolError::invalid_input(name, format!("use one of {}", choices.join(", ")));
        chosen.map(|choice| Some(*choice)).ok_or_else(wrong)
    }

    /// A list of ids or words. REST also takes an object with a `name` for a label.
    pub(super) fn names(
        &mut self,
        name: &'static str,
        kind: fn(String) -> Name,
        mode: Mode,
    ) -> Result<Option<Names>, ToolError> {
        let Some(items) = self.optional::<Vec<Value>>(name)? else { return Ok(None) };
        let read = |item: &Value| {
            let text = item.get("name").unwrap_or(item).as_str()?;
            (text.len() <= MAX_NAME_BYTES).then(|| kind(text.to_owned()))
        };
        let names: Option<Vec<_>> = items.iter().map(read).collect();
        let wrong = || ToolError::invalid_input(name, format!("list up to {MAX_NAMES} names"));
        let names = names.filter(|names| names.len() <= MAX_NAMES).ok_or_else(wrong)?;
        Ok(Some(Names { mode, names }))
    }

    /// Passes over arguments that no tool has, if they ask for nothing.
    pub(super) fn allow_unset(&mut self, names: &[&str]) {
        let unset = [Value::Null, json!(false), json!([]), json!("")];
        self.given.retain(|name, value| !(names.contains(&name.as_str()) && unset.contains(value)));
    }

    pub(super) fn finish(self) -> Result<(), ToolError> {
        let Some(name) = self.given.keys().next() else { return Ok(()) };
        let known = if self.known.is_empty() { "nothing".into() } else { self.known.join(", ") };
        Err(invalid(format_args!(
            "the gateway cannot do what {} asks, so nothing was sent. Leave it out. This write \
             takes: {known}",
            quoted(name)
        )))
    }

    /// A comment on lines of a diff, as the tools take it. The APIs differ in two of its names.
    pub(super) fn line_comment(
        &mut self,
        [start_line, start_side]: [&'static str; 2],
    ) -> Result<Value, ToolError> {
        const SIDES: &[&str] = &["RIGHT", "LEFT"];
        let (path, body) = (self.required::<String>("path")?, self.required::<String>("body")?);
        let line: u64 = self.required("line")?;
        let side = self.choice("side", SIDES)?.unwrap_or(SIDES[0]);
        if self.choice(start_side, SIDES)?.is_some_and(|start| start != side) {
            return Err(ToolError::invalid_input(start_side, "keep a comment to one side"));
        }
        let mut comment = json!({"path": path, "line": line, "side": side, "body": body});
        if let Some(start) = self.optional::<u64>(start_line)? {
            comment["startLine"] = start.into();
        }
        Ok(comment)
    }

    /// A review, as its tool takes it. Its comments on lines are listed under `list`.
    pub(super) fn review(
        &mut self,
        list: &'static str,
        start_names: [&'static str; 2],
    ) -> Result<Value, ToolError> {
        let pending = || ToolError::invalid_input("event", "give one: a review cannot be pending");
        let event = self.choice("event", &["APPROVE", "REQUEST_CHANGES", "COMMENT"])?;
        let event = event.ok_or_else(pending)?;
        let mut comments = Vec::new();
        for comment in self.optional::<Vec<Value>>(list)?.unwrap_or_default() {
            let mut input = Self::new(comment)?;
            comments.push(input.line_comment(start_names)?);
            input.finish()?;
        }
        Ok(json!({"event": event, "body": self.text("body")?, "comments": comments}))
    }

    /// The call that opens a pull request, without its branches.
    pub(super) fn opening_pull(&mut self) -> Result<Call, ToolError> {
        let (title, body) = (self.required::<String>("title")?, self.text("body")?);
        let draft = self.optional::<bool>("draft")?.unwrap_or_default();
        let input = json!({"title": title, "body": body, "draft": draft});
        Ok(Call::new("github_create_pull_request", input))
    }

    /// A merge, as its tool takes it.
    pub(super) fn merge(
        &mut self,
        [method, subject, body]: [&'static str; 3],
    ) -> Result<Value, ToolError> {
        let method = self.choice(method, &["merge", "squash", "rebase"])?;
        // An empty body replaces GitHub's own. The tool takes it for absent, and git trims a blank.
        let body = self.text(body)?.map(|body| if body.is_empty() { " ".into() } else { body });
        Ok(json!({"method": method, "subject": self.filled(subject)?, "body": body}))
    }
}
