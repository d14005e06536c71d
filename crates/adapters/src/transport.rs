//! What the adapters need from the network. `novo-outbound` implements it.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, Method, StatusCode};
use novo_primitives::{SecretString, parse_json};
use novo_tools::ToolError;
use serde::de::DeserializeOwned;
use url::Url;

use crate::AdapterError;

/// The most that is read of any reply but an API's description.
pub const MAX_REPLY_BYTES: usize = 8 * 1024 * 1024;
const MAX_REPLY_VALUES: usize = 1_000_000;

/// Parses what a customer's server sent, within the bound on its values.
pub fn parse_reply<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    parse_json(json, MAX_REPLY_VALUES)
}

/// Headers that frame or route a request. Only the gateway sets them.
const MANAGED_HEADERS: [&str; 13] = [
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(crate) fn is_managed_header(name: &HeaderName) -> bool {
    MANAGED_HEADERS.contains(&name.as_str())
}

/// Why there is no usable reply. The text never holds a credential or a URL's query.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The server certainly did not act on the request.
    #[error("{0}")]
    NotDone(String),
    /// The server may have acted on it.
    #[error("{0}")]
    Uncertain(String),
}

impl Failure {
    pub fn timed_out(limit: Duration) -> Self {
        Self::Uncertain(format!("it did not answer within {} ms", limit.as_millis()))
    }

    /// Only a server error leaves it open whether the request was acted on.
    pub fn of_status(status: StatusCode) -> Self {
        let answered = |advice| format!("it answered HTTP {status}{advice}");
        match status.as_u16() {
            300..400 => Self::NotDone(answered("; register the URL that it redirects to")),
            401 | 403 => Self::NotDone(answered("; check its secret")),
            400..500 => Self::NotDone(answered("")),
            _ => Self::Uncertain(answered("")),
        }
    }
}

pub(crate) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    tokio::time::timeout(limit, work).await.map_err(|_| Failure::timed_out(limit))?
}

/// A store's own message stays in the log, since a model reads this one.
impl From<AdapterError> for Failure {
    fn from(error: AdapterError) -> Self {
        Self::NotDone(match error {
            AdapterError::Store(error) => ToolError::from(error).message,
            error => error.to_string(),
        })
    }
}

pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    /// They reach the origin of `url` and no other.
    pub headers: HeaderMap,
    /// Keys that are added to the query as it is sent, for the origin of `url` alone.
    pub secret_query: Vec<(String, SecretString)>,
    pub body: Bytes,
    /// For the whole exchange, from resolving the host to the reply's last byte.
    pub timeout: Duration,
    pub max_reply_bytes: usize,
}

pub struct HttpReply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Why `body` is only the start of the reply, if it is.
    pub cut_short: Option<String>,
}

#[async_trait]
pub trait HttpSender: Send + Sync {
    /// Refuses a URL that [`send`](Self::send) would refuse. A host that is down passes.
    async fn check(&self, url: &Url) -> Result<(), Failure>;

    /// Sends the request once. Only `GET` and `HEAD` follow redirects.
    async fn send(&self, request: HttpRequest) -> Result<HttpReply, Failure>;
}
