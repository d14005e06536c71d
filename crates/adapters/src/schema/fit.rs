//! How well a value fits an expanded schema, for choosing between alternatives.

use novo_primitives::kept_number;
use serde_json::Value;

use super::{has_type, list};

pub(crate) fn accepts(schema: &Value, kind: &str) -> bool {
    match (&schema["type"], list(&schema["anyOf"])) {
        (Value::Null, []) => true,
        (Value::Null, choices) => choices.iter().any(|choice| accepts(choice, kind)),
        (declared, _) => {
            has_type(declared, kind) || (kind == "integer" && has_type(declared, "number"))
        }
    }
}

pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => match kept_number(value) {
            Some(digits) if digits.contains(['.', 'e', 'E']) => "number",
            Some(_) => "integer",
            None => "object",
        },
    }
}

/// The one choice of `schema` that takes a value of this type, or else `schema` itself.
pub(crate) fn narrowed<'a>(schema: &'a Value, value: &Value) -> &'a Value {
    let is_only_a_choice = schema["properties"].is_null() && schema["items"].is_null();
    let mut choices = list(&schema["anyOf"]).iter().filter(|each| accepts(each, type_of(value)));
    match (choices.next(), choices.next()) {
        (Some(only), None) if is_only_a_choice => narrowed(only, value),
        _ => schema,
    }
}

/// The schema of an object's field.
fn field_of<'a>(schema: &'a Value, name: &str) -> &'a Value {
    schema["properties"].get(name).unwrap_or(&schema["additionalProperties"])
}

/// How many parts of `value` are at odds with `schema`, or unknown to it.
pub(crate) fn misfits(schema: &Value, value: &Value) -> usize {
    /// Outweighs any number of unknown fields.
    const WRONG_TYPE: usize = 1 << 20;
    if !accepts(schema, type_of(value)) {
        return WRONG_TYPE;
    }
    let choices = list(&schema["anyOf"]);
    let is_unlisted = schema.get("const").is_some_and(|only| only != value)
        || schema["enum"].as_array().is_some_and(|listed| !listed.contains(value));
    let inside = match value {
        Value::Array(items) => items.iter().map(|item| misfits(&schema["items"], item)).sum(),
        Value::Object(fields) if kept_number(value).is_none() => {
            let required = list(&schema["required"]).iter().filter_map(Value::as_str);
            let given = fields.iter().map(|(name, field)| match field_of(schema, name) {
                Value::Null => usize::from(schema["properties"].is_object() && choices.is_empty()),
                Value::Bool(_) => WRONG_TYPE,
                declared => misfits(declared, field),
            });
            required.filter(|&name| !fields.contains_key(name)).count() + given.sum::<usize>()
        }
        _ => 0,
    };
    let best_choice = choices.iter().map(|choice| misfits(choice, value)).min();
    usize::from(is_unlisted) + inside + best_choice.unwrap_or_default()
}
