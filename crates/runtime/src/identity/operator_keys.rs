//! The operator's way to keys. It needs a store and no running gateway.

use std::{sync::Arc, time::Duration};

use novo_primitives::{Ambient, KeyId, Name, OrganizationId};

use super::{fresh, keys};
use crate::{
    GatewayError, IssuedKey, Key, NewKey, Organization, RuntimeStore, record_operator_change,
};

/// Creates and revokes keys as the operator, and puts each change on the audit trail.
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
        keys::organization_named(&*self.store, &self.ambient, name).await
    }

    pub async fn issue(
        &self,
        organization: OrganizationId,
        new: NewKey,
    ) -> Result<IssuedKey, GatewayError> {
        let issued = keys::issue(&*self.store, &self.ambient, organization, new).await?;
        self.record(keys::KEY_CREATED, &issued.key).await?;
        Ok(issued)
    }

    /// Revoking a key also ends the use of the runs that it opened.
    pub async fn revoke(
        &self,
        organization: OrganizationId,
        id: KeyId,
    ) -> Result<Key, GatewayError> {
        let key = keys::revoke(&*self.store, &self.ambient, organization, id).await?;
        self.record(keys::KEY_REVOKED, &key).await?;
        Ok(key)
    }

    async fn record(&self, name: &str, key: &Key) -> Result<(), GatewayError> {
        let (organization, id) = (key.organization_id, key.id.to_string());
        Ok(record_operator_change(&*self.store, &self.ambient, organization, name, id).await?)
    }
}
