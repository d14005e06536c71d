//! The call path in one process, on a fake tool family and a manual clock. Each test is a table of
//! what happens, and of what the caller is told.

#![allow(clippy::unwrap_used, reason = "tests")]

mod decisions;
mod journal;
mod matching;
mod script;
mod service;
