#![doc = include_str!("../README.md")]

mod ambient;
mod change_log;
mod erased;
mod error;
mod fair_slots;
mod fields;
mod id;
mod json;
mod labels;
mod nesting;
mod numbers;
mod page;
mod schema;
mod time;

pub use ambient::{Ambient, Clock, ManualClock, Random, SystemClock};
pub use change_log::ChangeLog;
pub use erased::Erased;
pub use error::{InvalidField, StoreError};
pub use fair_slots::{FairSlot, FairSlots};
pub use fields::{field_fault, read_by_type, read_fields};
pub use id::*;
pub use json::{JsonRefusal, MAX_JSON_VALUES, count_json_values, parse_json};
pub use labels::{Metadata, Name};
pub use nesting::nests_within;
pub use numbers::{Exact, exact_json, keep_numbers, kept_number, parse_exact, read_input};
pub use page::{Page, PageRequest};
pub use schema::{ObjectTag, patch_schema};
pub use secrecy::{ExposeSecret, SecretString};
pub use time::Timestamp;
