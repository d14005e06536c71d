//! What a description says of one operation, in plain JSON Schema.

use serde_json::{Map, Value, json};

const MAX_DEPTH: usize = 14;
const PLAIN_KEYWORDS: [&str; 15] = [
    "enum",
    "const",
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
];

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) struct Operation<'a> {
    pub(super) path: &'a str,
    document: &'a Value,
    item: &'a Value,
    own: &'a Value,
}

impl<'a> Operation<'a> {
    /// A tool's description starts with its method and path.
    pub(super) fn described_as(document: &'a Value, description: &'a str) -> Self {
        let mut words = description.split(' ');
        let (method, path) = (words.next().unwrap().to_lowercase(), words.next().unwrap());
        let item = &document["paths"][path];
        Self { path, document, item, own: &item[method] }
    }

    fn resolved(&self, value: &'a Value) -> &'a Value {
        let target = value["$ref"].as_str().and_then(|name| self.document.pointer(&name[1..]));
        target.map_or(value, |target| self.resolved(target))
    }

    fn declared(&self) -> Vec<&'a Value> {
        let mut declared: Vec<&Value> = Vec::new();
        for each in list(&self.own["parameters"]).iter().chain(list(&self.item["parameters"])) {
            let each = self.resolved(each);
            if !declared
                .iter()
                .any(|known| known["name"] == each["name"] && known["in"] == each["in"])
            {
                declared.push(each);
            }
        }
        declared
    }

    pub(super) fn parameters(&self) -> Vec<&'a Value> {
        let mut declared = self.declared();
        declared.retain(|each| each["in"] != "body" && each["in"] != "formData");
        declared
    }

    /// Each media type of the body, as OpenAPI 3 would declare it.
    pub(super) fn bodies(&self) -> Vec<(String, Value)> {
        if let Some(content) = self.resolved(&self.own["requestBody"])["content"].as_object() {
            return content.clone().into_iter().collect();
        }
        let declared = self.declared();
        if let Some(body) = declared.iter().find(|each| each["in"] == "body") {
            return vec![("application/json".into(), json!({"schema": body["schema"]}))];
        }
        let fields: Vec<_> = declared.into_iter().filter(|each| each["in"] == "formData").collect();
        let named =
            fields.iter().map(|&each| (each["name"].as_str().unwrap().into(), each.clone()));
        let named: Map<_, _> = named.collect();
        let required =
            fields.iter().filter(|each| each["required"] == true).map(|each| &each["name"]);
        let schema = json!({"type": "object", "properties": named, "required": required.collect::<Vec<_>>()});
        let media = json!({"schema": schema, "encoding": named});
        let kinds = ["application/x-www-form-urlencoded", "multipart/form-data"].into_iter();
        kinds.filter(|_| !fields.is_empty()).map(|kind| (kind.into(), media.clone())).collect()
    }

    /// The schema of a parameter or a media type, for a request.
    pub(super) fn schema_of(&self, holder: &Value) -> Value {
        let media = holder["content"].as_object().and_then(|content| content.values().next());
        let holder = media.unwrap_or(holder);
        self.plain(holder.get("schema").unwrap_or(holder), &mut Vec::new(), 0)
    }

    /// Values are not drawn to match one choice alone, so `oneOf` is read as `anyOf`.
    fn plain(&self, schema: &Value, open: &mut Vec<String>, depth: usize) -> Value {
        if depth > MAX_DEPTH || !schema.is_object() {
            return if *schema == false { json!(false) } else { json!({}) };
        }
        let mut plain = json!({});
        let mut parts = Vec::new();
        if let Some(name) =
            schema["$ref"].as_str().filter(|name| !open.iter().any(|each| each == name))
        {
            open.push(name.into());
            parts.extend(
                self.document.pointer(&name[1..]).map(|target| self.plain(target, open, depth)),
            );
            open.pop();
        }
        let mut each = |schema: &Value| self.plain(schema, open, depth + 1);
        parts.extend(list(&schema["allOf"]).iter().map(&mut each));
        for choices in
            [&schema["anyOf"], &schema["oneOf"]].map(list).into_iter().filter(|all| !all.is_empty())
        {
            parts.push(json!({"anyOf": choices.iter().map(&mut each).collect::<Vec<_>>()}));
        }
        if schema["properties"].is_object() {
            plain["properties"] = json!({});
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            plain["properties"][name] = each(property);
        }
        for keyword in
            ["items", "additionalProperties"].into_iter().filter(|key| !schema[*key].is_null())
        {
            plain[keyword] = each(&schema[keyword]);
        }
        for keyword in PLAIN_KEYWORDS.into_iter().chain(["type", "required", "readOnly"]) {
            let value = &schema[keyword];
            let is_switch =
                value.is_boolean() && (keyword == "required" || keyword.starts_with("excl"));
            if !(value.is_null() || is_switch || *value == "file") {
                plain[keyword] = value.clone();
            }
        }
        for (bound, switch) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
            if schema[switch] == true {
                plain[switch] = schema[bound].clone();
            }
        }
        if schema["type"] == "file" {
            plain["type"] = "string".into();
        }
        if !parts.is_empty() {
            plain["allOf"] = parts.into();
        }
        let mut marked = Vec::new();
        read_only_fields(&plain, &mut marked);
        let plain = without_fields(plain, &marked);
        let plain = without_required(plain, &|name| marked.iter().any(|each| each == name));
        if schema["nullable"] == true || schema["x-nullable"] == true {
            return json!({"anyOf": [plain, {"type": "null"}], "readOnly": is_read_only(&plain)});
        }
        plain
    }
}

fn is_read_only(schema: &Value) -> bool {
    schema["readOnly"] == true || list(&schema["allOf"]).iter().any(is_read_only)
}

fn read_only_fields(schema: &Value, found: &mut Vec<String>) {
    let fields = schema["properties"].as_object().into_iter().flatten();
    found.extend(fields.filter(|(_, field)| is_read_only(field)).map(|(name, _)| name.clone()));
    found.extend(list(&schema["x-dropped"]).iter().filter_map(Value::as_str).map(str::to_owned));
    for part in list(&schema["allOf"]) {
        read_only_fields(part, found);
    }
}

fn without_fields(mut schema: Value, names: &[String]) -> Value {
    if names.is_empty() {
        return schema;
    }
    if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.retain(|name, _| !names.contains(name));
    }
    for part in schema.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten() {
        *part = without_fields(part.take(), names);
    }
    schema["x-dropped"] = names.into();
    schema
}

pub(super) fn without_required(mut schema: Value, is_dropped: &dyn Fn(&str) -> bool) -> Value {
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !name.as_str().is_some_and(is_dropped));
    }
    for keyword in ["allOf", "anyOf"] {
        for part in schema.get_mut(keyword).and_then(Value::as_array_mut).into_iter().flatten() {
            *part = without_required(part.take(), is_dropped);
        }
    }
    schema
}
