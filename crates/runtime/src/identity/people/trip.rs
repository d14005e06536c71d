//! A browser's trip to a provider and back.

use std::time::Duration;

use async_trait::async_trait;
use novo_connections::AppError;
use novo_primitives::{Ambient, ExposeSecret, SecretString};
use novo_signing::{Digest, new_token, pkce_challenge};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Identified;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Provider {
    Github,
    Oidc,
}

/// The state, the PKCE verifier and the nonce all derive from one secret, which only the browser
/// keeps. So a code works in no other browser, any node can finish a sign-in, and a stranger who
/// starts one has nothing stored.
#[derive(Debug)]
pub struct Trip {
    pub provider: Provider,
    pub secret: SecretString,
}

impl Trip {
    /// How long the browser should keep the secret.
    pub const LIFE: Duration = Duration::from_mins(15);

    pub(crate) fn new(provider: Provider, ambient: &Ambient) -> Self {
        Self { provider, secret: new_token("", ambient) }
    }

    /// The provider of the trip that `state` claims to be of.
    pub fn provider_of(state: &str) -> Option<Provider> {
        [Provider::Github, Provider::Oidc].into_iter().find(|&it| state.starts_with(&prefix(it)))
    }

    pub fn state(&self) -> String {
        prefix(self.provider) + &self.derive("state")
    }

    pub fn nonce(&self) -> String {
        self.derive("nonce")
    }

    pub fn verifier(&self) -> SecretString {
        self.derive("verifier").into()
    }

    pub fn challenge(&self) -> String {
        pkce_challenge(&self.verifier())
    }

    fn derive(&self, purpose: &str) -> String {
        let provider = self.provider.to_string();
        Digest::of_parts(&[purpose, &provider, self.secret.expose_secret()].map(str::as_bytes))
            .to_string()
    }
}

fn prefix(provider: Provider) -> String {
    format!("sign-in.{provider}.")
}

/// The operator's OpenID Connect provider.
#[async_trait]
pub trait OidcProvider: Send + Sync {
    async fn sign_in_url(&self, trip: &Trip) -> Result<Url, SignInError>;

    /// Trades the code that the browser came back with for proof of who the person is.
    async fn identify(&self, code: &str, trip: &Trip) -> Result<Identified, SignInError>;
}

/// Why a person was not signed in. Strangers read these.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SignInError {
    #[error("this gateway does not offer that way to sign in. Reload the page")]
    NotOffered,
    #[error("this sign-in was started in another browser, or too long ago. Sign in again")]
    OtherBrowser,
    #[error("the provider no longer accepts this sign-in's code. Sign in again")]
    SpentCode,
    #[error("{0} has no access to this gateway. Ask an admin to add you under People")]
    NotListed(String),
    #[error(
        "you are in no group that has access, and your provider has not verified your email \
         address. Verify it there, or ask an admin for a group"
    )]
    Unverified,
    #[error(
        "{0} was listed for another account than yours. If it is yours now, ask an admin to delete \
         that person and add you"
    )]
    OtherAccount(String),
    #[error(
        "{0} was listed too long ago, and never used. Ask an admin to delete it and add you again"
    )]
    Lapsed(String),
    #[error("your access is switched off. An admin can switch it on under People")]
    Disabled,
    #[error("the provider cannot sign you in: {0}")]
    Provider(String),
}

impl From<AppError> for SignInError {
    fn from(error: AppError) -> Self {
        match error {
            AppError::Unauthorized => Self::SpentCode,
            other => Self::Provider(other.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_value_of_a_trip_serves_another_purpose_or_provider() {
        let values = [Provider::Github, Provider::Oidc].into_iter().flat_map(|provider| {
            let trip = Trip { provider, secret: "the same".into() };
            assert_eq!(Trip::provider_of(&trip.state()), Some(provider));
            let state = trip.state().rsplit('.').next().unwrap().to_owned();
            [state, trip.nonce(), trip.verifier().expose_secret().to_owned()]
        });
        assert_eq!(values.collect::<HashSet<_>>().len(), 6);
    }
}
