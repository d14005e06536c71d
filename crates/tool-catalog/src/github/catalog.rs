//! Every GitHub tool, with its types erased.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use novo_grants::{Grant, Permissions, Refusal};
use novo_journal::Action;
use novo_tools::{BoxFuture, Call, Finding, InputSchema, ToolError, ToolSpec};
use serde_json::{Map, Value, json};

use super::{context::Invocation, targets::REPOSITORY, tools};

pub(super) type Bind = fn(Invocation, Map<String, Value>) -> Result<Call, ToolError>;
pub(super) type Prove = fn(Invocation, Action) -> BoxFuture<Result<Finding, ToolError>>;

pub(super) struct Entry {
    pub(super) spec: Arc<ToolSpec>,
    /// For a grant of several repositories, where `repository` may be required.
    pub(super) spec_for_several: Arc<ToolSpec>,
    pub(super) schema: InputSchema,
    pub(super) permissions: Permissions,
    pub(super) offer: Offer,
    pub(super) shows_authors: bool,
    pub(super) is_read_in_pieces: bool,
    pub(super) emptiable: &'static [&'static str],
    pub(super) needs_managed_workspace: bool,
    pub(super) check_reach: fn(&Grant) -> Result<(), Refusal>,
    pub(super) bind: Bind,
    pub(super) prove: Option<Prove>,
}

/// When an agent's filter lets a tool through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Offer {
    Standard,
    /// With `extendedTools`, or when `allowedTools` names it.
    Extended,
    OnlyByName,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(tools::all);
static BY_NAME: LazyLock<HashMap<&str, &Entry>> =
    LazyLock::new(|| entries().map(|entry| (entry.spec.name.as_str(), entry)).collect());

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    ENTRIES.iter()
}

/// Starts the name of every GitHub tool.
pub const TOOL_PREFIX: &str = "github_";

pub fn tool_names() -> Vec<&'static str> {
    entries().map(|entry| entry.spec.name.as_str()).collect()
}

/// The schemas of the arguments that rules can see of a tool, by their names.
pub fn tool_arguments(name: &str) -> Option<Map<String, Value>> {
    let schema = &entry(name)?.spec_for_several.input_schema;
    let mut arguments =
        schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    arguments.entry(REPOSITORY).or_insert_with(|| json!({"type": "string"}));
    if name == "github_push_branch" {
        // Only a git client can send it.
        arguments.insert("takeBranch".into(), json!({"type": "boolean"}));
    }
    Some(arguments)
}

pub(super) fn entry(name: &str) -> Option<&'static Entry> {
    BY_NAME.get(name).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_tools_share_a_name() {
        assert_eq!(BY_NAME.len(), entries().count());
    }
}
