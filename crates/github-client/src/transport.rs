//! Sends one request, once, and says whether it can have arrived.

use std::time::Duration;

use bytes::Bytes;
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, Uri,
    header::{
        ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE,
        HOST, USER_AGENT,
    },
    uri::{Authority, Scheme},
};
use http_body_util::Full;
use novo_network::{Hosts, HttpClient, Network, Timeouts};
use novo_tool_catalog::github::Media;
use tokio::time::timeout;
use url::Url;

use crate::{
    body::{self, MAX_BODY_BYTES, Overflow},
    reply::Reply,
};

const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// Enough for the headers of any request, so that the map never grows.
const HEADER_CAPACITY: usize = 8;

const GZIP: HeaderValue = HeaderValue::from_static("gzip");
const AGENT: HeaderValue = HeaderValue::from_static(concat!("novo/", env!("CARGO_PKG_VERSION")));
const API_VERSION: (HeaderName, HeaderValue) =
    (HeaderName::from_static("x-github-api-version"), HeaderValue::from_static("2022-11-28"));
const GITHUB_JSON: HeaderValue = HeaderValue::from_static("application/vnd.github+json");
pub(crate) const PLAIN_JSON: HeaderValue = HeaderValue::from_static("application/json");

/// A base URL, taken apart once so that no request parses it again.
pub(crate) struct Base {
    pub url: Url,
    scheme: Scheme,
    authority: Authority,
    host: HeaderValue,
}

impl Base {
    pub(crate) fn new(url: &Url) -> Option<Self> {
        Some(Self {
            scheme: url.scheme().parse().ok()?,
            authority: url.authority().parse().ok()?,
            host: url.authority().parse().ok()?,
            url: url.clone(),
        })
    }

    /// The base's own path, without a trailing slash.
    pub(crate) fn path(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// A page below the base.
    pub(crate) fn page(&self, segments: &[&str]) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }
}

/// A request, which can be sent any number of times.
#[derive(Clone)]
pub(crate) struct Outgoing<'a> {
    pub method: Method,
    pub base: &'a Base,
    /// An encoded path and query below `base`.
    pub target: &'a str,
    pub accept: HeaderValue,
    /// JSON.
    pub body: Option<Bytes>,
    pub if_none_match: Option<HeaderValue>,
}

impl<'a> Outgoing<'a> {
    pub(crate) fn new(method: Method, base: &'a Base, target: &'a str) -> Self {
        Self { method, base, target, accept: GITHUB_JSON, body: None, if_none_match: None }
    }

    pub(crate) fn json(self, body: &serde_json::Value) -> Self {
        Self { body: Some(body.to_string().into()), ..self }
    }

    pub(crate) fn at(&self, target: &'a str) -> Self {
        Self { target, ..self.clone() }
    }

    fn build(&self, bearer: Option<&str>) -> Result<Request<Full<Bytes>>, http::Error> {
        let mut headers = HeaderMap::with_capacity(HEADER_CAPACITY);
        headers.insert(HOST, self.base.host.clone());
        headers.insert(USER_AGENT, AGENT);
        headers.insert(ACCEPT, self.accept.clone());
        headers.insert(ACCEPT_ENCODING, GZIP);
        headers.insert(API_VERSION.0, API_VERSION.1);
        if let Some(bearer) = bearer {
            let mut value = HeaderValue::from_str(bearer)?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        if let Some(etag) = &self.if_none_match {
            headers.insert(http::header::IF_NONE_MATCH, etag.clone());
        }
        if self.body.is_some() {
            headers.insert(CONTENT_TYPE, PLAIN_JSON);
        } else if self.method != Method::GET {
            // GitHub asks for this on a write without a body, and hyper would leave it out.
            headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        let mut request = Request::new(self.body.clone().map_or_else(Full::default, Full::new));
        *request.method_mut() = self.method.clone();
        *request.headers_mut() = headers;
        *request.uri_mut() = Uri::builder()
            .scheme(self.base.scheme.clone())
            .authority(self.base.authority.clone())
            .path_and_query([self.base.path(), self.target].concat())
            .build()?;
        Ok(request)
    }
}

/// Why there is no reply. No text holds a header or a URL.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SendError {
    #[error("the request could not be encoded")]
    Malformed,
    #[error("no connection could be made ({0})")]
    NotConnected(String),
    #[error("the connection was lost before the whole reply came")]
    Dropped,
    #[error("no reply came within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("the reply's compression was broken")]
    Undecodable,
    #[error("the reply was over {MAX_BODY_BYTES} bytes")]
    TooLarge,
}

impl SendError {
    pub(crate) fn may_have_arrived(&self) -> bool {
        !matches!(self, Self::Malformed | Self::NotConnected(_))
    }
}

impl From<novo_network::SendError> for SendError {
    fn from(error: novo_network::SendError) -> Self {
        match error {
            novo_network::SendError::NotSent(cause) => Self::NotConnected(cause.to_string()),
            novo_network::SendError::MayHaveArrived(_) => Self::Dropped,
        }
    }
}

pub(crate) struct Transport {
    client: HttpClient<Full<Bytes>>,
    timeout: Duration,
}

impl Transport {
    pub(crate) fn new(network: &Network, request_timeout: Duration) -> Self {
        let timeouts = Timeouts { connect: request_timeout / 2, idle: IDLE_TIMEOUT };
        Self { client: network.client(Hosts::Trusted, timeouts), timeout: request_timeout }
    }

