#![doc = include_str!("../README.md")]

mod credential;
mod host;
mod limits;
mod mirror;
mod objects;
mod quarantine;
mod revocation;
mod spool;
mod transport;
mod wire;

pub use limits::Limits;
pub use transport::{GitTransport, SetupError, TransportSettings};
