//! A notifier as the API shows it, and what it keeps sealed.

use novo_primitives::{Name, NotifierId, ObjectTag, OrganizationId, SecretString, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::EventType;

/// Its URL is a secret, and is never shown.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "notifier", rename_all = "camelCase")]
#[schemars(rename = "Notifier", transform = ObjectTag("notifier"))]
pub struct Notifier {
    pub id: NotifierId,
    #[serde(skip)]
    pub organization: OrganizationId,
    #[serde(flatten)]
    pub settings: Settings,
    /// How many notices it has yet to deliver.
    pub waiting: u32,
    pub last_delivered_at: Option<Timestamp>,
    /// It stays after a later delivery, so compare the two times.
    pub last_failure: Option<DeliveryFailure>,
    pub config_version: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: NotifierType,
    pub events: Vec<EventType>,
    pub enabled: bool,
}

impl Settings {
    pub fn wants(&self, event: EventType) -> bool {
        self.enabled && self.events.contains(&event)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotifierType {
    Webhook,
    Slack,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryFailure {
    pub message: String,
    pub at: Timestamp,
}

/// In a change, None keeps what is stored.
#[derive(Debug, Clone, Default)]
pub struct Secrets {
    pub url: Option<SecretString>,
    /// Only a webhook has one.
    pub signing: Option<SecretString>,
}
