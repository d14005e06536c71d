//! One file for each subcommand.

pub(crate) mod apply;
pub(crate) mod approvals;
pub(crate) mod backup;
pub(crate) mod completions;
pub(crate) mod console;
pub(crate) mod doctor;
pub(crate) mod exec;
pub(crate) mod export;
pub(crate) mod keys;
pub(crate) mod login;
pub(crate) mod mcp;
pub(crate) mod rotate;
pub(crate) mod serve;
