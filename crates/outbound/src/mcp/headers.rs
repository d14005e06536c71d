//! The headers in which the stateless revision repeats parts of a tool call.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};
use novo_adapters::RemoteTool;
use novo_primitives::kept_number;
use serde_json::{Map, Value};

const ANNOTATION: &str = "x-mcp-header";
const ENCODED_START: &str = "=?base64?";
const ENCODED_END: &str = "?=";

pub(super) fn of_call(tool: &RemoteTool, arguments: &Map<String, Value>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("mcp-name", encoded(&tool.name));
    mirror(&tool.input_schema, arguments, &mut headers);
    headers
}

/// Copies each argument whose schema has `x-mcp-header`.
fn mirror(schema: &Value, arguments: &Map<String, Value>, headers: &mut HeaderMap) {
    for (name, value) in arguments {
        let property = &schema["properties"][name];
        let (header, text) = match (header_of(property), value, kept_number(value)) {
            (Some(header), _, Some(digits)) => (header, digits.to_owned()),
            (_, Value::Object(nested), _) => {
                mirror(property, nested, headers);
                continue;
            }
            (Some(header), Value::String(text), _) => (header, text.clone()),
            (Some(header), Value::Bool(_) | Value::Number(_), _) => (header, value.to_string()),
            _ => continue,
        };
        // A server that declares more than a request can hold will refuse the call itself.
        let _ = headers.try_insert(header, encoded(&text));
    }
}

/// Whether each `x-mcp-header` names a header of its own, on a string, an integer or a boolean.
/// The protocol forbids calling a tool where that is not so.
pub(super) fn are_valid(schema: &Value, taken: &mut HashSet<HeaderName>) -> bool {
    let is_plain = |kind: &Value| matches!(kind.as_str(), Some("string" | "integer" | "boolean"));
    schema["properties"].as_object().into_iter().flat_map(Map::values).all(|property| {
        let fits = match &property["type"] {
            Value::Array(kinds) => kinds.iter().all(|kind| is_plain(kind) || kind == "null"),
            kind => is_plain(kind) || kind.is_null(),
        };
        let is_valid = property.get(ANNOTATION).is_none()
            || (fits && header_of(property).is_some_and(|header| taken.insert(header)));
        is_valid && are_valid(property, taken)
    })
}

fn header_of(property: &Value) -> Option<HeaderName> {
    let name = property[ANNOTATION].as_str().filter(|name| !name.is_empty())?;
    format!("mcp-param-{name}").parse().ok()
}

fn encoded(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim() == text
        && !(text.starts_with(ENCODED_START) && text.ends_with(ENCODED_END));
    let text = if is_plain {
        text.to_owned()
    } else {
        format!("{ENCODED_START}{}{ENCODED_END}", BASE64_STANDARD.encode(text))
    };
    text.try_into().expect("printable ASCII is valid in a header")
}
