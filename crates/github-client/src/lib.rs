#![doc = include_str!("../README.md")]

mod api;
mod app;
mod body;
mod client;
mod etags;
mod exchange;
mod jwt;
mod manifest;
mod oauth;
mod pacing;
mod rate_limits;
mod redirect;
mod reply;
mod retry;
mod settings;
mod transport;
mod turns;
mod wire;

pub use client::GithubClient;
pub use settings::{AppCredentials, ClientSettings, GithubUrls, SettingError};
