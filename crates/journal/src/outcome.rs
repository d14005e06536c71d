use novo_replies::{Reply, ToolError};
use serde::{Deserialize, Serialize};

/// What became of a write that was claimed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Completed(Reply),
    /// It certainly did not happen.
    Failed(ToolError),
    /// It may have arrived.
    Unknown {
        cause: String,
    },
}
