//! Multipart bodies, and files as a model gives them.

use base64::{Engine, prelude::BASE64_STANDARD};
use novo_signing::Digest;
use novo_tools::ToolError;
use serde::Deserialize;
use serde_json::Value;

use super::{
    media::{JSON, OCTETS},
    operation::BODY_ARGUMENT,
    style,
};
use crate::schema::{
    file_schema,
    fit::{accepts, misfits, narrowed, type_of},
    is_file, list,
};

/// RFC 2046 allows 70 characters.
const BOUNDARY_CHARS: usize = 40;

#[derive(Default)]
pub(super) struct Parts(Vec<Vec<u8>>);

impl Parts {
    pub(super) fn add_text(&mut self, name: &str, media_type: Option<&str>, text: &str) {
        self.0.push(part(name, None, media_type, text.as_bytes()));
    }

    /// One part for a value, or for each item of a list.
    pub(super) fn add(
        &mut self,
        name: &str,
        media_type: Option<&str>,
        value: &Value,
        schema: &Value,
    ) -> Result<(), ToolError> {
        let (items, schema) = match value {
            Value::Array(items) => (items.as_slice(), &narrowed(schema, value)["items"]),
            single => (std::slice::from_ref(single), schema),
        };
        for item in items {
            if stands_for_file(schema, item) {
                let field = format!("{BODY_ARGUMENT}.{name}");
                let file = File::read(&field, item)?;
                let kind = file.content_type.as_deref().or(media_type).unwrap_or(OCTETS);
                let filename = file.filename.as_deref().unwrap_or(name);
                self.0.push(part(name, Some(filename), Some(kind), &file.bytes(&field)?));
            } else {
                let own_type = matches!(type_of(item), "object" | "array").then_some(JSON);
                self.add_text(name, media_type.or(own_type), &style::text(item));
            }
        }
        Ok(())
    }

    /// The `Content-Type` and the bytes.
    pub(super) fn finish(self, media_type: &str) -> (String, Vec<u8>) {
        // No content can hold the digest of itself.
        let digest = Digest::of_parts(&self.0.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let boundary = format!("{digest:.BOUNDARY_CHARS$}");
        let mut bytes = Vec::new();
        for part in self.0 {
            bytes.extend([format!("--{boundary}\r\n").as_bytes(), &part, b"\r\n"].concat());
        }
        bytes.extend(format!("--{boundary}--\r\n").into_bytes());
        (format!("{media_type}; boundary={boundary}"), bytes)
    }
}

/// Whether a field takes a file, or a list of them.
pub(super) fn holds_file(schema: &Value) -> bool {
    is_file(schema)
        || schema.get("items").is_some_and(holds_file)
        || list(&schema["anyOf"]).iter().any(holds_file)
}

/// Where a field takes a file or text, such as a URL, a string is the text.
fn stands_for_file(schema: &Value, value: &Value) -> bool {
    let choices = list(&schema["anyOf"]).iter();
    let is_text = |choice: &Value| value.is_string() && accepts(choice, "string");
    let best =
        choices.min_by_key(|choice| (misfits(choice, value), is_file(choice) == is_text(choice)));
    is_file(schema) || best.is_some_and(|choice| stands_for_file(choice, value))
}

fn part(name: &str, filename: Option<&str>, media_type: Option<&str>, content: &[u8]) -> Vec<u8> {
    // As browsers do, so that a name can end neither its quotes nor its line.
    let escaped = |text: &str| text.replace('\r', "%0D").replace('\n', "%0A").replace('"', "%22");
    let quoted = |text: &str| format!("\"{}\"", escaped(text).replace('\\', "%5C"));
    let filename = filename.map(|name| format!("; filename={}", quoted(name))).unwrap_or_default();
    let kind =
        media_type.map(|kind| format!("Content-Type: {}\r\n", escaped(kind))).unwrap_or_default();
    let head =
        format!("Content-Disposition: form-data; name={}{filename}\r\n{kind}\r\n", quoted(name));
    [head.as_bytes(), content].concat()
}

/// A file in either form of [`file_schema`].
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct File {
    content: String,
    encoding: Option<String>,
    filename: Option<String>,
    pub(super) content_type: Option<String>,
}

impl File {
    pub(super) fn read(field: &str, value: &Value) -> Result<Self, ToolError> {
        match value {
            Value::String(text) => Ok(Self { content: text.clone(), ..Self::default() }),
            other => Self::deserialize(other).map_err(|_| {
                ToolError::invalid_input(field, format_args!("expected a file: {}", file_schema()))
            }),
        }
    }

    pub(super) fn bytes(&self, field: &str) -> Result<Vec<u8>, ToolError> {
        match self.encoding.as_deref() {
            None | Some("utf-8") => Ok(self.content.clone().into_bytes()),
            Some("base64") => BASE64_STANDARD.decode(&self.content).map_err(|error| {
                ToolError::invalid_input(field, format_args!("the content is not base64: {error}"))
            }),
            Some(_) => Err(ToolError::invalid_input(field, "use the encoding `utf-8` or `base64`")),
        }
    }
}
