//! Git's smart HTTP, as much of it as the gateway needs.

mod fetch;
mod packets;
mod push;
mod session;

pub(crate) use session::{Http, Session};
