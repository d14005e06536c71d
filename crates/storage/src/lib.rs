#![doc = include_str!("../README.md")]

mod conversion;
mod db;
mod packing;
mod postgres;
mod restore;
mod schema;
mod secrets;
mod short_keys;
mod sqlite;
mod statements;
mod storage;
mod stores;

pub use restore::copy_sqlite;
pub use storage::{Database, OpenError, Storage};
