//! The API's OpenAPI 3.1 description, derived from the handlers' types.

use std::sync::LazyLock;

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, header::CONTENT_TYPE},
    routing::get,
};
use novo_runtime::Gateway;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{
    ApiError,
    error::ErrorReply,
    extract::{AsAdmin, AsApprover, Body, Caller, Id, Listing, OfRun, Query},
    reply::Created,
    routes::Entry,
};

/// A type can look different going in and coming out, so inputs get schemas of their own.
const INPUT_PREFIX: &str = "Input";

/// One operation while its handler's types describe it.
pub(crate) struct Operation<'a> {
    fields: Value,
    inputs: &'a mut SchemaGenerator,
    outputs: &'a mut SchemaGenerator,
}

/// A handler's argument or result.
pub(crate) trait Describe {
    fn describe(_operation: &mut Operation<'_>) {}
}

impl Operation<'_> {
    pub(crate) fn responds<T: JsonSchema>(&mut self, status: &str, media_type: &str) {
        let response = &mut self.fields["responses"][status];
        response["description"] =
            json!(if status == "default" { "The request was refused" } else { "Done" });
        response["content"][media_type] = json!({"schema": self.outputs.subschema_for::<T>()});
    }

    pub(crate) fn parameter(&mut self, place: &str, name: &str, schema: &Value) {
        let parameter =
            json!({"in": place, "name": name, "required": place == "path", "schema": schema});
        if let Value::Array(parameters) = &mut self.fields["parameters"] {
            parameters.push(parameter);
        }
    }

    fn query<T: JsonSchema>(&mut self) {
        let schema = T::json_schema(self.inputs);
        for (name, property) in
            schema.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            self.parameter("query", name, property);
        }
    }

    fn needs(&mut self, roles: &[&str]) {
        self.fields["security"] = json!([{"bearer": []}]);
        self.fields["x-credentials"] = json!(roles);
    }
}

impl Describe for State<Gateway> {}
impl Describe for HeaderMap {}
impl<T> Describe for Id<T> {}

impl Describe for AsAdmin {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin"]);
    }
}

impl Describe for AsApprover {
    fn describe(operation: &mut Operation<'_>) {
        operation.needs(&["admin", "approver"]);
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
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.inputs.subschema_for::<T>();
        operation.fields["requestBody"] =
            json!({"content": {"application/json": {"schema": schema}}});
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

impl<C, F: JsonSchema> Describe for Listing<C, F> {
    fn describe(operation: &mut Operation<'_>) {
        operation.parameter(
            "query",
            "limit",
            &json!({"type": "integer", "minimum": 1, "maximum": 1000}),
        );
        operation.parameter("query", "cursor", &json!({"type": "string"}));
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
        operation.responds::<ErrorReply>("default", "application/json");
    }
}

/// The description that is served at `/openapi.json`.
pub fn api_description() -> &'static str {
    static DESCRIPTION: LazyLock<String> =
        LazyLock::new(|| describe(&crate::rest::routes().entries));
    &DESCRIPTION
}

pub(crate) fn router() -> Router<Gateway> {
    Router::new().route(
        "/openapi.json",
        get(async || ([(CONTENT_TYPE, "application/json")], api_description())),
    )
}

fn describe(entries: &[Entry]) -> String {
    let settings = |path: &'static str| {
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = path.into())
    };
    let mut inputs = settings("/inputs").for_deserialize().into_generator();
    let mut outputs = settings("/components/schemas").for_serialize().into_generator();
    let mut paths = json!({});
    for Entry { method, path, id, summary, describe } in entries {
        let fields = json!({"operationId": id, "summary": summary, "parameters": []});
        let mut operation = Operation { fields, inputs: &mut inputs, outputs: &mut outputs };
        for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
            operation.parameter("path", name, &json!({"type": "string"}));
        }
        describe(&mut operation);
        paths[path][method.as_str().to_lowercase()] = operation.fields;
    }
    let inputs = inputs
        .take_definitions(true)
        .into_iter()
        .map(|(name, schema)| (format!("{INPUT_PREFIX}{name}"), schema));
    let schemas: Map<_, _> = outputs.take_definitions(true).into_iter().chain(inputs).collect();
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Novo gateway", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}},
    });
    format!("{document:#}\n").replace("#/inputs/", &format!("#/components/schemas/{INPUT_PREFIX}"))
}
