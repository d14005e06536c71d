//! One operation of a description, in the same form for every version.

use std::collections::HashSet;

use http::{HeaderMap, HeaderName, Method, header};
use novo_tools::{Effect, visible};
use serde_json::{Map, Value};
use url::Url;

use super::{
    Copies, ImportError, Reachable,
    body::Body,
    parameter::{Parameter, name_arguments, parameter, parameter_schema, path_parameters, preset},
    resolve, responses,
    security::{self, Security},
    servers::Servers,
    style,
};
use crate::{
    resource::Slot,
    schema::{self, Binary, Expanded, arguments, list, shortened},
    transport::is_managed_header,
};

pub(super) const BODY_ARGUMENT: &str = "body";

pub(super) const MAX_PARAMETERS: usize = 512;
const MAX_PATH_BYTES: usize = 2_048;
const MAX_DESCRIPTION_BYTES: usize = 700;
const MAX_QUOTED_BYTES: usize = 200;

/// A model that could override the method would turn an unreviewed read into a write.
const METHOD_OVERRIDES: [&str; 3] =
    ["x-http-method", "x-http-method-override", "x-method-override"];

pub(crate) struct Operation {
    pub(crate) id: Option<String>,
    pub(crate) description: String,
    /// The headers of a reply that the description declares, and that a model may see.
    pub(crate) reply_headers: Vec<HeaderName>,
    /// What the description requires, and the connection's `auth` does not send.
    pub(crate) missing_credential: Option<String>,
    pub(super) method: Method,
    pub(super) server: Url,
    /// As the description writes it.
    pub(super) path: String,
    /// The path and its fixed query, with a placeholder for each path parameter.
    pub(super) template: String,
    /// What is sent unless an argument says otherwise.
    pub(super) headers: HeaderMap,
    /// The names that the fields of an object may not add to the query.
    pub(super) reserved_names: Vec<String>,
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
        parameters.chain(self.body.iter().flat_map(Body::schemas).map(|(schema, _)| schema))
    }

    /// One argument for each parameter, and `body`.
    pub(crate) fn input_schema(
        &self,
        definitions: &Reachable,
        budget: usize,
    ) -> Expanded<Map<String, Value>> {
        let parameters = self.parameters.iter().map(|each| (&each.schema, Binary::String));
        let schemas: Vec<_> = parameters.chain(self.body.iter().flat_map(Body::schemas)).collect();
        schema::expand(definitions, &schemas, budget).map(|mut schemas| {
            let of_body = schemas.split_off(self.parameters.len());
            let names = self.parameters.iter().map(|each| each.argument.clone());
            let mut properties: Map<_, _> = names.zip(schemas).collect();
            let required = self.parameters.iter().filter(|each| each.is_required);
            let mut required: Vec<_> = required.map(|each| each.argument.clone()).collect();
            if let Some(body) = &self.body {
                properties.insert(BODY_ARGUMENT.into(), body.input_schema(of_body));
                required.extend(body.is_required.then(|| BODY_ARGUMENT.to_owned()));
            }
            let mut root = arguments::root(properties, required);
            root.insert("additionalProperties".into(), false.into());
            root
        })
    }
}

/// Reads the operations of one description.
pub(super) struct Reader<'a> {
    pub(super) document: &'a Value,
    pub(super) servers: &'a Servers,
    pub(super) security: Security<'a>,
    pub(super) copies: &'a mut Copies,
}

/// An operation's parameters, by who fills them.
#[derive(Default)]
struct Sorted<'a> {
    for_the_model: Vec<&'a Value>,
    required_credentials: Vec<Slot>,
    fixed_headers: HeaderMap,
}

impl<'a> Reader<'a> {
    pub(super) fn read(
        &mut self,
        method: &Method,
        path: &str,
        item: &'a Value,
        operation: &'a Value,
    ) -> Result<Result<Operation, Unmapped>, ImportError> {
        // Charged before anything is copied or searched, so that the budget bounds time as well.
        let declared = list(&operation["parameters"]).iter().chain(list(&item["parameters"]));
        let rest = ["requestBody", "operationId", "servers"].map(|field| &operation[field]);
        for part in declared.chain(rest).chain([&item["servers"]]) {
            self.copies.charge(resolve(self.document, part).unwrap_or(part))?;
        }
        let id = operation["operationId"].as_str().map(str::to_owned);
        Ok(match self.mapped(method, path, item, operation) {
            Ok(operation) => Ok(Operation { id, ..operation }),
            Err(reason) => {
                Err(Unmapped { id, ..Unmapped::path(&format!("{method} {path}"), reason) })
            }
        })
    }

