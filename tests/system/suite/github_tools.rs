//! The GitHub API tools. Every exchange of these tests is also checked by the [`oracles`].

mod account;
mod actions;
mod background;
mod catalog;
mod contents;
mod empties;
mod file_writes;
mod finishing;
mod issues;
mod long_reads;
mod merges;
pub(crate) mod oracles;
mod proofs;
mod pulls;
mod releases;
mod repository;
mod reviews;
mod scene;
mod search;
mod side_by_side;
mod waiting;
