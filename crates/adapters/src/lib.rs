#![doc = include_str!("../README.md")]

mod access_tokens;
mod adapters;
mod attachments;
mod callback;
mod charset;
mod declared;
mod environment;
mod error;
mod hook;
mod id;
mod manage;
mod nesting;
mod openapi;
mod resource;
mod results;
mod run_log;
mod schema;
mod secrets;
mod store;
mod tool_server;
mod tools;
mod transport;

pub use adapters::Adapters;
pub use attachments::{
    Approvals, Artifacts, Attachments, HttpAttachment, Skill, ToolServerAttachment,
};
pub use declared::Declared;
pub use error::AdapterError;
pub use hook::{Review, Verdict};
pub use id::AdapterId;
pub use manage::{RotateSigningSecret, RotateValue, SIGNING_SECRET_PREFIX};
#[cfg(any(test, feature = "fuzzing"))]
pub use openapi::fuzzing::exercise_description;
pub use resource::{
    ApprovalHook, Auth, AuthMethod, ClientAuthentication, Config, Endpoint, Environment,
    EnvironmentType, HttpConnection, OnHookError, ProjectedSecret, ProtocolVersion, Resource,
    ResultHandler, Secret, SecretContext, SecretText, SeveralCredentials, Signing, Timeout,
    ToolServer,
};
pub use run_log::{AdapterEvent, RunLog};
pub use store::{AdapterStore, Change, Deleted, DocumentChange, Record, Saved, Users};
pub use tool_server::{
    MAX_CALL_TIME, RemoteResult, RemoteTool, ServerFailure, Sign, ToolServerClient,
    ToolServerSession,
};
pub use tools::{
    AcceptTools, AdapterTools, HeldTool, Skipped, TestError, TestReport, check_tool_prefixes,
};
pub use transport::{Failure, HttpReply, HttpRequest, HttpSender, MAX_REPLY_BYTES, parse_reply};
