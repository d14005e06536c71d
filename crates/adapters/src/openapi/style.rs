//! How a parameter's value is written: OpenAPI's styles and Swagger's collection formats.

use std::borrow::Cow;

use novo_primitives::{exact_json, kept_number};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::parameter::Place;
use crate::schema::fit::type_of;

pub(super) const EMPTY: &str = "a form cannot hold this empty value. Leave it out";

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
    /// Swagger's separator for the lists inside a list.
    inner_separator: Option<&'static str>,
    escaping: Escaping,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Escaping {
    Full,
    AllowReserved,
    None,
}

impl Serialization {
    pub(super) const FORM: Self = Self {
        style: Style::Separated(","),
        explode: true,
        inner_separator: None,
        escaping: Escaping::Full,
    };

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
            "label" => Style::Label,
            "matrix" => Style::Matrix,
            "deepObject" => Style::DeepObject,
            _ => Style::Separated(separator_of(name)?),
        };
        let escaping = match place {
            Place::Header => Escaping::None,
            Place::Query if declared["allowReserved"] == true => Escaping::AllowReserved,
            _ => Escaping::Full,
        };
        let explode = declared["explode"].as_bool().unwrap_or(matches!(name, "form" | "multi"));
        let items = &declared["items"];
        let inner_format = items["collectionFormat"].as_str().unwrap_or("csv");
        let inner_separator = separator_of(inner_format).filter(|_| items["type"] == "array");
        Some(Self { style, explode, inner_separator, escaping })
    }

    pub(super) fn is_json(self) -> bool {
        self.style == Style::Json
    }

    /// Refuses a value that a server would read as another.
    pub(super) fn check(self, value: &Value) -> Result<(), &'static str> {
        let separator = match self.style {
            Style::Json | Style::DeepObject => return Ok(()),
            Style::Label if self.explode => Some("."),
            // Where values are escaped, a comma inside one differs from those between them.
            Style::Separated(",") if self.escaping == Escaping::Full => None,
            Style::Separated(separator) if !self.explode => Some(separator),
            _ => None,
        };
        let (keys, items): (Vec<_>, Vec<_>) = match value {
            Value::Array(items) => (Vec::new(), items.iter().collect()),
            Value::Object(fields) if kept_number(value).is_none() => {
                fields.iter().map(|(key, item)| (key.as_str(), item)).unzip()
            }
            _ => return Ok(()),
        };
        if items.iter().any(|item| item.is_null()) {
            return Err("null cannot be written inside this value. Leave it out");
        }
        let is_split = |text: &str| separator.is_some_and(|separator| text.contains(separator));
        if keys.into_iter().any(is_split) || items.iter().any(|item| is_split(&self.item(item))) {
            return Err("an item holds the character that the API splits this value at");
        }
        Ok(())
    }

    /// The same check for a header, where every comma separates.
    pub(super) fn check_in_header(self, value: &Value) -> Result<(), &'static str> {
        Self { explode: false, ..self }.check(value)
    }

    /// A form's field. Unlike a query, a form says "clear it" with an empty list.
    pub(super) fn field(
        self,
        name: &str,
        value: &Value,
    ) -> Result<Vec<(String, String)>, &'static str> {
        self.check(value)?;
        match self.pairs(name, value) {
            pairs if !pairs.is_empty() => Ok(pairs),
            _ if self.explode => Err(EMPTY),
            _ => Ok(self.pairs(name, &Value::Null)),
        }
    }

    /// For the fields of a multipart body, which travel as they are.
    pub(super) fn unescaped(self) -> Self {
        Self { escaping: Escaping::None, ..self }
    }

    /// The value as the names and values of a query, a form or cookies.
    pub(super) fn pairs(self, name: &str, value: &Value) -> Vec<(String, String)> {
        if let Some(digits) = kept_number(value) {
            return vec![(self.escape(name), self.escape(digits))];
        }
        let pair = |name: &str, value: &Value| (self.escape(name), self.escape(&self.item(value)));
        let is_empty = value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(serde_json::Map::is_empty);
        match (self.style, value) {
            (Style::DeepObject, _) if is_empty => vec![pair(name, &Value::Null)],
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
            Style::Json => self.escape(&exact_json(value)),
            Style::Separated(",") | Style::DeepObject => pieces.join(","),
            Style::Separated(separator) => pieces.join(&self.escape(separator)),
            Style::Label => format!(".{}", pieces.join(if self.explode { "." } else { "," })),
            Style::Matrix if value == "" => format!(";{name}"),
            Style::Matrix if !self.explode => format!(";{name}={}", pieces.join(",")),
            Style::Matrix if type_of(value) == "object" => format!(";{}", pieces.join(";")),
            Style::Matrix => format!(";{name}={}", pieces.join(&format!(";{name}="))),
        }
    }

    fn pieces(self, value: &Value) -> Vec<String> {
        let escaped = |value: &Value| self.escape(&self.item(value));
        match value {
            Value::Array(items) => items.iter().map(escaped).collect(),
            Value::Object(fields) if kept_number(value).is_none() => {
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

    fn item(self, value: &Value) -> Cow<'_, str> {
        match (value, self.inner_separator) {
            (Value::Array(items), Some(separator)) => {
                items.iter().map(text).collect::<Vec<_>>().join(separator).into()
            }
            _ => text(value),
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

fn separator_of(style: &str) -> Option<&'static str> {
    match style {
        "simple" | "form" | "csv" | "multi" => Some(","),
        "spaceDelimited" | "ssv" => Some(" "),
        "pipeDelimited" | "pipes" => Some("|"),
        "tsv" => Some("\t"),
        _ => None,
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
        other => exact_json(other).into(),
    }
}
