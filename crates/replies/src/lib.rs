#![doc = include_str!("../README.md")]

mod error;
mod reply;
mod text;

pub use error::{ErrorCode, ToolError};
pub use reply::Reply;
pub use text::{Fence, Text, visible};
