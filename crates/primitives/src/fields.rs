//! Reads a request's fields, and says in plain words which one is wrong and what it needs.
//!
//! Serde hands over a fault only as text. Its forms are fixed by `serde::de::Error`'s methods.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::InvalidField;

/// Stands for the path of a fault that is in no single field.
const WHOLE: &str = "body";
const TAG: &str = "type";

/// A fault names its field by the whole path, and never quotes the value, which may be a secret.
pub fn read_fields<'de, T: Deserialize<'de>>(
    source: impl Deserializer<'de, Error = serde_json::Error>,
) -> Result<T, InvalidField> {
    serde_path_to_error::deserialize(source)
        .map_err(|error| field_fault(&error.path().to_string(), error.inner()))
}

/// Words a fault that serde met at `path`.
pub fn field_fault(path: &str, fault: &serde_json::Error) -> InvalidField {
    let position = format!(" at line {} column {}", fault.line(), fault.column());
    let said = fault.to_string();
    explain(path.trim_start_matches('.'), said.strip_suffix(&position).unwrap_or(&said))
}

/// Reads an object whose `type` decides its other fields. Serde's own way to do that loses the
/// path of a fault inside the object.
pub fn read_by_type<'de, D: Deserializer<'de>, Type: DeserializeOwned, T>(
    source: D,
    read: impl FnOnce(Type, Value) -> Result<T, InvalidField>,
) -> Result<T, D::Error> {
    let mut fields = Map::deserialize(source)?;
    // No type is called "", so leaving it out is answered with the choices.
    let tag = fields.shift_remove(TAG).filter(Value::is_string).unwrap_or_else(|| "".into());
    let tag = read_fields(tag).map_err(|fault| InvalidField::new(TAG, fault.message));
    tag.and_then(|tag| read(tag, fields.into())).map_err(serde::de::Error::custom)
}

fn explain(path: &str, said: &str) -> InvalidField {
    let named = |start| said.strip_prefix(start).and_then(|rest: &str| rest.strip_suffix('`'));
    let inside = |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
    if let Some(name) = named("missing field `") {
        return InvalidField::new(inside(name), "is required");
    }
    if let Some(name) = named("duplicate field `") {
        return InvalidField::new(inside(name), "give it once");
    }
    // An `InvalidField` of an object that was read apart.
    if let Some((name, need)) = said.strip_prefix('`').and_then(|rest| rest.split_once("`: ")) {
        return InvalidField::new(inside(name), need);
    }
    InvalidField::new(if path.is_empty() { WHOLE } else { path }, need(said))
}

fn need(said: &str) -> String {
    let expected = said.rsplit_once(", expected ").map(|(_, expected)| expected);
    let is = |start| said.starts_with(start);
    match expected {
        Some(names) if is("unknown field ") => {
            format!("there is no such field. Leave it out, or use {names}")
        }
        None if is("unknown field ") => "there is no such field. Leave it out".to_owned(),
        Some(choices) if is("unknown variant ") => format!("use {choices}"),
        Some(kind) if is("invalid ") => format!("use {}", plain_kind(kind)),
        _ if is("data did not match") => "use a form that /openapi.json gives for it".to_owned(),
        // The rest are our own types' words.
        _ => said.to_owned(),
    }
}

fn plain_kind(kind: &str) -> String {
    let whole_number = |most: u64| {
        format!("a whole number from {} to {most}", u8::from(kind.starts_with("a nonzero")))
    };
    let plain = match kind.strip_prefix("a nonzero ").unwrap_or(kind) {
        "u8" => return whole_number(u8::MAX.into()),
        "u16" => return whole_number(u16::MAX.into()),
        "u32" => return whole_number(u32::MAX.into()),
        "u64" | "usize" => return whole_number(u64::MAX),
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a string" => "text",
        "a sequence" => "a list",
        "a map" => "an object",
        "string or map" | "unit" | "map with a single key" => {
            "the name of one of its choices, which /openapi.json lists"
        }
        _ if kind.starts_with("struct ") || kind.starts_with("internally tagged ") => "an object",
        _ => "a form that /openapi.json gives for it",
    };
    plain.to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only its faults are read")]
    struct Order {
        count: u8,
        #[serde(default)]
        parts: Vec<Order>,
    }

    #[test]
    fn a_fault_has_its_whole_path_and_none_of_the_value() {
        for (part, expected) in [
            (json!({}), "`parts[0].count`: is required"),
            (
                json!({"count": "a, expected b"}),
                "`parts[0].count`: use a whole number from 0 to 255",
            ),
            (json!({"count": 1, "parts": 1}), "`parts[0].parts`: use a list"),
            (json!([]), "`parts[0]`: use an object"),
            (
                json!({"size": 1}),
                "`parts[0].size`: there is no such field. Leave it out, or use `count` or `parts`",
            ),
        ] {
            let order = json!({"count": 1, "parts": [part]});
            let text = order.to_string();
            let from_text = read_fields::<Order>(&mut serde_json::Deserializer::from_str(&text));
            assert_eq!(from_text.unwrap_err().to_string(), expected);
            assert_eq!(read_fields::<Order>(order).unwrap_err().to_string(), expected);
        }
    }
}
