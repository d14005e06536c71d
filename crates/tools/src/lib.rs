#![doc = include_str!("../README.md")]

mod family;
mod input;

pub use family::{
    ApprovalMode, Audience, BoxFuture, Call, CallContext, Dispatch, Effect, Finding, Plan,
    RETRY_OF, Read, ReadyDispatch, ToolFamily, ToolSpec, Write, WriteSteps, no_such_tool,
};
pub use input::{InputSchema, deserialize, likely_meant};
pub use novo_replies::{ErrorCode, Fence, Reply, Text, ToolError, visible};
