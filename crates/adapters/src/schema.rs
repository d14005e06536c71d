//! Turns an outsider's JSON Schema into a bounded one with no references, which models accept.

pub(crate) mod arguments;
pub(crate) mod fit;
mod merge;

use std::sync::LazyLock;

use novo_primitives::nests_within;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use self::merge::{READ_ONLY, drop_read_only};

/// Roughly how large one tool's schema may be.
pub(crate) const BUDGET_BYTES: usize = 24_000;
/// Charged for each schema visited, so that the budget bounds time as well.
const VISIT_BYTES: usize = 24;
/// Levels of nesting to try, until the schema fits its budget.
const DEPTHS: [usize; 7] = [10, 6, 4, 3, 2, 1, 0];
/// The most references and `allOf` lists that may be open at once.
const MAX_INDIRECTIONS: usize = 32;
const MAX_DESCRIPTION_BYTES: usize = 400;
/// A longer `enum`, `default` or `pattern` is left to the server to enforce.
const MAX_KEYWORD_BYTES: usize = 2_000;
/// The same for a tool whose whole schema fits its budget even so.
const MAX_ROOMY_KEYWORD_BYTES: usize = 16_000;
/// A keyword that nests deeper is left out, since it could make a tool list too deep to parse.
const MAX_KEYWORD_LEVELS: usize = 16;
/// A keyword that is left out costs this much, for the time that it took to measure.
const LEFT_OUT_BYTES: usize = 200;
const MAX_REFERENCE_BYTES: usize = 1_024;

const COPIED_KEYWORDS: [&str; 18] = [
    "enum",
    "const",
    "default",
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    READ_ONLY,
];
const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// How a model gives a file.
static FILE_FORMS: LazyLock<Value> = LazyLock::new(|| {
    json!([
        {"type": "string", "description": "The file's text"},
        {
            "type": "object",
            "properties": {
                "content": {"type": "string"},
                "encoding": {"type": "string", "enum": ["utf-8", "base64"]},
                "filename": {"type": "string"},
                "contentType": {"type": "string"},
            },
            "required": ["content"],
        },
    ])
});

pub(crate) fn file_schema() -> Value {
    json!({"anyOf": *FILE_FORMS})
}

pub(crate) fn is_file(schema: &Value) -> bool {
    list(&schema["anyOf"]).contains(&FILE_FORMS[1])
}

/// Finds what a `$ref` points at.
pub(crate) trait Definitions {
    fn find(&self, reference: &str) -> Option<&Value>;
}

/// A document resolves the pointers into itself. Nothing is ever fetched.
impl Definitions for Value {
    fn find(&self, reference: &str) -> Option<&Value> {
        let pointer =
            reference.strip_prefix('#').filter(|rest| rest.len() <= MAX_REFERENCE_BYTES)?;
        self.pointer(&percent_decode_str(pointer).decode_utf8().ok()?)
    }
}

/// What a binary string in a schema stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binary {
    String,
    File,
}

/// The schemas of one tool, without references.
pub(crate) struct Expanded<T> {
    pub(crate) schemas: T,
    /// How much of the budget they took.
    pub(crate) bytes: usize,
    /// Whether they fitted at the greatest depth, so that a larger budget would change nothing.
    pub(crate) is_whole: bool,
}

impl<T> Expanded<T> {
    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Expanded<U> {
        Expanded { schemas: change(self.schemas), bytes: self.bytes, is_whole: self.is_whole }
    }
}

