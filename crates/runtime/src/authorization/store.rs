//! What is stored about codes and people's tokens. Secrets are found by their digests.

use async_trait::async_trait;
use novo_oauth::{Code, Rotation, UserCode};
use novo_primitives::{KeyId, OrganizationId, Page, PageRequest, PersonId, StoreError, Timestamp};
use novo_signing::Digest;

use crate::Key;

/// What a client holds of a person's token, as of its latest refresh.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Login {
    pub organization: OrganizationId,
    pub key: KeyId,
    /// What its refresh tokens have in common.
    pub family: Digest,
    /// Of the `client_id`.
    pub client: Digest,
    pub rotation: Rotation,
    /// How often it has been refreshed.
    pub serial: i64,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, Copy)]
pub struct AccessToken {
    pub digest: Digest,
    pub expires_at: Timestamp,
}

#[async_trait]
pub trait TokenStore: Send + Sync {
    /// Also deletes the codes that have expired.
    async fn insert_code(
        &self,
        digest: Digest,
        user_code: Option<&UserCode>,
        code: &Code,
    ) -> Result<(), StoreError>;

    async fn code(&self, digest: Digest) -> Result<Option<Code>, StoreError>;

    async fn device_code(&self, user_code: &UserCode)
    -> Result<Option<(Digest, Code)>, StoreError>;

    /// False unless the stored one is still `before`.
    async fn replace_code(
        &self,
        digest: Digest,
        before: &Code,
        after: &Code,
    ) -> Result<bool, StoreError>;

    /// Notes `key` as the code's token, and stores it with its login. False, with nothing stored,
    /// unless the code is still as in `code` and the key's person may use its agent.
    async fn redeem_code(
        &self,
        digest: Digest,
        code: &Code,
        key: &Key,
        login: &Login,
        access: AccessToken,
    ) -> Result<bool, StoreError>;

    async fn login(&self, family: Digest) -> Result<Option<Login>, StoreError>;

    /// False unless the stored serial is the one before `login`'s. The login keeps its newest
    /// [`MAX_RACERS`](novo_oauth::MAX_RACERS) access tokens.
    async fn refresh_login(&self, login: &Login, access: AccessToken) -> Result<bool, StoreError>;

    /// None if the access token has expired by `now`.
    async fn key_by_access_token(
        &self,
        digest: Digest,
        now: Timestamp,
    ) -> Result<Option<Key>, StoreError>;

    /// The keys that are this person's tokens, or anybody's.
    async fn tokens(
        &self,
        organization: OrganizationId,
        person: Option<PersonId>,
        page: PageRequest<KeyId>,
    ) -> Result<Page<Key>, StoreError>;
}
