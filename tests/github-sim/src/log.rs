//! The record of what clients sent and what they were told.

use std::time::Instant;

use bytes::Bytes;
use hyper::HeaderMap;
use serde_json::Value;

use crate::{Permissions, http::match_path};

/// Which of the simulator's three ports a request came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// OAuth and git.
    Web,
    /// REST and GraphQL.
    Api,
    /// The target of redirects to logs and other files, and of LFS links. No credential should ever arrive here.
    Downloads,
}

/// What a request presented in its `Authorization` header, whether or not it was accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Credential {
    /// No header.
    None,
    /// Something that the simulator never issued.
    Unknown,
    /// A JWT.
    App,
    /// An installation token.
    Installation(TokenScope),
    /// The token of the user with this login.
    User(String),
}

/// What an installation token was minted for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenScope {
    pub installation_id: u64,
    /// Ascending. `None` means every repository of the installation.
    pub repository_ids: Option<Vec<u64>>,
    /// Always includes `metadata:read`.
    pub permissions: Permissions,
}

/// One request. It is logged on arrival, before any fault acts.
#[derive(Clone, Debug)]
pub struct LoggedRequest {
    pub arrived_at: Instant,
    pub host: Host,
    pub method: String,
    /// As sent, still percent-encoded.
    pub path: String,
    /// `path`, with a leading `/repositories/{id}` replaced by `/repos/{owner}/{name}`.
    pub named_path: String,
    /// As sent, without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    /// Empty for git's requests.
    pub body: Bytes,
    pub credential: Credential,
    /// Whether a fault matched this request.
    pub faulted: bool,
    /// Whether the simulator has acted on the request, whatever it then answered.
    pub applied: bool,
    /// `None` until there is an answer, and for good if a fault withholds it.
    pub reply: Option<LoggedReply>,
}

/// The answer to a [`LoggedRequest`].
#[derive(Clone, Debug)]
pub struct LoggedReply {
    /// When its head was ready; a stream goes on after that.
    pub sent_at: Instant,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// Empty for git's streams.
    pub body: Bytes,
}

impl LoggedRequest {
    /// Whether the request has this method and path, in the notation of [`Fault::on`](crate::Fault::on).
    pub fn matches(&self, method: &str, path: &str) -> bool {
        (method == "*" || method == self.method)
            && [&self.path, &self.named_path].iter().any(|sent| match_path(path, sent).is_some())
    }

    /// The value of a request header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The request's body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The status of the answer, if there was one.
    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }

    /// The scope of the installation token, if the request carried one.
    pub fn scope(&self) -> Option<&TokenScope> {
        match &self.credential {
            Credential::Installation(scope) => Some(scope),
            _ => None,
        }
    }
}