/// Expands the schemas of one tool, as deeply as their shared budget allows. Whatever lies
/// deeper, or refers to itself, accepts any value of its type.
pub(crate) fn expand(
    definitions: &dyn Definitions,
    schemas: &[(&Value, Binary)],
    budget: usize,
) -> Expanded<Vec<Value>> {
    let attempts = DEPTHS.map(|depth| (depth, MAX_KEYWORD_BYTES));
    let fullest = (DEPTHS[0], MAX_ROOMY_KEYWORD_BYTES);
    let attempt = |(depth, keyword_bytes): (usize, usize)| {
        let mut expander = Expander {
            definitions,
            budget,
            keyword_bytes,
            open: Vec::new(),
            binary: Binary::String,
        };
        let results = schemas.iter().map(|&(schema, binary)| {
            expander.binary = binary;
            let mut whole = expander.finished(schema, depth)?;
            drop_read_only(&mut whole, &[]);
            Some(whole)
        });
        let schemas = results.collect::<Option<_>>()?;
        Some(Expanded {
            schemas,
            bytes: budget - expander.budget,
            is_whole: (depth, keyword_bytes) == fullest,
        })
    };
    let anything =
        || Expanded { schemas: vec![json!({}); schemas.len()], bytes: 0, is_whole: false };
    [fullest].into_iter().chain(attempts).find_map(attempt).unwrap_or_else(anything)
}

/// One attempt to expand a tool's schemas. Its methods return `None` once the budget is spent.
struct Expander<'a> {
    definitions: &'a dyn Definitions,
    budget: usize,
    keyword_bytes: usize,
    /// The targets of references, and the members of `allOf` lists, that are being expanded.
    open: Vec<&'a Value>,
    binary: Binary,
}

