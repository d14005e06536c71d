use novo_git_boundary::GitPolicy;
use novo_grants::RepositoryChoice;
use novo_primitives::{ConnectionId, InvalidField};
use novo_tools::{ApprovalMode, Effect, likely_meant};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use super::catalog::{self, Entry, Offer};

/// Each is tried on every granted repository when the agent or its connection changes.
const MAX_PATTERNS: usize = 100;

/// An agent's use of a GitHub connection.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GithubCapability {
    pub connection_id: ConnectionId,
    /// Narrows the connection's grant, by name or by a pattern such as `acme/web-*`. Left out, the agent has all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repositories: Option<Vec<RepositoryChoice>>,
    #[serde(default)]
    pub git: GitPolicy,
    /// Left out, every write asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalMode>,
    /// With `once` or `always`: only these writes ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gated_tools: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_tools: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_tools: Option<Vec<String>>,
    /// Adds the tools beyond the standard 50. Left out, it is true only for a local agent.
    #[serde(default)]
    #[schemars(with = "bool", transform = without_default)]
    pub extended_tools: Option<bool>,
}

/// For a field whose default depends on another, and is filled in before it is stored.
fn without_default(schema: &mut Schema) {
    schema.remove("default");
}

impl GithubCapability {
    /// Checks every rule that needs no look at the connection.
    pub fn validate(&self) -> Result<(), InvalidField> {
        if self.repositories.as_ref().is_some_and(Vec::is_empty) {
            let message = "choose at least one, or all that the connection grants";
            return Err(InvalidField::new("repositories", message));
        }
        if self.repositories.iter().flatten().filter_map(RepositoryChoice::pattern).count()
            > MAX_PATTERNS
        {
            let message = format!("use at most {MAX_PATTERNS} patterns");
            return Err(InvalidField::new("repositories", message));
        }
        if self.allowed_tools.is_some() && self.blocked_tools.is_some() {
            return Err(InvalidField::new("blockedTools", "use this or `allowedTools`, not both"));
        }
        entries_named("allowedTools", self.allowed_tools.as_deref())?;
        entries_named("blockedTools", self.blocked_tools.as_deref())?;
        self.validate_gates()
    }

    fn validate_gates(&self) -> Result<(), InvalidField> {
        let Some(names) = self.gated_tools.as_deref() else { return Ok(()) };
        let fault = |message: &str| Err(InvalidField::new("gatedTools", message));
        if !matches!(self.approval, Some(ApprovalMode::Always | ApprovalMode::Once)) {
            return fault("set `approval` to `once` or `always` as well");
        }
        if names.is_empty() {
            return fault(
                "name at least one write tool; to ask for none, set `approval` to `never`",
            );
        }
        let gated = entries_named("gatedTools", Some(names))?;
        match gated.iter().find(|entry| entry.spec.effect == Effect::Read) {
            Some(read) => fault(&format!("{} only reads; name write tools", read.spec.name)),
            None => Ok(()),
        }
    }

    /// Why this agent's own settings leave the tool out, if they do.
    pub(super) fn exclusion(&self, entry: &Entry) -> Option<&'static str> {
        let name = &entry.spec.name;
        if self.blocked_tools.as_ref().is_some_and(|blocked| blocked.contains(name)) {
            return Some("the agent's `blockedTools` names it");
        }
        match (&self.allowed_tools, entry.offer) {
            (Some(allowed), _) if allowed.contains(name) => None,
            (Some(_), _) | (None, Offer::OnlyByName) => {
                Some("the agent's `allowedTools` does not name it")
            }
            (None, Offer::Extended) if self.extended_tools != Some(true) => {
                Some("the agent's `extendedTools` is off")
            }
            (None, Offer::Standard | Offer::Extended) => None,
        }
    }

    pub(super) fn approval_of(&self, entry: &Entry) -> ApprovalMode {
        if self.gated_tools.as_ref().is_some_and(|gated| !gated.contains(&entry.spec.name)) {
            return ApprovalMode::Never;
        }
        self.approval.unwrap_or_default()
    }
}

fn entries_named(
    field: &str,
    names: Option<&[String]>,
) -> Result<Vec<&'static Entry>, InvalidField> {
    let unknown = |name: &str| {
        let known = catalog::tool_names();
        let hint = likely_meant(name, &known).map(|meant| format!("; did you mean {meant}?"));
        let name = novo_tools::visible(name, 64);
        InvalidField::new(
            field,
            format!("`{name}` is not a GitHub tool{}", hint.unwrap_or_default()),
        )
    };
    names
        .into_iter()
        .flatten()
        .map(|name| catalog::entry(name).ok_or_else(|| unknown(name)))
        .collect()
}
