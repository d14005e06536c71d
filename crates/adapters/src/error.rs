use novo_primitives::{InvalidField, StoreError};

use novo_tools::{ErrorCode, ToolError};

use crate::{AdapterId, Users};

/// Why a request to manage an adapter failed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum AdapterError {
    #[error(transparent)]
    Invalid(#[from] InvalidField),
    #[error("this organization has no `{0}`. List the resources to find its id")]
    NotFound(AdapterId),
    #[error("the resource has changed since you read it. Read it again, then repeat the change")]
    Stale,
    #[error("the resource is in use. Remove it from whatever uses it, then delete it")]
    InUse(Users),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<AdapterError> for ToolError {
    fn from(error: AdapterError) -> Self {
        match error {
            AdapterError::Store(error) => error.into(),
            error => Self::new(ErrorCode::AdapterFailed, error),
        }
    }
}