impl<'a> Expander<'a> {
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(bytes)?;
        Some(())
    }

    fn finished(&mut self, schema: &'a Value, depth: usize) -> Option<Value> {
        let mut expanded = self.merged(schema, depth)?;
        if let Some(depth) = depth.checked_sub(1)
            && !expanded.contains_key("anyOf")
        {
            self.add_subtypes(schema, depth, &mut expanded)?;
        }
        if expanded.shift_remove("nullable").is_some() {
            allow_null(&mut expanded);
        }
        // Some model providers refuse an array without `items`.
        if expanded.get("type").is_some_and(|kind| has_type(kind, "array")) {
            expanded.entry("items").or_insert_with(|| json!({}));
        }
        Some(expanded.into())
    }

    /// A parent with a discriminator stands for any of the schemas that extend it.
    fn add_subtypes(
        &mut self,
        schema: &'a Value,
        depth: usize,
        expanded: &mut Map<String, Value>,
    ) -> Option<()> {
        let definitions = self.definitions;
        let parent = schema["$ref"].as_str().and_then(|name| definitions.find(name));
        let discriminator = &parent.unwrap_or(schema)["discriminator"];
        let Some(tag) = discriminator["propertyName"].as_str() else { return Some(()) };
        let mut choices = Vec::new();
        for (name, reference) in discriminator["mapping"].as_object().into_iter().flatten() {
            self.spend(VISIT_BYTES + tag.len() + name.len())?;
            let Some(subtype) = reference.as_str().and_then(|name| definitions.find(name)) else {
                return Some(());
            };
            let mut choice = Map::new();
            choice.insert("properties".into(), json!({tag: {"enum": [name]}}));
            let subtype = self.merged(subtype, depth)?;
            self.fold(&mut choice, subtype)?;
            choice.shift_remove("nullable");
            choices.push(Value::Object(choice));
        }
        if !choices.is_empty() {
            expanded.shift_remove("additionalProperties");
            expanded.insert("anyOf".into(), choices.into());
        }
        Some(())
    }

    /// The schema's own keywords, with those of its `$ref` and `allOf` folded in.
    fn merged(&mut self, schema: &'a Value, depth: usize) -> Option<Map<String, Value>> {
        self.spend(VISIT_BYTES)?;
        let mut expanded = self.leaf(schema)?;
        if let Some(depth) = depth.checked_sub(1) {
            self.children(schema, depth, &mut expanded)?;
        }
        let target = schema["$ref"].as_str().and_then(|name| self.definitions.find(name));
        for part in target.into_iter().chain(list(&schema["allOf"])) {
            let is_cycle = self.open.iter().any(|&open| std::ptr::eq(open, part));
            let part = if is_cycle || self.open.len() >= MAX_INDIRECTIONS {
                self.spend(VISIT_BYTES)?;
                let mut part = self.leaf(part)?;
                part.insert("description".into(), "Shaped like the value that contains it".into());
                part
            } else {
                self.open.push(part);
                let part = self.merged(part, depth);
                self.open.pop();
                part?
            };
            self.fold(&mut expanded, part)?;
        }
        Some(expanded)
    }

    /// The keywords that hold no further schema.
    fn leaf(&mut self, schema: &Value) -> Option<Map<String, Value>> {
        let mut leaf = Map::new();
        if let Some(text) = schema["description"].as_str().or(schema["title"].as_str()) {
            let text = shortened(text, MAX_DESCRIPTION_BYTES);
            self.spend(text.len())?;
            leaf.insert("description".into(), text.into());
        }
        if schema["nullable"] == true || schema["x-nullable"] == true {
            leaf.insert("nullable".into(), true.into());
        }
        if self.binary == Binary::File && schema[READ_ONLY] != true && is_binary(schema) {
            self.spend(size_within(&FILE_FORMS, usize::MAX)?)?;
            leaf.insert("anyOf".into(), FILE_FORMS.clone());
            return Some(leaf);
        }
        if let Some(kind) = declared_type(schema) {
            leaf.insert("type".into(), kind);
        }
        for keyword in COPIED_KEYWORDS {
            let Some(value) = schema.get(keyword) else { continue };
            let size = size_within(value, self.keyword_bytes);
            self.spend(size.unwrap_or(LEFT_OUT_BYTES))?;
            if size.is_some()
                && nests_within(value, MAX_KEYWORD_LEVELS)
                && let Some(value) = well_formed(keyword, value)
            {
                leaf.insert(keyword.into(), value);
            }
        }
        // Before OpenAPI 3.1, these were switches on the plain bounds.
        for (plain, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")]
        {
            if schema[exclusive] == true
                && let Some(bound) = leaf.shift_remove(plain)
            {
                leaf.insert(exclusive.into(), bound);
            }
        }
        Some(leaf)
    }

    fn children(
        &mut self,
        schema: &'a Value,
        depth: usize,
        expanded: &mut Map<String, Value>,
    ) -> Option<()> {
        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.spend(name.len() + 1)?;
            let property = if property[READ_ONLY] == true {
                json!({READ_ONLY: true})
            } else {
                self.finished(property, depth)?
            };
            properties.insert(name.clone(), property);
        }
        if schema["properties"].is_object() {
            expanded.insert("properties".into(), properties.into());
        }
        let mut required = Vec::new();
        for name in list(&schema["required"]).iter().filter_map(Value::as_str) {
            self.spend(name.len() + 1)?;
            required.push(name);
        }
        if !required.is_empty() {
            expanded.insert("required".into(), required.into());
        }
        // Not every model provider takes tuples or patterns, so each of their parts is a choice.
        let positions = list(&schema["prefixItems"]).iter().chain(list(&schema["items"]));
        let patterns = schema["patternProperties"].as_object().into_iter().flat_map(Map::values);
        for (keyword, mut parts) in
            [("items", positions.collect::<Vec<_>>()), ("additionalProperties", patterns.collect())]
        {
            parts.extend(schema.get(keyword).filter(|rest| rest.is_object()));
            let mut parts = self.each_finished(parts, depth)?;
            let is_open = matches!(schema[keyword], Value::Null | Value::Bool(true));
            if keyword == "additionalProperties" && is_open && !parts.is_empty() {
                parts.push(json!({}));
            }
            if parts.len() > 1 {
                expanded.insert(keyword.into(), json!({"anyOf": parts}));
            } else if let Some(only) = parts.pop() {
                expanded.insert(keyword.into(), only);
            }
        }
        if schema["additionalProperties"] == false {
            expanded.entry("additionalProperties").or_insert(false.into());
        }
        // A pruned `oneOf` could match twice, so every choice becomes `anyOf`.
        for keyword in ["anyOf", "oneOf"] {
            let choices = self.each_finished(list(&schema[keyword]).iter().collect(), depth)?;
            if !choices.is_empty() {
                self.fold(expanded, Map::from_iter([("anyOf".to_owned(), choices.into())]))?;
            }
        }
        Some(())
    }

    fn each_finished(&mut self, schemas: Vec<&'a Value>, depth: usize) -> Option<Vec<Value>> {
        schemas.into_iter().map(|each| self.finished(each, depth)).collect()
    }
}

