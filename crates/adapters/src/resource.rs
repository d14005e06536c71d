//! What the seven resources have in common.

mod auth;
mod fields;
mod kinds;

use std::{fmt::Display, str::FromStr, time::Duration};

use novo_primitives::{
    Ambient, InvalidField, Name, ObjectTag, SecretString, StoreError, Timestamp,
};
use schemars::{JsonSchema, Schema, transform::Transform};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

pub(crate) use auth::Slot;
pub use auth::{Auth, AuthMethod, ClientAuthentication, SeveralCredentials};
pub use fields::{Endpoint, ProtocolVersion, SecretText, Timeout};
pub(crate) use kinds::Gates;
pub use kinds::{
    ApprovalHook, Environment, EnvironmentType, HttpConnection, OnHookError, ProjectedSecret,
    ResultHandler, Secret, SecretContext, ToolServer,
};

use crate::{AdapterId, Record};

/// The fields of one of the seven resources.
pub trait Config:
    Rules + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static
{
    type Id: Copy + Into<AdapterId> + Display + FromStr + JsonSchema + Send + Sync + 'static;

    /// The resource's `object` field.
    const OBJECT: &'static str;
    const ID_PREFIX: &'static str;

    fn new_id(ambient: &Ambient) -> Self::Id;
    fn name(&self) -> &Name;
    fn is_enabled(&self) -> bool;
    fn timeout(&self) -> Duration;
}

/// What sets one resource apart from the others.
pub trait Rules {
    const SEALED: Sealed = Sealed::Nothing;

    /// Takes out the field that is stored sealed.
    fn take_secret(&mut self) -> Option<SecretText> {
        None
    }

    fn validate(&self) -> Result<(), InvalidField> {
        Ok(())
    }

    /// The Secrets that it names.
    fn uses(&self) -> Vec<AdapterId> {
        Vec::new()
    }

    /// Each address that it makes the gateway call, with its field.
    fn endpoints(&self) -> Vec<(&'static str, &Endpoint)> {
        Vec::new()
    }

    /// The one resource that has a document beside its fields.
    fn as_http_connection(&mut self) -> Option<&mut HttpConnection> {
        None
    }
}

/// What a resource keeps sealed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sealed {
    Nothing,
    Value,
    SigningSecret,
}

/// A resource whose callbacks are signed.
pub trait Signing: Config {
    fn url(&self) -> &Endpoint;
}

/// A resource as the API returns it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{K}", bound = "K: Config", transform = describe_kind::<K>)]
pub struct Resource<K> {
    #[schemars(with = "K::Id")]
    pub id: AdapterId,
    pub object: &'static str,
    #[serde(flatten)]
    pub config: K,
    /// A signing secret that the gateway has just generated. It is never shown again.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "fields::reveal")]
    #[schemars(with = "Option<String>")]
    pub secret: Option<SecretString>,
    /// Until then, callbacks are also signed with the secret before the last rotation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_secret_expires_at: Option<Timestamp>,
    /// Send it with a `PATCH` to make sure that nobody else's change is overwritten.
    pub config_version: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

fn describe_kind<K: Config>(schema: &mut Schema) {
    ObjectTag(K::OBJECT).transform(schema);
    if K::SEALED != Sealed::SigningSecret
        && let Some(Value::Object(fields)) = schema.get_mut("properties")
    {
        fields.retain(|name, _| !matches!(name.as_str(), "secret" | "previousSecretExpiresAt"));
    }
}

/// A record with its fields parsed.
pub(crate) struct Loaded<K> {
    pub(crate) record: Record,
    pub(crate) config: K,
}

impl<K: Config> Loaded<K> {
    pub(crate) fn parse(record: Record) -> Result<Self, StoreError> {
        let config = serde_json::from_str(&record.config).map_err(StoreError::new)?;
        Ok(Self { record, config })
    }

    pub(crate) fn into_resource(self) -> Resource<K> {
        let Self { record, config } = self;
        Resource {
            id: record.id,
            object: K::OBJECT,
            config,
            secret: None,
            previous_secret_expires_at: record.retiring_until,
            config_version: record.version,
            created_at: record.created_at,
            updated_at: record.updated_at,
        }
    }
}
