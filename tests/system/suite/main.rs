//! The real binary, end to end. One module for each subject.

#![allow(clippy::unwrap_used, clippy::needless_pass_by_value, reason = "tests")]

mod serve;
mod workspaces;
