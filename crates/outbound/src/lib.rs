#![doc = include_str!("../README.md")]

mod client;
mod guard;
mod mcp;
#[cfg(test)]
mod testing;

pub use client::{GuardedClient, MalformedProxy, Proxy};
pub use guard::{
    AddressGuard, Allowlist, ConnectError, Dialler, MalformedAllowlist, Resolver, Stream,
};
