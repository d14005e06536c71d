//! What a git client and the gateway say to each other over smart HTTP.
//!
//! A request is read into types, and whatever goes on to git or GitHub is written anew from those.

mod fetch;
mod offer;
mod packets;
mod push;

pub use self::{
    fetch::{FetchRequest, RefQuery, UploadRequest, Version},
    offer::{advertise_commands, advertise_fetch, advertise_push, list_refs},
    packets::{FLUSH, Malformed, PREFIX_BYTES, content_bytes, error, keep_alive, remark},
    push::{Command, PushRequest},
};
