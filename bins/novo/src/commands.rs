//! One file for each subcommand.

pub(crate) mod keys;
pub(crate) mod mcp;
pub(crate) mod serve;
