//! Request bodies: JSON, forms, multipart, text and files.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::HeaderValue;
use novo_signing::Digest;
use novo_tools::ToolError;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    operation::{BODY_ARGUMENT, MAX_PARAMETERS, Place, parameter_schema},
    resolve,
    style::{self, Serialization},
};
use crate::schema::{arguments::all_properties, file_schema, is_file};

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
const OCTETS: &str = "application/octet-stream";
/// RFC 2046 allows 70 characters.
const BOUNDARY_CHARS: usize = 40;

pub(super) struct Body {
    pub(super) encoding: Encoding,
    pub(super) schema: Value,
    pub(super) is_required: bool,
    media_type: HeaderValue,
    /// How the fields of a form are written, where the description says.
    styles: HashMap<String, Serialization>,
    part_types: HashMap<String, String>,
    /// Fields of a form that hold a credential.
    hidden: Vec<String>,
}

/// In order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Encoding {
    Json,
    Form,
    Multipart,
    Text,
    Octets,
}

impl Encoding {
    fn of(media_type: &str) -> Self {
        let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let is = |kind: &str| {
            essence.strip_suffix(kind).is_some_and(|start| start.ends_with(['/', '+', '-']))
        };
        match essence.as_str() {
            FORM => Self::Form,
            MULTIPART => Self::Multipart,
            "application/x-ndjson" => Self::Text,
            _ if is("json") || essence == "*/*" => Self::Json,
            _ if essence.starts_with("text/") || is("xml") || is("yaml") => Self::Text,
            _ => Self::Octets,
        }
    }
}

impl Body {
    fn new(
        document: &Value,
        media_type: &str,
        schema: Value,
        is_required: bool,
    ) -> Result<Self, String> {
        let is_binary = resolve(document, &schema)?["format"] == "binary";
        let encoding = match Encoding::of(media_type) {
            Encoding::Json if is_binary => Encoding::Octets,
            encoding => encoding,
        };
        let schema = match encoding {
            Encoding::Text => {
                json!({"type": "string", "description": format!("Sent as {media_type}")})
            }
            Encoding::Octets => json!({"format": "binary"}),
            _ => schema,
        };
        let media_type = match (media_type.contains('*'), encoding) {
            (false, _) => media_type,
            (true, Encoding::Json) => JSON,
            (true, Encoding::Text) => "text/plain",
            (true, _) => OCTETS,
        };
        let media_type = media_type.parse().map_err(|_| "its body's media type is malformed")?;
        let (styles, part_types, hidden) = Default::default();
        Ok(Self { encoding, schema, is_required, media_type, styles, part_types, hidden })
    }

    pub(super) fn from_request_body(
        document: &Value,
        declared: &Value,
        is_credential: impl Fn(&str, &Value) -> bool,
    ) -> Result<Option<Self>, String> {
        let content = declared["content"].as_object().into_iter().flatten();
        let Some((media_type, media)) = content.min_by_key(|(name, _)| preference(name)) else {
            return Ok(None);
        };
        let schema = media.get("schema").cloned().unwrap_or_else(|| json!({}));
        let mut body = Self::new(document, media_type, schema, declared["required"] == true)?;
        for (name, encoding) in media["encoding"].as_object().into_iter().flatten() {
            if ["style", "explode"].iter().any(|keyword| encoding.get(keyword).is_some()) {
                body.read_style(name, encoding)?;
            }
            if let Some(kind) =
                encoding["contentType"].as_str().filter(|kind| !kind.contains([',', '*']))
            {
                body.part_types.insert(name.clone(), kind.to_owned());
            }
        }
        if matches!(body.encoding, Encoding::Form | Encoding::Multipart) {
            let fields = resolve(document, &media["schema"])?["properties"].as_object();
            let hidden = fields
                .into_iter()
                .flatten()
                .take(MAX_PARAMETERS)
                .filter(|(name, field)| is_credential(name, field));
            body.hidden = hidden.map(|(name, _)| name.clone()).collect();
        }
        Ok(Some(body))
    }

