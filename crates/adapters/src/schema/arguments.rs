//! The arguments of an imported tool: their names, their schema, and reading what a model sent.

use std::{borrow::Cow, collections::HashSet, sync::LazyLock};

use novo_primitives::{MAX_JSON_VALUES, keep_numbers, kept_number, parse_json};
use novo_tools::{InputSchema, RETRY_OF, ToolError, visible};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    fit::{accepts, narrowed, type_of},
    list,
};
use crate::tools::naming::sanitized;

/// Leaves room for a suffix under the 64 characters that model providers accept.
const MAX_NAME_BYTES: usize = 48;
const MAX_QUOTED_NAME_BYTES: usize = 64;

/// One argument of one type, so that imported tools read values as built-in tools do.
#[derive(Deserialize, JsonSchema)]
struct Single<T> {
    value: T,
}

static READERS: LazyLock<[(&str, InputSchema); 6]> = LazyLock::new(|| {
    [
        ("integer", InputSchema::of::<Single<i64>>()),
        ("number", InputSchema::of::<Single<f64>>()),
        ("boolean", InputSchema::of::<Single<bool>>()),
        ("object", InputSchema::of::<Single<Map<String, Value>>>()),
        ("array", InputSchema::of::<Single<Vec<Value>>>()),
        ("string", InputSchema::of::<Single<String>>()),
    ]
});

/// Gives each of a tool's arguments a distinct name that model providers accept. Each comes with
/// a word to tell it from its namesakes. A name that needs no change is kept by its first user.
pub(crate) fn safe_names(arguments: &[(&str, &str)]) -> Vec<String> {
    let mut taken = HashSet::from([RETRY_OF.to_owned()]);
    let kept: Vec<bool> =
        arguments.iter().map(|&(name, _)| is_safe(name) && taken.insert(name.to_owned())).collect();
    let mut serial = 1;
    let named = arguments.iter().zip(kept).map(|(&(name, place), is_kept)| {
        if is_kept {
            return name.to_owned();
        }
        let mut stem = sanitized(name);
        stem.truncate(MAX_NAME_BYTES);
        let mut name = stem.clone();
        if name.is_empty() || taken.contains(&name) {
            name = format!("{stem}_{place}");
        }
        while !taken.insert(name.clone()) {
            serial += 1;
            name = format!("{stem}_{serial}");
        }
        name
    });
    named.collect()
}

