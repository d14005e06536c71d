//! How a tool server or an API is given its Secrets.

use std::collections::HashSet;

use http::{HeaderName, header};
use novo_primitives::{InvalidField, SecretId, read_by_type, read_fields};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::Endpoint;
use crate::transport::is_managed_header;

const MAX_CREDENTIALS: usize = 8;
const MAX_FIELD_BYTES: usize = 2_048;

/// How Secrets are sent to a server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Auth {
    One(AuthMethod),
    Several(SeveralCredentials),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum SeveralCredentials {
    /// Each request carries all of them.
    Several { credentials: Vec<AuthMethod> },
}

/// How one Secret is sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[serde(deny_unknown_fields)]
pub enum AuthMethod {
    /// As `Authorization: Bearer VALUE`.
    Bearer { secret_id: SecretId },
    /// As the whole value of the header `name`.
    Header { name: String, secret_id: SecretId },
    /// As the query parameter `name`. For HTTP connections only.
    Query { name: String, secret_id: SecretId },
    /// As the cookie `name`.
    Cookie { name: String, secret_id: SecretId },
    /// As the password of Basic authentication. Without `username`, as the user name.
    Basic { username: Option<String>, secret_id: SecretId },
    /// As the client secret for which `tokenUrl` issues a bearer token.
    OauthClientCredentials {
        token_url: Box<Endpoint>,
        client_id: String,
        secret_id: SecretId,
        scopes: Option<Vec<String>>,
        /// The `audience` that some servers ask for.
        audience: Option<String>,
        /// The default is `basic`.
        client_authentication: Option<ClientAuthentication>,
    },
}

/// Where a request for a token carries the client's id and secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientAuthentication {
    Basic,
    Body,
}

/// The place in a request that a credential takes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, strum::Display)]
pub(crate) enum Slot {
    /// In lower case.
    #[strum(to_string = "the header `{0}`")]
    Header(String),
    #[strum(to_string = "the query parameter `{0}`")]
    Query(String),
    #[strum(to_string = "the cookie `{0}`")]
    Cookie(String),
}

impl Slot {
    pub(crate) fn header(name: &str) -> Self {
        Self::Header(name.to_ascii_lowercase())
    }

    pub(crate) fn authorization() -> Self {
        Self::header(header::AUTHORIZATION.as_str())
    }
}

impl Auth {
    pub(crate) fn methods(&self) -> &[AuthMethod] {
        match self {
            Self::One(method) => std::slice::from_ref(method),
            Self::Several(SeveralCredentials::Several { credentials }) => credentials,
        }
    }

    pub(crate) fn token_urls(&self) -> impl Iterator<Item = (&'static str, &Endpoint)> {
        let field = if matches!(self, Self::One(_)) { "auth.tokenUrl" } else { "auth.credentials" };
        self.methods().iter().filter_map(move |method| match method {
            AuthMethod::OauthClientCredentials { token_url, .. } => Some((field, &**token_url)),
            _ => None,
        })
    }

    pub(crate) fn validate(&self) -> Result<(), InvalidField> {
        if !(1..=MAX_CREDENTIALS).contains(&self.methods().len()) {
            let limit = format!("use 1 to {MAX_CREDENTIALS} credentials");
            return Err(InvalidField::new("auth.credentials", limit));
        }
        let mut taken = HashSet::new();
        for (index, method) in self.methods().iter().enumerate() {
            let path = match self {
                Self::One(_) => "auth".to_owned(),
                Self::Several(_) => format!("auth.credentials[{index}]"),
            };
            if let Some((field, need)) = method.fault() {
                return Err(InvalidField::new(format!("{path}.{field}"), need));
            }
            if !taken.insert(method.slot()) {
                let clash = format!("an earlier credential takes {}. Keep one", method.slot());
                return Err(InvalidField::new(path, clash));
            }
        }
        Ok(())
    }
}

impl AuthMethod {
    pub(crate) fn secret_id(&self) -> SecretId {
        let (Self::Bearer { secret_id }
        | Self::Header { secret_id, .. }
        | Self::Query { secret_id, .. }
        | Self::Cookie { secret_id, .. }
        | Self::Basic { secret_id, .. }
        | Self::OauthClientCredentials { secret_id, .. }) = self;
        *secret_id
    }

