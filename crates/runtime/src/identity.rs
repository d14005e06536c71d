//! Who is calling: keys, sign-ins, and runs with their tokens.

pub(crate) mod fresh;
pub(crate) mod keys;
pub(crate) mod principal;
pub(crate) mod runs;
pub(crate) mod sign_in;