    /// Swagger declares a body as one `body` parameter, or as several in `formData`.
    pub(super) fn from_swagger(
        document: &Value,
        parameters: &[&Value],
        consumes: &[Value],
    ) -> Result<Option<Self>, String> {
        let mut consumes = consumes.iter().filter_map(Value::as_str);
        if let Some(body) = parameters.iter().find(|parameter| parameter["in"] == "body") {
            let media_type = consumes.min_by_key(|name| preference(name)).unwrap_or(JSON);
            let is_required = body["required"] == true;
            return Self::new(document, media_type, parameter_schema(body), is_required).map(Some);
        }
        let fields = parameters.iter().filter(|parameter| parameter["in"] == "formData");
        let fields: Vec<_> =
            fields.filter_map(|&each| Some((each["name"].as_str()?, each))).collect();
        if fields.is_empty() {
            return Ok(None);
        }
        let is_multipart = fields.iter().any(|(_, field)| field["type"] == "file")
            || consumes.find(|name| [FORM, MULTIPART].contains(name)) == Some(MULTIPART);
        let properties: Map<_, _> =
            fields.iter().map(|&(name, field)| (name.into(), parameter_schema(field))).collect();
        let required = fields.iter().filter(|(_, field)| field["required"] == true);
        let required: Vec<_> = required.map(|&(name, _)| name).collect();
        let schema =
            json!({"properties": properties, "required": required, "additionalProperties": false});
        let media_type = if is_multipart { MULTIPART } else { FORM };
        let mut body = Self::new(document, media_type, schema, !required.is_empty())?;
        fields.iter().try_for_each(|(name, field)| body.read_style(name, field))?;
        Ok(Some(body))
    }

    fn read_style(&mut self, name: &str, declared: &Value) -> Result<(), String> {
        let style = Serialization::of(declared, Place::Query);
        self.styles.insert(name.to_owned(), style.ok_or("a form field has an unknown style")?);
        Ok(())
    }

    pub(super) fn hide_credentials(&self, schema: &mut Value) {
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| !self.hidden.contains(name));
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| !self.hidden.iter().any(|hidden| name == hidden));
        }
    }

    /// The `Content-Type` and the bytes. `schema` is the body's schema as the model saw it.
    pub(super) fn encode(
        &self,
        value: &Value,
        schema: &Value,
    ) -> Result<(HeaderValue, Vec<u8>), ToolError> {
        let bytes = match self.encoding {
            Encoding::Json => value.to_string().into_bytes(),
            Encoding::Text => style::text(value).into_owned().into_bytes(),
            Encoding::Octets => File::read(BODY_ARGUMENT, value)?.bytes(BODY_ARGUMENT)?,
            Encoding::Form => {
                let pairs = self.fields(value)?.flat_map(|(name, field)| {
                    self.styles.get(name).unwrap_or(&Serialization::FORM).pairs(name, field)
                });
                style::joined(&pairs.collect::<Vec<_>>(), "&").into_bytes()
            }
            Encoding::Multipart => return self.multipart(value, schema),
        };
        Ok((self.media_type.clone(), bytes))
    }

    fn fields<'a>(
        &'a self,
        value: &'a Value,
    ) -> Result<impl Iterator<Item = (&'a String, &'a Value)>, ToolError> {
        let fields = value.as_object();
        let fields =
            fields.ok_or_else(|| ToolError::invalid_input(BODY_ARGUMENT, "expected an object"))?;
        Ok(fields.iter().filter(|(name, field)| !field.is_null() && !self.hidden.contains(name)))
    }

    fn multipart(
        &self,
        value: &Value,
        schema: &Value,
    ) -> Result<(HeaderValue, Vec<u8>), ToolError> {
        let properties = Value::Object(all_properties(schema));
        let mut parts = Vec::new();
        for (name, field) in self.fields(value)? {
            parts.extend(self.parts(name, field, &properties[name])?);
        }
        // No content can hold the digest of itself.
        let digest = Digest::of_parts(&parts.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let boundary = format!("{digest:.BOUNDARY_CHARS$}");
        let mut bytes = Vec::new();
        for part in parts {
            bytes.extend([format!("--{boundary}\r\n").as_bytes(), &part, b"\r\n"].concat());
        }
        bytes.extend(format!("--{boundary}--\r\n").into_bytes());
        let media_type = format!("{MULTIPART}; boundary={boundary}");
        Ok((media_type.parse().expect("hex digits are valid in a header"), bytes))
    }

    fn parts(&self, name: &str, value: &Value, schema: &Value) -> Result<Vec<Vec<u8>>, ToolError> {
        let declared_type = self.part_types.get(name).map(String::as_str);
        let items = match value {
            Value::Array(items) if declared_type != Some(JSON) => items.as_slice(),
            single => std::slice::from_ref(single),
        };
        if is_file(schema) || is_file(&schema["items"]) {
            let field = format!("{BODY_ARGUMENT}.{name}");
            let files = items.iter().map(|item| {
                let file = File::read(&field, item)?;
                let kind = file.content_type.as_deref().or(declared_type).unwrap_or(OCTETS);
                let filename = file.filename.as_deref().unwrap_or(name);
                Ok(part(name, Some(filename), Some(kind), &file.bytes(&field)?))
            });
            return files.collect();
        }
        if let Some(style) = self.styles.get(name) {
            let pairs = style.unescaped().pairs(name, value);
            return Ok(pairs
                .iter()
                .map(|(name, text)| part(name, None, None, text.as_bytes()))
                .collect());
        }
        let parts = items.iter().map(|item| {
            let kind = declared_type.or((item.is_object() || item.is_array()).then_some(JSON));
            part(name, None, kind, style::text(item).as_bytes())
        });
        Ok(parts.collect())
    }
}

