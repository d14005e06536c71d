use std::sync::Arc;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// Keywords that every model provider accepts. The Rust type enforces the rest.
const PLAIN_KEYWORDS: [&str; 6] =
    ["type", "description", "enum", "items", "properties", "required"];

/// The schema of a built-in tool's input: an object with properties, and no unions or references.
#[derive(Debug, Clone)]
pub struct InputSchema(Arc<Map<String, Value>>);

impl InputSchema {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
        make_plain(&mut schema);
        let Value::Object(mut schema) = schema else { unreachable!("an input is a struct") };
        schema.shift_remove("description");
        schema.entry("properties").or_insert_with(|| json!({}));
        Self(schema.into())
    }

    /// Adds an optional string argument that the gateway reads on the tool's behalf.
    pub fn with_argument(mut self, name: &str, description: Option<&str>) -> Self {
        let property = &mut Arc::make_mut(&mut self.0)["properties"][name];
        *property = json!({"type": "string"});
        if let Some(description) = description {
            property["description"] = description.into();
        }
        self
    }

    /// The same schema with `name` among its required arguments.
    pub fn requiring(mut self, name: &str) -> Self {
        let required = Arc::make_mut(&mut self.0).entry("required").or_insert_with(|| json!([]));
        if let Value::Array(required) = required {
            required.insert(0, name.into());
        }
        self
    }

    pub fn as_map(&self) -> &Arc<Map<String, Value>> {
        &self.0
    }
}

fn make_plain(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    schema.retain(|keyword, _| PLAIN_KEYWORDS.contains(&keyword.as_str()));
    // An `Option` is already optional, so its null is dropped.
    if let Some(Value::Array(types)) = schema.get("type") {
        schema["type"] = types.iter().find(|&kind| kind != "null").cloned().unwrap_or_default();
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(items) = schema.get_mut("items") {
        make_plain(items);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(make_plain);
    }
}