    pub(crate) async fn send(
        &self,
        request: &Outgoing<'_>,
        bearer: Option<&str>,
    ) -> Result<Reply, SendError> {
        let request = request.build(bearer).map_err(|_| SendError::Malformed)?;
        self.fetch(request, Overflow::Refuse).await
    }

    /// Reads a log from another host, with no credential.
    pub(crate) async fn download(&self, url: &Url, media: Media) -> Result<Reply, SendError> {
        let overflow = if media == Media::Log { Overflow::KeepTail } else { Overflow::Refuse };
        let request = Request::get(url.as_str()).header(USER_AGENT, AGENT).body(Full::default());
        self.fetch(request.map_err(|_| SendError::Malformed)?, overflow).await
    }

    async fn fetch(
        &self,
        request: Request<Full<Bytes>>,
        overflow: Overflow,
    ) -> Result<Reply, SendError> {
        let exchange = async {
            let (head, incoming) = self.client.send(request).await?.into_parts();
            let is_gzip = head.headers.get(CONTENT_ENCODING).is_some_and(|coding| coding == GZIP);
            let body = body::read(incoming, is_gzip, overflow).await?;
            Ok(Reply { status: head.status, headers: head.headers, body })
        };
        timeout(self.timeout, exchange).await.unwrap_or(Err(SendError::TimedOut(self.timeout)))
    }
}

#[cfg(test)]
mod tests {
    use tokio::{io::AsyncReadExt, net::TcpSocket};

    use super::*;

    /// A loopback port of our own, and what comes of a `POST` to it.
    fn post(scheme: &str) -> (TcpSocket, impl Future<Output = SendError>) {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("{scheme}://{}", socket.local_addr().unwrap()).parse().unwrap();
        let failure = async move {
            let network = Network::new(&test_postgres::tls_trusting_nobody(), None);
            let (transport, base) =
                (Transport::new(&network, Duration::from_secs(2)), Base::new(&url).unwrap());
            transport.send(&Outgoing::new(Method::POST, &base, "/"), None).await.err().unwrap()
        };
        (socket, failure)
    }

    #[tokio::test]
    async fn a_refused_connection_was_never_sent() {
        let (_not_listening, failure) = post("http");
        assert!(matches!(failure.await, SendError::NotConnected(_)));
    }

    #[tokio::test]
    async fn a_stalled_handshake_was_never_sent() {
        let (socket, failure) = post("https");
        let _silent = socket.listen(1).unwrap();
        assert!(matches!(failure.await, SendError::NotConnected(_)));
    }

    #[tokio::test]
    async fn a_request_that_was_read_may_have_arrived() {
        let (socket, failure) = post("http");
        let listener = socket.listen(1).unwrap();
        let hang_up = async { listener.accept().await.unwrap().0.read_u8().await.unwrap() };
        assert!(tokio::join!(failure, hang_up).0.may_have_arrived());
    }
}
