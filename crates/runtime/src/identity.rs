//! Who is calling: keys, people, sign-ins, and runs with their tokens.

pub(crate) mod actor;
pub(crate) mod fresh;
pub(crate) mod keys;
pub(crate) mod local;
pub(crate) mod named_threads;
pub(crate) mod operator_keys;
pub(crate) mod people;
pub(crate) mod principal;
pub(crate) mod runs;
pub(crate) mod sign_in;

use novo_primitives::Ambient;

use crate::{Gateway, RuntimeStore};

/// Issues and ends credentials: keys, console sessions, and runs with their tokens.
#[derive(Clone, Copy)]
pub struct Identity<'a> {
    gateway: &'a Gateway,
}

impl Gateway {
    pub fn identity(&self) -> Identity<'_> {
        Identity { gateway: self }
    }
}

impl<'a> Identity<'a> {
    fn store(self) -> &'a dyn RuntimeStore {
        self.gateway.store()
    }

    fn ambient(self) -> &'a Ambient {
        self.gateway.ambient()
    }
}
