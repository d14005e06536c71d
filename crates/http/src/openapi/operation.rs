//! What each argument and result of a handler adds to its operation.

use axum::{Json, extract::State, http::HeaderMap};
use novo_primitives::{PageRequest, RunId};
use novo_runtime::Gateway;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::{SECURITY_SCHEME, Schemas};
use crate::{
    ApiError,
    extract::{
        AsAdmin, AsAgent, AsApprover, AsTokenKeeper, Body, Caller, Id, Listing, OfRun, Query,
    },
    idempotency,
    reply::Created,
    routes::Entry,
};

/// An answer whose body is an error.
pub(super) struct Refusal {
    status: &'static str,
    pub(super) name: &'static str,
    pub(super) meaning: &'static str,
}

const INVALID: Refusal = Refusal {
    status: "400",
    name: "InvalidRequest",
    meaning: "A field is unknown, malformed or against a rule. `details.field` names it.",
};
const UNAUTHENTICATED: Refusal = Refusal {
    status: "401",
    name: "Unauthenticated",
    meaning: "The key or token is missing, unknown, revoked or expired.",
};
const FORBIDDEN: Refusal =
    Refusal { status: "403", name: "Forbidden", meaning: "This credential may not do that." };
const NOT_FOUND: Refusal = Refusal {
    status: "404",
    name: "NotFound",
    meaning: "The organization has nothing of that id.",
};
const OTHER: Refusal = Refusal {
    status: "default",
    name: "Refused",
    meaning: "A conflict, a limit, or a failure of the database or GitHub. `code` says which.",
};
pub(super) const REFUSALS: [Refusal; 5] = [INVALID, UNAUTHENTICATED, FORBIDDEN, NOT_FOUND, OTHER];

/// One operation while its handler's types describe it.
pub(crate) struct Operation<'a> {
    fields: Value,
    parameters: Vec<Value>,
    schemas: &'a mut Schemas,
}

/// A handler's argument or result.
pub(crate) trait Describe {
    fn describe(_operation: &mut Operation<'_>) {}
}

impl Operation<'_> {
    pub(super) fn of(entry: &Entry, schemas: &mut Schemas) -> Value {
        let Entry { path, id, summary, describe, .. } = entry;
        let group = id.split('.').next();
        let fields =
            json!({"operationId": id, "summary": summary, "tags": [group], "security": []});
        let mut operation = Operation { fields, parameters: Vec::new(), schemas };
        for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
            operation.parameter("path", name, &json!({"type": "string"}));
            operation.refuses(&NOT_FOUND);
        }
        if idempotency::is_taken_by(id) {
            let description = "For a day, the same request with the same key creates nothing more.";
            let schema = json!({"description": description, "type": "string", "minLength": 1, "maxLength": 255});
            operation.parameter("header", idempotency::HEADER, &schema);
        }
        describe(&mut operation);
        let Operation { mut fields, parameters, .. } = operation;
        if !parameters.is_empty() {
            fields["parameters"] = parameters.into();
        }
        fields["responses"].sort_all_objects();
        fields
    }

    pub(crate) fn responds<T: JsonSchema>(&mut self, status: &str, media_type: &str) {
        let response = &mut self.fields["responses"][status];
        response["description"] = json!("Done.");
        response["content"][media_type] =
            json!({"schema": self.schemas.outputs.subschema_for::<T>()});
    }

    pub(crate) fn parameter(&mut self, place: &str, name: &str, schema: &Value) {
        self.add_parameter(place, name, schema.clone(), place == "path");
    }

    fn add_parameter(&mut self, place: &str, name: &str, mut schema: Value, is_required: bool) {
        let mut parameter = json!({"in": place, "name": name, "required": is_required});
        if let Some(text) = schema.as_object_mut().and_then(|each| each.shift_remove("description"))
        {
            parameter["description"] = text;
        }
        if place == "query" && !is_required {
            // It counts as left out.
            parameter["allowEmptyValue"] = json!(true);
        }
        parameter["schema"] = without_null(schema);
        self.parameters.push(parameter);
    }

    fn path_parameter<T: JsonSchema>(&mut self, place: Place) {
        let mut in_path = self.parameters.iter_mut().filter(|parameter| parameter["in"] == "path");
        let parameter = match place {
            Place::First => in_path.next(),
            Place::Last => in_path.last(),
        };
        if let Some(parameter) = parameter {
            parameter["schema"] = self.schemas.inputs.subschema_for::<T>().into();
        }
    }

    fn query<T: JsonSchema>(&mut self) {
        let schema = T::json_schema(&mut self.schemas.inputs);
        let properties = schema.get("properties").and_then(Value::as_object);
        for (name, property) in properties.into_iter().flatten() {
            let is_required = required_fields(&schema).contains(&json!(name));
            self.add_parameter("query", name, property.clone(), is_required);
        }
        self.refuses(&INVALID);
    }

    /// Any one of the roles will do.
    fn needs(&mut self, roles: &[&str]) {
        self.fields["security"] =
            roles.iter().map(|role| json!({SECURITY_SCHEME: [role]})).collect();
        self.refuses(&UNAUTHENTICATED);
        self.refuses(&FORBIDDEN);
    }

    fn refuses(&mut self, refusal: &Refusal) {
        self.fields["responses"][refusal.status] =
            json!({"$ref": format!("#/components/responses/{}", refusal.name)});
    }
}