    fn mapped(
        &self,
        method: &Method,
        path: &str,
        item: &'a Value,
        operation: &'a Value,
    ) -> Result<Operation, String> {
        let Self { document, security, .. } = self;
        if method == Method::TRACE {
            return Err("TRACE would echo the connection's credential".into());
        }
        if !path.starts_with('/') || path.len() > MAX_PATH_BYTES {
            return Err(format!("a path starts with `/` and has at most {MAX_PATH_BYTES} bytes"));
        }
        let server = self.servers.of(item, operation)?;
        let Sorted { for_the_model: declared, mut required_credentials, fixed_headers } =
            self.sorted_parameters(method, item, operation)?;
        let body = match resolve(document, &operation["requestBody"])? {
            Value::Null => {
                let consumes = operation.get("consumes").unwrap_or(&document["consumes"]);
                Body::from_swagger(document, &declared, list(consumes))?
            }
            body => Body::from_request_body(document, body, security)?,
        };
        required_credentials.extend(body.iter().flat_map(Body::required_credentials).cloned());
        let template = self.template(path, &declared);
        let mut parameters = path_parameters(document, &template, &declared)?;
        for declared in declared {
            if !matches!(declared["in"].as_str(), Some("path" | "body" | "formData")) {
                parameters.push(parameter(document, declared)?);
            }
        }
        name_arguments(&mut parameters, body.is_some());
        let mut headers = fixed_headers;
        headers.insert(header::ACCEPT, responses::accept(document, operation));
        Ok(Operation {
            id: None,
            description: describe(method, path, operation),
            reply_headers: responses::shown_headers(document, operation, security),
            missing_credential: security.missing(operation, &required_credentials),
            method: method.clone(),
            server,
            path: path.to_owned(),
            template,
            headers,
            reserved_names: security.query_keys().chain(["_method"]).map(str::to_owned).collect(),
            parameters,
            body,
        })
    }

    /// Some descriptions tell operations apart by a fragment, or repeat their query in the path.
    fn template(&self, path: &str, declared: &[&Value]) -> String {
        let path = path.split('#').next().unwrap_or_default();
        let path = path.split("{?").next().unwrap_or_default();
        let Some((path, query)) = path.split_once('?') else { return path.to_owned() };
        let kept = query.split('&').filter(|pair| {
            let name = pair.split('=').next().unwrap_or_default();
            let is_credential =
                self.security.is_credential(&Slot::Query(name.to_owned()), &Value::Null);
            let is_declared =
                declared.iter().any(|each| each["in"] == "query" && each["name"] == name);
            !(pair.contains('{') && (is_credential || is_declared))
        });
        format!("{path}?{}", kept.collect::<Vec<_>>().join("&"))
    }

    /// An operation's own parameters override those of its path.
    fn sorted_parameters(
        &self,
        method: &Method,
        item: &'a Value,
        operation: &'a Value,
    ) -> Result<Sorted<'a>, String> {
        let (own, shared) = (list(&operation["parameters"]), list(&item["parameters"]));
        if own.len() + shared.len() > MAX_PARAMETERS {
            return Err(format!("it has over {MAX_PARAMETERS} parameters"));
        }
        let (mut seen, mut sorted) = (HashSet::new(), Sorted::default());
        for parameter in own.iter().chain(shared) {
            let parameter = resolve(self.document, parameter)?;
            let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str())
            else {
                return Err("a parameter lacks its `name` or its `in`".into());
            };
            let header = name.parse::<HeaderName>().ok().filter(|_| place == "header");
            if !seen.insert((header.as_ref().map_or(name, HeaderName::as_str).to_owned(), place)) {
                continue;
            }
            let is_required = parameter["required"] == true;
            let slot = security::slot(place, name);
            if let Some(slot) = slot.filter(|slot| self.security.is_credential(slot, parameter)) {
                sorted.required_credentials.extend(is_required.then_some(slot));
            } else if let Some(name) = header.filter(is_reserved) {
                if is_required {
                    sorted.fixed_headers.extend(self.fixed_header(method, name, parameter)?);
                }
            } else {
                sorted.for_the_model.push(parameter);
            }
        }
        Ok(sorted)
    }

    /// A required header that is not the model's to fill, as far as the gateway may send it.
    fn fixed_header(
        &self,
        method: &Method,
        name: HeaderName,
        declared: &Value,
    ) -> Result<HeaderMap, String> {
        let value = preset(self.document, &parameter_schema(declared));
        let value = value.and_then(|value| style::text(&value).parse().ok());
        let is_override = METHOD_OVERRIDES.contains(&name.as_str());
        if is_override && (value.is_none() || method.is_safe()) {
            return Err(format!("it requires `{name}`, which could change what its method does"));
        }
        let value = value.filter(|_| is_override || name == header::CONTENT_TYPE);
        Ok(value.map(|value: http::HeaderValue| (name, value)).into_iter().collect())
    }
}

fn is_reserved(name: &HeaderName) -> bool {
    (is_managed_header(name) && name != header::ACCEPT) || METHOD_OVERRIDES.contains(&name.as_str())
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
