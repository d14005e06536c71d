//! How a parameter's value is written: OpenAPI's styles and Swagger's collection formats.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::operation::Place;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// For `allowReserved`. Whatever could start another parameter is still encoded.
const ENCODED_UNLESS_RESERVED: &AsciiSet =
    &ENCODED.remove(b'/').remove(b':').remove(b'@').remove(b',').remove(b'?').remove(b'$');

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Style {
    /// `simple`, `form` and the delimited styles, which differ only in this separator.
    Separated(&'static str),
    Label,
    Matrix,
    DeepObject,
    /// The whole value as JSON.
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Serialization {
    style: Style,
    explode: bool,
    escaping: Escaping,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Escaping {
    Full,
    AllowReserved,
    None,
}

impl Serialization {
    pub(super) const FORM: Self =
        Self { style: Style::Separated(","), explode: true, escaping: Escaping::Full };

    /// Reads a parameter or an `encoding` entry. None if it names an unknown style.
    pub(super) fn of(declared: &Value, place: Place) -> Option<Self> {
        let is_pairs = matches!(place, Place::Query | Place::Cookie);
        let default = match (declared.get("type"), is_pairs) {
            (Some(_), _) => "csv",
            (None, true) => "form",
            (None, false) => "simple",
        };
        let name = declared["style"].as_str().or(declared["collectionFormat"].as_str());
        let name = name.unwrap_or(default);
        let mut media_types = declared["content"].as_object().into_iter().flatten();
        let style = match name {
            _ if media_types.any(|(media_type, _)| media_type.contains("json")) => Style::Json,
            "simple" | "form" | "csv" | "multi" => Style::Separated(","),
            "spaceDelimited" | "ssv" => Style::Separated(" "),
            "pipeDelimited" | "pipes" => Style::Separated("|"),
            "tsv" => Style::Separated("\t"),
            "label" => Style::Label,
            "matrix" => Style::Matrix,
            "deepObject" => Style::DeepObject,
            _ => return None,
        };
        let escaping = match place {
            Place::Header => Escaping::None,
            Place::Query if declared["allowReserved"] == true => Escaping::AllowReserved,
            _ => Escaping::Full,
        };
        let explode = declared["explode"].as_bool().unwrap_or(matches!(name, "form" | "multi"));
        Some(Self { style, explode, escaping })
    }

    /// For the fields of a multipart body, which travel as they are.
    pub(super) fn unescaped(self) -> Self {
        Self { escaping: Escaping::None, ..self }
    }

    /// The value as the names and values of a query, a form or cookies.
    pub(super) fn pairs(self, name: &str, value: &Value) -> Vec<(String, String)> {
        let pair = |name: &str, value: &Value| (self.escape(name), self.escape(&text(value)));
        match (self.style, value) {
            (Style::DeepObject, Value::Object(fields)) => fields
                .iter()
                .flat_map(|(key, field)| self.pairs(&format!("{name}[{key}]"), field))
                .collect(),
            (Style::DeepObject, Value::Array(items)) => (items.iter().enumerate())
                .flat_map(|(index, item)| self.pairs(&format!("{name}[{index}]"), item))
                .collect(),
            (Style::Separated(_), Value::Array(items)) if self.explode || items.is_empty() => {
                items.iter().map(|item| pair(name, item)).collect()
            }
            (Style::Separated(_), Value::Object(fields)) if self.explode => {
                fields.iter().map(|(key, field)| pair(key, field)).collect()
            }
            _ => vec![(self.escape(name), self.inline(name, value))],
        }
    }

    /// The value as part of a path, or as a header's value.
    pub(super) fn inline(self, name: &str, value: &Value) -> String {
        let pieces = self.pieces(value);
        let name = self.escape(name);
        match self.style {
            Style::Json => self.escape(&value.to_string()),
            Style::Separated(",") | Style::DeepObject => pieces.join(","),
            Style::Separated(separator) => pieces.join(&self.escape(separator)),
            Style::Label => format!(".{}", pieces.join(if self.explode { "." } else { "," })),
            Style::Matrix if !self.explode => format!(";{name}={}", pieces.join(",")),
            Style::Matrix if value.is_object() => format!(";{}", pieces.join(";")),
            Style::Matrix => format!(";{name}={}", pieces.join(&format!(";{name}="))),
        }
    }

    fn pieces(self, value: &Value) -> Vec<String> {
        let escaped = |value: &Value| self.escape(&text(value));
        match value {
            Value::Array(items) => items.iter().map(escaped).collect(),
            Value::Object(fields) => {
                let pairs = fields.iter().map(|(key, field)| [self.escape(key), escaped(field)]);
                if self.explode {
                    pairs.map(|pair| pair.join("=")).collect()
                } else {
                    pairs.flatten().collect()
                }
            }
            scalar => vec![escaped(scalar)],
        }
    }

    fn escape(self, text: &str) -> String {
        match self.escaping {
            Escaping::Full => utf8_percent_encode(text, ENCODED).to_string(),
            Escaping::AllowReserved => {
                utf8_percent_encode(text, ENCODED_UNLESS_RESERVED).to_string()
            }
            Escaping::None => text.to_owned(),
        }
    }
}

/// Joins pairs into a query, a form or a `Cookie` header.
pub(super) fn joined(pairs: &[(String, String)], separator: &str) -> String {
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(separator)
}

/// A string without its quotes, nothing for null, and anything else as JSON.
pub(super) fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}
