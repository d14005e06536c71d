use novo_primitives::StoreError;
use serde::{Deserialize, Serialize};

/// The codes that OAuth's specifications define.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ErrorCode {
    AccessDenied,
    AuthorizationPending,
    ExpiredToken,
    InvalidClient,
    InvalidClientMetadata,
    InvalidGrant,
    InvalidRedirectUri,
    InvalidRequest,
    InvalidTarget,
    SlowDown,
    TemporarilyUnavailable,
    UnsupportedGrantType,
    UnsupportedResponseType,
}

impl ErrorCode {
    pub fn because(self, description: impl Into<String>) -> OauthError {
        OauthError { code: self, description: description.into() }
    }
}

/// A refusal, in the form that a client reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{description}")]
pub struct OauthError {
    #[serde(rename = "error")]
    pub code: ErrorCode,
    /// People read it on the gateway's pages, so it never repeats the request's text.
    #[serde(rename = "error_description")]
    pub description: String,
}

/// The store has logged the cause, which may name hosts and paths.
impl From<StoreError> for OauthError {
    fn from(_: StoreError) -> Self {
        ErrorCode::TemporarilyUnavailable.because("the database failed. Try again shortly")
    }
}
