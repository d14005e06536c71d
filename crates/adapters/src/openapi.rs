//! Reads Swagger 2.0 and OpenAPI 3.0 and 3.1, and turns tool input into requests.

mod body;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod fuzzing;
mod media;
mod multipart;
mod operation;
mod parameter;
mod request;
mod responses;
mod security;
mod servers;
mod style;
mod yaml;

use std::collections::HashMap;

use http::Method;
use novo_primitives::parse_json;
use serde_json::Value;

pub(crate) use operation::{Operation, Unmapped};
pub(crate) use request::Prepared;

use self::{operation::Reader, security::Security, servers::Servers};
use crate::{
    HttpConnection,
    schema::{Definitions, list, size_within},
    secrets::Credential,
};

/// The largest description that is accepted.
pub(crate) const MAX_DOCUMENT_BYTES: usize = 32 * 1024 * 1024;
pub(crate) const MAX_OPERATIONS: usize = 10_000;
const MAX_DOCUMENT_VALUES: usize = 2_000_000;
/// Enough for any description within [`MAX_DOCUMENT_BYTES`] that is not built to multiply.
const MAX_YAML_EVENTS: usize = 4_000_000;

const METHODS: [(&str, Method); 8] = [
    ("get", Method::GET),
    ("head", Method::HEAD),
    ("post", Method::POST),
    ("put", Method::PUT),
    ("patch", Method::PATCH),
    ("delete", Method::DELETE),
    ("options", Method::OPTIONS),
    ("trace", Method::TRACE),
];

/// Why a description gives no tools at all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ImportError {
    #[error(
        "the description is over {MAX_DOCUMENT_BYTES} bytes; remove the paths that you don't need"
    )]
    TooLarge,
    #[error("the description is not valid {format}: {cause}")]
    Syntax { format: &'static str, cause: String },
    #[error("the description needs `swagger: \"2.0\"`, or `openapi` with a 3.0 or 3.1 version")]
    Version,
    #[error("the description has no operations under `paths`")]
    NoOperations,
    #[error(
        "the description has over {MAX_OPERATIONS} operations; remove those that you don't need"
    )]
    TooManyOperations,
    #[error("the description's references repeat over {MAX_DOCUMENT_BYTES} bytes of it")]
    TooRepetitive,
    #[error("the description names no server with a full http or https URL; set `baseUrl`")]
    NoServer,
    #[error(
        "the description names a server on another host; set `baseUrl` to say where `auth` goes"
    )]
    ForeignServer,
}

/// What is kept of a description: its operations, and only the schemas that their inputs reach.
pub(crate) struct Api {
    pub(crate) operations: Vec<Result<Operation, Unmapped>>,
    pub(crate) definitions: Reachable,
    /// About how many bytes of the description were kept.
    pub(crate) size: usize,
}

impl Api {
    /// `credential` is the one that fetched `text`. It is hidden once escapes have been read, and
    /// before anything is shortened or renamed.
    pub(crate) fn import(
        text: &str,
        connection: &HttpConnection,
        credential: &Credential,
    ) -> Result<Self, ImportError> {
        let mut document = parse(text)?;
        credential.hide_in_json(&mut document);
        let version = |field| document[field].to_string().replace('"', "");
        let is_swagger = matches!(version("swagger").as_str(), "2.0" | "2");
        let minor: String = version("openapi").split('.').take(2).collect();
        if !is_swagger && !matches!(minor.as_str(), "3" | "30" | "31") {
            return Err(ImportError::Version);
        }
        let mut copies = Copies(MAX_DOCUMENT_BYTES);
        let operations = operations(&document, connection, &mut copies)?;
        let schemas = operations.iter().flatten().flat_map(Operation::schemas);
        let definitions = Reachable::from(&document, schemas, &mut copies)?;
        let size = MAX_DOCUMENT_BYTES - copies.0;
        Ok(Self { operations, definitions, size })
    }
}

