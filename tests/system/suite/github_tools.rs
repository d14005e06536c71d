//! The GitHub API tools. Every exchange of these tests is also checked by the [`oracles`].

mod account;
mod actions;
mod background;
mod catalog;
mod contents;
mod file_writes;
mod finishing;
mod issues;
mod merges;
pub(crate) mod oracles;
mod proofs;
mod pulls;
mod repository;
mod reviews;
mod scene;
mod search;
mod side_by_side;
