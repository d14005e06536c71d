//! `/mcp`: a run's tools over streamable HTTP, for the handshake revisions and the stateless one.
//! It keeps no sessions: the credential names the run.
//!
//! [`call`] serves `tools/call`, and rmcp every other method. rmcp starts a session's worth of tasks
//! and channels for each request, which would cost as much as the rest of a read.

mod call;
mod changes;
mod listing;
mod open_calls;
mod reply;
mod revision;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, Method, header::ORIGIN},
    response::{IntoResponse, Response},
    routing::any,
};
use novo_runtime::{Gateway, GatewayError};
use url::Url;

use self::{changes::Changes, open_calls::OpenCalls};
use crate::{
    ApiError,
    body::{self, Received},
    caller, extract, oauth,
};

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub(crate) fn router(gateway: &Gateway) -> Router<Gateway> {
    let (listing, open_calls) = (Arc::new(listing::service(gateway)), Arc::default());
    let serve = move |State(gateway), request| serve(gateway, listing, open_calls, request);
    Router::new().route("/mcp", any(serve))
}

async fn serve(
    gateway: Gateway,
    listing: Arc<listing::Service>,
    open_calls: Arc<OpenCalls>,
    request: Request,
) -> Result<Response, ApiError> {
    let (mut parts, body) = request.into_parts();
    let principal = match extract::authenticate(&gateway, &parts.headers).await {
        Ok(principal) => principal,
        Err(refusal) => return Ok(oauth::challenge(&gateway, refusal, &parts.headers)),
    };
    if !has_own_origin(&parts.headers, &gateway.settings().public_url) {
        return Err(GatewayError::Forbidden("it from a page of the gateway's own origin").into());
    }
    let thread_name = caller::thread_name(&parts.headers)?;
    let access = gateway.identity().selected_run(&principal, thread_name.as_ref()).await?;
    if parts.method == Method::GET && changes::is_wanted(&parts.headers) {
        return Ok(changes::event_stream(Changes::open(&gateway, access, parts.headers)));
    }
    let Received { bytes, room } = body::read_json(&gateway, Some(&principal), body).await?;
    if let Some(call) = call::read(&parts, &bytes) {
        drop(bytes);
        return Ok(match call {
            Ok((envelope, request)) => {
                let access = access.hearing_progress(envelope.progress_token.is_some());
                let open = open_calls.open(access.run_id(), envelope.id.clone());
                let call = gateway.model_client(access.holding(room)).call(request);
                envelope.reply(open.unless_cancelled(call)).await
            }
            Err(refusal) => refusal.into_response(),
        });
    }
    open_calls.heed(access.run_id(), &bytes);
    parts.extensions.insert(access);
    let request = Request::from_parts(parts, axum::body::Body::from(bytes));
    Ok(Box::pin(listing.handle(request)).await.into_response())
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
