//! The single-use values that travel through a person's browser.

use novo_primitives::{Ambient, ExposeSecret, SecretString};
use novo_signing::{Digest, new_token};
use serde::{Deserialize, Serialize};

use crate::ConnectionRef;

/// Makes a value that names its connection and that nobody can guess.
pub(crate) fn new_state(connection: ConnectionRef, ambient: &Ambient) -> SecretString {
    new_token(&format!("{}.{}.", connection.organization, connection.id), ambient)
}

/// The connection that a state claims to be for. Only its [`Fingerprint`] proves that.
pub(crate) fn claimed_connection(state: &str) -> Option<ConnectionRef> {
    let mut parts = state.split('.');
    Some(ConnectionRef {
        organization: parts.next()?.parse().ok()?,
        id: parts.next()?.parse().ok()?,
    })
}

/// What is stored in place of a value, so that reading the database yields no usable link.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(String);

impl Fingerprint {
    pub(crate) fn of(value: &str) -> Self {
        Self(Digest::of(value).to_string())
    }

    pub(crate) fn of_secret(value: &SecretString) -> Self {
        Self::of(value.expose_secret())
    }
}
