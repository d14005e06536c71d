use async_trait::async_trait;
use novo_primitives::{OrganizationId, SecretContextId, SecretString};
use novo_replies::{ErrorCode, ToolError};

/// An environment variable. Its value stays out of logs.
#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub value: SecretString,
}

impl Variable {
    pub fn new(name: impl Into<String>, value: impl Into<SecretString>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

/// Supplies the variables of an agent's secret contexts. It is asked at each call, so a rotated
/// secret needs no restart.
#[async_trait]
pub trait ProjectedSecrets: Send + Sync {
    /// Of two variables with one name, the later wins.
    async fn variables(
        &self,
        organization: OrganizationId,
        contexts: &[SecretContextId],
    ) -> Result<Vec<Variable>, ToolError>;
}

/// For a node that keeps no secrets. An agent that names a context there gets no workspace call.
pub(crate) struct NoSecrets;

#[async_trait]
impl ProjectedSecrets for NoSecrets {
    async fn variables(
        &self,
        _: OrganizationId,
        _: &[SecretContextId],
    ) -> Result<Vec<Variable>, ToolError> {
        let message = "this gateway projects no secrets. Empty `workspace.secretContextIds`";
        Err(ToolError::new(ErrorCode::WorkspaceUnavailable, message))
    }
}
