//! What an operation says of its replies: their media types and their headers.

use http::{HeaderName, HeaderValue, header};
use serde_json::{Map, Value};

use super::{media::Encoding, resolve, security::Security};
use crate::{resource::Slot, schema::list, transport::is_managed_header};

const PLAIN_ACCEPT: HeaderValue = HeaderValue::from_static("application/json, */*;q=0.8");
/// How many replies of an operation, and media types or headers of a reply, are looked at.
const MAX_ENTRIES: usize = 64;
const MAX_REPLY_HEADERS: usize = 32;
const MAX_NAME_BYTES: usize = 128;

fn replies<'a>(
    document: &'a Value,
    operation: &'a Value,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let replies = operation["responses"].as_object().into_iter().flatten().take(MAX_ENTRIES);
    replies.filter_map(move |(status, reply)| Some((status, resolve(document, reply).ok()?)))
}

fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flat_map(Map::keys).take(MAX_ENTRIES).map(String::as_str)
}

/// Asks for the operation's own kind of JSON, since that often names a version of the API.
pub(super) fn accept(document: &Value, operation: &Value) -> HeaderValue {
    let produced = list(operation.get("produces").unwrap_or(&document["produces"]));
    let successes = replies(document, operation).filter(|(status, _)| status.starts_with('2'));
    let kinds: Vec<_> = (produced.iter().take(MAX_ENTRIES).filter_map(Value::as_str))
        .chain(successes.flat_map(|(_, reply)| keys(&reply["content"])))
        .filter(|kind| kind.len() <= MAX_NAME_BYTES && !kind.contains('*'))
        .collect();
    let own = kinds.iter().min_by_key(|kind| Encoding::of(kind) > Encoding::JsonPatch);
    let own = own.filter(|_| !kinds.contains(&"application/json"));
    own.and_then(|kind| format!("{kind}, */*;q=0.8").parse().ok()).unwrap_or(PLAIN_ACCEPT)
}

/// The declared reply headers that hold no session or credential.
pub(super) fn shown_headers(
    document: &Value,
    operation: &Value,
    security: &Security<'_>,
) -> Vec<HeaderName> {
    let mut shown = Vec::new();
    for name in replies(document, operation).flat_map(|(_, reply)| keys(&reply["headers"])) {
        if shown.len() < MAX_REPLY_HEADERS
            && name.len() <= MAX_NAME_BYTES
            && !security.is_credential(&Slot::header(name), &Value::Null)
            && let Ok(name) = name.parse::<HeaderName>()
            && !(name == header::SET_COOKIE || is_managed_header(&name) || shown.contains(&name))
        {
            shown.push(name);
        }
    }
    shown
}