#[derive(Clone, Copy)]
enum Place {
    First,
    Last,
}

fn required_fields(schema: &Schema) -> &[Value] {
    schema.get("required").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// A URL cannot say `null`: an `Option` there is a parameter that is left out.
fn without_null(mut schema: Value) -> Value {
    if let Some([some, none]) = schema["anyOf"].as_array().map(Vec::as_slice)
        && none["type"] == "null"
    {
        return some.clone();
    }
    if let Some([some, none]) = schema["type"].as_array().map(Vec::as_slice)
        && none == "null"
    {
        schema["type"] = some.clone();
    }
    schema
}

impl Describe for State<Gateway> {}
impl Describe for HeaderMap {}

impl<T: JsonSchema> Describe for Id<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.path_parameter::<T>(Place::Last);
    }
}

impl Describe for AsAdmin {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin"]);
    }
}

impl Describe for AsTokenKeeper {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin"]);
    }
}

impl Describe for AsApprover {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin", "approver"]);
    }
}

impl Describe for AsAgent {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["agent", "run"]);
    }
}

impl Describe for Caller {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin", "agent"]);
    }
}

impl Describe for OfRun {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin", "agent", "run"]);
        operation.path_parameter::<RunId>(Place::First);
    }
}

/// A body that is left out counts as `{}`, so it is required only if one of its fields is.
impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        let inputs = &mut operation.schemas.inputs;
        operation.fields["requestBody"] = json!({
            "required": !required_fields(&T::json_schema(inputs)).is_empty(),
            "content": {"application/json": {"schema": inputs.subschema_for::<T>()}},
        });
        operation.refuses(&INVALID);
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

impl<C, F: JsonSchema> Describe for Listing<C, F> {
    fn describe(operation: &mut Operation<'_>) {
        let limit = json!({
            "description": "How many items a page holds at most.",
            "type": "integer",
            "minimum": 1,
            "maximum": PageRequest::<C>::MAX_LIMIT,
        });
        let cursor =
            json!({"description": "The `nextCursor` of the page before.", "type": "string"});
        operation.parameter("query", "limit", &limit);
        operation.parameter("query", "cursor", &cursor);
        operation.query::<F>();
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.responds::<T>("200", "application/json");
    }
}

impl<T: JsonSchema> Describe for Created<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.responds::<T>("201", "application/json");
    }
}

impl<T: Describe> Describe for Result<T, ApiError> {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
        operation.refuses(&OTHER);
    }
}
