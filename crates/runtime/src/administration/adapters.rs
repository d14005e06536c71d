//! Adapters and Secrets. `K` is the kind of resource.

use novo_adapters::{
    AcceptTools, AdapterError, AdapterId, Config, HeldTool, Resource, RotateSigningSecret,
    RotateValue, Secret, Signing, TestReport, ToolServer,
};
use novo_primitives::{Page, PageRequest, SecretId, ToolServerId};
use serde_json::{Map, Value};

use crate::{Administration, AuditEntry, Gateway};

impl Administration<'_> {
    pub async fn create_adapter<K: Config>(self, config: K) -> Result<Resource<K>, AdapterError> {
        let organization = self.organization_id();
        let create =
            |gateway: Gateway| async move { gateway.adapters().create(organization, config).await };
        self.gateway.change(&self.admin, &change_name::<K>("create"), create, |made| made.id).await
    }

    pub async fn adapters<K: Config>(
        self,
        page: PageRequest<AdapterId>,
    ) -> Result<Page<Resource<K>>, AdapterError> {
        self.gateway.adapters().list(self.organization_id(), page).await
    }

    pub async fn adapter<K: Config>(self, id: K::Id) -> Result<Resource<K>, AdapterError> {
        self.gateway.adapters().get(self.organization_id(), id).await
    }

    pub async fn update_adapter<K: Config>(
        self,
        id: K::Id,
        patch: Map<String, Value>,
    ) -> Result<Resource<K>, AdapterError> {
        let organization = self.organization_id();
        let update = |gateway: Gateway| async move {
            gateway.adapters().update(organization, id, patch).await
        };
        self.gateway.change(&self.admin, &change_name::<K>("update"), update, move |_| id).await
    }

    pub async fn delete_adapter<K: Config>(self, id: K::Id) -> Result<(), AdapterError> {
        let organization = self.organization_id();
        let delete = |gateway: Gateway| async move {
            gateway.adapters().delete::<K>(organization, id).await
        };
        self.gateway.change(&self.admin, &change_name::<K>("delete"), delete, move |()| id).await
    }

    pub async fn rotate_secret_value(
        self,
        id: SecretId,
        request: RotateValue,
    ) -> Result<Resource<Secret>, AdapterError> {
        let organization = self.organization_id();
        let rotate = |gateway: Gateway| async move {
            gateway.adapters().rotate_value(organization, id, request).await
        };
        self.gateway
            .change(&self.admin, &change_name::<Secret>("rotate"), rotate, move |_| id)
            .await
    }

    pub async fn rotate_signing_secret<K: Signing>(
        self,
        id: K::Id,
        request: RotateSigningSecret,
    ) -> Result<Resource<K>, AdapterError> {
        let organization = self.organization_id();
        let rotate = |gateway: Gateway| async move {
            gateway.adapters().rotate_signing_secret(organization, id, request).await
        };
        self.gateway
            .change(&self.admin, &change_name::<K>("rotate_secret"), rotate, move |_| id)
            .await
    }

    pub async fn test_adapter(self, id: AdapterId) -> Result<TestReport, AdapterError> {
        self.gateway.adapters().test(self.organization_id(), id).await
    }

    pub async fn held_tools(self, id: ToolServerId) -> Result<Vec<HeldTool>, AdapterError> {
        self.gateway.adapters().held_tools(self.organization_id(), id).await
    }

    /// Gives the tools that are still held.
    pub async fn accept_tools(
        self,
        id: ToolServerId,
        request: AcceptTools,
    ) -> Result<Vec<HeldTool>, AdapterError> {
        let organization = self.organization_id();
        let accept = |gateway: Gateway| async move {
            gateway.adapters().accept_tools(organization, id, request).await
        };
        let name = change_name::<ToolServer>("accept_tools");
        self.gateway
            .change_described(&self.admin, &name, accept, move |tools: &Vec<String>, entry| {
                AuditEntry { accepted_tools: Some(tools.clone()), ..entry.of_resource(id) }
            })
            .await?;
        self.held_tools(id).await
    }
}

/// Such as `tool_server.create`.
fn change_name<K: Config>(verb: &str) -> String {
    format!("{}.{verb}", K::OBJECT)
}
