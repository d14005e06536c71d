//! What the adapters need from the runtime.

use async_trait::async_trait;
use novo_primitives::StoreError;
use novo_tools::CallContext;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(prefix = "data-novo-", serialize_all = "kebab-case")]
pub enum AdapterEvent {
    ToolServerUnavailable,
    ToolServerAvailable,
    HttpConnectionUnavailable,
    HttpConnectionAvailable,
    ToolsHeld,
    ToolResultOverflow,
    ArtifactExported,
}

/// A run's events, and its flags: facts that hold until the run ends, on every node.
#[async_trait]
pub trait RunLog: Send + Sync {
    fn emit(&self, context: &CallContext, event: AdapterEvent, data: &Value);

    /// Says whether the flag is new.
    async fn set_flag(&self, context: &CallContext, flag: &str) -> Result<bool, StoreError>;

    async fn has_flag(&self, context: &CallContext, flag: &str) -> Result<bool, StoreError>;
}
