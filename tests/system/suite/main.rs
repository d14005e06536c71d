//! The real binary, end to end. One module for each subject.

#![allow(clippy::unwrap_used, clippy::needless_pass_by_value, reason = "tests")]

mod adapters;
mod agents;
mod approvals;
mod audit;
mod cli;
mod commenting;
mod configuration;
mod connections;
mod console;
mod creations;
mod demo;
mod docs;
mod embedding;
mod errors;
mod events;
mod gh_reads;
mod gh_writes;
mod git;
mod git_clients;
mod github_tools;
mod guides;
mod journal;
mod keys;
mod live;
mod local_agents;
mod lost_access;
mod mcp;
mod notifiers;
mod oauth;
mod people;
mod sdk;
mod secrets;
mod serve;
mod storage;
mod upgrade;
mod workspaces;
