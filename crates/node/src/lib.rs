#![doc = include_str!("../README.md")]

mod builder;
mod data;
mod data_folder;
mod error;
pub mod maintenance;
mod new_file;
mod node;
mod options;
mod server;
mod tls;
mod wiring;

pub use builder::Builder;
pub use data::Data;
pub use error::Error;
pub use node::Node;
pub use novo_github_client::{AppCredentials, ClientSettings, GithubUrls};
pub use novo_oidc::{OidcClient, OidcSettings};
pub use novo_runtime::{AgentSetup, ToolProvider};
pub use novo_signing::MasterKey;
pub use novo_workspace_git::Delivery;
pub use options::{
    BubblewrapOptions, DataOptions, GithubOptions, OutboundOptions, WorkspaceOptions,
};
pub use server::{Addresses, Server};
pub use tls::Tls;
pub use wiring::{base_url, supervise_if_asked};
