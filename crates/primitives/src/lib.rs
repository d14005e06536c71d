#![doc = include_str!("../README.md")]

mod ambient;
mod error;
mod id;
mod labels;
mod page;
mod time;

pub use ambient::{Ambient, Clock, ManualClock, Random, SystemClock};
pub use error::{InvalidField, StoreError};
pub use id::*;
pub use labels::{Metadata, Name};
pub use page::{Page, PageRequest};
pub use secrecy::{ExposeSecret, SecretString};
pub use time::Timestamp;

/// Describes a type that travels as a JSON string.
#[macro_export]
macro_rules! string_schema {
    ($type:ty, $schema:tt) => {
        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}
