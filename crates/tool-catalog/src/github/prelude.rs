//! What every tool's declaration is written with.

pub(super) use novo_grants::Permissions;
pub(super) use novo_primitives::Timestamp;
pub(super) use novo_tools::{ErrorCode, Fence, Finding, Repeat, Reply, Routine, Text, ToolError};
pub(super) use schemars::JsonSchema;
pub(super) use serde::{Deserialize, Serialize};
pub(super) use serde_json::{Value, json};

pub(super) use super::{
    GithubError, Method, ReadRequest, Response, WriteRequest,
    catalog::{Entry, Offer},
    context::Github,
    declare::{Planned, Proof, ReadTool, Receipt, Tool, WriteTool},
    listing::{Passage, Row},
    paging::Paging,
    request::Route,
    subject::job,
    wire::{Many, Maybe, Str},
};