/// Plain JSON comes before its relatives, such as JSON Patch.
fn preference(media_type: &str) -> (Encoding, bool) {
    (Encoding::of(media_type), media_type != JSON)
}

fn part(name: &str, filename: Option<&str>, media_type: Option<&str>, content: &[u8]) -> Vec<u8> {
    // As browsers do, so that a name can end neither its quotes nor its line.
    let escaped = |text: &str| text.replace('\r', "%0D").replace('\n', "%0A").replace('"', "%22");
    let quoted = |text: &str| format!("\"{}\"", escaped(text).replace('\\', "%5C"));
    let filename = filename.map(|name| format!("; filename={}", quoted(name))).unwrap_or_default();
    let kind =
        media_type.map(|kind| format!("Content-Type: {}\r\n", escaped(kind))).unwrap_or_default();
    let head =
        format!("Content-Disposition: form-data; name={}{filename}\r\n{kind}\r\n", quoted(name));
    [head.as_bytes(), content].concat()
}

/// A file in either form of [`file_schema`].
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct File {
    content: String,
    encoding: Option<String>,
    filename: Option<String>,
    content_type: Option<String>,
}

impl File {
    fn read(field: &str, value: &Value) -> Result<Self, ToolError> {
        match value {
            Value::String(text) => Ok(Self { content: text.clone(), ..Self::default() }),
            other => Self::deserialize(other).map_err(|_| {
                ToolError::invalid_input(field, format_args!("expected a file: {}", file_schema()))
            }),
        }
    }

    fn bytes(&self, field: &str) -> Result<Vec<u8>, ToolError> {
        match self.encoding.as_deref() {
            None | Some("utf-8") => Ok(self.content.clone().into_bytes()),
            Some("base64") => BASE64_STANDARD.decode(&self.content).map_err(|error| {
                ToolError::invalid_input(field, format_args!("the content is not base64: {error}"))
            }),
            Some(_) => Err(ToolError::invalid_input(field, "use the encoding `utf-8` or `base64`")),
        }
    }
}
