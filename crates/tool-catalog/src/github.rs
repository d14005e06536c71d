//! The GitHub tools, and the narrow API that they send through.

mod api;
mod arguments;
mod capability;
mod catalog;
mod context;
mod continuations;
mod declare;
mod empties;
mod family;
mod git_clients;
mod graphql;
mod heads;
mod listing;
mod paging;
mod prelude;
mod proof;
mod reader;
#[cfg(test)]
mod reference;
mod request;
mod roles;
mod scan;
mod subject;
mod targets;
mod tools;
mod wire;
mod write_steps;

pub use api::{GithubApi, GithubError, GithubWrite, Response, WriteFailure, refused};
pub use capability::GithubCapability;
pub use catalog::{TOOL_PREFIX, tool_arguments, tool_names};
pub use continuations::Continuations;
pub use family::{GithubServices, GithubTools, ToolAvailability};
pub use git_clients::{ClientGit, ClientPushTools, GitUse};
pub use heads::Look;
pub use reader::GithubReader;
pub use request::{Endpoint, Media, Method, ReadRequest, Route, WriteRequest};
pub use tools::search::GrantedSearch;
