//! Whether this node should be sent requests.

use std::time::Duration;

use async_trait::async_trait;
use novo_primitives::StoreError;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Operations;

/// Shorter than the patience of most probes.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// The state of the database as a whole.
#[async_trait]
pub trait HealthStore: Send + Sync {
    /// False once the master key has been rotated away from the one that this node holds.
    async fn has_current_master_key(&self) -> Result<bool, StoreError>;

    /// Whether a restore waits for the operator's confirmation.
    async fn are_writes_held(&self) -> Result<bool, StoreError>;

    /// How many unknown outcomes have no verdict, or an inconclusive one.
    async fn count_undecided(&self) -> Result<i64, StoreError>;
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    /// Reads are served, but no write is sent until the operator confirms a restore.
    pub writes_held: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NotReady {
    #[error("the database does not answer. The gateway's log has the cause")]
    Database,
    #[error("the database takes no changes, perhaps as its disk is full. See the gateway's log")]
    NotRecording,
    #[error("the master key has been rotated. Restart this node with the new one")]
    OldMasterKey,
}

impl Operations<'_> {
    /// Anyone may ask, so the database is consulted about once a second at most.
    pub async fn readiness(self) -> Result<Readiness, NotReady> {
        let check = || async {
            let checked = tokio::time::timeout(CHECK_TIMEOUT, self.check_readiness()).await;
            Ok(checked.unwrap_or(Err(NotReady::Database)))
        };
        self.gateway.0.readiness.get((), self.gateway.stamp(), check).await?
    }

    async fn check_readiness(self) -> Result<Readiness, NotReady> {
        let store = self.gateway.store();
        if !store.has_current_master_key().await.map_err(|_| NotReady::Database)? {
            return Err(NotReady::OldMasterKey);
        }
        if !self.gateway.0.recorder.flush().await {
            return Err(NotReady::NotRecording);
        }
        Ok(Readiness {
            writes_held: store.are_writes_held().await.map_err(|_| NotReady::Database)?,
        })
    }
}
