//! People's sessions in the console, and the operator's one-time links.

use std::time::Duration;

use async_trait::async_trait;
use novo_primitives::{Ambient, ExposeSecret, Name, OrganizationId, SecretString, StoreError};
use novo_signing::{Digest, new_token};

use super::{keys, principal::Credential};
use crate::{
    Actor, Admin, AuditKind, GatewayError, Identity, NewKey, Organization, Principal, Role,
};

const SESSION_LIFE: Duration = Duration::from_hours(12);
const OPERATOR_KEY_NAME: &str = "Operator's link";
const LINK_PREFIX: &str = "novo_link_";
/// The stored digest covers the prefix, so a link cannot be turned into the other kind.
const FIRST_LINK_PREFIX: &str = "novo_link_first_";
const SIGNED_OUT: GatewayError = GatewayError::Unauthenticated("the session has ended. Sign in");
const DEAD_LINK: GatewayError = GatewayError::Unauthenticated(
    "this link was used, has expired, or dates from before the gateway was set up. Run \
     `novo console` on the gateway's host for a new one",
);

/// Sessions and links are found by their digests, and expire on the store's clock.
#[async_trait]
pub trait SignInStore: Send + Sync {
    async fn insert_link(&self, digest: Digest, life: Duration) -> Result<(), StoreError>;

    /// True at most once for a live link. That also ends every other link.
    async fn spend_link(&self, digest: Digest) -> Result<bool, StoreError>;

    async fn insert_sign_in(
        &self,
        digest: Digest,
        record: SignInRecord,
        life: Duration,
    ) -> Result<(), StoreError>;

    /// None once it has expired, or its holder has been disabled, if only for a while.
    async fn sign_in(&self, digest: Digest) -> Result<Option<SignInRecord>, StoreError>;

    async fn delete_sign_in(&self, digest: Digest) -> Result<(), StoreError>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SignInRecord {
    pub organization: OrganizationId,
    /// A key or a person.
    pub holder: Actor,
    pub is_operator: bool,
}

/// A session. It may do what its key or its person may.
#[derive(Debug, Clone)]
pub struct SignedIn {
    principal: Principal,
    digest: Digest,
    is_operator: bool,
}

impl SignedIn {
    pub fn principal(&self) -> Principal {
        self.principal.clone()
    }

    pub fn operator(&self) -> Result<OperatorSession, GatewayError> {
        if !self.is_operator {
            return Err(GatewayError::Forbidden(
                "the operator's link, which `novo console` prints",
            ));
        }
        let state = Digest::of_parts(&[b"state", self.digest.as_bytes()]);
        Ok(OperatorSession { admin: self.principal().admin()?, state })
    }
}

/// Proof of a session that came from the operator's link.
#[derive(Debug, Clone, Copy)]
pub struct OperatorSession {
    admin: Admin,
    /// Ties a round trip through GitHub to this session.
    pub(crate) state: Digest,
}

impl OperatorSession {
    pub fn admin(&self) -> Admin {
        self.admin
    }
}

/// Signs in whoever runs the gateway, to any organization. Making one needs only the store.
#[derive(Debug)]
pub struct OperatorLink(SecretString);

impl OperatorLink {
    pub const LIFE: Duration = Duration::from_mins(15);

    pub async fn issue(store: &dyn SignInStore, ambient: &Ambient) -> Result<Self, StoreError> {
        Self::with_prefix(LINK_PREFIX, store, ambient).await
    }

    /// A link that is safe to log, since it works only while the gateway has no organization.
    pub async fn issue_for_first_start(
        store: &dyn SignInStore,
        ambient: &Ambient,
    ) -> Result<Self, StoreError> {
        Self::with_prefix(FIRST_LINK_PREFIX, store, ambient).await
    }

