//! `/mcp`: a run's tools over streamable HTTP, for the handshake revisions and the stateless one.
//! It keeps no sessions: the credential names the run.
//!
//! [`call`] serves `tools/call`, and rmcp every other method. rmcp starts a session's worth of tasks
//! and channels for each request, which would cost as much as the rest of a read.

mod call;
mod listing;
mod reply;
mod revision;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, header::ORIGIN},
    response::{IntoResponse, Response},
    routing::any,
};
use novo_runtime::{Gateway, GatewayError};
use serde::Deserialize;
use url::Url;

use crate::{
    ApiError,
    body::{self, Received},
    extract, local,
};

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub(crate) fn router(gateway: &Gateway) -> Router<Gateway> {
    let listing = Arc::new(listing::service(gateway));
    Router::new()
        .route("/mcp", any(move |State(gateway), request| serve(gateway, listing, request)))
}

async fn serve(
    gateway: Gateway,
    listing: Arc<listing::Service>,
    request: Request,
) -> Result<Response, ApiError> {
    let (mut parts, body) = request.into_parts();
    let principal = extract::authenticate(&gateway, &parts.headers).await?;
    if !has_own_origin(&parts.headers, &gateway.settings().public_url) {
        return Err(GatewayError::Forbidden("it from a page of the gateway's own origin").into());
    }
    let thread_name = local::thread_name(&parts.headers)?;
    let access = gateway.identity().selected_run(&principal, thread_name.as_ref()).await?;
    let Received { bytes, room } = body::read_json(&gateway, Some(&principal), body).await?;
    if let Some(call) = call::read(&parts, &bytes) {
        drop(bytes);
        return Ok(match call {
            Ok((envelope, request)) => {
                envelope
                    .reply(async move { gateway.call_tool(access.holding(room), request).await })
                    .await
            }
            Err(refusal) => refusal.into_response(),
        });
    }
    if is_cancellation(&bytes) {
        gateway.calls().abandon_calls(&access);
    }
    parts.extensions.insert(access);
    let request = Request::from_parts(parts, axum::body::Body::from(bytes));
    Ok(Box::pin(listing.handle(request)).await.into_response())
}

/// Some clients give up on a call in this way, and leave its request open.
fn is_cancellation(message: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Message {
        method: String,
    }
    serde_json::from_slice::<Message>(message)
        .is_ok_and(|message| message.method == "notifications/cancelled")
}

/// Browsers are held to the gateway's own origin, as the protocol demands. On loopback, any port
/// will do. `Host` is not checked: the bearer credential already defeats DNS rebinding.
fn has_own_origin(headers: &HeaderMap, public_url: &str) -> bool {
    let is_loopback = |url: &Url| url.host_str().is_some_and(|host| LOOPBACK_HOSTS.contains(&host));
    headers.get_all(ORIGIN).iter().all(|origin| {
        let origin = origin.to_str().ok().and_then(|origin| Url::parse(origin).ok());
        origin.zip(Url::parse(public_url).ok()).is_some_and(|(origin, own)| {
            origin.origin() == own.origin()
                || (origin.scheme() == own.scheme() && is_loopback(&origin) && is_loopback(&own))
        })
    })
}

/// An error as a client's model reads it.
fn describe(error: GatewayError) -> String {
    let ApiError { code, message, .. } = error.into();
    format!("{code}: {message}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_gateways_own_origin_is_accepted() {
        for (own, origin, is_accepted) in [
            ("https://novo.test/gate", "https://novo.test", true),
            ("https://novo.test", "https://novo.test:443", true),
            ("https://novo.test", "https://novo.test:8443", false),
            ("https://novo.test", "http://novo.test", false),
            ("https://novo.test", "https://novo.test.example", false),
            ("https://novo.test", "https://localhost", false),
            ("https://novo.test", "null", false),
            ("http://127.0.0.1:8787", "http://localhost:6274", true),
            ("http://127.0.0.1:8787", "http://[::1]", true),
            ("http://127.0.0.1:8787", "http://localhost.example:8787", false),
        ] {
            let headers = HeaderMap::from_iter([(ORIGIN, origin.parse().unwrap())]);
            assert_eq!(has_own_origin(&headers, own), is_accepted, "{origin} at {own}");
        }
    }
}
