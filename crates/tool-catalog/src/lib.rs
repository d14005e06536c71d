#![doc = include_str!("../README.md")]

pub mod github;
mod input;
mod text;
mod tool;
pub mod workspace;

pub use input::InputSchema;
pub use novo_journal::{ErrorCode, Reply, ToolError};
pub use text::{Fence, Text, visible};
pub use tool::{
    ApprovalMode, Audience, BoxFuture, Call, CallContext, Dispatch, Effect, Finding, Plan,
    RETRY_OF, Read, ReadyDispatch, ToolFamily, ToolSpec, Write, WriteSteps, no_such_tool,
};
