#![doc = include_str!("../README.md")]

mod error;
mod media;
mod redactor;
mod reply;
mod text;

pub use error::{ErrorCode, ToolError};
pub use media::{Media, MediaType};
pub use redactor::{Cut, Redactor};
pub use reply::{FollowUp, Reply};
pub use text::{Fence, Text, json_bytes, split_into_parts, visible};
