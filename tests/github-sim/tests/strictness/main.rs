//! The simulator refuses what GitHub refuses, and its faults do what they say.
#![expect(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod actions;
mod app;
mod code;
mod downloads;
mod faults;
mod git;
mod graphql;
mod issues;
mod oauth;
mod people;
mod pulls;
mod support;
