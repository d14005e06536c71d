#![doc = include_str!("../README.md")]

pub mod graphql;
mod node;
pub mod rest;
mod rights;
mod search;
#[cfg(test)]
mod testing;
pub mod writes;

use novo_tool_catalog::github::{GithubError, Response};
use novo_tools::{ErrorCode, ToolError};
use serde_json::Value;

pub use crate::{
    node::{Node, NodeKind, Sighting},
    rights::Rights,
};

/// A reply is filtered as a tree of values, which takes several times its size.
const MAX_JSON_REPLY_BYTES: usize = 8 << 20;
/// GitHub's own limit.
const MAX_PAGE_SIZE: u64 = 100;
/// How much of a caller's text an error repeats.
const MAX_QUOTED_BYTES: usize = 200;

fn read_json(response: &Response) -> Result<Value, ToolError> {
    if response.body.len() > MAX_JSON_REPLY_BYTES {
        return Err(GithubError::TooLarge { limit: MAX_JSON_REPLY_BYTES }.into());
    }
    Ok(response.json()?)
}

fn invalid(message: impl std::fmt::Display) -> ToolError {
    ToolError::new(ErrorCode::InvalidInput, message)
}

fn quoted(text: &str) -> String {
    format!("`{}`", novo_tools::visible(text, MAX_QUOTED_BYTES))
}
