//! What the fuzz target does with a description.

use serde_json::{Map, Value, json};

use super::Api;
use crate::secrets::Credential;

const BASE_URL: &str = "https://api.example/v1/";

/// Imports `document`, prepares requests from awkward inputs, and says how many it could. It
/// panics if one leaves its server, or the host of the base URL.
pub fn exercise_description(document: &str) -> usize {
    let connection = serde_json::from_value(json!({"name": "acme", "baseUrl": BASE_URL}));
    let connection = connection.expect("the connection is valid");
    let Ok(api) = Api::import(document, &connection, &Credential::default()) else {
        return 0;
    };
    let mut prepared = 0;
    for operation in api.operations.iter().flatten() {
        let schema = operation.input_schema(&api.definitions, crate::schema::BUDGET_BYTES).schemas;
        let arguments = schema["properties"].as_object().expect("an input schema has properties");
        for text in ["plain", "..", "%2e%2e/\\?#é"] {
            let example = |(name, schema): (&String, &Value)| {
                let value = match schema["type"].as_str() {
                    _ if schema["enum"].is_array() => schema["enum"][0].clone(),
                    Some("string") => json!(text),
                    Some("integer" | "number") => json!(1),
                    Some("boolean") => json!(true),
                    Some("array") => json!([1, 2]),
                    _ if schema.get("additionalProperties").is_some() => json!({}),
                    _ => json!({"text": text}),
                };
                (name.clone(), value)
            };
            let mut input: Map<_, _> = arguments.iter().map(example).collect();
            if let Ok(request) = operation.prepare(&schema, &mut input) {
                let (url, server) = (request.url, &operation.server);
                assert_eq!(url.host_str(), Some("api.example"), "{url}");
                assert!(url.path().starts_with(server.path().trim_end_matches('/')), "{url}");
                prepared += 1;
            }
        }
    }
    prepared
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_seed_of_the_fuzzer_yields_requests() {
        let seeds = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/openapi");
        for seed in std::fs::read_dir(seeds).unwrap().map(|seed| seed.unwrap().path()) {
            let document = std::fs::read_to_string(&seed).unwrap();
            assert!(super::exercise_description(&document) > 0, "{}", seed.display());
        }
    }
}
