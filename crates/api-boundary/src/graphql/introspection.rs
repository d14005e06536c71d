//! What is answered without GitHub. `gh` asks only for the fields that `__type` lists, so the
//! answer comes from our schema.

use serde_json::{Value, json};

use super::{
    Field,
    schema::{FieldDefinition, Kind, Type},
};

/// The value of a root field that is ours to answer.
pub(super) fn root_value(field: &Field, viewer: &str) -> Option<Value> {
    match field.name.as_str() {
        "viewer" => Some(json!({"__typename": "User", "login": viewer, "name": null})),
        "__type" => {
            let name = field.arguments.get("name").and_then(Value::as_str);
            Some(name.and_then(Type::named).map_or(Value::Null, describe))
        }
        _ => None,
    }
}

pub(super) fn empty_value(field: &FieldDefinition) -> Value {
    if !field.is_connection() {
        return Value::Null;
    }
    let page = json!({"hasNextPage": false, "hasPreviousPage": false, "startCursor": null, "endCursor": null});
    json!({"__typename": field.type_name, "totalCount": 0, "nodes": [], "edges": [], "pageInfo": page})
}

fn describe(described: &Type) -> Value {
    fn named<'a>(names: impl Iterator<Item = &'a String>) -> Value {
        names.map(|name| json!({"name": name})).collect()
    }
    let mut value =
        json!({"name": described.name, "fields": null, "enumValues": null, "inputFields": null});
    match &described.kind {
        Kind::Enum(choices) => value["enumValues"] = named(choices.iter()),
        Kind::Input(inputs) => value["inputFields"] = named(inputs.iter().map(|input| &input.name)),
        Kind::Object | Kind::Abstract(_) => {
            value["fields"] = named(described.fields.iter().map(|field| &field.name));
        }
    }
    value
}
