#![doc = include_str!("../README.md")]

mod crypto;
mod faults;
mod git;
mod graphql;
mod handles;
mod http;
mod log;
mod permissions;
mod rest;
mod shapes;
mod sim;
mod smart_http;
mod webhooks;
mod world;

pub use faults::{Fault, InjectedFault};
pub use git::File;
pub use handles::*;
pub use log::{Credential, Host, LoggedReply, LoggedRequest, TokenScope};
pub use permissions::Permissions;
pub use sim::GithubSim;
pub use webhooks::Delivery;
pub use world::{AppCredentials, Budget, Lag, ReleaseStage, Role, Selection, Visibility};
