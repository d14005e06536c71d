//! The real binary, end to end. One module for each subject.

#![allow(clippy::unwrap_used, clippy::needless_pass_by_value, reason = "tests")]

mod agents;
mod approvals;
mod demo;
mod events;
mod journal;
mod keys;
mod mcp;
mod secrets;
mod adapters;
mod github_tools;
mod serve;
mod workspaces;
