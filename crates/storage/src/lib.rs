#![doc = include_str!("../README.md")]

mod db;
mod postgres;
mod schema;
mod secrets;
mod sqlite;
mod storage;
mod stores;

pub use storage::{Database, OpenError, Storage};
