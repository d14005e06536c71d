//! Creating and changing notifiers.

use novo_adapters::{Endpoint, SecretText};
use novo_primitives::{
    ExposeSecret, InvalidField, Name, NotifierId, OrganizationId, Page, PageRequest, SecretString,
    StoreError,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{EventType, Notifier, NotifierType, Notifiers, Secrets, Settings};

/// Each notice is stored once for each of them, in the transaction that raises it.
pub const MAX_NOTIFIERS: u32 = 20;

#[derive(Debug, Clone, thiserror::Error)]
pub enum NotifierError {
    #[error(transparent)]
    Invalid(#[from] InvalidField),
    #[error("there is no such notifier")]
    NotFound,
    #[error("the notifier is now at version {0}")]
    Stale(u32),
    #[error(transparent)]
    Store(#[from] StoreError),
}

// No `Debug`, which would print the URL.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNotifier {
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: NotifierType,
    /// It is stored sealed, and cannot be read again.
    pub url: Endpoint,
    /// Signs a webhook's requests. Leave it out to have one generated and shown once.
    pub secret: Option<SecretText>,
    /// Left out, it receives all four.
    pub events: Option<Vec<EventType>>,
    pub enabled: Option<bool>,
}

/// Each field that is sent replaces that field.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NotifierPatch {
    pub name: Option<Name>,
    pub url: Option<Endpoint>,
    pub secret: Option<SecretText>,
    pub events: Option<Vec<EventType>>,
    pub enabled: Option<bool>,
    /// If given, the change is refused unless the notifier is still at this version.
    pub config_version: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct CreatedNotifier {
    #[serde(flatten)]
    pub notifier: Notifier,
    /// A signing secret that the gateway has just generated. It is never shown again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

impl Notifiers {
    pub async fn create(
        &self,
        organization: OrganizationId,
        new: NewNotifier,
    ) -> Result<CreatedNotifier, NotifierError> {
        let NewNotifier { name, kind, url, secret, events, enabled } = new;
        let settings = new_settings(name, kind, events.as_deref(), enabled)?;
        let mut secrets = self.checked_secrets(kind, Some(url), secret).await?;
        let generated = self.generate_secret(kind, &mut secrets);
        let notifier = self.unsaved(organization, self.ambient.new_id(), settings);
        if !self.store.insert_notifier(&notifier, secrets, MAX_NOTIFIERS).await? {
            let message =
                format!("an organization has at most {MAX_NOTIFIERS} notifiers. Delete one");
            return Err(InvalidField::new("name", message).into());
        }
        let secret = generated.map(|secret| secret.expose_secret().to_owned());
        Ok(CreatedNotifier { notifier, secret })
    }

    pub async fn list(
        &self,
        organization: OrganizationId,
        page: PageRequest<NotifierId>,
    ) -> Result<Page<Notifier>, NotifierError> {
        Ok(self.store.notifiers(organization, page).await?)
    }

    pub async fn get(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Result<Notifier, NotifierError> {
        self.store.notifier(organization, id).await?.ok_or(NotifierError::NotFound)
    }

    pub async fn update(
        &self,
        organization: OrganizationId,
        id: NotifierId,
        patch: NotifierPatch,
    ) -> Result<Notifier, NotifierError> {
        let NotifierPatch { name, url, secret, events, enabled, config_version } = patch;
        let mut notifier = self.get(organization, id).await?;
        if config_version.is_some_and(|version| version != notifier.config_version) {
            return Err(NotifierError::Stale(notifier.config_version));
        }
        let before = notifier.settings;
        let secrets = self.checked_secrets(before.kind, url, secret).await?;
        notifier.settings = Settings {
            name: name.unwrap_or(before.name),
            kind: before.kind,
            events: events.map_or(Ok(before.events), |list| subscribed(&list))?,
            enabled: enabled.unwrap_or(before.enabled),
        };
        notifier.config_version += 1;
        notifier.updated_at = self.ambient.now();
        if self.store.replace_notifier(&notifier, secrets).await? {
            return Ok(notifier);
        }
        Err(NotifierError::Stale(self.get(organization, id).await?.config_version))
    }

    pub async fn delete(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Result<(), NotifierError> {
        let was_there = self.store.delete_notifier(organization, id).await?;
        was_there.then_some(()).ok_or(NotifierError::NotFound)
    }

    pub(crate) fn unsaved(
        &self,
        organization: OrganizationId,
        id: NotifierId,
        settings: Settings,
    ) -> Notifier {
        let now = self.ambient.now();
        Notifier {
            id,
            organization,
            settings,
            waiting: 0,
            last_delivered_at: None,
            last_failure: None,
            config_version: 1,
            created_at: now,
            updated_at: now,
        }
    }

    /// Gives a new webhook a signing secret, unless it has one.
    pub(crate) fn generate_secret(
        &self,
        kind: NotifierType,
        secrets: &mut Secrets,
    ) -> Option<SecretString> {
        (kind == NotifierType::Webhook && secrets.signing.is_none()).then(|| {
            let new = novo_signing::new_token(novo_adapters::SIGNING_SECRET_PREFIX, &self.ambient);
            secrets.signing.insert(new).clone()
        })
    }

    pub(crate) async fn checked_secrets(
        &self,
        kind: NotifierType,
        url: Option<Endpoint>,
        secret: Option<SecretText>,
    ) -> Result<Secrets, InvalidField> {
        if kind == NotifierType::Slack && secret.is_some() {
            return Err(InvalidField::new("secret", "Slack checks no signature. Leave it out"));
        }
        secret.as_ref().map_or(Ok(()), SecretText::check_for_signing)?;
        if let Some(url) = &url {
            let checked = self.http.check(url.as_url()).await;
            checked.map_err(|refusal| InvalidField::new("url", refusal))?;
        }
        let url = url.map(|url| url.as_url().as_str().into());
        Ok(Secrets { url, signing: secret.map(SecretText::into_secret) })
    }
}

pub(crate) fn new_settings(
    name: Name,
    kind: NotifierType,
    events: Option<&[EventType]>,
    enabled: Option<bool>,
) -> Result<Settings, InvalidField> {
    let events = subscribed(events.unwrap_or(&EventType::SUBSCRIBABLE))?;
    Ok(Settings { name, kind, events, enabled: enabled.unwrap_or(true) })
}

/// The list in its one normal form.
fn subscribed(named: &[EventType]) -> Result<Vec<EventType>, InvalidField> {
    if named.is_empty() || named.contains(&EventType::Test) {
        let message = "name one or more of approval.requested, approval.decided, action.unknown \
                       and connection.broken";
        return Err(InvalidField::new("events", message));
    }
    Ok(EventType::SUBSCRIBABLE.into_iter().filter(|event| named.contains(event)).collect())
}
