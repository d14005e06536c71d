#![doc = include_str!("../README.md")]

mod db;
mod postgres;
mod restore;
mod schema;
mod secrets;
mod sqlite;
mod statements;
mod storage;
mod stores;

pub use restore::copy_sqlite;
pub use storage::{Database, OpenError, Storage};
