//! The GitHub tools, and the narrow API that they send through.

mod api;
mod request;

pub use api::{GithubApi, GithubError, GithubWrite, Response, WriteFailure};
pub use request::{Endpoint, Media, Method, ReadRequest, WriteRequest};
