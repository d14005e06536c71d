use novo_primitives::{InvalidField, StoreError};

use novo_tools::{ErrorCode, ToolError};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{AdapterId, Users};

/// Why a request to manage an adapter failed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum AdapterError {
    #[error(transparent)]
    Invalid(#[from] InvalidField),
    #[error("this organization has no `{0}`. List the resources to find its id")]
    NotFound(AdapterId),
    #[error("`{field}`: this organization has no `{id}`. Choose another")]
    NoSuchReference { field: String, id: AdapterId },
    #[error("the resource has changed since you read it. Read it again, then repeat the change")]
    Stale,
    #[error("a tool has changed again since you saw it. List the held tools again, then accept")]
    ToolChangedAgain,
    #[error("the resource is in use. Remove it from whatever uses it, then delete it")]
    InUse(Users),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl AdapterError {
    /// If this is about an id that one of `fields` holds, it now names that field.
    pub fn located_in(self, fields: &impl Serialize) -> Self {
        let Self::NotFound(id) = self else { return self };
        path_to(&id.to_string(), &json!(fields)).map_or(self, |path| Self::NoSuchReference {
            field: path.trim_start_matches('.').to_owned(),
            id,
        })
    }
}

fn path_to(id: &str, value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| Some(format!("[{index}]{}", path_to(id, item)?))),
        Value::Object(fields) => {
            fields.iter().find_map(|(name, item)| Some(format!(".{name}{}", path_to(id, item)?)))
        }
        other => (other == id).then(String::new),
    }
}

impl From<AdapterError> for ToolError {
    fn from(error: AdapterError) -> Self {
        match error {
            AdapterError::Store(error) => error.into(),
            error => Self::new(ErrorCode::AdapterFailed, error),
        }
    }
}
