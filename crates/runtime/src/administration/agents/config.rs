//! What an agent is, and the rules that it must meet.

use std::{collections::BTreeSet, sync::LazyLock};

use novo_adapters::{
    AdapterId, Approvals, Artifacts, Attachments, HttpAttachment, Skill, ToolServerAttachment,
};
use novo_grants::{RepositoryChoice, RepositoryId, RepositoryName, RepositorySet};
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

use crate::{Approvers, GatewayError, Limits};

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
    /// What the names in `capabilities.github.repositories` stood for, in their order. Patterns
    /// have no place here.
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

    pub(crate) fn repositories(&self) -> impl Iterator<Item = &RepositoryChoice> {
        self.capabilities.github.iter().flat_map(|github| &github.repositories).flatten()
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
    static CATALOG: LazyLock<Catalog<'static>> = LazyLock::new(|| {
        let tools = tool_names().into_iter().filter_map(|name| Some((name, tool_arguments(name)?)));
        Catalog { prefix: TOOL_PREFIX, tools: tools.collect() }
    });
    Rulebook::check(rules, &CATALOG)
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
    fn repository_id(
        &self,
        wanted: &GithubCapability,
        name: &RepositoryName,
    ) -> Option<RepositoryId> {
        let github = self.config.capabilities.github.as_ref()?;
        let mut names = github.repositories.as_ref()?.iter().filter_map(RepositoryChoice::name);
        let id = self.repository_ids.as_ref()?.get(names.position(|each| each == name)?).copied();
        id.filter(|_| github.connection_id == wanted.connection_id)
    }

    /// Whether it has the connection and the choice of repositories that `wanted` has.
    pub(crate) fn has_repositories_of(&self, wanted: &GithubCapability) -> bool {
        self.config.capabilities.github.as_ref().is_some_and(|own| {
            own.connection_id == wanted.connection_id && own.repositories == wanted.repositories
        })
    }

    /// What it keeps of `granted`, by name and by pattern. None if it keeps all.
    pub(crate) fn narrowing(&self, granted: &RepositorySet) -> Option<BTreeSet<RepositoryId>> {
        let named = self.repository_ids.as_ref()?;
        let patterns: Vec<_> =
            self.config.repositories().filter_map(RepositoryChoice::pattern).collect();
        let mut kept = granted.matching(&patterns);
        kept.extend(named);
        Some(kept)
    }

    /// Shows repositories under the names that they have now.
    pub(crate) fn follow_renames(&mut self, granted: &RepositorySet) {
        let github = self.config.capabilities.github.iter_mut();
        let choices = github.flat_map(|github| &mut github.repositories).flatten();
        let named = choices.filter(|choice| choice.name().is_some());
        for (choice, &id) in named.zip(self.repository_ids.iter().flatten()) {
            if let Some(repository) = granted.get(id) {
                *choice = RepositoryChoice::Named(repository.name.clone());
            }
        }
    }
}

/// The ids of the repositories that `github` names. What the agent had `before` may stay though the
/// connection no longer grants it. Calls are still held to the connection's grant.
pub(crate) fn bind_repositories(
    github: &GithubCapability,
    granted: &RepositorySet,
    before: Option<&Agent>,
) -> Result<Option<Vec<RepositoryId>>, GatewayError> {
    let Some(choices) = &github.repositories else { return Ok(None) };
    let id_of = |name: &RepositoryName| match granted.named(name) {
        Some(repository) => Some(repository.id),
        None => before?.repository_id(github, name),
    };
    let is_beyond = |choice: &&RepositoryChoice| match choice {
        RepositoryChoice::Named(name) => id_of(name).is_none(),
        RepositoryChoice::Matching(pattern) => {
            !pattern.suits(granted)
                && before.is_none_or(|agent| agent.config.repositories().all(|had| had != *choice))
        }
    };
    let beyond: Vec<_> = choices.iter().filter(is_beyond).cloned().collect();
    if !beyond.is_empty() {
        return Err(GatewayError::BeyondConnection(beyond));
    }
    Ok(Some(choices.iter().filter_map(RepositoryChoice::name).filter_map(id_of).collect()))
}

#[cfg(test)]
mod tests;
