//! Git's smart HTTP, as much of it as the gateway needs.

mod client;
mod fetch;
mod lfs;
mod packets;
mod push;
mod requests;

pub(crate) use client::Http;
pub(crate) use requests::RepositoryClient;
