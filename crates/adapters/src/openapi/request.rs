//! From a tool's input to the request that it stands for.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use novo_tools::{ToolError, visible};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};
use url::Url;

use super::{
    Operation,
    operation::BODY_ARGUMENT,
    parameter::{Parameter, Place},
    style::joined,
};
use crate::schema::{arguments::normalize_for_api, list};

const MAX_QUOTED_BYTES: usize = 64;
/// Common servers refuse longer request lines.
const MAX_URL_BYTES: usize = 16 * 1024;

/// A request that lacks only its credential.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    /// The name and value of each parameter that the description filled in, and no input shows.
    pub(crate) defaults: Vec<Value>,
}

/// The parameters that a request carries, each with its value.
struct Given<'a>(Vec<(&'a Parameter, &'a Value)>);

impl Operation {
    /// Brings `input` into the normal form of `schema`, which is this operation's input schema,
    /// and gives the request that it stands for.
    pub(crate) fn prepare(
        &self,
        schema: &Map<String, Value>,
        input: &mut Map<String, Value>,
    ) -> Result<Prepared, ToolError> {
        let schemas = &schema["properties"];
        self.drop_unused(schemas, input);
        normalize_for_api(schema, input)?;
        let given = self.given(input)?;
        let mut headers = self.headers.clone();
        // Without this, a server may choose any compression.
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        given.add_headers(&mut headers)?;
        let mut bytes = Vec::new();
        if let (Some(body), Some(value)) = (&self.body, input.get(BODY_ARGUMENT)) {
            let media_type;
            (media_type, bytes) = body.encode(value, &schemas[BODY_ARGUMENT])?;
            headers.insert(header::CONTENT_TYPE, media_type);
        }
        let url = self.url(&given)?;
        let filled_in = given.0.iter().filter(|(each, _)| !input.contains_key(&each.argument));
        let defaults = filled_in.map(|(each, value)| json!([each.name, value])).collect();
        Ok(Prepared { method: self.method.clone(), url, headers, body: bytes.into(), defaults })
    }

    /// Drops the optional parameters that a model filled with a nothing that they cannot hold.
    fn drop_unused(&self, schemas: &Value, input: &mut Map<String, Value>) {
        for Parameter { argument, is_required, serialization, .. } in &self.parameters {
            let is_unused = match input.get(argument) {
                Some(Value::Null) => !is_required && !serialization.is_json(),
                Some(value) => value == "" && !is_required && !may_be_empty(&schemas[argument]),
                None => false,
            };
            if is_unused {
                input.shift_remove(argument);
            }
        }
    }

    fn given<'a>(&'a self, input: &'a Map<String, Value>) -> Result<Given<'a>, ToolError> {
        let mut given = Vec::new();
        for parameter in &self.parameters {
            let Parameter { argument, serialization, place, .. } = parameter;
            let Some(value) = input.get(argument).or(parameter.fallback.as_ref()) else { continue };
            let checked = match place {
                Place::Header => serialization.check_in_header(value),
                _ => serialization.check(value),
            };
            checked.map_err(|fault| ToolError::invalid_input(argument, fault))?;
            given.push((parameter, value));
        }
        Ok(Given(given))
    }

    fn url(&self, given: &Given<'_>) -> Result<Url, ToolError> {
        let (path, fixed_query) = self.template.split_once('?').unwrap_or((&self.template, ""));
        let segments = path.split('/').map(|segment| given.segment(segment));
        let path = segments.collect::<Result<Vec<_>, _>>()?.join("/");

        let fixed_query = fill(fixed_query, |name| given.in_path(name).map(|(_, text)| text))?;
        let own_query = joined(&self.query(given)?, "&");
        let query = self.server.query().into_iter().chain([&*fixed_query, &*own_query]);
        let query = query.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("&");

        let mut url = self.server.clone();
        url.set_path(&format!("{}{path}", self.server.path().trim_end_matches('/')));
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        if url.as_str().len() > MAX_URL_BYTES {
            let fault = format_args!("the parameters make a URL of over {MAX_URL_BYTES} bytes");
            return Err(ToolError::invalid_input("input", fault));
        }
        Ok(url)
    }

