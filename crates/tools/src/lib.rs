#![doc = include_str!("../README.md")]

mod call;
mod declared;
mod family;
mod finding;
mod input;
mod steps;

pub use call::{ApprovalMode, Audience, BoxFuture, Call, Disclosure, Polling, Read, Repeat, Write};
pub use declared::DeclaredTools;
pub use family::{
    CallContext, Effect, Instructions, RETRY_OF, ToolFamily, ToolSpec, Upstream, no_such_tool,
};
pub use finding::Finding;
pub use input::{InputSchema, deserialize, likely_meant};
pub use novo_journal::{Action, Claim, Job, Outcome, Routine, Subject};
pub use novo_replies::{
    ErrorCode, Fence, FollowUp, Media, MediaType, Reply, Text, ToolError, json_bytes,
    split_into_parts, visible,
};
pub use steps::{Dispatch, Plan, ReadyDispatch, WHOLE_DIFF, WriteSteps};
