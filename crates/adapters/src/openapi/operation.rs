//! One operation of a description, in the same form for every version.

use std::collections::HashSet;

use http::{HeaderName, Method};
use novo_tools::{Effect, visible};
use serde_json::{Map, Value, json};

use super::{
    Copies, ImportError, Reachable,
    body::{Body, Encoding},
    request, resolve,
    style::Serialization,
};
use crate::{
    HttpConnection,
    schema::{self, Binary, Expanded, arguments, list, shortened},
    transport::is_managed_header,
};

pub(super) const BODY_ARGUMENT: &str = "body";

pub(super) const MAX_PARAMETERS: usize = 512;
const MAX_PATH_BYTES: usize = 2_048;
const MAX_DESCRIPTION_BYTES: usize = 700;
const MAX_QUOTED_BYTES: usize = 200;

/// Names that mean a credential even where no security scheme says so, without `-` and `_`.
const CREDENTIAL_NAMES: [&str; 7] =
    ["accesstoken", "apikey", "apitoken", "authorization", "token", "xapikey", "xauthtoken"];
/// A parameter called `token` whose description has one of these words is a cursor.
const PAGING_WORDS: [&str; 4] = ["page", "paging", "pagination", "continuation"];

pub(crate) struct Operation {
    pub(crate) id: Option<String>,
    pub(crate) description: String,
    pub(super) method: Method,
    pub(super) path: String,
    pub(super) parameters: Vec<Parameter>,
    pub(super) body: Option<Body>,
}

/// An operation that cannot become a tool.
#[derive(Debug)]
pub(crate) struct Unmapped {
    pub(crate) id: Option<String>,
    pub(crate) route: String,
    pub(crate) reason: String,
}

impl Unmapped {
    pub(super) fn path(path: &str, reason: String) -> Self {
        Self { id: None, route: visible(path, MAX_QUOTED_BYTES).into(), reason }
    }
}

pub(super) struct Parameter {
    /// The name that the server knows.
    pub(super) name: String,
    /// The name that the model uses.
    pub(super) argument: String,
    pub(super) place: Place,
    pub(super) serialization: Serialization,
    pub(super) is_required: bool,
    schema: Value,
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

impl Operation {
    /// Such as `GET /pets/{id}`.
    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub(crate) fn effect(&self) -> Effect {
        if matches!(self.method, Method::GET | Method::HEAD) { Effect::Read } else { Effect::Write }
    }

    /// If this is the `GET` of the path that `write` changes, the input with which it reads back
    /// what `write` did with `input`.
    pub(crate) fn reading_back(&self, write: &Self, input: &Map<String, Value>) -> Option<Value> {
        if self.method != Method::GET || self.path != write.path {
            return None;
        }
        let arguments = self.parameters.iter().filter(|own| own.is_required).map(|own| {
            let mut theirs = write.parameters.iter();
            let same = theirs.find(|each| (each.place, &each.name) == (own.place, &own.name))?;
            Some((own.argument.clone(), input.get(&same.argument)?.clone()))
        });
        arguments.collect::<Option<_>>().map(Value::Object)
    }

    pub(super) fn schemas(&self) -> impl Iterator<Item = &Value> {
        let parameters = self.parameters.iter().map(|parameter| &parameter.schema);
        parameters.chain(self.body.as_ref().map(|body| &body.schema))
    }

