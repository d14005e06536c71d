//! The headers in which the stateless revision repeats parts of a tool call.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};
use novo_adapters::RemoteTool;
use serde_json::{Map, Value};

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
        let header = property["x-mcp-header"].as_str();
        let header = header.and_then(|name| format!("mcp-param-{name}").parse::<HeaderName>().ok());
        let (header, text) = match (header, value) {
            (_, Value::Object(nested)) => {
                mirror(property, nested, headers);
                continue;
            }
            (Some(header), Value::String(text)) => (header, text.clone()),
            (Some(header), Value::Bool(_) | Value::Number(_)) => (header, value.to_string()),
            _ => continue,
        };
        // A server that declares more than a request can hold will refuse the call itself.
        let _ = headers.try_insert(header, encoded(&text));
    }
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
