//! Organizations and their keys.

use std::{sync::Arc, time::Duration};

use novo_primitives::{
    AgentId, Ambient, ExposeSecret, InvalidField, KeyId, Name, ObjectTag, OrganizationId, Page,
    PageRequest, RunId, SecretString, ThreadId, Timestamp,
};
use novo_signing::{Digest, new_token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Admin, Gateway, GatewayError, RuntimeStore, identity::fresh};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "organization", rename_all = "camelCase")]
#[schemars(rename = "Organization", transform = ObjectTag("organization"))]
pub struct Organization {
    pub id: OrganizationId,
    pub name: Name,
    /// While true, no write of any agent is sent.
    pub writes_paused: bool,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OrganizationPatch {
    pub writes_paused: bool,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Admin,
    Approver,
    Agent,
}

/// What is known of a key. The key itself is not: only its digest is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "key", rename_all = "camelCase")]
#[schemars(rename = "Key", transform = ObjectTag("key"))]
pub struct Key {
    pub id: KeyId,
    pub organization_id: OrganizationId,
    pub name: Option<Name>,
    pub role: Role,
    pub agent_id: Option<AgentId>,
    /// The thread that an agent key works in on `/mcp`.
    pub thread_id: Option<ThreadId>,
    /// That thread's current run.
    pub run_id: Option<RunId>,
    pub enabled: bool,
    pub revoked_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

impl Key {
    pub fn is_usable(&self) -> bool {
        self.enabled && self.revoked_at.is_none()
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewKey {
    pub role: Role,
    /// For the role `agent` only.
    pub agent_id: Option<AgentId>,
    pub name: Option<Name>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KeyPatch {
    pub name: Option<Name>,
    pub enabled: Option<bool>,
}

/// A new key, at the one moment when it can be shown.
#[derive(Debug)]
pub struct IssuedKey {
    pub key: Key,
    pub secret: SecretString,
}

/// The operator's way to keys. It needs a store and no running gateway.
pub struct Keys {
    store: Arc<dyn RuntimeStore>,
    ambient: Ambient,
}

impl Keys {
    /// How long running gateways may still accept a key that was revoked from outside them.
    pub const REVOCATION_DELAY: Duration = fresh::MAX_AGE;

    pub fn new(store: Arc<dyn RuntimeStore>, ambient: Ambient) -> Self {
        Self { store, ambient }
    }

    /// Finds the organization of this name, or creates it.
    pub async fn organization(&self, name: Name) -> Result<Organization, GatewayError> {
        let (id, created_at) = (self.ambient.new_id(), self.ambient.now());
        Ok(self
            .store
            .ensure_organization(Organization { id, name, writes_paused: false, created_at })
            .await?)
    }

    pub async fn issue(
        &self,
        organization: OrganizationId,
        new: NewKey,
    ) -> Result<IssuedKey, GatewayError> {
        match (new.role, new.agent_id) {
            (Role::Agent, Some(agent)) => {
                self.store
                    .agent(organization, agent)
                    .await?
                    .ok_or(GatewayError::NotFound("agent"))?;
            }
            (Role::Agent, None) => {
                return Err(InvalidField::new("agentId", "an agent key needs its agent").into());
            }
            (_, Some(_)) => {
                return Err(InvalidField::new("agentId", "only an agent key has an agent").into());
            }
            (_, None) => {}
        }
        let key = Key {
            id: self.ambient.new_id(),
            organization_id: organization,
            name: new.name,
            role: new.role,
            agent_id: new.agent_id,
            thread_id: None,
            run_id: None,
            enabled: true,
            revoked_at: None,
            created_at: self.ambient.now(),
        };
        let secret = new_token(&format!("novo_{}_", key.role), &self.ambient);
        self.store.insert_key(&key, Digest::of(secret.expose_secret())).await?;
        Ok(IssuedKey { key, secret })
    }

    /// Revoking a key also ends the use of the runs that it opened.
    pub async fn revoke(
        &self,
        organization: OrganizationId,
        id: KeyId,
    ) -> Result<Key, GatewayError> {
        self.store
            .revoke_key(organization, id, self.ambient.now())
            .await?
            .ok_or(GatewayError::NotFound("key"))
    }
}

impl Gateway {
    pub async fn organization(&self, admin: &Admin) -> Result<Organization, GatewayError> {
        self.store()
            .organization(admin.organization())
            .await?
            .ok_or(GatewayError::NotFound("organization"))
    }

    pub async fn update_organization(
        &self,
        admin: &Admin,
        patch: OrganizationPatch,
    ) -> Result<Organization, GatewayError> {
        self.store().pause_writes(admin.organization(), patch.writes_paused).await?;
        let change = if patch.writes_paused {
            "organization.pause_writes"
        } else {
            "organization.resume_writes"
        };
        self.record_change(admin, change, admin.organization()).await;
        self.organization(admin).await
    }

    pub async fn create_key(&self, admin: &Admin, new: NewKey) -> Result<IssuedKey, GatewayError> {
        let issued = self.keyring().issue(admin.organization(), new).await?;
        self.record_change(admin, "key.create", issued.key.id).await;
        Ok(issued)
    }

    pub async fn key(&self, admin: &Admin, id: KeyId) -> Result<Key, GatewayError> {
        self.store().key(admin.organization(), id).await?.ok_or(GatewayError::NotFound("key"))
    }

    pub async fn keys(
        &self,
        admin: &Admin,
        page: PageRequest<KeyId>,
    ) -> Result<Page<Key>, GatewayError> {
        Ok(self.store().keys(admin.organization(), page).await?)
    }

    pub async fn update_key(
        &self,
        admin: &Admin,
        id: KeyId,
        patch: KeyPatch,
    ) -> Result<Key, GatewayError> {
        let key = self.store().update_key(admin.organization(), id, patch).await?;
        let key = key.ok_or(GatewayError::NotFound("key"))?;
        self.record_change(admin, "key.update", id).await;
        Ok(key)
    }

    pub async fn revoke_key(&self, admin: &Admin, id: KeyId) -> Result<Key, GatewayError> {
        let key = self.keyring().revoke(admin.organization(), id).await?;
        self.record_change(admin, "key.revoke", id).await;
        Ok(key)
    }
}
