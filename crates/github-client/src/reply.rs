//! Reading what GitHub answered.

use std::time::Duration;

use bytes::Bytes;
use http::{
    HeaderMap, StatusCode,
    header::{AsHeaderName, DATE, LINK, RETRY_AFTER},
};
use jiff::fmt::rfc2822::DateTimeParser;
use novo_connections::scrub;
use novo_grants::RepositoryId;
use novo_primitives::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::rate_limits::Limit;

/// GitHub's advice when it names no time.
const DEFAULT_BACKOFF: Duration = Duration::from_mins(1);
/// No budget's window is longer.
const MAX_BACKOFF: Duration = Duration::from_hours(1);
const MAX_MESSAGE_CHARS: usize = 2000;
/// A longer error body is not GitHub's, and is not worth parsing.
const MAX_ERROR_BODY_BYTES: usize = 256 << 10;

pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// A 4xx, or its like in GraphQL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Refusal {
    RateLimited(Limit),
    BadCredential,
    Suspended,
    /// What a missing permission draws, and sometimes a token that is too new.
    NotAccessible(String),
    Other(String),
}

/// What is looked at in a GraphQL reply, which reports failures with status 200.
#[derive(Deserialize)]
pub(crate) struct GraphqlEnvelope {
    data: Option<GraphqlData>,
    errors: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct GraphqlData {
    repository: Option<GraphqlRepository>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GraphqlRepository {
    pub database_id: Option<RepositoryId>,
}

impl GraphqlEnvelope {
    /// What the query's `repository` field found, if it has one.
    pub(crate) fn repository(&self) -> Option<&GraphqlRepository> {
        self.data.as_ref()?.repository.as_ref()
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors.is_some()
    }

    pub(crate) fn is_rate_limit(&self) -> bool {
        let is_limit = |error: &Value| {
            error["type"] == "RATE_LIMITED"
                || error["message"].as_str().is_some_and(|text| text.contains("rate limit"))
        };
        // With data beside it, part of a mutation may have run.
        self.data.is_none() && self.errors.iter().flatten().any(is_limit)
    }
}

impl Reply {
    pub(crate) fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn date(&self) -> Option<Timestamp> {
        static PARSER: DateTimeParser = DateTimeParser::new();
        PARSER.parse_timestamp(self.headers.get(DATE)?).ok().map(Into::into)
    }

    pub(crate) fn has_next_page(&self) -> bool {
        self.header(LINK).is_some_and(|links| links.contains(r#"rel="next""#))
    }

    /// The `after` of the link to the next page, if that has one.
    pub(crate) fn next_after(&self) -> Option<String> {
        let next = self.header(LINK)?.split('<').find(|link| link.contains(r#"rel="next""#))?;
        let query = next.split_once('>')?.0.split_once('?')?.1;
        let mut parameters = url::form_urlencoded::parse(query.as_bytes());
        parameters.find(|(name, _)| name == "after").map(|(_, cursor)| cursor.into())
    }

    /// Sorts a 4xx. `secret` is the credential that was sent.
    pub(crate) fn refusal(&self, secret: &str, now: Timestamp) -> Refusal {
        let message = self.message(secret);
        let says = |words| message.to_ascii_lowercase().contains(words);
        match self.status {
            StatusCode::UNAUTHORIZED => Refusal::BadCredential,
            StatusCode::TOO_MANY_REQUESTS => Refusal::RateLimited(self.limit(now)),
            StatusCode::FORBIDDEN if says("installation has been suspended") => Refusal::Suspended,
            StatusCode::FORBIDDEN if says("not accessible by integration") => {
                Refusal::NotAccessible(message)
            }
            StatusCode::FORBIDDEN
                if says("rate limit")
                    || self.is_spent()
                    || self.headers.contains_key(RETRY_AFTER) =>
            {
                Refusal::RateLimited(self.limit(now))
            }
            _ => Refusal::Other(message),
        }
    }

    pub(crate) fn graphql_envelope(&self) -> Option<GraphqlEnvelope> {
        serde_json::from_slice(&self.body).ok()
    }

    /// GitHub's `message` and those of its `errors`, without the credential.
    pub(crate) fn message(&self, secret: &str) -> String {
        let body = Some(&self.body).filter(|body| body.len() <= MAX_ERROR_BODY_BYTES);
        let body: Value =
            body.and_then(|body| serde_json::from_slice(body).ok()).unwrap_or_default();
        let headline = body["message"].as_str().or(self.status.canonical_reason());
        let details = body["errors"].as_array().into_iter().flatten().filter_map(describe);
        let parts: Vec<_> = headline.map(String::from).into_iter().chain(details).collect();
        let scrubbed = scrub(parts.join("; ").as_bytes(), &[secret]);
        String::from_utf8_lossy(&scrubbed).chars().take(MAX_MESSAGE_CHARS).collect()
    }

    fn is_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }

    pub(crate) fn limit(&self, now: Timestamp) -> Limit {
        let asked = self.header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
        let reset = self.header("x-ratelimit-reset").and_then(|seconds| seconds.parse().ok());
        // The reset is on GitHub's clock, so the wait is measured on that one too.
        let until_reset = reset
            .filter(|_| self.is_spent())
            .map(|reset| Timestamp::from_unix_seconds(reset).since(self.date().unwrap_or(now)));
        let wait = asked.map(Duration::from_secs).or(until_reset).unwrap_or(DEFAULT_BACKOFF);
        Limit { wait: wait.clamp(Duration::from_secs(1), MAX_BACKOFF), is_primary: self.is_spent() }
    }
}

/// An entry of `errors` is a string, or has a `message`, or has a `field` and a `code`.
fn describe(error: &Value) -> Option<String> {
    match error.as_str().or(error["message"].as_str()) {
        Some(text) => Some(text.into()),
        None => Some(format!("{} is {}", error["field"].as_str()?, error["code"].as_str()?)),
    }
}