    async fn with_prefix(
        prefix: &str,
        store: &dyn SignInStore,
        ambient: &Ambient,
    ) -> Result<Self, StoreError> {
        let token = new_token(prefix, ambient);
        store.insert_link(Digest::of(token.expose_secret()), Self::LIFE).await?;
        Ok(Self(token))
    }

    pub fn token(&self) -> &SecretString {
        &self.0
    }
}

impl Identity<'_> {
    /// Trades an admin or approver key for the token of a session.
    pub async fn sign_in(self, key: &str) -> Result<SecretString, GatewayError> {
        let principal = self.gateway.authenticate(key).await?;
        let organization = principal.approver()?.organization;
        self.start_session(SignInRecord {
            organization,
            holder: principal.actor(),
            is_operator: false,
        })
        .await
    }

    /// Spends a link. The session acts as an admin key of its own, whose secret nobody learns, in
    /// an organization that is created if need be.
    pub async fn sign_in_by_link(
        self,
        token: &str,
        organization: Name,
    ) -> Result<SecretString, GatewayError> {
        let is_outlived =
            token.starts_with(FIRST_LINK_PREFIX) && !self.store().organizations().await?.is_empty();
        if is_outlived || !self.store().spend_link(Digest::of(token)).await? {
            return Err(DEAD_LINK);
        }
        let organization =
            keys::organization_named(self.store(), self.ambient(), organization).await?.id;
        let new = NewKey {
            role: Role::Admin,
            agent_id: None,
            name: OPERATOR_KEY_NAME.parse().ok(),
            expires_at: None,
        };
        let key = keys::issue(self.store(), self.ambient(), organization, new).await?.key.id;
        self.start_session(SignInRecord {
            organization,
            holder: Actor::Key(key),
            is_operator: true,
        })
        .await
    }

    /// Asks the store each time, so a session ends on every node at once.
    pub async fn signed_in(self, token: &str) -> Result<SignedIn, GatewayError> {
        let digest = Digest::of(token);
        let record = self.store().sign_in(digest).await?.ok_or(SIGNED_OUT)?;
        let credential = match record.holder {
            Actor::Key(id) => {
                let key = self.store().key(record.organization, id).await?;
                let now = self.ambient().now();
                if key.as_ref().is_some_and(|key| key.has_expired(now)) {
                    return Err(keys::EXPIRED_KEY);
                }
                let key = key.filter(|key| key.is_usable(now)).inspect(|key| self.note_use(key));
                key.map(|key| Credential::Key(key.into()))
            }
            Actor::Person(id) => {
                let person = self.store().person(record.organization, id).await?;
                person.filter(|it| it.access.is_some()).map(|it| Credential::Person(it.into()))
            }
            Actor::Operator | Actor::Hook(_) => None,
        };
        let principal = Principal(credential.ok_or(SIGNED_OUT)?);
        Ok(SignedIn { principal, digest, is_operator: record.is_operator })
    }

    pub async fn sign_out(self, session: &SignedIn) -> Result<(), GatewayError> {
        if let Ok(operator) = session.operator()
            && let Some(key) = session.principal.key()
        {
            self.revoke_key(&operator.admin, key.id).await?;
        }
        Ok(self.store().delete_sign_in(session.digest).await?)
    }

    pub async fn organization_of(self, session: &SignedIn) -> Result<Organization, GatewayError> {
        self.store().organization(session.principal.organization()).await?.ok_or(SIGNED_OUT)
    }

    pub(super) async fn start_session(
        self,
        record: SignInRecord,
    ) -> Result<SecretString, GatewayError> {
        let token = new_token("", self.ambient());
        self.store()
            .insert_sign_in(Digest::of(token.expose_secret()), record, SESSION_LIFE)
            .await?;
        let name = if record.is_operator { "console.operator_sign_in" } else { "console.sign_in" };
        let entry =
            self.gateway.records().entry(record.organization, AuditKind::Configuration, name);
        self.gateway.records().commit(entry.by(record.holder)).await;
        Ok(token)
    }
}
