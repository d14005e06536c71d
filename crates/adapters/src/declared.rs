//! Checks a resource that is stated whole, as a configuration file states it, and stores nothing.

use std::time::Duration;

use novo_primitives::{ExposeSecret, InvalidField, OrganizationId, StoreError};
use serde_json::json;

use crate::{
    AdapterError, AdapterId, Adapters, Change, Config, manage::DEFAULT_OVERLAP_SECONDS,
    resource::Sealed,
};

/// A change that has passed the checks of `create` or `update`.
pub struct Declared {
    pub change: Change,
    /// Whether it sets a secret that was given.
    pub sets_secret: bool,
    pub generates_secret: bool,
}

impl Adapters {
    pub async fn declare_new<K: Config>(
        &self,
        id: K::Id,
        config: K,
    ) -> Result<Declared, AdapterError> {
        let (mut next, generated) = self.unsaved(id, config)?;
        let (document, _) = self.check(&mut next.config, None).await?;
        let generates_secret = generated.is_some();
        let sets_secret = next.record.secret.is_some() && !generates_secret;
        Ok(Declared {
            change: self.next_version(&mut next, document)?,
            sets_secret,
            generates_secret,
        })
    }

    /// None if the resource is so already. Without a secret in `config`, the stored one stays.
    pub async fn declare_again<K: Config>(
        &self,
        organization: OrganizationId,
        id: K::Id,
        mut config: K,
    ) -> Result<Option<Declared>, AdapterError> {
        let mut next = self.read::<K>(organization, id).await?;
        let stored = next.record.secret.as_ref().map(ExposeSecret::expose_secret);
        let secret = config.take_secret().filter(|given| Some(given.0.expose_secret()) != stored);
        let has_same_description = match config.as_http_connection() {
            Some(api) if api.spec.is_none() && api.spec_url.is_none() => {
                return Err(InvalidField::new("spec", "give either `spec` or `specUrl`").into());
            }
            Some(api) => api.spec == self.description_text(organization, id.into()).await?,
            None => true,
        };
        let sets_secret = secret.is_some();
        match secret {
            Some(secret) if K::SEALED == Sealed::SigningSecret => {
                secret.check_for_signing()?;
                let overlap = Duration::from_secs(DEFAULT_OVERLAP_SECONDS.into());
                self.retire_secret(&mut next.record, Some(secret.0), overlap);
            }
            Some(secret) => next.record.secret = Some(secret.0),
            None if has_same_description && json!(config) == json!(next.config) => return Ok(None),
            None => {}
        }
        let before = std::mem::replace(&mut next.config, config);
        let (document, _) = self.check(&mut next.config, Some(before)).await?;
        let change = self.next_version(&mut next, document)?;
        Ok(Some(Declared { change, sets_secret, generates_secret: false }))
    }

    /// The `spec` that an HTTP connection was given.
    pub async fn description_text(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Option<String>, StoreError> {
        self.store.document(organization, id).await
    }
}
