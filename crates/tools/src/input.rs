//! Reading a tool's input as models really send it.

mod schema;

use crate::ToolError;
use novo_primitives::{MAX_JSON_VALUES, count_json_values};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Map, Value};

pub use schema::InputSchema;

/// The largest whole number that a JSON number with a fraction part holds exactly.
const MAX_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;
const MAX_QUOTED_NAME_BYTES: usize = 64;

/// Names from other GitHub tool servers, which look nothing like ours.
const FAMILIAR_NAMES: &[(&str, &str)] = &[
    ("comment", "body"),
    ("head", "branch"),
    ("issue", "number"),
    ("owner", "repository"),
    ("page", "cursor"),
    ("per_page", "limit"),
    ("perPage", "limit"),
    ("q", "query"),
    ("text", "body"),
];

impl InputSchema {
    /// Brings `input` into its normal form, or names the argument that is wrong.
    pub fn normalize(&self, input: &mut Map<String, Value>) -> Result<(), ToolError> {
        normalize_object(self.as_map(), input, "", &mut Unparsed(MAX_JSON_VALUES))
    }

    pub fn read<T: DeserializeOwned>(&self, mut input: Map<String, Value>) -> Result<T, ToolError> {
        self.normalize(&mut input)?;
        deserialize(&input)
    }
}

pub fn deserialize<'de, T: Deserialize<'de>>(
    input: impl Deserializer<'de>,
) -> Result<T, ToolError> {
    serde_path_to_error::deserialize(input)
        .map_err(|error| ToolError::invalid_input(&error.path().to_string(), error.inner()))
}

/// How many more values may come out of strings. The count of a request's values has not seen them.
struct Unparsed(usize);

impl Unparsed {
    fn take(&mut self, json: &str, field: &str) -> Result<(), ToolError> {
        let values = count_json_values(json.as_bytes(), self.0).ok();
        let left = values.and_then(|values| self.0.checked_sub(values));
        self.0 = left.ok_or_else(|| {
            ToolError::invalid_input(field, "this text holds too much JSON. Send fewer values")
        })?;
        Ok(())
    }
}

fn normalize_object(
    schema: &Map<String, Value>,
    object: &mut Map<String, Value>,
    parent: &str,
    unparsed: &mut Unparsed,
) -> Result<(), ToolError> {
    let Some(properties) = schema.get("properties").and_then(Value::as_object) else {
        return Ok(());
    };
    let required = schema.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let is_required = |name: &str| required.iter().any(|each| each == name);
    // Models fill unused arguments with null or "". An empty `content` is an empty file, though.
    object.retain(|name, value| {
        !value.is_null() && (*value != "" || is_required(name) || name == "content")
    });
    for (name, value) in object.iter_mut() {
        let field = format!("{parent}{}", crate::visible(name, MAX_QUOTED_NAME_BYTES));
        let property = properties.get(name).ok_or_else(|| unknown(&field, name, properties))?;
        normalize_value(property, value, &field, unparsed)?;
    }
    match required.iter().filter_map(Value::as_str).find(|&name| !object.contains_key(name)) {
        Some(name) => Err(ToolError::invalid_input(&format!("{parent}{name}"), "is required")),
        None => Ok(()),
    }
}

fn normalize_value(
    schema: &Value,
    value: &mut Value,
    field: &str,
    unparsed: &mut Unparsed,
) -> Result<(), ToolError> {
    let Some(kind) = schema["type"].as_str() else { return Ok(()) };
    if let ("array" | "number" | "object", Value::String(text)) = (kind, &*value) {
        unparsed.take(text, field)?;
    }
    if let Some(converted) = convert(kind, value) {
        *value = converted;
    }
    let expected = |what: &str| ToolError::invalid_input(field, format_args!("expected {what}"));
    match (kind, value) {
        ("string", Value::String(text)) => {
            let Some(choices) = schema["enum"].as_array() else { return Ok(()) };
            let choices: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
            let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
            let choice =
                choice.ok_or_else(|| expected(&format!("one of {}", choices.join(", "))))?;
            (*choice).clone_into(text);
            Ok(())
        }
        ("array", Value::Array(items)) => {
            items.iter_mut().enumerate().try_for_each(|(index, item)| {
                normalize_value(&schema["items"], item, &format!("{field}[{index}]"), unparsed)
            })
        }
        ("object", Value::Object(object)) => match schema.as_object() {
            Some(schema) => normalize_object(schema, object, &format!("{field}."), unparsed),
            None => Ok(()),
        },
        ("integer", Value::Number(number)) if !number.is_f64() => Ok(()),
        ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => Ok(()),
        ("integer", _) => Err(expected("a whole number")),
        ("boolean", _) => Err(expected("true or false")),
        ("array" | "object", _) => Err(expected(&format!("an {kind}"))),
        _ => Err(expected(&format!("a {kind}"))),
    }
}

/// The value of type `kind` that `value` plainly stands for, if it came as another type.
fn convert(kind: &str, value: &Value) -> Option<Value> {
    match (kind, value) {
        ("integer", Value::Number(number)) if number.is_f64() => {
            let float =
                number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() <= MAX_EXACT_FLOAT)?;
            format!("{float:.0}").parse::<i64>().ok().map(Value::from)
        }
        ("integer", Value::String(text)) => {
            let number = serde_json::from_str(text.trim().trim_start_matches('#'))
                .map(Value::Number)
                .ok()?;
            Some(convert(kind, &number).unwrap_or(number))
        }
        ("boolean", Value::String(text)) => {
            text.trim().to_ascii_lowercase().parse().ok().map(Value::Bool)
        }
        ("number" | "object", Value::String(text)) => serde_json::from_str(text).ok(),
        ("array", Value::String(text)) => {
            Some(Value::Array(serde_json::from_str(text).unwrap_or_else(|_| vec![value.clone()])))
        }
        // A fraction is left out: `1.10` has already lost a digit.
        ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
        _ => None,
    }
}

fn unknown(field: &str, name: &str, properties: &Map<String, Value>) -> ToolError {
    let names: Vec<_> = properties.keys().map(String::as_str).collect();
    let hint = likely_meant(name, &names).map(|meant| format!(" Did you mean `{meant}`?"));
    let message =
        format!("no such argument.{} Arguments: {}", hint.unwrap_or_default(), names.join(", "));
    ToolError::invalid_input(field, message)
}

pub fn likely_meant<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    const MIN_SIMILARITY: f64 = 0.8;
    if typed.len() > MAX_QUOTED_NAME_BYTES {
        return None;
    }
    let familiar = FAMILIAR_NAMES.iter().find(|(other, _)| *other == typed).map(|(_, ours)| *ours);
    let typed = familiar.unwrap_or(typed).to_ascii_lowercase().replace('_', "");
    let similarity = |name: &str| {
        let name = name.to_ascii_lowercase();
        strsim::jaro_winkler(&typed, &name).max(if typed.contains(&name) {
            MIN_SIMILARITY
        } else {
            0.0
        })
    };
    let best = names.iter().copied().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    best.filter(|name| similarity(name) >= MIN_SIMILARITY)
}

#[cfg(test)]
mod tests;