fn declared_type(schema: &Value) -> Option<Value> {
    let is_known = |kind: &Value| kind.as_str().is_some_and(|kind| TYPES.contains(&kind));
    match &schema["type"] {
        Value::Array(kinds) if (1..=TYPES.len()).contains(&kinds.len()) => {
            kinds.iter().all(is_known).then(|| schema["type"].clone())
        }
        kind if is_known(kind) => Some(kind.clone()),
        _ => schema["properties"].is_object().then(|| "object".into()),
    }
}

/// One malformed keyword would make a model provider refuse the whole tool list.
fn well_formed(keyword: &str, value: &Value) -> Option<Value> {
    let kept = |is_valid: bool| is_valid.then(|| value.clone());
    // Hand-written descriptions sometimes quote their numbers.
    let number = || value.as_number().cloned().or_else(|| value.as_str()?.parse().ok());
    match keyword {
        "enum" => kept(!list(value).is_empty()),
        "const" | "default" => kept(true),
        "format" | "pattern" => kept(value.is_string()),
        "uniqueItems" | READ_ONLY => kept(value.is_boolean()),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            number().map(Value::Number)
        }
        _ => number().filter(serde_json::Number::is_u64).map(Value::Number),
    }
}

pub(crate) fn is_binary(schema: &Value) -> bool {
    schema["type"] == "file"
        || schema["format"] == "binary"
        || schema["contentEncoding"] == "binary"
        || (schema["contentMediaType"].is_string() && schema["contentEncoding"].is_null())
}

pub(crate) fn allow_null(schema: &mut Map<String, Value>) {
    match schema.get_mut("type").filter(|kind| !has_type(kind, "null")) {
        Some(Value::Array(kinds)) => kinds.push("null".into()),
        Some(kind) => *kind = json!([kind.take(), "null"]),
        None => {}
    }
    if let Some(only) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([only]));
    }
    for (keyword, null) in [("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
        if let Some(Value::Array(choices)) = schema.get_mut(keyword)
            && !choices.contains(&null)
        {
            choices.push(null);
        }
    }
}

/// About how many bytes `value` takes as JSON, or `None` if that is over `limit`.
pub(crate) fn size_within(value: &Value, limit: usize) -> Option<usize> {
    const PUNCTUATION: usize = 4;
    let add = |size: usize, item| Some(size + size_within(item, limit.checked_sub(size)?)?);
    let size = match value {
        Value::String(text) => PUNCTUATION + text.len(),
        Value::Array(items) => items.iter().try_fold(PUNCTUATION, add)?,
        Value::Object(fields) => fields
            .iter()
            .try_fold(PUNCTUATION, |size, (name, item)| add(size + name.len(), item))?,
        _ => PUNCTUATION,
    };
    (size <= limit).then_some(size)
}

/// Whether a `type` keyword names `kind`.
pub(crate) fn has_type(declared: &Value, kind: &str) -> bool {
    declared == kind || list(declared).iter().any(|each| each == kind)
}

/// The items of an array, and none of anything else.
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An outsider's description on one line, with nothing hidden in it.
pub(crate) fn shortened(text: &str, max_bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(2 * max_bytes)];
    let words: Vec<_> = start.split_whitespace().collect();
    novo_tools::visible(&words.join(" "), max_bytes).into_owned()
}

#[cfg(test)]
mod tests;
