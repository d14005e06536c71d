use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first of an agent's rules that matches a call decides it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Globs of tool names. Left out, every tool.
    pub tools: Option<Vec<String>>,
    /// A CEL expression over `tool`, `effect`, `input`, `repository`, `files`, `owned`, `person`
    /// and `signedIn`.
    pub when: Option<String>,
    pub then: Then,
    /// Shown to the agent with a denial, and to the approver with a request.
    pub reason: Option<String>,
}

// In the order of strictness.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RuleOutcome")]
pub enum Then {
    Allow,
    Ask,
    Deny,
}
