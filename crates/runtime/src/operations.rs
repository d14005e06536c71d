//! What the operator's node needs from the gateway: its health, and the jobs to run on a timer.

pub(crate) mod metrics;
pub(crate) mod readiness;

use novo_connections::{ConnectionError, TokenError};
use novo_primitives::StoreError;
use novo_workspaces::WorkspaceError;

use crate::Gateway;

/// Keeps a node going. It acts for no organization, so it takes no proof. Each job is safe to run
/// on every node.
#[derive(Clone, Copy)]
pub struct Operations<'a> {
    gateway: &'a Gateway,
}

impl Gateway {
    pub fn operations(&self) -> Operations<'_> {
        Operations { gateway: self }
    }
}

impl Operations<'_> {
    /// The error says how to add an App.
    pub fn check_github_app(self) -> Result<(), TokenError> {
        self.gateway.connections().app().map(drop)
    }

    /// Picks up a GitHub App that any node has created. Call it at the start, and then on a timer.
    pub async fn load_github_app(self) -> Result<(), ConnectionError> {
        self.gateway.connections().load_created_app().await
    }

    /// Syncs the connections that are due.
    pub async fn sync_connections(self) -> Result<(), StoreError> {
        self.gateway.connections().sync_due().await.map(drop)
    }

    /// Delivers notifiers' notices for as long as it is polled.
    pub async fn deliver_notices(self) {
        match self.gateway.notifiers().deliver().await {}
    }

    pub async fn maintain_workspaces(self) -> Result<(), WorkspaceError> {
        self.gateway.workspaces().maintain().await
    }

    /// Deletes the workspaces that are past their retention.
    pub async fn sweep_workspaces(self) -> Result<(), WorkspaceError> {
        self.gateway.workspaces().sweep().await
    }
}
