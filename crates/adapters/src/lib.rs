#![doc = include_str!("../README.md")]

mod attachments;
mod id;

pub use attachments::{
    Approvals, Artifacts, Attachments, HttpAttachment, Skill, ToolServerAttachment,
};
pub use id::AdapterId;