    pub(crate) fn slot(&self) -> Slot {
        match self {
            Self::Header { name, .. } => Slot::header(name),
            Self::Query { name, .. } => Slot::Query(name.clone()),
            Self::Cookie { name, .. } => Slot::Cookie(name.clone()),
            _ => Slot::authorization(),
        }
    }

    /// The field that is wrong, and what it needs.
    fn fault(&self) -> Option<(&'static str, String)> {
        let is_line = |text: &str| {
            (1..=MAX_FIELD_BYTES).contains(&text.len()) && !text.contains(char::is_control)
        };
        let line = |field| (field, format!("use one line of 1 to {MAX_FIELD_BYTES} bytes"));
        match self {
            Self::Header { name, .. }
                if !name.parse::<HeaderName>().is_ok_and(|name| !is_managed_header(&name)) =>
            {
                Some(("name", "use the name of a credential header, such as `X-Api-Key`".into()))
            }
            // The names of cookies and of headers have the same grammar.
            Self::Cookie { name, .. } if name.parse::<HeaderName>().is_err() => {
                Some(("name", "use the name of a cookie, such as `session`".into()))
            }
            Self::Query { name, .. } if !is_line(name) => Some(line("name")),
            Self::Basic { username: Some(name), .. } if name.contains(':') => {
                Some(("username", "use a name without `:`".into()))
            }
            Self::Basic { username: Some(name), .. } if !name.is_empty() && !is_line(name) => {
                Some(line("username"))
            }
            Self::OauthClientCredentials { client_id, scopes, audience, .. } => {
                let scope = scopes.as_ref().map(|scopes| scopes.join(" "));
                let scope = scope.as_ref().filter(|scope| !scope.is_empty());
                [("clientId", Some(client_id)), ("scopes", scope), ("audience", audience.as_ref())]
                    .into_iter()
                    .find(|(_, text)| text.is_some_and(|text| !is_line(text)))
                    .map(|(field, _)| line(field))
            }
            _ => None,
        }
    }
}

// Serde's own reading of a tagged enum cannot say which field is wrong.

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    Bearer,
    Header,
    Query,
    Cookie,
    Basic,
    OauthClientCredentials,
    Several,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Bearer {
    secret_id: SecretId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Named {
    name: String,
    secret_id: SecretId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Basic {
    username: Option<String>,
    secret_id: SecretId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Client {
    token_url: Box<Endpoint>,
    #[serde(rename = "clientId")]
    id: String,
    secret_id: SecretId,
    scopes: Option<Vec<String>>,
    audience: Option<String>,
    #[serde(rename = "clientAuthentication")]
    authentication: Option<ClientAuthentication>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Several {
    credentials: Vec<AuthMethod>,
}

impl Type {
    fn read(self, fields: Value) -> Result<AuthMethod, InvalidField> {
        match self {
            Self::Bearer => {
                read_fields(fields).map(|Bearer { secret_id }| AuthMethod::Bearer { secret_id })
            }
            Self::Header => read_fields(fields)
                .map(|Named { name, secret_id }| AuthMethod::Header { name, secret_id }),
            Self::Query => read_fields(fields)
                .map(|Named { name, secret_id }| AuthMethod::Query { name, secret_id }),
            Self::Cookie => read_fields(fields)
                .map(|Named { name, secret_id }| AuthMethod::Cookie { name, secret_id }),
            Self::Basic => read_fields(fields)
                .map(|Basic { username, secret_id }| AuthMethod::Basic { username, secret_id }),
            Self::OauthClientCredentials => {
                read_fields(fields).map(|client: Client| AuthMethod::OauthClientCredentials {
                    token_url: client.token_url,
                    client_id: client.id,
                    secret_id: client.secret_id,
                    scopes: client.scopes,
                    audience: client.audience,
                    client_authentication: client.authentication,
                })
            }
            Self::Several => Err(InvalidField::new("type", "list each credential on its own")),
        }
    }
}

impl<'de> Deserialize<'de> for AuthMethod {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_by_type(deserializer, Type::read)
    }
}

impl<'de> Deserialize<'de> for Auth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_by_type(deserializer, |kind, fields| match kind {
            Type::Several => read_fields(fields).map(|Several { credentials }| {
                Self::Several(SeveralCredentials::Several { credentials })
            }),
            kind => kind.read(fields).map(Self::One),
        })
    }
}
