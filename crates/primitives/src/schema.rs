//! What the API's description needs, and schemars cannot derive.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema, transform::Transform};
use serde_json::{Map, Value, json};

/// Describes a type that travels as a JSON string.
#[macro_export]
macro_rules! string_schema {
    ($type:ty, $schema:tt) => {
        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

/// Describes the `object` field that `#[serde(tag = "object")]` gives a struct, which schemars
/// overlooks: `#[schemars(rename = "Agent", transform = ObjectTag("agent"))]`.
#[derive(Debug, Clone, Copy)]
pub struct ObjectTag(pub &'static str);

impl Transform for ObjectTag {
    fn transform(&mut self, schema: &mut Schema) {
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.insert("object".into(), json!({"type": "string", "const": self.0}));
        }
        if let Some(Value::Array(required)) = schema.get_mut("required")
            && !required.contains(&json!("object"))
        {
            required.push(json!("object"));
        }
    }
}

/// A change to a `T`: any of its fields, where `null` restores the default of an optional one.
pub fn patch_schema<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let mut whole = T::json_schema(generator).to_value();
    let required: Vec<_> = whole["required"].as_array().cloned().unwrap_or_default();
    let fields = whole["properties"].as_object_mut().map(std::mem::take).unwrap_or_default();
    let properties: Map<_, _> = fields
        .into_iter()
        .map(|(name, field)| {
            let field = if required.contains(&json!(name)) { field } else { resettable(field) };
            (name, field)
        })
        .collect();
    json_schema!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn resettable(mut field: Value) -> Value {
    let Some(keywords) = field.as_object_mut() else { return field };
    // Only an `Option` has no default, or a null one, and its schema takes `null` already.
    if keywords.shift_remove("default").is_none_or(|default| default.is_null()) {
        return field;
    }
    let description = keywords.shift_remove("description");
    let mut nullable = json!({"anyOf": [field, {"type": "null"}]});
    if let Some(description) = description {
        nullable["description"] = description;
    }
    nullable
}
