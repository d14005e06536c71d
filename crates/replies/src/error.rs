use std::fmt::Display;

use novo_primitives::StoreError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Why a tool call did not complete. The message names the cause and the next step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ToolError {
    pub code: ErrorCode,
    pub message: String,
    pub details: Box<serde_json::Map<String, Value>>,
}

impl ToolError {
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self { code, message: message.to_string(), details: Box::default() }
    }

    pub fn invalid_input(field: &str, message: impl Display) -> Self {
        Self::new(ErrorCode::InvalidInput, format_args!("`{field}`: {message}"))
            .with("field", field)
    }

    pub fn with(mut self, name: &str, detail: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::json!(detail));
        self
    }
}

/// The cause stays out of the message, which a model reads; the store has logged it.
impl From<StoreError> for ToolError {
    fn from(_: StoreError) -> Self {
        Self::new(ErrorCode::StorageUnavailable, "the gateway's database failed. Try again shortly")
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ErrorCode {
    ActionOutcomeUnknown,
    AdapterFailed,
    ApprovalDenied,
    ApprovalExpired,
    BaseNotAllowed,
    BranchNotAllowed,
    BranchNotOwned,
    ChecksNotPassing,
    ConnectionNotReady,
    DeniedByRule,
    GithubActionOutcomeUnknown,
    GithubNotFound,
    GithubRateLimited,
    GithubRejected,
    GithubUnavailable,
    HeadMoved,
    InvalidInput,
    LimitReached,
    PathProtected,
    RepositoryNotGranted,
    SkillRequired,
    StorageUnavailable,
    ToolFailed,
    ToolNotAvailable,
    WorkspaceTainted,
    WorkspaceUnavailable,
    WritesPaused,
}
