//! From a tool's input to the request that it stands for.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use novo_tools::ToolError;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use super::{
    Operation,
    operation::{BODY_ARGUMENT, Parameter, Place},
    style::joined,
};

const ACCEPT: HeaderValue = HeaderValue::from_static("application/json, */*;q=0.8");
/// Common servers refuse longer request lines.
const MAX_URL_BYTES: usize = 16 * 1024;

/// A request that lacks only its credential.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Operation {
    /// Drops the parameters that a model filled with nothing. Unlike a body's field, a parameter
    /// has no null to send.
    pub(crate) fn drop_unused(&self, input: &mut Map<String, Value>) {
        for Parameter { argument, is_required, .. } in &self.parameters {
            if input
                .get(argument)
                .is_some_and(|value| value.is_null() || (value == "" && !is_required))
            {
                input.shift_remove(argument);
            }
        }
    }

    /// `input` is in the normal form of `schema`, which is this operation's input schema.
    pub(crate) fn prepare(
        &self,
        base_url: &Url,
        schema: &Map<String, Value>,
        input: &Map<String, Value>,
    ) -> Result<Prepared, ToolError> {
        let mut headers = HeaderMap::from_iter([(header::ACCEPT, ACCEPT)]);
        for (parameter, value) in self.given(Place::Header, input) {
            let text = parameter.serialization.inline(&parameter.name, value);
            let (Ok(name), Ok(value)) = (parameter.name.parse::<HeaderName>(), text.parse()) else {
                let fault = "a header holds one line of text, without control characters";
                return Err(ToolError::invalid_input(&parameter.argument, fault));
            };
            headers.insert(name, value);
        }
        let cookies = joined(&self.pairs(Place::Cookie, input), "; ");
        if !cookies.is_empty() {
            headers.insert(header::COOKIE, cookies.parse().expect("cookies are percent-encoded"));
        }
        let mut bytes = Vec::new();
        if let (Some(body), Some(value)) = (&self.body, input.get(BODY_ARGUMENT)) {
            let media_type;
            (media_type, bytes) = body.encode(value, &schema["properties"][BODY_ARGUMENT])?;
            headers.insert(header::CONTENT_TYPE, media_type);
        }
        let url = self.url(base_url, input)?;
        Ok(Prepared { method: self.method.clone(), url, headers, body: bytes.into() })
    }

    fn url(&self, base_url: &Url, input: &Map<String, Value>) -> Result<Url, ToolError> {
        // Some descriptions tell operations apart by a fragment or a fixed query.
        let template = self.path.split('#').next().unwrap_or_default();
        let (template, fixed_query) = template.split_once('?').unwrap_or((template, ""));
        let segments = template.split('/').map(|segment| self.segment(segment, input));
        let path = segments.collect::<Result<Vec<_>, _>>()?.join("/");

        let own_query = joined(&self.pairs(Place::Query, input), "&");
        let fixed_query = fixed_query.split('&').filter(|pair| !pair.contains('{'));
        let query = base_url.query().into_iter().chain(fixed_query).chain([own_query.as_str()]);
        let query = query.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("&");

        let mut url = base_url.clone();
        url.set_path(&format!("{}{path}", base_url.path().trim_end_matches('/')));
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        if url.as_str().len() > MAX_URL_BYTES {
            let fault = format_args!("the parameters make a URL of over {MAX_URL_BYTES} bytes");
            return Err(ToolError::invalid_input("input", fault));
        }
        Ok(url)
    }

    /// Fills one segment of the path. No value may lead to another operation's path.
    fn segment(&self, template: &str, input: &Map<String, Value>) -> Result<String, ToolError> {
        let mut argument = None;
        let segment = fill(template, |name| {
            let given = self.given(Place::Path, input).find(|(each, _)| each.name == name);
            let (parameter, value) =
                given.ok_or_else(|| ToolError::invalid_input(name, "is required"))?;
            argument = Some(&parameter.argument);
            Ok(parameter.serialization.inline(name, value))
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

    fn given<'a>(
        &'a self,
        place: Place,
        input: &'a Map<String, Value>,
    ) -> impl Iterator<Item = (&'a Parameter, &'a Value)> {
        let parameters = self.parameters.iter().filter(move |each| each.place == place);
        parameters.filter_map(|parameter| Some((parameter, input.get(&parameter.argument)?)))
    }

    fn pairs(&self, place: Place, input: &Map<String, Value>) -> Vec<(String, String)> {
        let given = self.given(place, input);
        given.flat_map(|(each, value)| each.serialization.pairs(&each.name, value)).collect()
    }
}

/// Replaces each `{name}` in `template`.
pub(super) fn fill(
    template: &str,
    mut value_of: impl FnMut(&str) -> Result<String, ToolError>,
) -> Result<String, ToolError> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
    {
        filled.extend([before, &value_of(name)?]);
        rest = after;
    }
    Ok(filled + rest)
}
