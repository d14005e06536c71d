//! Checks a field's arguments against the schema while writing them as literals, so that nothing
//! is written that was not checked.

use novo_tools::ToolError;
use serde_json::{Map, Value};

use super::schema::{FieldDefinition, Input, Kind, Type};
use crate::{invalid, quoted};

/// Longer than any cursor, ref or search.
const MAX_STRING_BYTES: usize = 2048;

/// The arguments with their brackets, or nothing if none has a value.
pub(super) fn print(
    field: &FieldDefinition,
    given: &Map<String, Value>,
) -> Result<String, ToolError> {
    let printed = entries(&field.name, &field.arguments, given)?;
    Ok(if printed.is_empty() { printed } else { format!("({printed})") })
}

fn entries(owner: &str, known: &[Input], given: &Map<String, Value>) -> Result<String, ToolError> {
    if let Some(name) = given.keys().find(|name| known.iter().all(|input| input.name != **name)) {
        let known: Vec<_> = known.iter().map(|input| input.name.as_str()).collect();
        return Err(invalid(format_args!(
            "the gateway does not take {} on `{owner}`. It takes: {}",
            quoted(name),
            if known.is_empty() { "nothing".into() } else { known.join(", ") }
        )));
    }
    let mut printed = Vec::new();
    for input in known {
        let literal = match given.get(&input.name) {
            None | Some(Value::Null) if input.is_required => {
                return Err(invalid(format_args!("`{owner}` needs `{}`", input.name)));
            }
            None | Some(Value::Null) => continue,
            Some(Value::Array(items)) if input.is_list => {
                let items: Result<Vec<_>, _> =
                    items.iter().map(|item| literal(input, item)).collect();
                format!("[{}]", items?.join(","))
            }
            Some(single) if input.is_list => format!("[{}]", literal(input, single)?),
            Some(value) => literal(input, value)?,
        };
        printed.push(format!("{}:{literal}", input.name));
    }
    Ok(printed.join(","))
}

fn literal(input: &Input, value: &Value) -> Result<String, ToolError> {
    let wrong = |expected: &str| invalid(format_args!("`{}` must be {expected}", input.name));
    let kind = Type::named(&input.type_name).map(|named| &named.kind);
    match (input.type_name.as_str(), kind, value) {
        (_, Some(Kind::Enum(choices)), _) => {
            let chosen = choices.iter().find(|choice| value == *choice);
            chosen.cloned().ok_or_else(|| wrong(&format!("one of {}", choices.join(", "))))
        }
        (name, Some(Kind::Input(known)), Value::Object(given)) => {
            Ok(format!("{{{}}}", entries(name, known, given)?))
        }
        ("String" | "ID", _, Value::String(text)) if text.len() > MAX_STRING_BYTES => {
            Err(wrong(&format!("at most {MAX_STRING_BYTES} bytes long")))
        }
        // GraphQL reads JSON's strings, with all their escapes.
        ("String" | "ID", _, Value::String(_)) | ("Boolean", _, Value::Bool(_)) => {
            Ok(value.to_string())
        }
        ("Int", _, _) if value.as_i64().is_some_and(|number| i32::try_from(number).is_ok()) => {
            Ok(value.to_string())
        }
        (name, ..) => Err(wrong(&format!("of the type {name}"))),
    }
}
