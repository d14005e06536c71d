use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::Media;

/// The result of a tool that succeeded.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// Data for programs.
    pub output: Box<RawValue>,
    /// What a model reads: bounded, fenced, and complete on its own.
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<Media>,
    /// The page of what a write made or changed. The audit trail is searchable by it.
    pub url: Option<String>,
    /// The commit that a write left at the tip of its branch.
    pub head: Option<String>,
    /// Of a command. Its call completes whatever this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// They are not stored, so a replay makes none of them again.
    #[serde(skip)]
    pub follow_ups: Vec<FollowUp>,
}

/// A call that finishes a tool's job. The gateway makes it as the agent's own, and adds its text to
/// the reply.
#[derive(Debug, Clone)]
pub struct FollowUp {
    /// What the reply puts before the call's text.
    pub purpose: String,
    pub name: String,
    pub input: Map<String, Value>,
}

impl Reply {
    pub fn at(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    pub fn with_head(self, sha: impl Into<String>) -> Self {
        Self { head: Some(sha.into()), ..self }
    }
}
