#![doc = include_str!("../README.md")]

mod body;
mod caller;
mod error;
mod extract;
mod github;
mod idempotency;
mod mcp;
mod metrics;
mod oauth;
mod observe;
mod openapi;
mod reply;
mod rest;
mod routes;

use axum::Router;
use novo_runtime::Gateway;

pub use crate::{
    body::{Received, read as read_body, read_json},
    caller::AgentCaller,
    error::ApiError,
    extract::{Body, cookie},
    metrics::metrics_router,
    observe::observe,
};

/// Every route of the gateway. Its links assume that it is served at the gateway's public URL.
///
/// A layer in front may sign a REST request in by adding a `Principal` to its extensions.
pub fn router(gateway: Gateway) -> Router {
    rest::routes()
        .into_router(&gateway)
        .merge(github::router())
        .merge(mcp::router(&gateway))
        .merge(oauth::router())
        .merge(openapi::router())
        .fallback(async || ApiError::no_such_route())
        .method_not_allowed_fallback(async || ApiError::method_not_allowed())
        .with_state(gateway)
}
