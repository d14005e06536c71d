//! Descriptions that use every style, place and media type, with schemas drawn at random.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const STYLES: [(&str, &str); 9] = [
    ("path", "simple"),
    ("path", "label"),
    ("path", "matrix"),
    ("query", "form"),
    ("query", "spaceDelimited"),
    ("query", "pipeDelimited"),
    ("query", "deepObject"),
    ("header", "simple"),
    ("cookie", "form"),
];
const FORM: &str = "application/x-www-form-urlencoded";
const BODIES: usize = 16;

fn scalar(rng: &mut Rng) -> Value {
    let choices = [
        json!({"type": "string"}),
        json!({"type": "string", "enum": ["on", "off"]}),
        json!({"type": "integer", "minimum": 2}),
        json!({"type": "number"}),
        json!({"type": "boolean"}),
    ];
    rng.choice(choices).unwrap()
}

fn record(first: &Value, second: &Value) -> Value {
    json!({"type": "object", "properties": {"a": first, "b c": second}, "required": ["a"]})
}

fn schema(version: &str, rng: &mut Rng, depth: usize) -> Value {
    if depth == 0 {
        return scalar(rng);
    }
    let (a, b) = (schema(version, rng, depth - 1), schema(version, rng, depth - 1));
    let id =
        json!({"properties": {"id": {"$ref": "#/x-id"}, "n": {"type": "number", "maximum": 9}}});
    let either = |x: &str, y: &str| json!({"oneOf": [{"required": [x]}, {"required": [y]}]});
    match (rng.u8(..8), version) {
        (0, _) => json!({"type": "array", "items": a}),
        (1, _) => json!({"type": "object", "additionalProperties": a}),
        (2, _) => {
            json!({"allOf": [record(&a, &b), id, {"required": ["id", "n"], "properties": {"n": {"type": "integer", "maximum": 0}}}]})
        }
        (3, _) => json!({"oneOf": [a, b]}),
        (4, _) => {
            json!({"type": "object", "properties": {"w": a, "x": b, "y": {}, "z": {}}, "allOf": [either("w", "x"), either("y", "z")]})
        }
        (5, "3.1.0") => record(&json!({"type": ["integer", "null"], "exclusiveMinimum": 42}), &a),
        (5, _) => record(
            &json!({"type": "integer", "nullable": true, "minimum": 42, "exclusiveMinimum": true}),
            &a,
        ),
        _ => record(&a, &b),
    }
}

fn openapi_operations(version: &str, rng: &mut Rng) -> Vec<Value> {
    let mut operations = Vec::new();
    for ((place, style), explode) in
        STYLES.into_iter().flat_map(|each| [(each, false), (each, true)])
    {
        let list = json!({"type": "array", "items": scalar(rng)});
        for schema in [scalar(rng), list, record(&scalar(rng), &scalar(rng))] {
            let parameter = json!({"name": "p", "in": place, "required": true, "style": style, "explode": explode, "schema": schema});
            operations.push(json!({"parameters": [parameter]}));
        }
    }
    for place in ["path", "query", "header", "cookie"] {
        let content =
            json!({"application/json": {"schema": record(&schema(version, rng, 1), &scalar(rng))}});
        operations.push(json!({"parameters": [{"name": "p", "in": place, "required": true, "content": content}]}));
    }
    let file = json!({"type": "string", "format": "binary"});
    for n in 0..BODIES {
        let fields = json!({"schema": record(&schema(version, rng, 1), &scalar(rng))});
        let deep = json!({"schema": record(&schema(version, rng, 2), &scalar(rng)), "encoding": {"a": {"style": "deepObject"}}});
        let files = json!({"schema": record(&json!({"anyOf": [file, {"type": "array", "items": file}]}), &schema(version, rng, 1))});
        let contents = [
            json!({"application/json": {"schema": schema(version, rng, 3)}}),
            json!({FORM: if n % 2 == 0 { &fields } else { &deep }}),
            json!({"application/json": fields, "multipart/form-data": files, "image/*": {}}),
        ];
        operations.extend(
            contents.map(|content| json!({"requestBody": {"required": true, "content": content}})),
        );
    }
    operations
}

fn swagger_operations(rng: &mut Rng) -> Vec<Value> {
    let mut parameters = Vec::new();
    for place in ["path", "query", "header", "formData"] {
        let formats = ["csv", "ssv", "tsv", "pipes", "multi"].into_iter();
        for format in
            formats.filter(|format| *format != "multi" || ["query", "formData"].contains(&place))
        {
            parameters.push(json!({"name": "p", "in": place, "required": true, "type": "array", "collectionFormat": format, "items": scalar(rng)}));
        }
    }
    parameters.push(json!({"name": "p", "in": "formData", "required": true, "type": "file"}));
    parameters.extend((0..BODIES).map(
        |_| json!({"name": "p", "in": "body", "required": true, "schema": schema("2.0", rng, 3)}),
    ));
    parameters.into_iter().map(|parameter| json!({"parameters": [parameter]})).collect()
}

pub(super) fn description(version: &str, rng: &mut Rng) -> Value {
    let (field, operations) = match version {
        "2.0" => ("swagger", swagger_operations(rng)),
        _ => ("openapi", openapi_operations(version, rng)),
    };
    let paths = operations.into_iter().enumerate().map(|(n, operation)| {
        let tail = if operation["parameters"][0]["in"] == "path" { "/{p}" } else { "" };
        (format!("/op{n}{tail}"), json!({"post": operation}))
    });
    let paths: Map<_, _> = paths.collect();
    json!({field: version, "paths": paths, "x-id": {"type": "string", "readOnly": true}})
}
