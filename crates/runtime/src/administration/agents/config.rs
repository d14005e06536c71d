//! What an agent is, and the rules that it must meet.

use novo_adapters::{
    AdapterId, Approvals, Artifacts, Attachments, HttpAttachment, Skill, ToolServerAttachment,
};
use novo_grants::{RepositoryId, RepositoryName, RepositorySet};
use novo_primitives::{
    AgentId, InvalidField, Metadata, Name, ObjectTag, OrganizationId, Timestamp, patch_schema,
    read_fields,
};
use novo_rules::{Catalog, Rule, Rulebook};
use novo_tool_catalog::github::{GithubCapability, TOOL_PREFIX, tool_arguments, tool_names};
use novo_workspaces::WorkspaceConfig;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Approvers, Limits};

const MAX_CONTEXT_BYTES: usize = 512 * 1024;
const CAPABILITIES: &str = "capabilities";

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "agent", rename_all = "camelCase")]
#[schemars(rename = "Agent", transform = ObjectTag("agent"))]
pub struct Agent {
    pub id: AgentId,
    #[serde(skip)]
    pub organization: OrganizationId,
    #[serde(flatten)]
    pub config: AgentConfig,
    /// What the names in `capabilities.github.repositories` stood for, in their order.
    #[serde(skip)]
    pub repository_ids: Option<Vec<RepositoryId>>,
    pub config_version: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct AgentConfig {
    pub name: Option<Name>,
    /// Starts the instructions of each run.
    pub context: String,
    /// Handed to the caller's model loop with each run.
    pub band: Option<Name>,
    pub enabled: bool,
    pub workspace: Option<WorkspaceConfig>,
    pub capabilities: Capabilities,
    pub skills: Vec<Skill>,
    /// The first that matches a call decides it. With none, the other settings do.
    pub rules: Vec<Rule>,
    pub approvals: Option<Approvals>,
    /// Who may approve its calls. Left out, every approver and admin may.
    pub approvers: Approvers,
    pub artifacts: Option<Artifacts>,
    pub limits: Limits,
    pub metadata: Metadata,
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self {
            name: None,
            context: String::new(),
            band: None,
            enabled: true,
            workspace: None,
            capabilities: Capabilities::default(),
            skills: Vec::new(),
            rules: Vec::new(),
            approvals: None,
            approvers: Approvers::default(),
            artifacts: None,
            limits: Limits::default(),
            metadata: Metadata::default(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Capabilities {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub github: Option<GithubCapability>,
    pub tool_servers: Vec<ToolServerAttachment>,
    pub http: Vec<HttpAttachment>,
}

/// Each field that is sent replaces that field, and so does each field of `capabilities`.
/// `null` restores a default.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentPatch {
    /// If given, the change is refused unless the agent is still at this version.
    pub config_version: Option<u32>,
    #[serde(flatten)]
    #[schemars(schema_with = "patchable_fields")]
    pub fields: Map<String, Value>,
}

fn patchable_fields(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = patch_schema::<AgentConfig>(generator);
    schema.ensure_object()["properties"][CAPABILITIES] =
        json!({"anyOf": [patch_schema::<Capabilities>(generator), {"type": "null"}]});
    schema
}

impl AgentConfig {
    /// Checks every rule that needs no store.
    pub fn validate(&self) -> Result<(), InvalidField> {
        if self.context.len() > MAX_CONTEXT_BYTES {
            return Err(InvalidField::new(
                "context",
                format!("use at most {MAX_CONTEXT_BYTES} bytes"),
            ));
        }
        if let Some(workspace) = &self.workspace {
            workspace.validate().map_err(|fault| fault.under("workspace"))?;
        }
        if let Some(github) = &self.capabilities.github {
            github.validate().map_err(|fault| fault.under("capabilities.github"))?;
            if !self.workspace.as_ref().is_some_and(WorkspaceConfig::supports_github) {
                let message = "GitHub needs the agent's own machine (`local`), or a sandbox on the \
                               gateway (`managed`) with `filesystem`, `shell` and `network` on";
                return Err(InvalidField::new("workspace", message));
            }
        }
        checked_rules(&self.rules)?;
        self.approvers.validate().map_err(|fault| fault.under("approvers"))?;
        self.attachments().validate()
    }

    /// Whether the agent brings its own files and shell.
    pub fn is_local(&self) -> bool {
        self.workspace.as_ref().is_some_and(WorkspaceConfig::is_local)
    }

    /// Fills in the defaults that depend on other fields. They are stored, so that a later change
    /// of those fields gives the agent no further tools.
    pub(crate) fn with_defaults(mut self) -> Self {
        let is_local = self.is_local();
        if let Some(github) = &mut self.capabilities.github {
            github.extended_tools.get_or_insert(is_local);
        }
        self
    }

    pub(crate) fn attachments(&self) -> Attachments {
        Attachments {
            tool_servers: self.capabilities.tool_servers.clone(),
            http: self.capabilities.http.clone(),
            approvals: self.approvals,
            artifacts: self.artifacts,
            skills: self.skills.clone(),
        }
    }

    /// The ids of the resources that cannot be deleted while this agent exists.
    pub fn uses(&self) -> Vec<String> {
        let github = self.capabilities.github.iter().map(|github| github.connection_id.to_string());
        github.chain(self.adapters().iter().map(ToString::to_string)).collect()
    }

    /// What a store finds the agent by: all that it uses, and whether it names its approvers.
    pub fn index_keys(&self) -> Vec<String> {
        let named = self.approvers.names_anybody().then(|| Approvers::INDEX_KEY.to_owned());
        self.uses().into_iter().chain(named).collect()
    }

    /// The adapters that it names.
    pub(crate) fn adapters(&self) -> Vec<AdapterId> {
        let mut named: Vec<_> = self.attachments().references().collect();
        if let Some(workspace) = &self.workspace {
            named.extend(workspace.environment_id().map(AdapterId::from));
            named.extend(workspace.secret_context_ids().iter().copied().map(AdapterId::from));
        }
        named
    }
}

pub(crate) fn checked_rules(rules: &[Rule]) -> Result<Rulebook, InvalidField> {
    let tools = tool_names().into_iter().filter_map(|name| Some((name, tool_arguments(name)?)));
    Rulebook::check(rules, &Catalog { prefix: TOOL_PREFIX, tools: tools.collect() })
}

impl AgentPatch {
    pub(crate) fn touches_github(&self) -> bool {
        let capabilities = self.fields.get(CAPABILITIES);
        capabilities.is_some_and(|change| change.is_null() || change.get("github").is_some())
    }

    pub(crate) fn apply(&self, config: &AgentConfig) -> Result<AgentConfig, InvalidField> {
        let mut merged = json!(config);
        let mut fields = self.fields.clone();
        if let Some(Value::Object(changes)) = self.fields.get(CAPABILITIES) {
            replace_fields(&mut merged[CAPABILITIES], changes);
            fields.shift_remove(CAPABILITIES);
        }
        replace_fields(&mut merged, &fields);
        read_fields(merged)
    }
}

fn replace_fields(object: &mut Value, fields: &Map<String, Value>) {
    let Value::Object(object) = object else { return };
    for (name, value) in fields {
        // An unknown field stays in, even as null, so that it is refused by name.
        if !value.is_null() || (object.shift_remove(name).is_none() && name != "github") {
            object.insert(name.clone(), value.clone());
        }
    }
}

impl Agent {
    /// The repository that it has under this name, if `wanted` keeps to the same connection.
    pub(crate) fn repository_id(
        &self,
        wanted: &GithubCapability,
        name: &RepositoryName,
    ) -> Option<RepositoryId> {
        let github = self.config.capabilities.github.as_ref()?;
        let position = github.repositories.as_ref()?.iter().position(|each| each == name)?;
        let id = self.repository_ids.as_ref()?.get(position).copied();
        id.filter(|_| github.connection_id == wanted.connection_id)
    }

    /// Shows repositories under the names that they have now.
    pub(crate) fn follow_renames(&mut self, granted: &RepositorySet) {
        let names = self
            .config
            .capabilities
            .github
            .iter_mut()
            .flat_map(|github| &mut github.repositories)
            .flatten();
        for (name, &id) in names.zip(self.repository_ids.iter().flatten()) {
            if let Some(repository) = granted.get(id) {
                *name = repository.name.clone();
            }
        }
    }
}

#[cfg(test)]
mod tests;
