#![doc = include_str!("../README.md")]

mod bodies;
mod caller;
mod failure;
mod fetch;
mod lfs;
mod listings;
mod push;
mod reads;
mod verdict;

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::RawQuery,
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use novo_runtime::Gateway;

use crate::{caller::Caller, failure::Failure, lfs::Downloads, listings::Listings};

/// What the routes share.
struct Host {
    gateway: Gateway,
    listings: Listings,
    downloads: Downloads,
}

/// The routes of git's smart HTTP and of Git LFS. A repository's name may end in `.git`.
pub fn router(gateway: Gateway) -> Router {
    let host = Host { gateway, listings: Listings::new(), downloads: Downloads::new() };
    Router::new()
        .route("/{owner}/{name}/info/refs", get(advertise))
        .route("/{owner}/{name}/git-upload-pack", post(fetch::serve))
        .route("/{owner}/{name}/git-receive-pack", post(push::serve))
        .route("/{owner}/{name}/info/lfs/objects/batch", post(lfs::batch))
        .route("/{owner}/{name}/info/lfs/files/{oid}/{size}", get(lfs::download))
        .route("/{owner}/{name}/info/lfs/locks", any(lfs::no_locks))
        .route("/{owner}/{name}/info/lfs/locks/{*rest}", any(lfs::no_locks))
        .with_state(Arc::new(host))
}

/// The first request of every git command. Git prints the text of a refusal here.
async fn advertise(
    caller: Caller,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let service = query.as_deref().and_then(|query| query.strip_prefix("service="));
    let (service, text) = match service {
        Some(name @ "git-upload-pack") => (name, fetch::advertise(&caller, &headers).await?),
        Some(name @ "git-receive-pack") => (name, push::advertise(&caller).await?),
        _ => return Err(Failure::new(StatusCode::FORBIDDEN, "only git's smart HTTP is served")),
    };
    Ok(git_reply(service, "advertisement", text.into()))
}

fn git_reply(service: &str, kind: &str, body: Body) -> Response {
    let media_type = format!("application/x-{service}-{kind}");
    // Without the last, nginx would hold back an approval's link until the push has ended.
    let headers = [("cache-control", "no-store"), ("x-accel-buffering", "no")];
    ([(CONTENT_TYPE, media_type)], headers, body).into_response()
}
