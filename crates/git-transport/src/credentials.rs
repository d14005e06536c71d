//! Where tokens come from.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use novo_connections::{Connections, Token};
use novo_git_boundary::GitError;
use novo_grants::Permit;
use novo_primitives::Timestamp;

/// Tokens that reach what a permit allows and no more. `Arc<Connections>` is the usual source.
#[async_trait]
pub trait Credentials: Send + Sync {
    /// One that other operations may be using too.
    async fn shared(&self, permit: &Permit) -> Result<Box<dyn Credential>, GitError>;

    /// One that nobody else gets, and that is revoked when dropped.
    async fn single_use(&self, permit: &Permit) -> Result<Box<dyn Credential>, GitError>;

    /// GitHub redirected the permit's repository, so its name is out of date.
    fn note_redirect(&self, permit: &Permit);
}

#[async_trait]
pub trait Credential: Send + Sync {
    fn expose_secret(&self) -> &str;

    /// `text` without the token, as it is or in base64.
    fn redact(&self, text: &str) -> String;

    /// Whether GitHub may still be refusing it because it is new.
    fn is_settling(&self, now: Timestamp) -> bool;

    /// Takes another token after a 401. Returns false if there is none to take.
    async fn replace(&mut self, permit: &Permit) -> Result<bool, GitError>;

    /// Revokes a single-use token and waits for GitHub's answer.
    async fn revoke(self: Box<Self>) -> Result<(), GitError>;
}

/// How long GitHub's servers can take to learn of a token.
const SETTLING_TIME: Duration = Duration::from_secs(5);

enum AppToken {
    Shared(Arc<Token>, Arc<Connections>),
    SingleUse(Token),
}

impl AppToken {
    fn token(&self) -> &Token {
        match self {
            Self::Shared(token, _) => token,
            Self::SingleUse(token) => token,
        }
    }
}

fn unobtainable(error: novo_connections::TokenError) -> GitError {
    GitError::Credential(error.into())
}

#[async_trait]
impl Credentials for Arc<Connections> {
    async fn shared(&self, permit: &Permit) -> Result<Box<dyn Credential>, GitError> {
        let token = self.token(permit).await.map_err(unobtainable)?;
        Ok(Box::new(AppToken::Shared(token, self.clone())))
    }

    async fn single_use(&self, permit: &Permit) -> Result<Box<dyn Credential>, GitError> {
        Ok(Box::new(AppToken::SingleUse(
            self.single_use_token(permit).await.map_err(unobtainable)?,
        )))
    }

    fn note_redirect(&self, permit: &Permit) {
        self.cue_sync(permit);
    }
}

#[async_trait]
impl Credential for AppToken {
    fn expose_secret(&self) -> &str {
        self.token().expose_secret()
    }

    fn redact(&self, text: &str) -> String {
        self.token().redact(text)
    }

    fn is_settling(&self, now: Timestamp) -> bool {
        self.token().minted_at().is_some_and(|minted| now.since(minted) < SETTLING_TIME)
    }

    async fn replace(&mut self, permit: &Permit) -> Result<bool, GitError> {
        let Self::Shared(token, connections) = self else { return Ok(false) };
        *token = connections.replace_token(permit, token).await.map_err(unobtainable)?;
        Ok(true)
    }

    async fn revoke(self: Box<Self>) -> Result<(), GitError> {
        let Self::SingleUse(token) = *self else { return Ok(()) };
        token.revoke().await.map_err(|error| unobtainable(error.into()))
    }
}
