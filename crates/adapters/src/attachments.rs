//! The parts of an agent that name adapters.

use std::{collections::HashSet, hash::Hash};

use novo_primitives::{
    ApprovalHookId, HttpConnectionId, InvalidField, Name, ResultHandlerId, ToolServerId,
};
use novo_tools::{ApprovalMode, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::AdapterId;

const MAX_ENTRIES: usize = 64;
/// Every skill's description is part of the tool list.
const MAX_SKILL_DESCRIPTION_BYTES: usize = 1024;
/// Leaves room under the default result cap for the line that introduces them.
const MAX_SKILL_INSTRUCTIONS_BYTES: usize = Text::DEFAULT_CAP - 2_000;

/// Offers the tools of an MCP server as `mcp__NAME__TOOL`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ToolServerAttachment {
    pub tool_server_id: ToolServerId,
    /// When the server's writes need approval.
    #[serde(default)]
    pub approval: ApprovalMode,
}

/// Offers the operations of an HTTP API as `api__NAME__OPERATION`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HttpAttachment {
    pub connection_id: HttpConnectionId,
    /// When operations other than `GET` and `HEAD` need approval.
    #[serde(default)]
    pub approval: ApprovalMode,
}

/// Who decides the agent's approvals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Approvals {
    /// The hook that is asked in a person's place.
    pub hook_id: Option<ApprovalHookId>,
}

/// What the agent sends to a result handler.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Artifacts {
    pub result_handler_id: ResultHandlerId,
    /// Whether `export_artifact` sends workspace files to the handler.
    #[serde(default = "on")]
    pub export: bool,
    /// Whether results over the size cap are archived, to be read with `read_tool_result`.
    #[serde(default = "on")]
    pub overflow: bool,
}

pub(crate) fn on() -> bool {
    true
}

/// Instructions that a model loads with `load_skill` when it needs them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Skill {
    pub name: Name,
    /// When to load it.
    pub description: String,
    pub instructions: String,
}

/// An agent's adapter fields, gathered from their places in the agent.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Attachments {
    pub tool_servers: Vec<ToolServerAttachment>,
    pub http: Vec<HttpAttachment>,
    pub approvals: Option<Approvals>,
    pub artifacts: Option<Artifacts>,
    pub skills: Vec<Skill>,
}

impl Attachments {
    /// Checks the rules that need no store. Fields are named from the agent's root.
    pub fn validate(&self) -> Result<(), InvalidField> {
        check_list("capabilities.toolServers", &self.tool_servers, |each| each.tool_server_id)?;
        check_list("capabilities.http", &self.http, |each| each.connection_id)?;
        check_list("skills", &self.skills, |skill| &skill.name)?;
        for (index, skill) in self.skills.iter().enumerate() {
            for (field, text, max) in [
                ("description", &skill.description, MAX_SKILL_DESCRIPTION_BYTES),
                ("instructions", &skill.instructions, MAX_SKILL_INSTRUCTIONS_BYTES),
            ] {
                if text.trim().is_empty() || text.len() > max {
                    let field = format!("skills[{index}].{field}");
                    return Err(InvalidField::new(field, format!("use 1 to {max} bytes of text")));
                }
            }
        }
        Ok(())
    }

    /// Each resource that is named.
    pub fn references(&self) -> impl Iterator<Item = AdapterId> {
        let handler = self.artifacts.map(|artifacts| artifacts.result_handler_id.into());
        self.tool_sources().map(|(id, _)| id).chain(self.hook().map(Into::into)).chain(handler)
    }

    /// The tool servers and HTTP connections, each with the approval that its writes need.
    pub(crate) fn tool_sources(&self) -> impl Iterator<Item = (AdapterId, ApprovalMode)> {
        let servers =
            self.tool_servers.iter().map(|each| (each.tool_server_id.into(), each.approval));
        servers.chain(self.http.iter().map(|each| (each.connection_id.into(), each.approval)))
    }

    fn hook(&self) -> Option<ApprovalHookId> {
        self.approvals?.hook_id
    }
}

/// Refuses a list that is too long, or in which two entries share a key.
pub(crate) fn check_list<'a, T, K: Eq + Hash>(
    field: &str,
    entries: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Result<(), InvalidField> {
    if entries.len() > MAX_ENTRIES {
        return Err(InvalidField::new(field, format!("use at most {MAX_ENTRIES} entries")));
    }
    let mut seen = HashSet::new();
    match entries.iter().position(|entry| !seen.insert(key(entry))) {
        Some(index) => {
            Err(InvalidField::new(format!("{field}[{index}]"), "repeats an earlier entry"))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn server() -> ToolServerAttachment {
        from_value(json!({"toolServerId": format!("ts_{:032}", 1)})).unwrap()
    }

    #[test]
    fn writes_need_approval_unless_the_agent_says_otherwise() {
        assert_eq!(server().approval, ApprovalMode::Always);
    }

    #[test]
    fn attaching_a_server_twice_is_refused() {
        let twice = Attachments { tool_servers: vec![server(); 2], ..Attachments::default() };
        assert_eq!(twice.validate().unwrap_err().field, "capabilities.toolServers[1]");
    }

    #[test]
    fn a_skill_without_instructions_is_refused() {
        let skill = json!({"name": "billing", "description": "Refunds", "instructions": " "});
        let agent = Attachments { skills: vec![from_value(skill).unwrap()], ..Default::default() };
        assert_eq!(agent.validate().unwrap_err().field, "skills[0].instructions");
    }
}
