#![doc = include_str!("../README.md")]

mod client;
mod client_documents;
mod mcp;
#[cfg(test)]
mod testing;

pub use client::GuardedClient;
