#![doc = include_str!("../README.md")]

mod caller;
mod failure;
mod graphql;
mod nodes;
mod reads;
mod reruns;
mod rest;
mod writes;

use std::sync::Arc;

use axum::{
    Router,
    routing::{any, get, post},
};
use novo_api_boundary::rest::Addresses;
use novo_runtime::Gateway;
use url::Url;

use crate::nodes::Nodes;

const REST_ROOT: &str = "/api/v3";

/// What the routes share.
struct Host {
    gateway: Gateway,
    addresses: Addresses,
    nodes: Nodes,
}

/// The routes of GitHub's API. Links that GitHub gives below `github_api_url` are turned into links
/// below the gateway's public URL.
pub fn router(gateway: Gateway, github_api_url: &Url) -> Router {
    let addresses = Addresses {
        github: github_api_url.as_str().trim_end_matches('/').to_owned(),
        gateway: format!("{}{REST_ROOT}", gateway.settings().public_url),
    };
    Router::new()
        .route("/api/graphql", post(graphql::serve))
        // Where a client looks that appends `/graphql` to the REST root.
        .route("/api/v3/graphql", post(graphql::serve))
        .route(REST_ROOT, get(rest::root))
        .route("/api/v3/", get(rest::root))
        .route("/api/v3/meta", get(rest::meta))
        .route("/api/v3/user", get(rest::user))
        .route("/api/v3/{*path}", any(rest::serve))
        .with_state(Arc::new(Host { gateway, addresses, nodes: Nodes::new() }))
}
