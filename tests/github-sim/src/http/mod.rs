//! HTTP plumbing: the server, requests, replies and paging.

mod call;
mod paging;
mod path;
mod reply;
mod server;

pub(crate) use call::{Call, Fields};
pub(crate) use paging::Page;
pub(crate) use path::{encode_path, encode_segment, match_path};
pub(crate) use reply::{Outcome, Reply};
pub(crate) use server::{Server, Traffic};
