//! The HTTP client of every adapter.

use std::{error::Error, fmt::Display, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use novo_adapters::{Failure, HttpReply, HttpRequest, HttpSender};
use novo_network::{
    AddressGuard, ConnectError, Hosts, HttpClient, Network, SendError, Timeouts, root_cause,
};
use novo_primitives::{ExposeSecret, SecretString};
use tokio::time::{Instant, timeout_at};
use url::{Url, form_urlencoded};

const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("novo/", env!("CARGO_PKG_VERSION")));
pub(crate) const MAX_REDIRECTS: usize = 5;
const TIMEOUTS: Timeouts = Timeouts {
    // Enough for the guard to resolve a name and try each of its addresses.
    connect: Duration::from_secs(25),
    // Node, Apache and uvicorn close an idle connection after five seconds.
    idle: Duration::from_secs(4),
};

#[derive(Clone)]
pub struct GuardedClient {
    client: HttpClient<Full<Bytes>>,
    guard: AddressGuard,
}

impl GuardedClient {
    pub fn new(network: &Network, guard: AddressGuard) -> Self {
        Self { client: network.client(Hosts::Guarded(guard.clone()), TIMEOUTS), guard }
    }

    /// Sends one request, and returns once the reply's headers are in.
    pub(crate) async fn exchange(
        &self,
        method: Method,
        url: &Url,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Incoming>, Failure> {
        headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        // Some servers refuse these methods without a length, and hyper leaves out a zero.
        if body.is_empty() && matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        let request = Request::builder().method(method).uri(url.as_str()).body(Full::new(body));
        let mut request =
            request.map_err(|error| Failure::NotDone(format!("the URL is unusable: {error}")))?;
        *request.headers_mut() = headers;
        self.client.send(request).await.map_err(|error| match error {
            SendError::NotSent(cause) => not_connected(&cause),
            SendError::MayHaveArrived(cause) => reply_lost(cause),
        })
    }

    async fn follow(&self, request: HttpRequest) -> Result<Response<Incoming>, Failure> {
        let HttpRequest { method, mut url, mut headers, mut secret_query, body, .. } = request;
        let may_follow = matches!(method, Method::GET | Method::HEAD) && body.is_empty();
        for _ in 0..=MAX_REDIRECTS {
            let keyed = with_keys(&url, &secret_query);
            let response =
                self.exchange(method.clone(), &keyed, headers.clone(), body.clone()).await?;
            let Some(next) = redirect_target(&response, &url).filter(|_| may_follow) else {
                return Ok(response);
            };
            // Many redirects repeat the query that they were asked with.
            let next = without_keys(next, &secret_query);
            if next.origin() != url.origin() {
                headers.clear();
                secret_query.clear();
            }
            url = next;
        }
        Err(Failure::NotDone(format!("it redirected more than {MAX_REDIRECTS} times")))
    }
}

#[async_trait]
impl HttpSender for GuardedClient {
    async fn check(&self, url: &Url) -> Result<(), Failure> {
        match self.guard.check(url.host_str().unwrap_or_default()).await {
            Ok(_) | Err(ConnectError::Unresolved { .. }) => Ok(()),
            Err(refusal) => Err(not_connected(&refusal)),
        }
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpReply, Failure> {
        let (timeout, max_bytes) = (request.timeout, request.max_reply_bytes);
        let deadline = Instant::now() + timeout;
        let response = timeout_at(deadline, self.follow(request)).await;
        let (head, incoming) = response.map_err(|_| Failure::timed_out(timeout))??.into_parts();
        let mut body = Vec::new();
        let read = timeout_at(deadline, read_body(incoming, &mut body, max_bytes)).await;
        let cut_short = read.unwrap_or_else(|_| Err(Failure::timed_out(timeout))).err();
        let cut_short = cut_short.map(|failure| failure.to_string());
        Ok(HttpReply { status: head.status, headers: head.headers, body: body.into(), cut_short })
    }
}

/// On failure, `body` keeps what did arrive.
pub(crate) async fn read_body(
    mut incoming: Incoming,
    body: &mut Vec<u8>,
    max_bytes: usize,
) -> Result<(), Failure> {
    while let Some(frame) = incoming.frame().await {
        let data = frame.map_err(|error| lost(&error))?.into_data().unwrap_or_default();
        let room = max_bytes - body.len();
        body.extend_from_slice(&data[..data.len().min(room)]);
        if data.len() > room {
            return Err(too_large(max_bytes));
        }
    }
    Ok(())
}

fn with_keys(url: &Url, keys: &[(String, SecretString)]) -> Url {
    let mut url = url.clone();
    for (name, key) in keys {
        url.query_pairs_mut().append_pair(name, key.expose_secret());
    }
    url
}

fn without_keys(mut url: Url, keys: &[(String, SecretString)]) -> Url {
    let is_key = |pair: &str| {
        let mut pairs = form_urlencoded::parse(pair.as_bytes());
        pairs.any(|(_, value)| keys.iter().any(|(_, key)| value == key.expose_secret()))
    };
    if let Some(query) = url.query().filter(|query| query.split('&').any(is_key)) {
        let rest = query.split('&').filter(|pair| !is_key(pair)).collect::<Vec<_>>().join("&");
        url.set_query(Some(rest.as_str()).filter(|rest| !rest.is_empty()));
    }
    url
}

/// A redirect from `https` to `http` is not followed.
pub(crate) fn redirect_target(response: &Response<Incoming>, from: &Url) -> Option<Url> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(header::LOCATION).filter(|_| is_redirect)?;
    let target = from.join(location.to_str().ok()?).ok()?;
    (target.scheme() == "https" || target.scheme() == from.scheme()).then_some(target)
}

fn not_connected(cause: &ConnectError) -> Failure {
    let advice = match cause {
        ConnectError::Internal { .. } => "; the operator can allow it in NOVO_OUTBOUND_ALLOW",
        _ => "",
    };
    Failure::NotDone(format!("{cause}{advice}"))
}

pub(crate) fn too_large(max_bytes: usize) -> Failure {
    Failure::Uncertain(format!("its reply is over {max_bytes} bytes"))
}

pub(crate) fn lost(error: &(dyn Error + 'static)) -> Failure {
    reply_lost(root_cause(error))
}

fn reply_lost(cause: impl Display) -> Failure {
    Failure::Uncertain(format!("its reply was lost: {cause}"))
}

#[cfg(test)]
mod tests;
