//! One media type of a body, and writing a value in it: JSON, a form, text or a file.

use std::collections::HashMap;

use http::HeaderValue;
use mime::Mime;
use novo_primitives::exact_json;
use novo_tools::{ToolError, visible};
use serde_json::{Map, Value, json};

use super::{
    multipart::{self, File, Parts},
    operation::{BODY_ARGUMENT, MAX_PARAMETERS},
    parameter::Place,
    resolve,
    security::Security,
    style::{self, Serialization},
};
use crate::{
    charset,
    resource::Slot,
    schema::{Binary, allow_null, arguments::all_properties, list},
};

pub(super) const JSON: &str = "application/json";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const MULTIPART: &str = "multipart/form-data";
pub(super) const OCTETS: &str = "application/octet-stream";
const MAX_QUOTED_BYTES: usize = 64;

pub(super) struct Media {
    pub(super) encoding: Encoding,
    pub(super) schema: Value,
    /// The further types under which the description takes the same content.
    pub(super) other_types: Vec<String>,
    pub(super) required_credentials: Vec<Slot>,
    /// As declared, which may be a range such as `image/*`.
    name: String,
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
    JsonPatch,
    Form,
    Multipart,
    Text,
    Octets,
}

impl Encoding {
    pub(super) fn of(media_type: &str) -> Self {
        let essence = essence(media_type);
        let is = |kind: &str| {
            essence.strip_suffix(kind).is_some_and(|start| start.ends_with(['/', '+', '-']))
        };
        match essence.as_str() {
            FORM => Self::Form,
            "application/json-patch+json" => Self::JsonPatch,
            _ if is("json") || essence == "*/*" || essence.contains("-json-") => Self::Json,
            _ if essence.starts_with("multipart/") => Self::Multipart,
            _ if essence.starts_with("text/") || is("xml") || is("yaml") || is("ndjson") => {
                Self::Text
            }
            _ => Self::Octets,
        }
    }

    pub(super) fn has_fields(self) -> bool {
        matches!(self, Self::Form | Self::Multipart)
    }
}

fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

impl Media {
    /// `declared` is a media type object.
    pub(super) fn new(document: &Value, name: &str, declared: &Value) -> Result<Self, String> {
        HeaderValue::try_from(name).map_err(|_| "its body's media type is malformed")?;
        let schema = declared.get("schema").cloned().unwrap_or_else(|| json!({}));
        let target = resolve(document, &declared["schema"])?;
        let encoding = match Encoding::of(name) {
            Encoding::Json | Encoding::Text if target["format"] == "binary" => Encoding::Octets,
            encoding => encoding,
        };
        let sent_as = format!("Sent as {name}");
        let schema = match encoding {
            Encoding::Text if target["type"] == "string" => {
                json!({"description": target["description"].as_str().unwrap_or(&sent_as), "allOf": [schema]})
            }
            Encoding::Text => json!({"type": "string", "description": sent_as}),
            Encoding::Octets if name.ends_with("/*") && name != "*/*" => {
                json!({"format": "binary", "description": format!("Give a `contentType` of {name}")})
            }
            Encoding::Octets => json!({"format": "binary", "description": sent_as}),
            _ => schema,
        };
        let mut media = Self {
            encoding,
            schema,
            other_types: Vec::new(),
            required_credentials: Vec::new(),
            name: name.to_owned(),
            styles: HashMap::new(),
            part_types: HashMap::new(),
            hidden: Vec::new(),
        };
        for (field, rules) in declared["encoding"].as_object().into_iter().flatten() {
            if ["style", "explode", "allowReserved"].iter().any(|key| rules.get(key).is_some()) {
                media.read_style(field, rules)?;
            }
            if let Some(kinds) = rules["contentType"].as_str()
                && let Some(kind) = kinds.split(',').find(|kind| !kind.contains('*'))
            {
                media.part_types.insert(field.clone(), kind.trim().to_owned());
            }
        }
        Ok(media)
    }

    pub(super) fn read_style(&mut self, name: &str, declared: &Value) -> Result<(), String> {
        let style = Serialization::of(declared, Place::Query);
        self.styles.insert(name.to_owned(), style.ok_or("a form field has an unknown style")?);
        Ok(())
    }

    pub(super) fn find_credentials(&mut self, document: &Value, security: &Security<'_>) {
        let schema = resolve(document, &self.schema).ok().filter(|_| self.encoding.has_fields());
        let Some(schema) = schema else { return };
        let fields = schema["properties"].as_object().into_iter().flatten();
        for (name, field) in fields.take(MAX_PARAMETERS) {
            let slot = Slot::Query(name.clone());
            if security.is_credential(&slot, field) {
                self.hidden.push(name.clone());
                if list(&schema["required"]).iter().any(|each| each == name) {
                    self.required_credentials.push(slot);
                }
            }
        }
    }

    pub(super) fn binary(&self) -> Binary {
        match self.encoding {
            Encoding::Multipart | Encoding::Octets => Binary::File,
            _ => Binary::String,
        }
    }

    pub(super) fn is_merge_patch(&self) -> bool {
        self.name.contains("merge-patch")
    }

