//! Requests whose every part is encoded, so that a caller's text cannot steer them.

use std::fmt::{Display, Write as _};

use bytes::Bytes;
use novo_grants::{Repository, RepositoryName};
use novo_signing::Digest;
use novo_tools::ToolError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::GithubError;

/// Everything but the unreserved characters of RFC 3986.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Longer than any path or ref that git accepts, and far below what servers allow in a URL.
const MAX_NAME_BYTES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Endpoint {
    /// A path and query below the API's base URL, starting with `/`.
    Rest(String),
    Graphql,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Media {
    Json,
    /// A file's own bytes.
    Raw,
    /// A log behind a redirect to another host. No credential goes there, and only the end of a
    /// very long log is kept.
    Log,
    /// JSON, with the matching passages of each search hit.
    TextMatches,
    /// Changes as `git diff` prints them.
    Diff,
    /// Commits as `git format-patch` prints them.
    Patch,
    /// A zip file behind a redirect, like a log. It comes whole or not at all.
    Archive,
}

impl Media {
    /// The value of the `Accept` header.
    pub fn accept(self) -> &'static str {
        match self {
            Self::Json | Self::Log | Self::Archive => "application/vnd.github+json",
            Self::Raw => "application/vnd.github.raw+json",
            Self::TextMatches => "application/vnd.github.text-match+json",
            Self::Diff => "application/vnd.github.diff",
            Self::Patch => "application/vnd.github.patch",
        }
    }

    /// Whether GitHub answers with a redirect to where it is stored.
    pub fn is_download(self) -> bool {
        matches!(self, Self::Log | Self::Archive)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Method {
    Post,
    Put,
    Patch,
    Delete,
}

/// A GET, or a GraphQL query.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadRequest {
    pub endpoint: Endpoint,
    pub media: Media,
    /// JSON, for GraphQL only.
    pub body: Option<Bytes>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WriteRequest {
    pub method: Method,
    pub endpoint: Endpoint,
    /// JSON.
    pub body: Option<Bytes>,
    /// A field of the body that older hosts refuse, and without which the write does the same.
    pub(super) optional_field: Option<&'static str>,
}

/// A REST path under construction.
#[derive(Debug, Clone)]
pub struct Route(String);

impl Route {
    pub fn root() -> Self {
        Self(String::new())
    }

    /// Goes by id, as GitHub's own redirects and paging links do: after a rename, the name can
    /// pass to a public repository, which any token reads.
    pub fn repository(repository: &Repository) -> Self {
        Self(format!("/repositories/{}", repository.id))
    }

    /// Whichever repository has the name. Only for one that is being created, and has no id yet.
    pub(crate) fn new_repository(name: &RepositoryName) -> Self {
        Self(format!("/repos/{name}"))
    }

    /// Adds words of GitHub's API.
    pub fn at(mut self, words: &'static str) -> Self {
        self.0.push('/');
        self.0.push_str(words);
        self
    }

    pub(crate) fn id(mut self, id: impl Into<u64>) -> Self {
        let _ = write!(self.0, "/{}", id.into());
        self
    }

    /// Adds the caller's argument `field` as one segment.
    pub fn named(mut self, field: &str, name: &str) -> Result<Self, ToolError> {
        // Encoding does not protect dot segments: servers resolve `%2E%2E` as well.
        if matches!(name, "" | "." | "..") || self.0.len() + name.len() > MAX_NAME_BYTES {
            let message =
                format!("use up to {MAX_NAME_BYTES} bytes, with no empty, `.` or `..` part");
            return Err(ToolError::invalid_input(field, message));
        }
        let _ = write!(self.0, "/{}", utf8_percent_encode(name, ENCODED));
        Ok(self)
    }

    /// Adds the caller's argument `field`, a file path or a ref, with its slashes.
    pub(crate) fn nested(self, field: &str, path: &str) -> Result<Self, ToolError> {
        path.split('/').try_fold(self, |route, name| route.named(field, name))
    }

    pub fn get(self) -> ReadRequest {
        ReadRequest { endpoint: Endpoint::Rest(self.0), media: Media::Json, body: None }
    }

    pub(crate) fn send(self, method: Method, body: &impl Serialize) -> WriteRequest {
        WriteRequest { body: Some(to_json(body)), ..self.send_empty(method) }
    }

    pub(crate) fn send_empty(self, method: Method) -> WriteRequest {
        WriteRequest { method, endpoint: Endpoint::Rest(self.0), body: None, optional_field: None }
    }
}

impl WriteRequest {
    /// The body to send in its place, if GitHub has refused only a field that it can do without.
    pub fn body_after(&self, refusal: &GithubError) -> Option<Bytes> {
        let GithubError::Rejected { status: 422, message } = refusal else { return None };
        let field = self.optional_field.filter(|field| message.contains(*field))?;
        let mut fields: Map<String, Value> = serde_json::from_slice(self.body.as_ref()?).ok()?;
        fields.shift_remove(field).map(|_| to_json(&fields))
    }

    pub(crate) fn digest(&self) -> Digest {
        let target = match &self.endpoint {
            Endpoint::Rest(target) => target,
            Endpoint::Graphql => "",
        };
        let method = <&str>::from(self.method);
        let body = self.body.as_deref().unwrap_or_default();
        Digest::of_parts(&[method.as_bytes(), target.as_bytes(), body])
    }
}

impl ReadRequest {
    pub fn graphql(query: &str, variables: &impl Serialize) -> Self {
        let body = to_json(&json!({"query": query, "variables": variables}));
        Self { endpoint: Endpoint::Graphql, media: Media::Json, body: Some(body) }
    }

    pub fn accepting(self, media: Media) -> Self {
        Self { media, ..self }
    }

    pub fn query(mut self, name: &'static str, value: impl Display) -> Self {
        if let Endpoint::Rest(target) = &mut self.endpoint {
            let separator = if target.contains('?') { '&' } else { '?' };
            let _ = write!(
                target,
                "{separator}{name}={}",
                utf8_percent_encode(&value.to_string(), ENCODED)
            );
        }
        self
    }

    pub fn query_if(self, name: &'static str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.query(name, value),
            None => self,
        }
    }
}

fn to_json(body: &impl Serialize) -> Bytes {
    serde_json::to_vec(body).expect("request bodies are plain JSON data").into()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_text_leaves_its_place_in_the_url(path in r"[a./?#%\\ é&=]{0,12}") {
            if let Ok(route) = Route::root().at("contents").nested("path", &path) {
                let Endpoint::Rest(target) = route.get().query("ref", &path).endpoint else { panic!() };
                let (sent_path, query) = target.split_once('?').unwrap();
                prop_assert!(!sent_path.split('/').skip(1).any(|part| matches!(part, "" | "." | "..")));
                prop_assert!(!target.contains(['#', '\\', ' ', '&']) && !query.contains('?'));
                let decoded = percent_encoding::percent_decode_str(sent_path).decode_utf8().unwrap();
                prop_assert_eq!(decoded, format!("/contents/{path}"));
            }
        }
    }
}
