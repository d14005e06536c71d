#![doc = include_str!("../README.md")]

mod client;
mod connector;
mod guard;
mod proxy;

pub use client::{HttpClient, Network, SendError, Timeouts, root_cause};
pub use connector::Hosts;
pub use guard::{
    AddressGuard, Allowlist, ConnectError, Dialler, MalformedAllowlist, Resolver, Stream,
};
pub use proxy::{MalformedProxy, Proxy};
