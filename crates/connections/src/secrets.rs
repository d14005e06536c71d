//! The part of a connection that is sealed at rest.

use novo_primitives::{ExposeSecret, SecretString, StoreError, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::UserTokens;

/// A connection's credentials.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Secrets(pub(crate) Contents);

/// Apart from [`Secrets`], so that nothing outside this crate can serialize it in the clear.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// The tokens of the person who authorized the binding, while GitHub accepts it.
    pub user_grant: Option<UserGrant>,
    /// The tokens of a person who has signed in but not yet confirmed.
    pub offered_grant: Option<UserGrant>,
    pub pkce_verifier: Option<Secret>,
}

impl Secrets {
    /// The text for a store to seal.
    pub fn to_text(&self) -> SecretString {
        serde_json::to_string(&self.0).expect("secrets are plain JSON data").into()
    }

    pub fn from_text(text: &SecretString) -> Result<Self, StoreError> {
        // The parser's own message could quote a token.
        serde_json::from_str(text.expose_secret())
            .map(Self)
            .map_err(|_| StoreError::new("a connection's secrets are unreadable"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct UserGrant {
    pub access: Secret,
    pub refresh: Option<Secret>,
    pub renew_at: Option<Timestamp>,
    /// Until then, one node alone may use `refresh`.
    pub leased_until: Option<Timestamp>,
}

impl UserGrant {
    pub(crate) fn new(tokens: UserTokens, now: Timestamp) -> Self {
        Self {
            renew_at: tokens.renew_at(now),
            access: Secret(tokens.access),
            refresh: tokens.refresh.map(Secret),
            leased_until: None,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Secret(pub SecretString);

impl Secret {
    pub(crate) fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}
