use async_trait::async_trait;
use novo_journal::CallId;
use novo_tools::{CallContext, ErrorCode, ToolError};

use super::{Input, Output};

/// Where workspace tools run.
#[async_trait]
pub trait WorkspaceBackend: Send + Sync {
    /// Does what can fail before a journalled call is claimed, so that the failure is not
    /// replayed under the call's id.
    async fn prepare(&self, _context: &CallContext) -> Result<(), ToolError> {
        Ok(())
    }

    /// Runs a tool once. It never repeats a call that may have run.
    async fn call(
        &self,
        context: &CallContext,
        id: Option<&CallId>,
        input: &Input,
    ) -> Result<Output, BackendError>;

    /// A whole file. One that is over `max_bytes` is refused.
    async fn read_bytes(
        &self,
        context: &CallContext,
        path: &str,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ToolError>;
}

#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    #[error(transparent)]
    Failed(#[from] ToolError),
    #[error("the call may have run: {cause}. Look at the workspace before you repeat it")]
    Unknown { cause: String },
}

impl From<BackendError> for ToolError {
    fn from(error: BackendError) -> Self {
        match error {
            BackendError::Failed(error) => error,
            BackendError::Unknown { .. } => Self::new(ErrorCode::ActionOutcomeUnknown, error),
        }
    }
}