fn is_safe(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

/// The root that every model provider accepts: an object with `properties`, and no union.
pub(crate) fn root(properties: Map<String, Value>, required: Vec<String>) -> Map<String, Value> {
    let mut root = Map::new();
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    if !required.is_empty() {
        root.insert("required".into(), required.into());
    }
    root
}

/// Every property that an expanded schema or one of its choices declares.
pub(crate) fn all_properties(schema: &Value) -> Map<String, Value> {
    let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
    for (name, property) in list(&schema["anyOf"]).iter().flat_map(all_properties) {
        match properties.get_mut(&name) {
            Some(known) if *known != property => *known = either(known.take(), property),
            Some(_) => {}
            None => drop(properties.insert(name, property)),
        }
    }
    properties
}

/// One flat choice, since a union of many variants would otherwise nest once for each.
fn either(first: Value, second: Value) -> Value {
    let mut choices = Vec::new();
    for schema in [first, second] {
        let is_choice = schema["anyOf"].is_array() && schema.as_object().map(Map::len) == Some(1);
        let own = if is_choice { list(&schema["anyOf"]).to_vec() } else { vec![schema] };
        for choice in own {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
    }
    json!({"anyOf": choices})
}

/// Whose arguments are read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    ToolServer,
    Api,
}

/// Brings `input` into its normal form, or names the argument that is wrong. What the schema
/// leaves open passes untouched: the server has the last word.
pub(crate) fn normalize(
    schema: &Map<String, Value>,
    input: &mut Map<String, Value>,
) -> Result<(), ToolError> {
    Receiver::ToolServer.normalize(schema, input)
}

/// The same for an API. Nothing inside an argument is dropped.
pub(crate) fn normalize_for_api(
    schema: &Map<String, Value>,
    input: &mut Map<String, Value>,
) -> Result<(), ToolError> {
    Receiver::Api.normalize(schema, input)
}

impl Receiver {
    fn normalize(
        self,
        schema: &Map<String, Value>,
        input: &mut Map<String, Value>,
    ) -> Result<(), ToolError> {
        let required = schema.get("required").map_or(&[][..], list);
        self.normalize_object(schema, input, "")?;
        match required.iter().filter_map(Value::as_str).find(|&name| !input.contains_key(name)) {
            Some(name) => Err(ToolError::invalid_input(name, "is required")),
            None => Ok(()),
        }
    }

    fn normalize_object(
        self,
        schema: &Map<String, Value>,
        object: &mut Map<String, Value>,
        parent: &str,
    ) -> Result<(), ToolError> {
        let no_properties = Map::new();
        let declared = schema.get("properties").and_then(Value::as_object);
        let properties = declared.unwrap_or(&no_properties);
        // Models fill unused arguments with null or "". In a body, either may mean "clear it".
        if self == Self::ToolServer || parent.is_empty() {
            object.retain(|name, value| match (properties.get(name), value) {
                (Some(property), Value::Null) => accepts(property, "null"),
                (Some(property), Value::String(text)) if text.is_empty() => {
                    accepts(property, "string")
                }
                _ => true,
            });
        } else {
            refuse_nulls(properties, object, parent)?;
        }
        for (name, value) in object {
            let field = format!("{parent}{}", visible(name, MAX_QUOTED_NAME_BYTES));
            match (properties.get(name), schema.get("additionalProperties")) {
                (Some(property), _) => self.normalize_value(property, value, &field)?,
                (None, Some(Value::Bool(false))) if declared.is_some() => {
                    refuse_unknown(field, parent, properties)?;
                }
                (None, Some(more)) if self == Self::Api && !value.is_null() => {
                    self.normalize_value(more, value, &field)?;
                }
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn normalize_value(
        self,
        schema: &Value,
        value: &mut Value,
        field: &str,
    ) -> Result<(), ToolError> {
        if !accepts(schema, type_of(value)) {
            *value = converted(schema, value, field)?;
        }
        if kept_number(value).is_some() {
            return Ok(());
        }
        let schema = if self == Self::Api { narrowed(schema, value) } else { schema };
        match (value, schema) {
            (Value::Object(object), Value::Object(schema)) if !schema.contains_key("anyOf") => {
                self.normalize_object(schema, object, &format!("{field}."))
            }
            (Value::Array(items), _) => {
                items.iter_mut().enumerate().try_for_each(|(index, item)| {
                    self.normalize_value(&schema["items"], item, &format!("{field}[{index}]"))
                })
            }
            _ => Ok(()),
        }
    }
}

/// Names all of them, so that a model which filled its unused fields with null needs one more call.
fn refuse_nulls(
    properties: &Map<String, Value>,
    object: &Map<String, Value>,
    parent: &str,
) -> Result<(), ToolError> {
    let nulls = object.iter().filter(|&(name, value)| {
        value.is_null() && properties.get(name).is_some_and(|each| !accepts(each, "null"))
    });
    let mut fields =
        nulls.map(|(name, _)| format!("{parent}{}", visible(name, MAX_QUOTED_NAME_BYTES)));
    let Some(first) = fields.next() else { return Ok(()) };
    let others = fields.map(|field| format!(", nor can `{field}`")).collect::<Vec<_>>().concat();
    let fault = format!("cannot be null{others}. Leave out each field that you have no value for");
    Err(ToolError::invalid_input(&first, fault))
}

/// The value of an accepted type that `value` plainly stands for, such as 42 for `"42"`.
fn converted(schema: &Value, value: &Value, field: &str) -> Result<Value, ToolError> {
    if value.is_null() {
        return Err(ToolError::invalid_input(
            field,
            "cannot be null. Give a value, or leave it out",
        ));
    }
    if let Some(exact) = with_long_numbers(value).filter(|exact| accepts(schema, type_of(exact))) {
        return Ok(exact);
    }
    let readers = READERS.iter().filter(|(kind, _)| accepts(schema, kind));
    let input = Map::from_iter([("value".to_owned(), value.clone())]);
    let read =
        readers.clone().find_map(|(_, reader)| reader.read::<Single<Value>>(input.clone()).ok());
    // A kept number is no object, although it looks like one.
    let read = read.filter(|single| accepts(schema, type_of(&single.value)));
    read.map(|single| single.value).ok_or_else(|| {
        let kinds: Vec<_> = readers.map(|(kind, _)| *kind).collect();
        ToolError::invalid_input(field, format_args!("expected the type {}", kinds.join(" or ")))
    })
}

/// The other reading of a value that holds a long number: digits for a number, JSON for its text.
fn with_long_numbers(value: &Value) -> Option<Value> {
    if let Some(digits) = kept_number(value) {
        return Some(digits.into());
    }
    let Cow::Owned(json) = keep_numbers(value.as_str()?) else { return None };
    parse_json(json.as_bytes(), MAX_JSON_VALUES).ok()
}

/// Refuses `field` as a built-in tool would, with the name that was probably meant.
fn refuse_unknown(
    field: String,
    parent: &str,
    properties: &Map<String, Value>,
) -> Result<(), ToolError> {
    let names =
        properties.keys().map(|name| format!("{parent}{}", visible(name, MAX_QUOTED_NAME_BYTES)));
    let known = names.fold(InputSchema::of::<Map<String, Value>>(), |schema, name| {
        schema.with_argument(&name, None)
    });
    known.normalize(&mut Map::from_iter([(field, json!("given"))]))
}
