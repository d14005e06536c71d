//! Values for a JSON Schema without references.

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::description::list;

pub(super) const FILE_TEXT: &str = "line one\r\n--two é";
const TEXTS: [&str; 7] = ["plain", "a b&c=d+e", "50%25/?#", "é漢😀", "x,y;z", "\"q\"\\", "007"];
const FOR_PATTERNS: [&str; 7] = ["abc", "123", "a1", "2024-01-02", "a/b", "ABC", "a@b.example"];
const INTEGERS: [i64; 4] = [1, 42, -7, 9_007_199_254_740_993];
const FRACTIONS: [f64; 3] = [0.5, 0.123_456_789_012_345_68, 1.5e-7];
/// Below this, only what is required is drawn.
const OPTIONAL_DEPTH: usize = 3;
const ATTEMPTS: usize = 8;

pub(super) fn file() -> Value {
    json!({"content": BASE64_STANDARD.encode(FILE_TEXT), "encoding": "base64"})
}

pub(super) fn valid(schema: &Value, rng: &mut Rng) -> Option<Value> {
    let validator = jsonschema::draft202012::new(schema).ok()?;
    (0..ATTEMPTS)
        .find_map(|attempt| draw(schema, rng, attempt / 2).filter(|each| validator.is_valid(each)))
}

/// The schema with its `allOf` parts and one of its choices laid over it.
fn flattened(schema: &Value, rng: &mut Rng) -> Value {
    let mut flat = json!(schema.as_object().cloned().unwrap_or_default());
    for part in list(&schema["allOf"]).iter().chain(rng.choice(list(&schema["anyOf"]))) {
        let Value::Object(part) = flattened(part, rng) else { continue };
        for (keyword, value) in part {
            match (keyword.as_str(), &mut flat[&keyword], value) {
                ("required", Value::Array(own), Value::Array(more)) => own.extend(more),
                ("properties", Value::Object(own), Value::Object(more)) => {
                    for (name, field) in more {
                        let known = own.entry(name).or_insert_with(|| json!({}));
                        *known = json!({"allOf": [known.take(), field]});
                    }
                }
                (_, own @ Value::Null, value) => *own = value,
                _ => {}
            }
        }
    }
    flat
}

fn draw(schema: &Value, rng: &mut Rng, depth: usize) -> Option<Value> {
    let schema = flattened(schema, rng);
    if let Some(value) = schema.get("const").or_else(|| rng.choice(list(&schema["enum"]))) {
        return Some(value.clone());
    }
    if schema["properties"]["encoding"]["enum"] == json!(["utf-8", "base64"]) {
        return Some(file());
    }
    let implied = [("properties", "object"), ("required", "object"), ("items", "array")];
    let implied = implied.into_iter().find(|(keyword, _)| !schema[*keyword].is_null());
    let declared = rng.choice(list(&schema["type"])).unwrap_or(&schema["type"]).as_str();
    match declared.or(implied.map(|(_, kind)| kind)).unwrap_or("string") {
        "null" => Some(Value::Null),
        "boolean" => Some(rng.bool().into()),
        "integer" => number(&schema, json!(rng.choice(INTEGERS))),
        "number" => number(&schema, json!(rng.choice(FRACTIONS))),
        "array" => {
            let least = schema["minItems"].as_u64().unwrap_or(1).max(1);
            let is_free = schema["uniqueItems"] != true && schema["maxItems"].is_null();
            let count = least + u64::from(is_free && rng.bool());
            (0..count).map(|_| draw(&schema["items"], rng, depth + 1)).collect()
        }
        "object" => object(&schema, rng, depth),
        _ => string(&schema, rng),
    }
}

fn number(schema: &Value, wanted: Value) -> Option<Value> {
    let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    let near = bounds.iter().filter_map(|bound| schema[*bound].as_i64());
    let near = near.flat_map(|bound| [bound, bound.saturating_add(1), bound.saturating_sub(1)]);
    let validator = jsonschema::draft202012::new(schema).ok()?;
    [wanted]
        .into_iter()
        .chain(near.chain([0, 1]).map(Value::from))
        .find(|each| validator.is_valid(each))
}

fn string(schema: &Value, rng: &mut Rng) -> Option<Value> {
    let length = |keyword: &str| schema[keyword].as_u64().and_then(|n| usize::try_from(n).ok());
    let fitted = |text: &str| -> String {
        let count = text.chars().count().max(length("minLength").unwrap_or(0));
        text.chars().cycle().take(count.min(length("maxLength").unwrap_or(count))).collect()
    };
    let Some(pattern) = schema["pattern"].as_str() else {
        let text = fitted(rng.choice(TEXTS)?);
        return Some(
            text.strip_suffix(' ').map_or(text.clone(), |start| format!("{start}_")).into(),
        );
    };
    // An id is often a prefix and a run of digits.
    let prefix = pattern.trim_start_matches('^').split('[').next()?;
    let ids = [32, 40, 64].map(|digits| format!("{prefix}{}", "1".repeat(digits)));
    let pattern = regex::Regex::new(pattern).ok()?;
    let mut texts = FOR_PATTERNS.into_iter().map(fitted).chain(ids);
    texts.find(|text| pattern.is_match(text)).map(Value::from)
}

fn object(schema: &Value, rng: &mut Rng, depth: usize) -> Option<Value> {
    let mut fields = Map::new();
    for name in list(&schema["required"]).iter().filter_map(Value::as_str) {
        fields.insert(name.into(), draw(&schema["properties"][name], rng, depth + 1)?);
    }
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        if depth < OPTIONAL_DEPTH && !fields.contains_key(name) && rng.u8(..3) > 0 {
            fields.extend(draw(field, rng, depth + 1).map(|value| (name.clone(), value)));
        }
    }
    if fields.is_empty() && schema["additionalProperties"].is_object() {
        let more = draw(&schema["additionalProperties"], rng, depth + 1);
        fields.extend(more.map(|value| ("key".to_owned(), value)));
    }
    Some(fields.into())
}
