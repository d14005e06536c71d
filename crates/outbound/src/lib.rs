#![doc = include_str!("../README.md")]

mod guard;

pub use guard::{
    AddressGuard, Allowlist, ConnectError, Dialler, MalformedAllowlist, Resolver, Stream,
    SystemNetwork,
};
