//! Organizations and their keys.

use std::time::Duration;

use novo_primitives::{
    AgentId, Ambient, ExposeSecret, InvalidField, KeyId, Name, ObjectTag, OrganizationId, Page,
    PageRequest, PersonId, RunId, SecretString, StoreError, ThreadId, Timestamp,
};
use novo_signing::{Digest, new_token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::principal::UNKNOWN_CREDENTIAL;
use crate::{Admin, Gateway, GatewayError, Identity, Person, RuntimeStore};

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

impl Organization {
    /// The one that a person means by `name`. An exact match comes first, since version 0.1.0
    /// allowed names that resemble each other.
    pub fn named(all: Vec<Self>, name: &Name) -> Option<Self> {
        let alike = all.into_iter().filter(|each| each.name.resembles(name));
        alike.min_by_key(|each| each.name != *name)
    }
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
    /// Set if this is a person's token, which acts as one agent for them.
    #[serde(skip)]
    pub person_id: Option<PersonId>,
    /// The thread that an agent key works in on `/mcp`.
    pub thread_id: Option<ThreadId>,
    /// That thread's current run.
    pub run_id: Option<RunId>,
    pub enabled: bool,
    /// From then on, neither it nor the tokens of its runs work.
    pub expires_at: Option<Timestamp>,
    /// It may be up to five minutes behind.
    pub last_used_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

impl Key {
    /// Whether it works now. `person` is the one that `person_id` names, if they are still there.
    pub fn is_in_force(&self, person: Option<&Person>, now: Timestamp) -> bool {
        self.is_usable(now) && self.is_allowed_by(person)
    }

    /// False for a person's token whose person may not use its agent.
    pub fn is_allowed_by(&self, person: Option<&Person>) -> bool {
        self.person_id.is_none()
            || person.zip(self.agent_id).is_some_and(|(person, agent)| person.may_use(agent))
    }

    pub fn is_usable(&self, now: Timestamp) -> bool {
        self.enabled && self.revoked_at.is_none() && !self.has_expired(now)
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    /// The key, or why it does not work.
    pub(crate) fn usable(key: Option<Self>, now: Timestamp) -> Result<Self, GatewayError> {
        match key {
            Some(key) if key.is_usable(now) => Ok(key),
            Some(key) if key.revoked_at.is_none() && key.has_expired(now) => Err(EXPIRED_KEY),
            _ => Err(UNKNOWN_CREDENTIAL),
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewKey {
    pub role: Role,
    /// For the role `agent` only.
    pub agent_id: Option<AgentId>,
    pub name: Option<Name>,
    /// Left out, it never expires.
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KeyPatch {
    pub name: Option<Name>,
    pub enabled: Option<bool>,
    /// Null takes the expiry away.
    #[serde(default, deserialize_with = "serde_with::rust::double_option::deserialize")]
    pub expires_at: Option<Option<Timestamp>>,
}

pub(super) const KEY_CREATED: &str = "key.create";
pub(super) const KEY_REVOKED: &str = "key.revoke";
pub(super) const EXPIRED_KEY: GatewayError = GatewayError::Unauthenticated(
    "the key has expired. An admin can move its `expiresAt`, or create another",
);
/// A key's use is written down again only after this long.
const USE_INTERVAL: Duration = Duration::from_mins(5);
const NO_SUCH_KEY: GatewayError = GatewayError::NotFound("key");

/// A new key, at the one moment when it can be shown.
#[derive(Debug)]
pub struct IssuedKey {
    pub key: Key,
    pub secret: SecretString,
}

impl Identity<'_> {
    pub async fn create_key(self, admin: &Admin, new: NewKey) -> Result<IssuedKey, GatewayError> {
        let organization = admin.organization();
        let create = |gateway: Gateway| async move {
            issue(gateway.store(), gateway.ambient(), organization, new).await
        };
        self.gateway.change(admin, KEY_CREATED, create, |issued| issued.key.id).await
    }

    /// A person's token is not found as a key, here or for a change.
    pub async fn key(self, admin: &Admin, id: KeyId) -> Result<Key, GatewayError> {
        let key = self.store().key(admin.organization(), id).await?;
        key.filter(|key| key.person_id.is_none()).ok_or(NO_SUCH_KEY)
    }

    pub async fn keys(
        self,
        admin: &Admin,
        page: PageRequest<KeyId>,
    ) -> Result<Page<Key>, GatewayError> {
        Ok(self.store().keys(admin.organization(), page).await?)
    }

    pub async fn update_key(
        self,
        admin: &Admin,
        id: KeyId,
        patch: KeyPatch,
    ) -> Result<Key, GatewayError> {
        check_expiry(patch.expires_at.flatten(), self.ambient())?;
        let organization = self.key(admin, id).await?.organization_id;
        let update = |gateway: Gateway| async move {
            gateway.store().update_key(organization, id, patch).await?.ok_or(NO_SUCH_KEY)
        };
        self.gateway.change(admin, "key.update", update, |key| key.id).await
    }

    /// Revoking a key also ends the use of the runs that it opened.
    pub async fn revoke_key(self, admin: &Admin, id: KeyId) -> Result<Key, GatewayError> {
        let organization = self.key(admin, id).await?.organization_id;
        let revocation = |gateway: Gateway| async move {
            revoke(gateway.store(), gateway.ambient(), organization, id).await
        };
        self.gateway.change(admin, KEY_REVOKED, revocation, |key| key.id).await
    }

    /// The key, if it [works now](Key::is_in_force).
    pub(crate) async fn key_in_force(self, key: Option<Key>) -> Result<Option<Key>, StoreError> {
        let Some(key) = key else { return Ok(None) };
        let person = match key.person_id {
            Some(person) => self.store().person(key.organization_id, person).await?,
            None => None,
        };
        Ok(key.is_in_force(person.as_ref(), self.ambient().now()).then_some(key))
    }

    /// Keeps `lastUsedAt` current. The caller does not wait for the write.
    pub(crate) fn note_use(self, key: &Key) {
        let (gateway, now) = (self.gateway.clone(), self.ambient().now());
        let (organization, id) = (key.organization_id, key.id);
        if key.last_used_at.is_none_or(|at| now.since(at) >= USE_INTERVAL) {
            // The store logs a failure, and the key's next use tries again.
            let write = async move { gateway.store().note_key_use(organization, id, now).await };
            self.gateway.0.changes_under_way.spawn(write);
        }
    }

    /// Gives an agent key a fresh thread for `/mcp`, or hands it one of its agent's.
    pub async fn set_key_thread(
        self,
        admin: &Admin,
        id: KeyId,
        thread: Option<ThreadId>,
    ) -> Result<Key, GatewayError> {
        let key = self.key(admin, id).await?;
        let Key { organization_id: organization, agent_id, .. } = key;
        let agent =
            agent_id.ok_or_else(|| InvalidField::new("id", "only an agent key has a thread"))?;
        let thread = self.thread_for(&key, agent, thread).await?;
        let update = |gateway: Gateway| async move {
            gateway.store().set_key_thread(organization, id, thread).await
        };
        self.gateway.change(admin, "key.thread", update, move |()| id).await?;
        self.key(admin, id).await
    }
}

/// Finds the organization of this name, however it is capitalized or spaced, or creates it.
pub(super) async fn organization_named(
    store: &dyn RuntimeStore,
    ambient: &Ambient,
    name: Name,
) -> Result<Organization, GatewayError> {
    if let Some(known) = Organization::named(store.organizations().await?, &name) {
        return Ok(known);
    }
    let (id, created_at) = (ambient.new_id(), ambient.now());
    Ok(store
        .ensure_organization(Organization { id, name, writes_paused: false, created_at })
        .await?)
}

pub(super) async fn issue(
    store: &dyn RuntimeStore,
    ambient: &Ambient,
    organization: OrganizationId,
    new: NewKey,
) -> Result<IssuedKey, GatewayError> {
    check_expiry(new.expires_at, ambient)?;
    match (new.role, new.agent_id) {
        (Role::Agent, Some(agent)) => {
            let unknown = GatewayError::NoSuchReference { field: "agentId", kind: "agent" };
            store.agent(organization, agent).await?.ok_or(unknown)?;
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
        id: ambient.new_id(),
        organization_id: organization,
        name: new.name,
        role: new.role,
        agent_id: new.agent_id,
        person_id: None,
        thread_id: None,
        run_id: None,
        enabled: true,
        expires_at: new.expires_at,
        last_used_at: None,
        revoked_at: None,
        created_at: ambient.now(),
    };
    let secret = new_token(&format!("novo_{}_", key.role), ambient);
    store.insert_key(&key, Digest::of(secret.expose_secret())).await?;
    Ok(IssuedKey { key, secret })
}

fn check_expiry(expires_at: Option<Timestamp>, ambient: &Ambient) -> Result<(), InvalidField> {
    if expires_at.is_some_and(|end| end <= ambient.now()) {
        return Err(InvalidField::new("expiresAt", "use a time that lies ahead"));
    }
    Ok(())
}

pub(super) async fn revoke(
    store: &dyn RuntimeStore,
    ambient: &Ambient,
    organization: OrganizationId,
    id: KeyId,
) -> Result<Key, GatewayError> {
    store.revoke_key(organization, id, ambient.now()).await?.ok_or(NO_SUCH_KEY)
}
