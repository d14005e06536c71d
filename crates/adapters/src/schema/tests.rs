use proptest::{prelude::*, test_runner::RngSeed};

use super::{arguments::*, *};

fn expanded(document: &Value) -> Value {
    expand(document, &[(document, Binary::String)], BUDGET_BYTES).schemas.remove(0)
}

fn normal(schema: &Value, mut input: Value) -> Result<Value, String> {
    let outcome = normalize(schema.as_object().unwrap(), input.as_object_mut().unwrap());
    outcome.map(|()| input).map_err(|error| error.message)
}

#[test]
fn cycles_end_and_no_reference_is_left() {
    let schema = expanded(&json!({
        "properties": {
            "tree": {"$ref": "#/$defs/Node"},
            "a": {"$ref": "#/$defs/A"},
            "label": {"$ref": "#/$defs/Node/properties/name"},
            "lost": {"$ref": "other.json#/Lost"},
        },
        "$defs": {
            "Node": {"properties": {"name": {"type": "string"}, "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}},
            "A": {"properties": {"b": {"$ref": "#/$defs/B"}}},
            "B": {"properties": {"a": {"$ref": "#/$defs/A"}}},
        },
    }));
    assert!(!schema.to_string().contains("$ref"));
    let properties = &schema["properties"];
    assert_eq!(properties["label"], json!({"type": "string"}));
    assert_eq!(properties["lost"], json!({}));
    assert_eq!(properties["tree"]["properties"]["children"]["items"]["type"], "object");
    assert_eq!(properties["a"]["properties"]["b"]["properties"]["a"]["type"], "object");
}

#[test]
fn a_schema_that_doubles_at_each_level_keeps_its_top_levels() {
    let next = |level: usize| json!({"$ref": format!("#/$defs/{}", level + 1)});
    let levels = (0..60).map(|n| json!({"properties": {"left": next(n), "right": next(n)}}));
    let schema = expanded(&json!({"$ref": "#/$defs/0", "$defs": levels.collect::<Vec<_>>()}));
    assert!(schema.to_string().len() < BUDGET_BYTES);
    assert_eq!(schema["properties"]["left"]["properties"]["right"]["type"], "object");
}

#[test]
fn all_of_is_merged_and_read_only_fields_are_left_out() {
    let schema = expanded(&json!({"allOf": [
        {"properties": {"id": {"readOnly": true}, "a": {"type": "string"}}, "required": ["id", "a"], "additionalProperties": false},
        {"properties": {"b": {"type": "integer", "nullable": true}}, "required": ["b"]},
    ]}));
    let properties = json!({"a": {"type": "string"}, "b": {"type": ["integer", "null"]}});
    assert_eq!(schema, json!({"type": "object", "properties": properties, "required": ["a", "b"]}));
}

#[test]
fn a_long_enum_is_shown_unless_it_would_cost_depth() {
    let zones = json!({"enum": (0..400).map(|n| format!("Zone/{n}")).collect::<Vec<_>>()});
    assert_eq!(expanded(&zones), zones);
    let many: Map<_, _> = (0..9).map(|n| (n.to_string(), json!({"items": zones}))).collect();
    assert_eq!(expanded(&json!({"properties": many}))["properties"]["0"], json!({"items": {}}));
}

#[test]
fn a_parent_with_a_discriminator_shows_its_subtypes() {
    let schema = expanded(&json!({
        "properties": {"kind": {"type": "string"}},
        "discriminator": {"propertyName": "kind", "mapping": {"cat": "#/$defs/Cat"}},
        "$defs": {"Cat": {"allOf": [{"$ref": "#"}, {"properties": {"lives": {"type": "integer"}}}]}},
    }));
    let cat = &schema["anyOf"][0]["properties"];
    assert_eq!((&cat["kind"]["enum"], &cat["lives"]["type"]), (&json!(["cat"]), &json!("integer")));
}

#[test]
fn a_quoted_bound_is_read_and_a_malformed_keyword_is_left_out() {
    let schema = json!({"type": "integer", "minimum": "1", "maximum": "n/a", "enum": "a"});
    assert_eq!(expanded(&schema), json!({"type": "integer", "minimum": 1}));
}

#[test]
fn numbers_sent_as_text_get_one_normal_form() {
    let schema = json!({"properties": {"id": {"type": "integer"}}});
    for id in [json!(42), json!("42"), json!(42.0)] {
        assert_eq!(normal(&schema, json!({"id": id})), Ok(json!({"id": 42})));
    }
    assert_eq!(
        normal(&schema, json!({"id": "31000000007"})),
        Ok(json!({"id": 31_000_000_007_u64}))
    );
    for id in [json!("42x"), json!(4.5)] {
        assert_eq!(
            normal(&schema, json!({"id": id})),
            Err("`id`: expected the type integer".into())
        );
    }
}

#[test]
fn null_is_kept_only_where_it_is_declared() {
    let schema = json!({"properties": {"a": {"type": "string"}, "b": {"type": ["string", "null"]}, "c": {"type": "integer"}}});
    let input = json!({"a": null, "b": null, "c": "", "extra": null});
    assert_eq!(normal(&schema, input), Ok(json!({"b": null, "extra": null})));
}

#[test]
fn a_misspelt_argument_is_refused_with_the_right_name() {
    let schema =
        json!({"properties": {"petId": {}}, "required": ["petId"], "additionalProperties": false});
    assert!(normal(&schema, json!({"pet_id": 1})).unwrap_err().contains("Did you mean `petId`?"));
    assert_eq!(normal(&schema, json!({})), Err("`petId`: is required".into()));
}

fn any_schema() -> impl Strategy<Value = Value> {
    let pointer =
        prop::sample::select(vec!["#", "#/allOf/0", "#/properties/a", "#/items", "#/none"]);
    let leaf = prop_oneof![
        pointer.prop_map(|pointer| json!({"$ref": pointer})),
        Just(json!({"type": "string", "nullable": true})),
        Just(json!({"type": 7, "required": true, "properties": [], "enum": {}})),
        Just(json!(true)),
    ];
    leaf.prop_recursive(5, 40, 3, |inner| {
        (inner.clone(), inner, 0..4).prop_map(|(a, b, shape)| match shape {
            0 => json!({"allOf": [a, b]}),
            1 => json!({"oneOf": [a, b]}),
            2 => json!({"type": "array", "items": a}),
            _ => json!({"properties": {"a": a, "b": b}}),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_schema_expands_to_a_bounded_one_without_references(schema in any_schema()) {
        let text = expanded(&schema).to_string();
        prop_assert!(text.len() < 3 * BUDGET_BYTES && !text.contains("$ref") && !text.contains("allOf"));
    }

    #[test]
    fn argument_names_are_safe_and_distinct(names in prop::collection::vec("(a|_|\\[|é|query|2){0,4}", 0..12)) {
        let safe = safe_names(&names.iter().map(|name| (name.as_str(), "query")).collect::<Vec<_>>());
        prop_assert_eq!(safe.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
        prop_assert!(safe.iter().all(|name| !name.is_empty() && name.is_ascii() && !name.contains('[')));
    }
}
