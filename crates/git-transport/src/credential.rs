//! The token that a client's requests carry. It reaches what a permit allows and no more.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use novo_connections::{Connections, Token, TokenError};
use novo_git_boundary::GitError;
use novo_grants::Permit;
use novo_primitives::{SecretString, Timestamp};

/// How long GitHub's servers can take to learn of a token.
const SETTLING_TIME: Duration = Duration::from_secs(5);

pub(crate) enum Credential {
    /// Other operations may be using it too.
    Shared(Arc<Token>),
    /// Nobody else gets it, and it is revoked when dropped.
    SingleUse(Token),
}

impl Credential {
    pub(crate) async fn shared(
        source: &Arc<Connections>,
        permit: &Permit,
    ) -> Result<Self, GitError> {
        source.token(permit).await.map(Self::Shared).map_err(unobtainable)
    }

    pub(crate) async fn single_use(
        source: &Arc<Connections>,
        permit: &Permit,
    ) -> Result<Self, GitError> {
        source.single_use_token(permit).await.map(Self::SingleUse).map_err(unobtainable)
    }

    pub(crate) fn token(&self) -> &Token {
        match self {
            Self::Shared(token) => token,
            Self::SingleUse(token) => token,
        }
    }

    /// The value of an `Authorization` header for git.
    pub(crate) fn authorization(&self) -> SecretString {
        let pair = format!("x-access-token:{}", self.token().expose_secret());
        format!("Basic {}", BASE64_STANDARD.encode(pair)).into()
    }

    /// Whether GitHub may still be refusing it because it is new.
    pub(crate) fn is_settling(&self, now: Timestamp) -> bool {
        self.token().minted_at().is_some_and(|minted| now.since(minted) < SETTLING_TIME)
    }

    /// Git goes by name, and a public repository may have taken that since the token was minted.
    pub(crate) async fn check_name(
        &self,
        source: &Arc<Connections>,
        permit: &Permit,
    ) -> Result<(), GitError> {
        source.check_names(permit, self.token()).await.map_err(unobtainable)
    }

    /// Takes another token after a 401. Returns false if there is none to take.
    pub(crate) async fn replace(
        &mut self,
        source: &Arc<Connections>,
        permit: &Permit,
    ) -> Result<bool, GitError> {
        let Self::Shared(token) = self else { return Ok(false) };
        *token = source.replace_token(permit, token).await.map_err(unobtainable)?;
        Ok(true)
    }

    /// Revokes a single-use token and waits for GitHub's answer.
    pub(crate) async fn revoke(self) -> Result<(), GitError> {
        let Self::SingleUse(token) = self else { return Ok(()) };
        token.revoke().await.map_err(|error| unobtainable(error.into()))
    }
}

fn unobtainable(error: TokenError) -> GitError {
    GitError::Credential(error.into())
}