    /// One argument for each parameter, and `body`.
    pub(crate) fn input_schema(
        &self,
        definitions: &Reachable,
        budget: usize,
    ) -> Expanded<Map<String, Value>> {
        let parameters = self
            .parameters
            .iter()
            .map(|each| (each.argument.as_str(), each.is_required, (&each.schema, Binary::String)));
        let body = self.body.as_ref().map(|body| {
            let is_json = body.encoding == Encoding::Json;
            let binary = if is_json { Binary::String } else { Binary::File };
            (BODY_ARGUMENT, body.is_required, (&body.schema, binary))
        });
        let arguments: Vec<_> = parameters.chain(body).collect();
        let schemas: Vec<_> = arguments.iter().map(|&(_, _, schema)| schema).collect();
        schema::expand(definitions, &schemas, budget).map(|schemas| {
            let names = arguments.iter().map(|&(name, ..)| name.to_owned());
            let mut properties: Map<_, _> = names.zip(schemas).collect();
            if let Some(body) = &self.body {
                body.hide_credentials(&mut properties[BODY_ARGUMENT]);
            }
            let required = arguments.iter().filter(|(_, is_required, _)| *is_required);
            let mut root =
                arguments::root(properties, required.map(|each| each.0.into()).collect());
            root.insert("additionalProperties".into(), false.into());
            root
        })
    }
}

/// Reads the operations of one description.
pub(super) struct Reader<'a> {
    document: &'a Value,
    has_base_url: bool,
    /// In lower case: the API keys of the security schemes, and the connection's own header.
    credentials: HashSet<String>,
    copies: &'a mut Copies,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        document: &'a Value,
        connection: &HttpConnection,
        copies: &'a mut Copies,
    ) -> Self {
        let schemes =
            [&document["components"]["securitySchemes"], &document["securityDefinitions"]];
        let schemes = schemes.into_iter().filter_map(Value::as_object).flat_map(Map::values);
        let keys = schemes.filter_map(|scheme| resolve(document, scheme).ok()?["name"].as_str());
        let own = connection.auth.iter().flat_map(crate::Auth::header_name);
        let credentials =
            keys.map(str::to_ascii_lowercase).chain(own.map(|name| name.to_string())).collect();
        Self { document, has_base_url: connection.base_url.is_some(), credentials, copies }
    }

    pub(super) fn read(
        &mut self,
        method: &Method,
        path: &str,
        item: &Value,
        operation: &Value,
    ) -> Result<Result<Operation, Unmapped>, ImportError> {
        // Charged before anything is copied or searched, so that the budget bounds time as well.
        let declared = list(&operation["parameters"]).iter().chain(list(&item["parameters"]));
        for part in declared.chain([&operation["requestBody"], &operation["operationId"]]) {
            self.copies.charge(resolve(self.document, part).unwrap_or(part))?;
        }
        let id = operation["operationId"].as_str().map(str::to_owned);
        Ok(match self.inputs(method, path, item, operation) {
            Ok((parameters, body)) => {
                let (method, path) = (method.clone(), path.to_owned());
                let description = describe(&method, &path, operation);
                Ok(Operation { id, description, method, path, parameters, body })
            }
            Err(reason) => {
                Err(Unmapped { id, ..Unmapped::path(&format!("{method} {path}"), reason) })
            }
        })
    }

    fn inputs(
        &self,
        method: &Method,
        path: &str,
        item: &Value,
        operation: &Value,
    ) -> Result<(Vec<Parameter>, Option<Body>), String> {
        if method == Method::TRACE {
            return Err("TRACE would echo the connection's credential".into());
        }
        if !path.starts_with('/') || path.len() > MAX_PATH_BYTES {
            return Err(format!("a path starts with `/` and has at most {MAX_PATH_BYTES} bytes"));
        }
        let has_server = |part: &Value| !list(&part["servers"]).is_empty();
        if !self.has_base_url && (has_server(operation) || has_server(item)) {
            return Err("it names a server of its own; set `baseUrl` to choose one".into());
        }
        let declared = self.declared_parameters(item, operation)?;
        let body = match resolve(self.document, &operation["requestBody"])? {
            Value::Null => {
                let consumes = operation.get("consumes").unwrap_or(&self.document["consumes"]);
                Body::from_swagger(self.document, &declared, list(consumes))?
            }
            body => Body::from_request_body(self.document, body, |name, schema| {
                self.is_credential(name, schema)
            })?,
        };
        let mut parameters = path_parameters(path, &declared)?;
        for declared in declared {
            if !matches!(declared["in"].as_str(), Some("path" | "body" | "formData")) {
                parameters.push(parameter(declared)?);
            }
        }
        name_arguments(&mut parameters, body.is_some());
        Ok((parameters, body))
    }

    /// The parameters that the model may fill. An operation's own override those of its path.
    fn declared_parameters<'v>(
        &self,
        item: &'v Value,
        operation: &'v Value,
    ) -> Result<Vec<&'v Value>, String>
    where
        'a: 'v,
    {
        let (own, shared) = (list(&operation["parameters"]), list(&item["parameters"]));
        if own.len() + shared.len() > MAX_PARAMETERS {
            return Err(format!("it has over {MAX_PARAMETERS} parameters"));
        }
        let (mut seen, mut declared) = (HashSet::new(), Vec::new());
        for parameter in own.iter().chain(shared) {
            let parameter = resolve(self.document, parameter)?;
            let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str())
            else {
                return Err("a parameter lacks its `name` or its `in`".into());
            };
            let is_hidden = match place {
                "path" | "body" => false,
                "header" if is_reserved_header(name) => true,
                _ => self.is_credential(name, parameter),
            };
            if seen.insert((name, place)) && !is_hidden {
                declared.push(parameter);
            }
        }
        Ok(declared)
    }

    fn is_credential(&self, name: &str, declaration: &Value) -> bool {
        let name = name.to_ascii_lowercase();
        let is_cursor = || {
            let description = declaration["description"].as_str().unwrap_or_default();
            let mut words = description.split(|character: char| !character.is_alphabetic());
            words.any(|word| PAGING_WORDS.iter().any(|paging| word.eq_ignore_ascii_case(paging)))
        };
        self.credentials.contains(&name)
            || (CREDENTIAL_NAMES.contains(&name.replace(['-', '_'], "").as_str())
                && (name != "token" || !is_cursor()))
    }
}

/// A model that could override the method would turn an unreviewed read into a write.
fn is_reserved_header(name: &str) -> bool {
    const OTHERS: [&str; 4] =
        ["cookie", "x-http-method", "x-http-method-override", "x-method-override"];
    name.parse().is_ok_and(|name| is_managed_header(&name) || OTHERS.contains(&name.as_str()))
}

/// One parameter for each placeholder, whether or not the description declares it.
fn path_parameters(path: &str, declared: &[&Value]) -> Result<Vec<Parameter>, String> {
    let mut names: Vec<String> = Vec::new();
    let _ = request::fill(path, |name| {
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
        Ok(String::new())
    });
    let parameters = names.iter().map(|name| {
        match declared.iter().find(|each| each["in"] == "path" && each["name"] == *name) {
            Some(declared) => parameter(declared),
            None => parameter(&json!({"name": name, "in": "path", "schema": {"type": "string"}})),
        }
    });
    parameters.collect()
}

fn parameter(declared: &Value) -> Result<Parameter, String> {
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
    Ok(Parameter { argument: String::new(), name, place, serialization, is_required, schema })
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

fn name_arguments(parameters: &mut [Parameter], has_body: bool) {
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

fn describe(method: &Method, path: &str, operation: &Value) -> String {
    let part =
        |field| shortened(operation[field].as_str().unwrap_or_default(), MAX_DESCRIPTION_BYTES);
    let deprecated = if operation["deprecated"] == true { " (deprecated)" } else { "" };
    let mut parts =
        vec![format!("{method} {path}{deprecated}"), part("summary"), part("description")];
    parts.retain(|part| !part.is_empty());
    parts.dedup();
    shortened(&parts.join(" - "), MAX_DESCRIPTION_BYTES)
}
