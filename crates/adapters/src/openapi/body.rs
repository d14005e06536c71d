//! A request's body: the media types that are on offer, and the choice of one for a value.

use http::HeaderValue;
use novo_tools::ToolError;
use serde_json::{Map, Value, json};

use super::{
    media::{Encoding, FORM, JSON, MULTIPART, Media},
    parameter::parameter_schema,
    resolve,
    security::Security,
};
use crate::{
    resource::Slot,
    schema::{Binary, fit::misfits, is_binary, list},
};

/// How many media types of one body are looked at.
const MAX_MEDIA_TYPES: usize = 32;

pub(super) struct Body {
    pub(super) is_required: bool,
    /// In order of preference, and never empty. Each accepts something that the earlier do not.
    offers: Vec<Media>,
}

impl Body {
    pub(super) fn from_request_body(
        document: &Value,
        declared: &Value,
        security: &Security<'_>,
    ) -> Result<Option<Self>, String> {
        let content = declared["content"].as_object().into_iter().flatten();
        let content = content.take(MAX_MEDIA_TYPES).map(|(name, media)| (name.as_str(), media));
        let mut body = Self::of(document, content.collect(), declared["required"] == true)?;
        for media in body.iter_mut().flat_map(|body| &mut body.offers) {
            media.find_credentials(document, security);
        }
        Ok(body)
    }

    /// Swagger declares a body as one `body` parameter, or as several in `formData`.
    pub(super) fn from_swagger(
        document: &Value,
        parameters: &[&Value],
        consumes: &[Value],
    ) -> Result<Option<Self>, String> {
        let mut consumes: Vec<_> =
            consumes.iter().take(MAX_MEDIA_TYPES).filter_map(Value::as_str).collect();
        if let Some(body) = parameters.iter().find(|parameter| parameter["in"] == "body") {
            if consumes.is_empty() {
                consumes.push(JSON);
            }
            let media = json!({"schema": parameter_schema(body)});
            let content = consumes.into_iter().map(|name| (name, &media)).collect();
            return Self::of(document, content, body["required"] == true);
        }
        let fields = parameters.iter().filter(|parameter| parameter["in"] == "formData");
        let fields: Vec<_> =
            fields.filter_map(|&each| Some((each["name"].as_str()?, each))).collect();
        if fields.is_empty() {
            return Ok(None);
        }
        let is_multipart = fields.iter().any(|(_, field)| field["type"] == "file")
            || consumes.into_iter().map(Encoding::of).find(|encoding| encoding.has_fields())
                == Some(Encoding::Multipart);
        let properties: Map<_, _> =
            fields.iter().map(|&(name, field)| (name.into(), parameter_schema(field))).collect();
        let required = fields.iter().filter(|(_, field)| field["required"] == true);
        let required: Vec<_> = required.map(|&(name, _)| name).collect();
        let schema =
            json!({"properties": properties, "required": required, "additionalProperties": false});
        let media_type = if is_multipart { MULTIPART } else { FORM };
        let mut media = Media::new(document, media_type, &json!({"schema": schema}))?;
        let mut lists = fields.iter().filter(|(_, field)| field["type"] == "array");
        lists.try_for_each(|(name, field)| media.read_style(name, field))?;
        Ok(Some(Self { is_required: !required.is_empty(), offers: vec![media] }))
    }

    fn of(
        document: &Value,
        mut content: Vec<(&str, &Value)>,
        is_required: bool,
    ) -> Result<Option<Self>, String> {
        content.sort_by_key(|&(name, _)| (Encoding::of(name), name != JSON, name.contains('*')));
        let mut offers: Vec<Media> = Vec::new();
        let mut seen: Vec<&Value> = Vec::new();
        for (name, declared) in content {
            let schema = &declared["schema"];
            let is_repeat = seen.contains(&schema);
            seen.push(schema);
            if offers.is_empty() {
                offers.push(Media::new(document, name, declared)?);
                continue;
            }
            let (Ok(mut media), Ok(target)) =
                (Media::new(document, name, declared), resolve(document, schema))
            else {
                continue;
            };
            let adds_something = match media.encoding {
                // Many descriptions give it the schema of the merge patch beside it.
                Encoding::JsonPatch if target["type"] != "array" => {
                    media.schema = json_patch_schema();
                    offers.iter().any(Media::is_merge_patch)
                }
                Encoding::JsonPatch => true,
                Encoding::Multipart => !is_repeat || has_files(target),
                // An object is better sent in a form that the gateway can write for the model.
                Encoding::Text => !is_repeat && target["type"] == "string",
                Encoding::Octets => offers.iter().all(|each| each.encoding != Encoding::Octets),
                // Only in a merge patch does null remove any field.
                _ if media.is_merge_patch() => {
                    !is_repeat || !offers.iter().any(Media::is_merge_patch)
                }
                _ => !is_repeat,
            };
            if adds_something {
                offers.push(media);
            } else if let Some(twin) =
                offers.iter_mut().find(|each| each.encoding == media.encoding)
            {
                twin.other_types.push(name.to_owned());
            }
        }
        Ok((!offers.is_empty()).then_some(Self { is_required, offers }))
    }

    pub(super) fn schemas(&self) -> impl Iterator<Item = (&Value, Binary)> {
        self.offers.iter().map(|media| (&media.schema, media.binary()))
    }

    /// The one argument's schema, from the expansion of each of [`schemas`](Self::schemas).
    pub(super) fn input_schema(&self, mut expanded: Vec<Value>) -> Value {
        for (media, schema) in self.offers.iter().zip(&mut expanded) {
            media.adjust(schema);
        }
        if expanded.len() == 1 { expanded.remove(0) } else { json!({"anyOf": expanded}) }
    }

    /// The credentials that its first media type requires as fields.
    pub(super) fn required_credentials(&self) -> &[Slot] {
        &self.offers[0].required_credentials
    }

    /// The `Content-Type` and the bytes, in the media type that fits `value` best.
    pub(super) fn encode(
        &self,
        value: &Value,
        input_schema: &Value,
    ) -> Result<(HeaderValue, Vec<u8>), ToolError> {
        if let [only] = &self.offers[..] {
            return only.encode(value, input_schema);
        }
        let is_patch = value.as_array().is_some_and(|steps| {
            steps.iter().all(|step| step["op"].is_string() && step["path"].is_string())
        });
        let offers = self.offers.iter().zip(list(&input_schema["anyOf"]));
        let best = offers.min_by_key(|(media, schema)| {
            (misfits(schema, value), (media.encoding == Encoding::JsonPatch) != is_patch)
        });
        let (media, schema) = best.expect("the input schema has a choice for each media type");
        media.encode(value, schema)
    }
}

fn has_files(schema: &Value) -> bool {
    let mut fields = schema["properties"].as_object().into_iter().flat_map(Map::values);
    fields.any(|field| is_binary(field) || is_binary(&field["items"]))
}

/// RFC 6902.
fn json_patch_schema() -> Value {
    let op =
        json!({"type": "string", "enum": ["add", "remove", "replace", "move", "copy", "test"]});
    let pointer = json!({"type": "string"});
    let properties = json!({"op": op, "path": pointer, "from": pointer, "value": {}});
    let step = json!({"type": "object", "properties": properties, "required": ["op", "path"]});
    json!({"type": "array", "description": "A JSON Patch", "items": step})
}
