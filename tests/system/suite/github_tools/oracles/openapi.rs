//! GitHub's own description of its REST API, as a judge of recorded traffic.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, LazyLock, Mutex},
};

use github_sim::LoggedRequest;
use jsonschema::Validator;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::package;

/// Parameters that may hold slashes, although the description cannot say so.
const NESTED_PARAMETERS: [&str; 3] = ["/contents/{path}", "/git/ref/{ref}", "/git/refs/{ref}"];
const MAX_PAGE_SIZE: u64 = 100;

static DESCRIPTION: LazyLock<Value> = LazyLock::new(|| {
    let file = package("@octokit/openapi/generated/api.github.com.json");
    let mut description: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    // Its words say that null deletes a gist's file, but its schema leaves that out.
    let edit = &mut description["paths"]["/gists/{gist_id}"]["patch"]["requestBody"]["content"];
    let files = &mut edit["application/json"]["schema"]["properties"]["files"];
    assert!(files["description"].to_string().contains("set the whole file to null"));
    files["additionalProperties"]["nullable"] = true.into();
    // It leaves out the cursor that GitHub's links to the next page of issues have.
    let issues = &mut description["paths"]["/repos/{owner}/{repo}/issues"]["get"]["parameters"];
    issues
        .as_array_mut()
        .unwrap()
        .push(json!({"$ref": "#/components/parameters/pagination-after"}));
    description
});

/// Whether an object may have fields that its schema does not name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fields {
    /// So that a misspelt optional field of ours is caught.
    Named,
    Any,
}

pub(super) struct Operation {
    spec: &'static Value,
    path_values: HashMap<&'static str, String>,
}

fn resolved(value: &Value) -> &Value {
    match value["$ref"].as_str() {
        Some(pointer) => resolved(DESCRIPTION.pointer(&pointer[1..]).unwrap()),
        None => value,
    }
}

/// Some examples are wrapped twice.
fn unwrapped(example: &Value) -> &Value {
    resolved(example).get("value").map_or(example, unwrapped)
}

/// Turns OpenAPI 3.0's dialect into plain JSON Schema without references.
fn plain(schema: &Value, fields: Fields) -> Value {
    let Value::Object(schema) = resolved(schema) else { return schema.clone() };
    let mut converted = Map::new();
    for (keyword, value) in schema {
        let (keyword, value) = match (keyword.as_str(), value) {
            ("properties", Value::Object(each)) => {
                ("properties", each.iter().map(|(name, one)| (name, plain(one, fields))).collect())
            }
            // GitHub's alternatives often overlap.
            (kind @ ("oneOf" | "anyOf" | "allOf"), Value::Array(each)) => {
                let kind = if kind == "allOf" { kind } else { "anyOf" };
                (kind, each.iter().map(|one| plain(one, fields)).collect())
            }
            (kind @ ("items" | "additionalProperties"), _) => (kind, plain(value, fields)),
            (kind @ ("type" | "enum" | "required" | "pattern" | "maxProperties"), _) => {
                (kind, value.clone())
            }
            _ => continue,
        };
        converted.insert(keyword.into(), value);
    }
    if fields == Fields::Named && converted.contains_key("properties") {
        converted.entry("additionalProperties").or_insert(false.into());
    }
    if schema.get("nullable") == Some(&Value::Bool(true)) {
        return json!({"anyOf": [{"type": "null"}, converted]});
    }
    converted.into()
}

fn validate(schema: &'static Value, fields: Fields, value: &Value) -> Result<(), String> {
    static COMPILED: LazyLock<Mutex<HashMap<usize, Arc<Validator>>>> =
        LazyLock::new(Mutex::default);
    assert!(schema.is_object(), "the description has no schema for {value}");
    let compile = || Arc::new(jsonschema::draft7::new(&plain(schema, fields)).unwrap());
    let place = std::ptr::from_ref(resolved(schema)).addr();
    let validator = COMPILED.lock().unwrap().entry(place).or_insert_with(compile).clone();
    validator.validate(value).map_err(|error| format!("at {}: {error:.300}", error.instance_path()))
}

