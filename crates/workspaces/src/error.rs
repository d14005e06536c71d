use novo_primitives::StoreError;
use novo_replies::{ErrorCode, ToolError};

/// Why a provider or one of its sandboxes failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SandboxError {
    #[error("this host cannot run sandboxes: {cause}. {fix}")]
    Unsupported { cause: String, fix: &'static str },
    #[error("the workspace's files are gone from this node. Delete the workspace to start anew")]
    TreeMissing,
    /// The operation certainly did not start.
    #[error("the sandbox could not start: {0}")]
    NotStarted(String),
    /// The operation may have run.
    #[error("contact with the sandbox was lost: {0}")]
    Lost(String),
    /// The sandbox is well, and the operation failed in it, as for a missing file. Code in the
    /// sandbox can influence the text.
    #[error("{0}")]
    Refused(String),
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum WorkspaceError {
    #[error("there is no such workspace, or it was deleted")]
    NotFound,
    #[error("this thread's workspace is on the node `{holder}`. Send the thread's calls there")]
    Elsewhere { holder: String },
    #[error("this workspace is tainted: {reason}. Delete it, or start a new thread")]
    Tainted { reason: String },
    #[error(
        "this node is running all of its {limit} sandboxes. Try again in a minute; if it lasts, \
         the operator can raise the limit"
    )]
    NodeFull { limit: usize },
    #[error("this node is busy with other checkouts and pushes. Try again in a minute")]
    NodeBusy,
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<WorkspaceError> for ToolError {
    fn from(error: WorkspaceError) -> Self {
        match &error {
            WorkspaceError::Store(cause) => cause.clone().into(),
            WorkspaceError::Tainted { .. } => Self::new(ErrorCode::WorkspaceTainted, error),
            WorkspaceError::NodeFull { .. } | WorkspaceError::NodeBusy => {
                Self::new(ErrorCode::LimitReached, error)
            }
            WorkspaceError::Elsewhere { holder } => {
                Self::new(ErrorCode::WorkspaceUnavailable, &error).with("node", holder)
            }
            WorkspaceError::Sandbox(SandboxError::Refused(_)) => {
                Self::new(ErrorCode::ToolFailed, error)
            }
            WorkspaceError::NotFound | WorkspaceError::Sandbox(_) => {
                Self::new(ErrorCode::WorkspaceUnavailable, error)
            }
        }
    }
}

impl From<SandboxError> for ToolError {
    fn from(error: SandboxError) -> Self {
        WorkspaceError::from(error).into()
    }
}
