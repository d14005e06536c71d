//! Says what a write did not do: arguments that were empty, and those that GitHub dropped.
//!
//! Models send `""` and `[]` for arguments that they do not use, so neither ever empties a field.

use novo_tools::{Reply, visible};
use serde_json::{Map, Value, json, value::to_raw_value};

use super::wire::joined;

/// Carries the names past the normal form of an input, which drops empty texts. No caller can send
/// it, since no schema has it.
pub(super) const SENT_EMPTY: &str = "sentEmpty";
const MAX_NOTE_BYTES: usize = 1000;

/// The arguments of an edit that were sent empty, and are not named in `clear`.
#[derive(Clone, Default)]
pub(super) struct SentEmpty(Vec<String>);

impl SentEmpty {
    /// Those among `fields`, as the value of [`SENT_EMPTY`], if there are any.
    pub(super) fn find(fields: &[&str], input: &Map<String, Value>) -> Option<Value> {
        let is_empty = |value: &Value| *value == "" || *value == "[]" || *value == json!([]);
        let empty = fields.iter().filter(|name| input.get(**name).is_some_and(is_empty));
        Some(empty.collect::<Vec<_>>()).filter(|names| !names.is_empty()).map(|names| json!(names))
    }

    pub(super) fn of(input: &Map<String, Value>) -> Self {
        let listed = |name: &str| input.get(name).and_then(Value::as_array).into_iter().flatten();
        let left =
            listed(SENT_EMPTY).filter(|name| listed("clear").all(|cleared| cleared != *name));
        let is_absent = |name: &&str| input.get(*name).is_none_or(|value| *value == json!([]));
        Self(left.filter_map(Value::as_str).filter(is_absent).map(Into::into).collect())
    }

    pub(super) fn first(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|each| each == name)
    }

    pub(super) fn noted(&self, mut reply: Reply) -> Reply {
        if !self.0.is_empty() {
            let names = joined(&self.0);
            let note = format!(
                "Sent empty, so left as it was: {names}. An edit empties what `clear` names."
            );
            add_line(&mut reply, &note);
        }
        reply
    }
}

/// Adds what GitHub left out of a write that it reported as a success, as in `assignee ann`.
pub(super) fn with_dropped(mut reply: Reply, dropped: &[String]) -> Reply {
    if dropped.is_empty() {
        return reply;
    }
    let list = dropped.join(", ");
    let list = visible(&list, MAX_NOTE_BYTES);
    add_line(
        &mut reply,
        &format!("But GitHub did not apply: {list}. Check names, and people's access."),
    );
    if let Ok(mut output) = serde_json::from_str::<Map<String, Value>>(reply.output.get()) {
        output.insert("notApplied".into(), json!(dropped));
        reply.output = to_raw_value(&output).expect("a JSON value is JSON");
    }
    reply
}

pub(super) fn add_line(reply: &mut Reply, line: &str) {
    reply.text = format!("{}\n{line}", reply.text.trim_end());
}
