//! Who is calling, and the proofs of what they may do.

use std::sync::Arc;

use novo_primitives::{KeyId, OrganizationId, RunId};
use novo_signing::Digest;

use crate::{Gateway, GatewayError, Key, Role, run::TOKEN_PREFIX};

pub(crate) const UNKNOWN_CREDENTIAL: GatewayError = GatewayError::Unauthenticated(
    "the key or token is unknown, disabled or revoked. Create a key with `novo keys create`",
);

/// A caller whose credential was accepted.
#[derive(Debug, Clone)]
pub struct Principal(pub(crate) Credential);

#[derive(Debug, Clone)]
pub(crate) enum Credential {
    Key(Arc<Key>),
    RunToken { organization: OrganizationId, run: RunId },
}

/// Proof of an admin key.
#[derive(Debug, Clone, Copy)]
pub struct Admin(pub(crate) Approver);

/// Proof of an approver or admin key.
#[derive(Debug, Clone, Copy)]
pub struct Approver {
    pub(crate) organization: OrganizationId,
    pub(crate) key: KeyId,
}

impl Admin {
    pub fn organization(&self) -> OrganizationId {
        self.0.organization
    }

    pub fn key(&self) -> KeyId {
        self.0.key
    }
}

impl Principal {
    pub fn organization(&self) -> OrganizationId {
        match &self.0 {
            Credential::Key(key) => key.organization_id,
            Credential::RunToken { organization, .. } => *organization,
        }
    }

    /// None for a run token.
    pub fn key(&self) -> Option<&Key> {
        if let Credential::Key(key) = &self.0 { Some(key) } else { None }
    }

    pub fn admin(&self) -> Result<Admin, GatewayError> {
        self.holding(&[Role::Admin]).map(Admin).ok_or(GatewayError::Forbidden("an admin key"))
    }

    pub fn approver(&self) -> Result<Approver, GatewayError> {
        let approver = self.holding(&[Role::Admin, Role::Approver]);
        approver.ok_or(GatewayError::Forbidden("an approver or admin key"))
    }

    fn holding(&self, roles: &[Role]) -> Option<Approver> {
        let key = self.key().filter(|key| roles.contains(&key.role))?;
        Some(Approver { organization: key.organization_id, key: key.id })
    }
}

impl Gateway {
    /// Accepts a key, or the token of a run that is still going.
    pub async fn authenticate(&self, bearer: &str) -> Result<Principal, GatewayError> {
        let digest = Digest::of(bearer);
        let is_run_token = bearer.starts_with(TOKEN_PREFIX);
        let load = || async {
            let credential = if is_run_token {
                let run = self.store().run_by_token(digest).await?;
                run.map(|(organization, run)| Credential::RunToken { organization, run })
            } else {
                let key = self.store().key_by_digest(digest).await?;
                key.filter(Key::is_usable).map(|key| Credential::Key(key.into()))
            };
            credential.map(Principal).ok_or(UNKNOWN_CREDENTIAL)
        };
        let principal = self.0.principals.get(digest, self.stamp(), load).await?;
        if let Credential::RunToken { organization, run } = principal.0 {
            let session = self.session(organization, run).await?;
            if session.live(self.ambient().now()).is_err() {
                return Err(GatewayError::Unauthenticated(
                    "the token's run has ended or expired. Open a new run",
                ));
            }
        }
        Ok(principal)
    }
}
