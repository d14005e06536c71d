#![doc = include_str!("../README.md")]

mod addresses;
mod credential;
mod environment;
mod error;
mod gateway;
mod gh_settings;
mod git_config;
mod git_settings;
mod hiding;
mod launch;
mod private_folder;
mod process;
mod relay;
mod remote_url;
mod working_tree;

pub use credential::Credential;
pub use error::Error;
pub use gateway::Gateway;
pub use hiding::Exposure;
pub use launch::{Launch, Options};
pub use process::{End, Running, become_command_if_asked};
