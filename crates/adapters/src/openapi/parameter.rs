//! The parameters of an operation, and the arguments that stand for them.

use http::HeaderName;
use novo_tools::visible;
use serde_json::{Value, json};

use super::{operation::BODY_ARGUMENT, request, resolve, style::Serialization};
use crate::schema::{arguments, list, size_within};

const MAX_PRESET_BYTES: usize = 1_024;
const MAX_QUOTED_BYTES: usize = 200;

pub(super) struct Parameter {
    /// The name that the server knows.
    pub(super) name: String,
    /// The name that the model uses.
    pub(super) argument: String,
    pub(super) place: Place,
    pub(super) serialization: Serialization,
    pub(super) is_required: bool,
    /// What is sent if the model gives nothing.
    pub(super) fallback: Option<Value>,
    pub(super) schema: Value,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

/// One parameter for each placeholder, whether or not the description declares it.
pub(super) fn path_parameters(
    document: &Value,
    path: &str,
    declared: &[&Value],
) -> Result<Vec<Parameter>, String> {
    let mut names: Vec<String> = Vec::new();
    let _ = request::fill(path, |name| {
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
        Ok::<_, ()>(String::new())
    });
    let parameters = names.iter().map(|name| {
        match declared.iter().find(|each| each["in"] == "path" && each["name"] == *name) {
            Some(declared) => parameter(document, declared),
            None => parameter(
                document,
                &json!({"name": name, "in": "path", "schema": {"type": "string"}}),
            ),
        }
    });
    parameters.collect()
}

pub(super) fn parameter(document: &Value, declared: &Value) -> Result<Parameter, String> {
    let name = declared["name"].as_str().unwrap_or_default().to_owned();
    let faulty = |fault| format!("the parameter `{}` {fault}", visible(&name, MAX_QUOTED_BYTES));
    let place = declared["in"].as_str().and_then(|place| place.parse().ok());
    let place = place.ok_or_else(|| faulty("needs an `in` of path, query, header or cookie"))?;
    if place == Place::Header && name.parse::<HeaderName>().is_err() {
        return Err(faulty("is not a valid header name"));
    }
    let serialization = Serialization::of(declared, place);
    let serialization = serialization.ok_or_else(|| faulty("has an unknown style"))?;
    let is_required = place == Place::Path || declared["required"] == true;
    let schema = parameter_schema(declared);
    let is_accept = place == Place::Header && name.eq_ignore_ascii_case("accept");
    let is_always_sent = place != Place::Path && (is_required || is_accept);
    let fallback = is_always_sent.then(|| preset(document, &schema)).flatten();
    let is_required = is_required && fallback.is_none();
    let argument = String::new();
    Ok(Parameter { name, argument, place, serialization, is_required, fallback, schema })
}

/// The default of a schema, or its only value.
pub(super) fn preset(document: &Value, schema: &Value) -> Option<Value> {
    let target = resolve(document, schema).ok()?;
    let only = list(&target["enum"]).first().filter(|_| list(&target["enum"]).len() == 1);
    let value = schema.get("default").or(target.get("default")).or(target.get("const")).or(only)?;
    (!value.is_null() && size_within(value, MAX_PRESET_BYTES).is_some()).then(|| value.clone())
}

/// A parameter's schema, with its description. Swagger writes the schema into the parameter.
pub(super) fn parameter_schema(declared: &Value) -> Value {
    let media = declared["content"].as_object().and_then(|content| content.values().next());
    let mut schema = match media.unwrap_or(declared).get("schema") {
        Some(schema @ Value::Object(_)) => schema.clone(),
        Some(_) => json!({}),
        None => declared.clone(),
    };
    if let Some(description) = declared.get("description") {
        schema["description"] = description.clone();
    }
    schema
}

pub(super) fn name_arguments(parameters: &mut [Parameter], has_body: bool) {
    parameters.sort_by_key(|parameter| parameter.place);
    let body = has_body.then_some((BODY_ARGUMENT, ""));
    let own = parameters.iter().map(|each| (each.name.as_str(), each.place.into()));
    let names = arguments::safe_names(&body.into_iter().chain(own).collect::<Vec<_>>());
    for (parameter, name) in parameters.iter_mut().zip(names.into_iter().skip(has_body.into())) {
        if name != parameter.name {
            let place: &str = parameter.place.into();
            let about = parameter.schema["description"].as_str().unwrap_or_default();
            let about = format!("The {place} parameter `{}`. {about}", parameter.name);
            parameter.schema["description"] = about.into();
        }
        parameter.argument = name;
    }
}
