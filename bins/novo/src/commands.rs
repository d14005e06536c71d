//! One file for each subcommand.

pub(crate) mod backup;
pub(crate) mod console;
pub(crate) mod keys;
pub(crate) mod mcp;
pub(crate) mod rotate;
pub(crate) mod serve;
