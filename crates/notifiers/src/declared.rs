//! Checks a notifier that is stated whole, as a configuration file states it, and stores nothing.

use novo_adapters::{Endpoint, SecretText};
use novo_primitives::{ExposeSecret, InvalidField, Name, NotifierId, OrganizationId, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    EventType, Notifier, NotifierError, NotifierType, Notifiers, Secrets, Settings,
    manage::new_settings,
};

/// A [`NewNotifier`](crate::NewNotifier) that may leave out the secrets that it has already.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatedNotifier {
    name: Name,
    #[serde(rename = "type")]
    kind: NotifierType,
    url: Option<Endpoint>,
    secret: Option<SecretText>,
    events: Option<Vec<EventType>>,
    enabled: Option<bool>,
}

impl StatedNotifier {
    pub fn settings(&self) -> Result<Settings, InvalidField> {
        new_settings(self.name.clone(), self.kind, self.events.as_deref(), self.enabled)
    }
}

/// A change that has passed the checks of `create` or `update`.
pub struct DeclaredNotifier {
    pub notifier: Notifier,
    /// Only those that change.
    pub secrets: Secrets,
    pub generates_secret: bool,
}

impl Notifiers {
    pub async fn declare_new(
        &self,
        organization: OrganizationId,
        id: NotifierId,
        stated: StatedNotifier,
    ) -> Result<DeclaredNotifier, NotifierError> {
        let notifier = self.unsaved(organization, id, stated.settings()?);
        let url = stated.url.ok_or_else(|| InvalidField::new("url", "is required"))?;
        let mut secrets = self.checked_secrets(stated.kind, Some(url), stated.secret).await?;
        let generates_secret = self.generate_secret(stated.kind, &mut secrets).is_some();
        Ok(DeclaredNotifier { notifier, secrets, generates_secret })
    }

    /// None if the notifier is so already.
    pub async fn declare_again(
        &self,
        organization: OrganizationId,
        id: NotifierId,
        stated: StatedNotifier,
    ) -> Result<Option<DeclaredNotifier>, NotifierError> {
        let (before, settings) = (self.get(organization, id).await?, stated.settings()?);
        if settings.kind != before.settings.kind {
            let message = "a notifier keeps its type. Give the new one another name";
            return Err(InvalidField::new("type", message).into());
        }
        let stored = self.store.notifier_secrets(organization, id).await?;
        let differs = |given: &str, stored: Option<&SecretString>| {
            stored.is_none_or(|stored| stored.expose_secret() != given)
        };
        let url = stated.url.filter(|url| differs(url.as_url().as_str(), stored.url.as_ref()));
        let secret = stated.secret.filter(|secret| {
            differs(secret.clone().into_secret().expose_secret(), stored.signing.as_ref())
        });
        if url.is_none() && secret.is_none() && settings == before.settings {
            return Ok(None);
        }
        let secrets = self.checked_secrets(stated.kind, url, secret).await?;
        let (config_version, updated_at) = (before.config_version + 1, self.ambient.now());
        let notifier = Notifier { settings, config_version, updated_at, ..before };
        Ok(Some(DeclaredNotifier { notifier, secrets, generates_secret: false }))
    }
}
