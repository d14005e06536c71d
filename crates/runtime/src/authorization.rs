//! The OAuth server: a person allows a client, which then gets a token that acts as one agent for
//! them. That token is an agent key whose own secret nobody learns. Access tokens lead to it.

pub(crate) mod consent;
pub(crate) mod exchange;
pub(crate) mod store;
pub(crate) mod tokens;

use novo_oauth::Issuer;
use novo_primitives::Ambient;

use crate::{Gateway, RuntimeStore};

/// Gives, renews, lists and ends people's tokens.
#[derive(Clone, Copy)]
pub struct Authorization<'a> {
    gateway: &'a Gateway,
}

impl Gateway {
    pub fn authorization(&self) -> Authorization<'_> {
        Authorization { gateway: self }
    }
}

impl<'a> Authorization<'a> {
    pub fn issuer(self) -> Issuer<'a> {
        Issuer(&self.gateway.settings().public_url)
    }

    fn store(self) -> &'a dyn RuntimeStore {
        self.gateway.store()
    }

    fn ambient(self) -> &'a Ambient {
        self.gateway.ambient()
    }
}