    /// The fields of an exploded object become names, and none may pass for the gateway's own.
    fn query(&self, given: &Given<'_>) -> Result<Vec<(String, String)>, ToolError> {
        let mut pairs = Vec::new();
        for (parameter, value) in given.at(Place::Query) {
            let own = parameter.serialization.pairs(&parameter.name, value);
            if own.is_empty() && parameter.is_required {
                return Err(ToolError::invalid_input(&parameter.argument, "cannot be empty"));
            }
            for (name, _) in &own {
                let name = percent_decode_str(name).decode_utf8_lossy();
                if name != parameter.name && self.reserved_names.iter().any(|each| *each == name) {
                    let name = visible(&name, MAX_QUOTED_BYTES);
                    let fault = format!("cannot have a field named `{name}`");
                    return Err(ToolError::invalid_input(&parameter.argument, fault));
                }
            }
            pairs.extend(own);
        }
        Ok(pairs)
    }
}

fn may_be_empty(schema: &Value) -> bool {
    match list(&schema["enum"]) {
        [] => {
            schema["minLength"].as_u64().is_none_or(|length| length == 0)
                && schema["format"].is_null()
        }
        choices => choices.iter().any(|choice| choice == ""),
    }
}

impl Given<'_> {
    fn at(&self, place: Place) -> impl Iterator<Item = (&Parameter, &Value)> {
        self.0.iter().copied().filter(move |(parameter, _)| parameter.place == place)
    }

    fn add_headers(&self, headers: &mut HeaderMap) -> Result<(), ToolError> {
        for (parameter, value) in self.at(Place::Header) {
            let text = parameter.serialization.inline(&parameter.name, value);
            let value = text
                .parse::<HeaderValue>()
                .ok()
                .filter(|_| text.is_ascii() && text.trim_ascii() == text);
            let (Ok(name), Some(value)) = (parameter.name.parse::<HeaderName>(), value) else {
                let fault = "a header holds one line of ASCII text, with no space at either end";
                return Err(ToolError::invalid_input(&parameter.argument, fault));
            };
            headers.insert(name, value);
        }
        let cookies = self.at(Place::Cookie);
        let cookies = cookies.flat_map(|(each, value)| each.serialization.pairs(&each.name, value));
        let cookies = joined(&cookies.collect::<Vec<_>>(), "; ");
        if !cookies.is_empty() {
            headers.insert(header::COOKIE, cookies.parse().expect("cookies are percent-encoded"));
        }
        Ok(())
    }

    /// The argument behind a placeholder, and its text.
    fn in_path(&self, name: &str) -> Result<(&str, String), ToolError> {
        let given = self.at(Place::Path).find(|(each, _)| each.name == name);
        let (parameter, value) =
            given.ok_or_else(|| ToolError::invalid_input(name, "is required"))?;
        Ok((parameter.argument.as_str(), parameter.serialization.inline(name, value)))
    }

    /// Fills one segment of the path. No value may lead to another operation's path.
    fn segment(&self, template: &str) -> Result<String, ToolError> {
        let mut argument = None;
        let segment = fill(template, |name| {
            self.in_path(name).map(|(own, text)| {
                argument = Some(own);
                text
            })
        })?;
        // Slashes are encoded, but some servers decode them before they route.
        let decoded = percent_decode_str(&segment).decode_utf8_lossy();
        let strays =
            decoded.is_empty() || decoded.split(['/', '\\']).any(|part| matches!(part, "." | ".."));
        match argument {
            Some(argument) if strays => Err(ToolError::invalid_input(
                argument,
                "cannot be empty, or have `.` or `..` as a segment",
            )),
            _ => Ok(segment),
        }
    }
}

/// Replaces each `{name}` in `template`.
pub(super) fn fill<E>(
    template: &str,
    mut value_of: impl FnMut(&str) -> Result<String, E>,
) -> Result<String, E> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
    {
        filled.extend([before, &value_of(name)?]);
        rest = after;
    }
    Ok(filled + rest)
}
