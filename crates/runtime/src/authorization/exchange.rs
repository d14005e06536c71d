//! What a client does on its own: trading a code, refreshing, and giving its token back.

use novo_oauth::{
    ACCESS_TOKEN_LIFE, Code, Consent, ErrorCode::InvalidGrant, Grant, LOGIN_LIFE, OauthError,
    Parameters, Proof, RefreshToken, Rotation, TokenRequest,
};
use novo_primitives::{AgentId, ExposeSecret, Name, PersonId, SecretString, StoreError};
use novo_signing::{Digest, new_token};
use serde::Serialize;

use super::tokens::{TOKEN_CREATED, TOKEN_REVOKED};
use crate::{AccessToken, AuditEntry, AuditKind, Authorization, Key, Login, Role};

pub(crate) const ACCESS_TOKEN_PREFIX: &str = "novo_person_";

/// The reply of the token endpoint, which also says whom the token acts for.
#[derive(Serialize)]
pub struct IssuedTokens {
    access_token: String,
    token_type: &'static str,
    expires_in: u64,
    refresh_token: String,
    person_id: Option<PersonId>,
    person_name: Option<Name>,
    agent_id: Option<AgentId>,
    agent_name: Option<Name>,
}

impl Authorization<'_> {
    pub async fn exchange(self, parameters: &Parameters) -> Result<IssuedTokens, OauthError> {
        let TokenRequest { client, grant } = TokenRequest::read(self.issuer(), parameters)?;
        let gateway = self.gateway.clone();
        let exchange = async move {
            let this = gateway.authorization();
            match grant {
                Grant::Code { code, proof } => this.redeem(client, code, &proof).await,
                Grant::Refresh(token) => this.refresh(client, &token).await,
            }
        };
        self.gateway.outliving_caller(exchange).await
    }

    /// Ends the login that an access or refresh token belongs to. An unknown one is no error.
    pub async fn give_back(self, parameters: &Parameters) -> Result<(), OauthError> {
        let token = parameters.required("token")?;
        let key = match RefreshToken::parse(token) {
            Some(token) => self.login_of(&token).await?.map(|(_, key)| key),
            None => {
                self.store().key_by_access_token(Digest::of(token), self.ambient().now()).await?
            }
        };
        let Some(key) = key else { return Ok(()) };
        let gateway = self.gateway.clone();
        let ending = async move { gateway.authorization().end(&key, "given_back").await };
        Ok(self.gateway.outliving_caller(ending).await?)
    }

    async fn redeem(
        self,
        client: Digest,
        digest: Digest,
        proof: &Proof,
    ) -> Result<IssuedTokens, OauthError> {
        let (code, consent) = self.unused_code(client, digest, proof).await?;
        let (now, refresh) = (self.ambient().now(), RefreshToken::first(self.ambient()));
        let key = Key {
            id: self.ambient().new_id(),
            organization_id: consent.organization,
            name: Some(code.client_name.clone()),
            role: Role::Agent,
            agent_id: Some(consent.agent),
            person_id: Some(consent.person),
            thread_id: None,
            run_id: None,
            enabled: true,
            expires_at: Some(now + LOGIN_LIFE),
            last_used_at: None,
            revoked_at: None,
            created_at: now,
        };
        let login = Login {
            organization: key.organization_id,
            key: key.id,
            family: refresh.family(),
            client,
            rotation: Rotation::new(&refresh, now),
            serial: 0,
            expires_at: now + LOGIN_LIFE,
        };
        let (access, issued) = self.new_tokens(&key, &login, refresh).await?;
        if !self.store().redeem_code(digest, &code, &key, &login, access).await? {
            // If another request has traded it meanwhile, this one is a replay.
            self.unused_code(client, digest, proof).await?;
            return Err(InvalidGrant.because("the person may no longer use this agent"));
        }
        self.gateway.records().commit(self.entry(&key, TOKEN_CREATED)).await;
        Ok(issued)
    }

    /// Two parties hold a code that is traded twice, so the token that it made ends too.
    async fn unused_code(
        self,
        client: Digest,
        digest: Digest,
        proof: &Proof,
    ) -> Result<(Code, Consent), OauthError> {
        let unknown = || InvalidGrant.because("the code is unknown or has expired. Sign in again");
        let code = self.store().code(digest).await?.ok_or_else(unknown)?;
        let consent = code.consent(client, proof, self.ambient().now())?;
        let Some(token) = code.token else { return Ok((code, consent)) };
        if let Some(key) = self.store().key(consent.organization, token).await? {
            self.end(&key, "code_reused").await?;
        }
        Err(InvalidGrant
            .because("the code was used before, so its token is revoked. Sign in again"))
    }

    async fn refresh(
        self,
        client: Digest,
        shown: &RefreshToken,
    ) -> Result<IssuedTokens, OauthError> {
        let ended = || InvalidGrant.because("this login has expired or was revoked. Sign in again");
        // Each round that is lost is one that a racer won, and their number is bounded.
        loop {
            let (now, next) = (self.ambient().now(), shown.next(self.ambient()));
            let (login, key) = self.login_of(shown).await?.ok_or_else(ended)?;
            if login.client != client {
                return Err(InvalidGrant.because("the refresh token is another client's"));
            }
            let key = self.gateway.identity().key_in_force(Some(key)).await?;
            let key = key.filter(|_| now < login.expires_at).ok_or_else(ended)?;
            let Some(rotation) = login.rotation.after(shown, &next, now) else {
                self.end(&key, "refresh_token_reused").await?;
                let reason =
                    "the refresh token was used before, so its login is revoked. Sign in again";
                return Err(InvalidGrant.because(reason));
            };
            let login = Login { rotation, serial: login.serial + 1, ..login };
            let (access, issued) = self.new_tokens(&key, &login, next).await?;
            if self.store().refresh_login(&login, access).await? {
                return Ok(issued);
            }
        }
    }

    async fn login_of(self, token: &RefreshToken) -> Result<Option<(Login, Key)>, StoreError> {
        let Some(login) = self.store().login(token.family()).await? else { return Ok(None) };
        Ok(self.store().key(login.organization, login.key).await?.map(|key| (login, key)))
    }

    /// What to store, and what to answer once it is stored. Nothing can then fail between the two.
    async fn new_tokens(
        self,
        key: &Key,
        login: &Login,
        refresh: RefreshToken,
    ) -> Result<(AccessToken, IssuedTokens), StoreError> {
        let (now, secret) = (self.ambient().now(), new_token(ACCESS_TOKEN_PREFIX, self.ambient()));
        let expires_at = login.expires_at.min(now + ACCESS_TOKEN_LIFE);
        let (person_name, agent_name) = self.names_of(key).await?;
        let shown = |secret: &SecretString| secret.expose_secret().to_owned();
        let issued = IssuedTokens {
            access_token: shown(&secret),
            token_type: "Bearer",
            expires_in: expires_at.since(now).as_secs(),
            refresh_token: shown(&refresh.into_secret()),
            person_id: key.person_id,
            person_name,
            agent_id: key.agent_id,
            agent_name,
        };
        Ok((AccessToken { digest: Digest::of(secret.expose_secret()), expires_at }, issued))
    }

    /// `why` becomes the audit entry's status.
    async fn end(self, key: &Key, why: &str) -> Result<(), StoreError> {
        if key.revoked_at.is_none() {
            self.store().revoke_key(key.organization_id, key.id, self.ambient().now()).await?;
            let entry = AuditEntry { status: Some(why.into()), ..self.entry(key, TOKEN_REVOKED) };
            self.gateway.record_change(entry).await;
        }
        Ok(())
    }

    /// An entry about a token, in the name of that token.
    pub(super) fn entry(self, key: &Key, name: &str) -> AuditEntry {
        let entry =
            self.gateway.records().entry(key.organization_id, AuditKind::Configuration, name);
        AuditEntry {
            key_id: Some(key.id),
            person_id: key.person_id,
            agent_id: key.agent_id,
            ..entry.of_resource(key.id)
        }
    }
}
