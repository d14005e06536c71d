//! What an admin configures.

mod adapters;
pub(crate) mod agents;
pub(crate) mod configuration;
mod connections;
pub(crate) mod creation;
pub(crate) mod github_app;
mod notifiers;
pub(crate) mod reach;
pub(crate) mod rule_trial;
mod threads;
pub(crate) mod tool_preview;
mod workspaces;

use novo_primitives::OrganizationId;

use crate::{Admin, Gateway, GatewayError, Organization, OrganizationPatch};

/// One admin's way to their organization: its agents, connections, adapters and workspaces. Every
/// change is audited, and holds on this node by the time that it returns.
#[derive(Clone, Copy)]
pub struct Administration<'a> {
    gateway: &'a Gateway,
    admin: Admin,
}

impl Gateway {
    pub fn administration(&self, admin: Admin) -> Administration<'_> {
        Administration { gateway: self, admin }
    }
}

impl Administration<'_> {
    pub async fn organization(self) -> Result<Organization, GatewayError> {
        let stored = self.gateway.store().organization(self.organization_id()).await?;
        stored.ok_or(GatewayError::NotFound("organization"))
    }

    pub async fn update_organization(
        self,
        OrganizationPatch { writes_paused }: OrganizationPatch,
    ) -> Result<Organization, GatewayError> {
        let id = self.organization_id();
        let name =
            if writes_paused { "organization.pause_writes" } else { "organization.resume_writes" };
        let update =
            |gateway: Gateway| async move { gateway.store().pause_writes(id, writes_paused).await };
        self.gateway.change(&self.admin, name, update, move |()| id).await?;
        self.organization().await
    }

    fn organization_id(self) -> OrganizationId {
        self.admin.organization()
    }
}
