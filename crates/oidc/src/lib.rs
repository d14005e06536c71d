#![doc = include_str!("../README.md")]

mod claims;
mod client;
mod id_token;
mod settings;
mod signatures;
mod transport;

pub use client::OidcClient;
pub use settings::{Issuer, MalformedIssuer, OidcSettings};