fn parse(text: &str) -> Result<Value, ImportError> {
    if text.len() > MAX_DOCUMENT_BYTES {
        return Err(ImportError::TooLarge);
    }
    let text = text.trim_start_matches('\u{feff}');
    let syntax = |format, cause: String| ImportError::Syntax { format, cause };
    if text.trim_start().starts_with('{') {
        return parse_json(text.as_bytes(), MAX_DOCUMENT_VALUES)
            .map_err(|error| syntax("JSON", json_fault(&error)));
    }
    yaml::parse(text).map_err(|cause| syntax("YAML", cause))
}

fn json_fault(error: &serde_json::Error) -> String {
    let place = format!("line {}, column {}", error.line(), error.column());
    if error.is_eof() {
        format!("it ends too early, at {place}")
    } else if error.is_syntax() {
        format!("it cannot be read past {place}. Check the quotes, commas and nesting there")
    } else {
        error.to_string()
    }
}

fn operations(
    document: &Value,
    connection: &HttpConnection,
    copies: &mut Copies,
) -> Result<Vec<Result<Operation, Unmapped>>, ImportError> {
    if document["paths"].as_object().is_none_or(serde_json::Map::is_empty) {
        return Err(ImportError::NoOperations);
    }
    let servers = Servers::new(document, connection)?;
    let security = Security::new(document, connection.auth.as_ref(), servers.base());
    let mut reader = Reader { document, servers: &servers, security, copies };
    let mut operations = Vec::new();
    let paths = document["paths"].as_object().into_iter().flatten();
    for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        match resolve(document, item) {
            Err(reason) => operations.push(Err(Unmapped::path(path, reason))),
            Ok(item) => {
                for (key, method) in METHODS.iter().filter(|(key, _)| item[key].is_object()) {
                    operations.push(reader.read(method, path, item, &item[key])?);
                }
            }
        }
        if operations.len() > MAX_OPERATIONS {
            return Err(ImportError::TooManyOperations);
        }
    }
    if operations.is_empty() { Err(ImportError::NoOperations) } else { Ok(operations) }
}

/// Follows `$ref` until it reaches the thing itself.
fn resolve<'a>(document: &'a Value, mut value: &'a Value) -> Result<&'a Value, String> {
    const MAX_HOPS: usize = 16;
    const MAX_QUOTED_BYTES: usize = 200;
    for _ in 0..MAX_HOPS {
        let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
        value = document.find(reference).ok_or_else(|| {
            let reference = novo_tools::visible(reference, MAX_QUOTED_BYTES);
            format!("`{reference}` is not in the description; bundle its files into one")
        })?;
    }
    Err("its references lead in a circle".into())
}

/// How many more bytes may be copied out of a description. References let a small one repeat
/// its parts many times.
struct Copies(usize);

impl Copies {
    fn charge(&mut self, value: &Value) -> Result<(), ImportError> {
        self.0 -= size_within(value, self.0).ok_or(ImportError::TooRepetitive)?;
        Ok(())
    }
}

/// The targets of references, by the reference's text.
pub(crate) struct Reachable(HashMap<String, Value>);

impl Reachable {
    fn from<'a>(
        document: &'a Value,
        schemas: impl Iterator<Item = &'a Value>,
        copies: &mut Copies,
    ) -> Result<Self, ImportError> {
        let (mut found, mut pending) = (HashMap::new(), schemas.collect::<Vec<_>>());
        while let Some(value) = pending.pop() {
            pending.extend(list(value));
            pending.extend(value.as_object().into_iter().flat_map(serde_json::Map::values));
            let subtypes = value["discriminator"]["mapping"].as_object();
            let subtypes = subtypes.into_iter().flat_map(serde_json::Map::values);
            for reference in subtypes.chain([&value["$ref"]]).filter_map(Value::as_str) {
                if !found.contains_key(reference)
                    && let Some(target) = document.find(reference)
                {
                    copies.charge(target)?;
                    found.insert(reference.to_owned(), target.clone());
                    pending.push(target);
                }
            }
        }
        Ok(Self(found))
    }
}

impl Definitions for Reachable {
    fn find(&self, reference: &str) -> Option<&Value> {
        self.0.get(reference)
    }
}

#[cfg(test)]
mod tests;
