//! Lets a request that creates something be repeated, without creating it twice.

use std::time::Duration;

use async_trait::async_trait;
use novo_primitives::{InvalidField, OrganizationId, StoreError};
use novo_signing::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Administration, GatewayError};

const MAX_KEY_BYTES: usize = 255;
const KEY_LIFE: Duration = Duration::from_hours(24);
/// How long a repeat waits for the first request to end.
const MAX_WAIT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The fields in which a new resource shows a secret. A reply with one is never stored.
const SECRET_FIELDS: [&str; 2] = ["key", "secret"];

#[async_trait]
pub trait CreationStore: Send + Sync {
    /// Takes the key for `life`, or gives the record of the request that has it.
    async fn begin_creation(
        &self,
        organization: OrganizationId,
        key: Digest,
        request: Digest,
        life: Duration,
    ) -> Result<Option<CreationRecord>, StoreError>;

    /// Without an outcome, the key is free again.
    async fn end_creation(
        &self,
        organization: OrganizationId,
        key: Digest,
        outcome: Option<String>,
    ) -> Result<(), StoreError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CreationRecord {
    pub request: Digest,
    /// None while it is under way, and for good if it was cut short.
    pub outcome: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    id: Value,
    reply: Option<Value>,
}

/// What to do with a request that has an idempotency key.
#[derive(Debug)]
pub enum Creation {
    /// Make it, and then call [`end_creation`](Administration::end_creation).
    First(CreationTicket),
    /// Answer with the first one's reply.
    Repeat(Value),
    /// The first one made the resource of this id, and showed its secret.
    SecretShown(Value),
    /// The first one differs.
    Conflict,
    /// The first one has not ended, or ended in a failure that may have left a resource.
    Unknown,
}

#[derive(Debug)]
pub struct CreationTicket(Digest);

impl Administration<'_> {
    /// `request` is whatever makes two requests the same, such as a path and a body.
    pub async fn begin_creation(
        self,
        key: &[u8],
        request: [&[u8]; 2],
    ) -> Result<Creation, GatewayError> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
            let message = format!("use 1 to {MAX_KEY_BYTES} bytes, such as a UUID");
            return Err(InvalidField::new("Idempotency-Key", message).into());
        }
        // The key is not stored, so it salts the digest of a body that may hold a secret.
        let request = Digest::of_parts(&[key, request[0], request[1]]);
        let key = Digest::of_parts(&[self.admin.actor().to_string().as_bytes(), key]);
        let (store, deadline) = (self.gateway.store(), tokio::time::Instant::now() + MAX_WAIT);
        loop {
            match store.begin_creation(self.organization_id(), key, request, KEY_LIFE).await? {
                None => return Ok(Creation::First(CreationTicket(key))),
                Some(first) if first.request != request => return Ok(Creation::Conflict),
                Some(CreationRecord { outcome: Some(outcome), .. }) => {
                    let Outcome { id, reply } =
                        serde_json::from_str(&outcome).map_err(StoreError::new)?;
                    return Ok(reply.map_or(Creation::SecretShown(id), Creation::Repeat));
                }
                Some(_) if tokio::time::Instant::now() >= deadline => return Ok(Creation::Unknown),
                Some(_) => tokio::time::sleep(POLL_INTERVAL).await,
            }
        }
    }

    /// `reply` is the new resource, or None if the request was refused. If it may have been made
    /// all the same, drop the ticket.
    pub async fn end_creation(self, ticket: CreationTicket, reply: Option<Value>) {
        let outcome = reply.map(|reply| {
            let has_secret = SECRET_FIELDS.iter().any(|field| reply[field].is_string());
            let id = reply["id"].clone();
            serde_json::json!(Outcome { id, reply: (!has_secret).then_some(reply) }).to_string()
        });
        // The store logs a failure, after which a repeat is told that the outcome is unknown.
        let _ = self.gateway.store().end_creation(self.organization_id(), ticket.0, outcome).await;
    }
}
