//! The API's OpenAPI 3.1 description, derived from the handlers' types.

mod operation;
mod schemas;

use std::sync::LazyLock;

use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use novo_runtime::Gateway;
use serde_json::{Map, json};

pub(crate) use self::operation::{Describe, Operation};
use self::{operation::REFUSALS, schemas::Schemas};
use crate::{error::ErrorReply, routes::Entry};

const SECURITY_SCHEME: &str = "bearer";

/// The description that is served at `/openapi.json`.
fn api_description() -> &'static str {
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
    let mut schemas = Schemas::new();
    let mut paths = json!({});
    for entry in entries {
        paths[&entry.path][entry.method.as_str().to_lowercase()] =
            Operation::of(entry, &mut schemas);
    }
    let error =
        json!({"application/json": {"schema": schemas.outputs.subschema_for::<ErrorReply>()}});
    let refusals: Map<_, _> = REFUSALS
        .iter()
        .map(|each| (each.name.into(), json!({"description": each.meaning, "content": error})))
        .collect();
    let bearer = json!({
        "type": "http",
        "scheme": "bearer",
        "description": "An `admin`, `approver` or `agent` key, or a `run` token.",
    });
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Novo gateway",
            "version": env!("CARGO_PKG_VERSION"),
            "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
        },
        // Relative to this document, so it holds behind a proxy and under a prefix.
        "servers": [{"url": "."}],
        "paths": paths,
        "components": {"securitySchemes": {SECURITY_SCHEME: bearer}, "responses": refusals},
    });
    schemas.add_to(&mut document);
    format!("{document:#}\n")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::*;

    fn schemas() -> Map<String, Value> {
        let document: Value = serde_json::from_str(api_description()).unwrap();
        document["components"]["schemas"].as_object().unwrap().clone()
    }

    /// A resource without `ObjectTag` keeps serde's name, and two types of one name get numbers.
    #[test]
    fn every_schema_has_a_type_name_of_its_own() {
        for name in schemas().keys() {
            let is_type_name = name.starts_with(char::is_uppercase)
                && name.chars().all(|each| each.is_ascii_alphabetic());
            assert!(is_type_name, "give `{name}` a `#[schemars(rename)]`; see `ObjectTag`");
        }
    }

    #[test]
    fn every_reference_leads_somewhere() {
        let document: Value = serde_json::from_str(api_description()).unwrap();
        for rest in api_description().split("\"$ref\": \"#").skip(1) {
            let pointer = rest.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
    }

    /// The SDK's methods are named after them.
    #[test]
    fn operation_ids_are_unique_and_name_a_group() {
        let mut seen = BTreeSet::new();
        for Entry { id, .. } in crate::rest::routes().entries {
            assert!(id.split('.').count() == 2 && seen.insert(id.clone()), "{id}");
        }
    }

    #[test]
    fn a_type_gets_a_second_schema_only_if_it_looks_different_going_in() {
        let schemas = schemas();
        assert!(schemas.contains_key("Role") && !schemas.contains_key("RoleInput"));
        assert_eq!(schemas["GithubCapabilityInput"]["required"], json!(["connectionId"]));
        assert_ne!(schemas["GithubCapability"]["required"], json!(["connectionId"]));
    }
}