fn path_values(template: &'static str, path: &str) -> Option<HashMap<&'static str, String>> {
    let words: Vec<_> = template.split('/').collect();
    let is_nested = NESTED_PARAMETERS.iter().any(|end| template.ends_with(end));
    let mut segments: Vec<_> = path.splitn(words.len() + usize::from(!is_nested), '/').collect();
    // The root directory's path is empty.
    if template.ends_with("/{path}") && segments.len() + 1 == words.len() {
        segments.push("");
    }
    (segments.len() == words.len()).then_some(())?;
    let mut values = HashMap::new();
    for (word, segment) in words.into_iter().zip(segments) {
        match word.strip_prefix('{').and_then(|word| word.strip_suffix('}')) {
            Some(name) => {
                values.insert(name, percent_decode_str(segment).decode_utf8().ok()?.into());
            }
            None => (word == segment).then_some(())?,
        }
    }
    Some(values)
}

impl Operation {
    /// The operation whose path matches with the fewest parameters.
    pub(super) fn find(method: &str, path: &str) -> Result<Self, String> {
        let matching =
            DESCRIPTION["paths"].as_object().unwrap().iter().filter_map(|(template, item)| {
                let spec = item.get(method.to_lowercase())?;
                Some(Self { spec, path_values: path_values(template, path)? })
            });
        matching.min_by_key(|found| found.path_values.len()).ok_or("no such operation".into())
    }

    /// Each JSON example of its answer.
    pub(super) fn examples(&self) -> Vec<Value> {
        let content = &resolved(&self.spec["responses"]["200"])["content"]["application/json"];
        let examples = content["examples"].as_object().into_iter().flat_map(Map::values);
        examples.map(unwrapped).cloned().collect()
    }

    fn check_parameters(&self, query: &str) -> Result<(), String> {
        let declared: Vec<_> =
            self.spec["parameters"].as_array().into_iter().flatten().map(resolved).collect();
        let in_query = url::form_urlencoded::parse(query.as_bytes());
        let mut given: Vec<_> = in_query.map(|(name, value)| ("query", name, value)).collect();
        given.extend(
            self.path_values.iter().map(|(name, value)| ("path", (*name).into(), value.into())),
        );
        for (place, name, text) in &given {
            let parameter =
                declared.iter().find(|each| each["in"] == *place && each["name"] == **name);
            let schema = &parameter.ok_or(format!("no parameter `{name}`"))?["schema"];
            let typed = text.parse().ok().filter(|_| resolved(schema)["type"] != "string");
            let value = typed.unwrap_or_else(|| json!(text));
            validate(schema, Fields::Any, &value).map_err(|fault| format!("`{name}` {fault}"))?;
            if name == "per_page" && value.as_u64() > Some(MAX_PAGE_SIZE) {
                return Err("`per_page` is over GitHub's limit".into());
            }
        }
        let is_missing = |each: &&&Value| {
            each["required"] == true && given.iter().all(|(_, name, _)| each["name"] != **name)
        };
        declared.iter().find(is_missing).map_or(Ok(()), |each| Err(format!("no {}", each["name"])))
    }

    fn check_body(&self, body: &[u8]) -> Result<(), String> {
        let declared = resolved(&self.spec["requestBody"]);
        match (body.is_empty(), declared.is_null()) {
            (true, _) if declared["required"] == true => Err("no body".into()),
            (true, _) => Ok(()),
            (false, true) => Err("it takes no body".into()),
            (false, false) => check_json(declared, Fields::Named, body),
        }
    }

    fn check_reply(&self, status: u16, body: &[u8]) -> Result<(), String> {
        let declared = self.spec["responses"].get(status.to_string()).map(resolved);
        match declared.ok_or(format!("it never answers {status}"))? {
            declared if declared.get("content").is_some() => {
                check_json(declared, Fields::Any, body)
            }
            _ if body.is_empty() => Ok(()),
            _ => Err("its answer has no body".into()),
        }
    }
}

fn check_json(declared: &'static Value, fields: Fields, body: &[u8]) -> Result<(), String> {
    let value = serde_json::from_slice(body).map_err(|error| error.to_string())?;
    validate(&declared["content"]["application/json"]["schema"], fields, &value)
}

/// Checks a request, and the simulator's own answer if that was a success in JSON.
pub(super) fn check(request: &LoggedRequest) -> Result<(), String> {
    let operation = Operation::find(&request.method, &request.named_path)?;
    operation.check_parameters(&request.query)?;
    operation.check_body(&request.body)?;
    let is_raw = request.header("accept").is_some_and(|accept| accept.contains(".raw"));
    match &request.reply {
        Some(reply) if (200..300).contains(&reply.status) && !request.faulted && !is_raw => {
            operation
                .check_reply(reply.status, &reply.body)
                .map_err(|fault| format!("reply {fault}"))
        }
        _ => Ok(()),
    }
}