    /// Brings its expanded schema in line with what can be sent.
    pub(super) fn adjust(&self, schema: &mut Value) {
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| !self.hidden.contains(name));
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| !self.hidden.iter().any(|hidden| name == hidden));
        }
        if self.is_merge_patch() {
            allow_removal(schema);
        }
    }

    /// The `Content-Type` and the bytes. `schema` is its schema as the model saw it.
    pub(super) fn encode(
        &self,
        value: &Value,
        schema: &Value,
    ) -> Result<(HeaderValue, Vec<u8>), ToolError> {
        let (media_type, bytes) = match self.encoding {
            Encoding::Json | Encoding::JsonPatch => {
                (self.name_or(JSON), exact_json(value).into_bytes())
            }
            Encoding::Text => (self.name_or("text/plain"), self.text(&style::text(value))?),
            Encoding::Octets => {
                let file = File::read(BODY_ARGUMENT, value)?;
                (self.type_of_file(&file)?, file.bytes(BODY_ARGUMENT)?)
            }
            Encoding::Form => (self.name.clone(), self.form(value)?.into_bytes()),
            Encoding::Multipart => self.multipart(value, schema)?,
        };
        let malformed = |_| ToolError::invalid_input("body.contentType", "is not a media type");
        Ok((media_type.parse().map_err(malformed)?, bytes))
    }

    fn name_or(&self, for_a_range: &str) -> String {
        if self.name.contains('*') { for_a_range.to_owned() } else { self.name.clone() }
    }

    fn text(&self, text: &str) -> Result<Vec<u8>, ToolError> {
        let named = self.name.parse::<Mime>().ok().as_ref().and_then(charset::named_by);
        let Some(charset) = named else { return Ok(text.into()) };
        let (bytes, used, has_losses) = charset.encode(text);
        if has_losses || used != charset {
            let fault = format!("this text cannot be written in {}", charset.name());
            return Err(ToolError::invalid_input(BODY_ARGUMENT, fault));
        }
        Ok(bytes.into_owned())
    }

    /// The file's own type, if the description takes it.
    fn type_of_file(&self, file: &File) -> Result<String, ToolError> {
        let usual = self.name_or(OCTETS);
        let own = file.content_type.as_ref().unwrap_or(&usual);
        let taken: Vec<_> = [&self.name].into_iter().chain(&self.other_types).collect();
        let covers = |range: &String| match essence(range).as_str() {
            "*/*" => true,
            range => range
                .strip_suffix('*')
                .map_or_else(|| essence(own) == range, |start| essence(own).starts_with(start)),
        };
        if taken.iter().any(|range| covers(range)) {
            return Ok(own.clone());
        }
        if taken.iter().any(|kind| essence(kind) == OCTETS) {
            return Ok(OCTETS.into());
        }
        let taken = taken.into_iter().map(String::as_str).collect::<Vec<_>>().join(" or ");
        let need = format!("use {}", visible(&taken, 4 * MAX_QUOTED_BYTES));
        Err(ToolError::invalid_input("body.contentType", need))
    }

    fn form(&self, value: &Value) -> Result<String, ToolError> {
        let mut pairs = Vec::new();
        for (name, field) in self.fields(value)? {
            let style = self.styles.get(name);
            let is_json = self.is_json(name) || (style.is_none() && field.is_object());
            let style = style.unwrap_or(&Serialization::FORM);
            pairs.extend(if is_json && !field.is_string() {
                style.pairs(name, &exact_json(field).into())
            } else {
                style.field(name, field).map_err(|fault| invalid_field(name, fault))?
            });
        }
        Ok(style::joined(&pairs, "&"))
    }

    fn multipart(&self, value: &Value, schema: &Value) -> Result<(String, Vec<u8>), ToolError> {
        let mut parts = Parts::default();
        let properties = Value::Object(all_properties(schema));
        for (name, field) in self.fields(value)? {
            let schema = &properties[name];
            let kind = self.part_types.get(name).map(String::as_str);
            let style = self.styles.get(name).filter(|_| !multipart::holds_file(schema));
            if self.is_json(name) && field.is_array() {
                parts.add_text(name, kind, &exact_json(field));
            } else if let Some(style) = style {
                let pairs = style.unescaped().field(name, field);
                for (name, text) in pairs.map_err(|fault| invalid_field(name, fault))? {
                    parts.add_text(&name, None, &text);
                }
            } else if field.as_array().is_some_and(Vec::is_empty) {
                return Err(invalid_field(name, style::EMPTY));
            } else {
                parts.add(name, kind, field, schema)?;
            }
        }
        Ok(parts.finish(&essence(&self.name_or(MULTIPART))))
    }

    fn is_json(&self, field: &str) -> bool {
        self.part_types.get(field).is_some_and(|kind| Encoding::of(kind) == Encoding::Json)
    }

    /// A form writes null by leaving its field out.
    fn fields<'a>(
        &self,
        value: &'a Value,
    ) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>, ToolError> {
        let fields = value.as_object();
        let fields =
            fields.ok_or_else(|| ToolError::invalid_input(BODY_ARGUMENT, "expected an object"))?;
        if let Some(name) = self.hidden.iter().find(|&name| fields.contains_key(name)) {
            return Err(invalid_field(name, "the gateway adds the credential. Leave it out"));
        }
        Ok(fields.iter().filter(|(_, field)| !field.is_null()))
    }
}

fn invalid_field(name: &str, fault: &str) -> ToolError {
    let name = visible(name, MAX_QUOTED_BYTES);
    ToolError::invalid_input(&format!("{BODY_ARGUMENT}.{name}"), fault)
}

/// In a merge patch, null removes a field at any depth.
fn allow_removal(schema: &mut Value) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in properties.into_iter().flat_map(Map::values_mut) {
        allow_removal(property);
        if let Value::Object(property) = property {
            allow_null(property);
        }
    }
}
