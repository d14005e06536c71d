//! A tool server's answer as a call's result: all of its words in the text, and the rest as media.

use base64::{Engine, prelude::BASE64_STANDARD};
use novo_primitives::{exact_json, keep_numbers};
use novo_tools::{ErrorCode, Media, MediaType, Reply, ToolError};
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    present::Presenter,
    reply::{MAX_OUTPUT_BYTES, VIEWABLE, reply_of},
};
use crate::{RemoteResult, nesting::is_shallow, parse_reply, schema::list, secrets::Credential};

const MAX_MEDIA_PARTS: usize = 20;
const MAX_MIME_TYPE_BYTES: usize = 127;
const MAX_URI_BYTES: usize = 512;

impl Presenter {
    pub(super) async fn remote_reply(
        self,
        result: RemoteResult,
        credential: &Credential,
    ) -> Result<Reply, ToolError> {
        let mut result = match result {
            RemoteResult::Returned(result) => result,
            RemoteResult::Declined(reason) => {
                json!({"isError": true, "content": [{"text": reason}]})
            }
        };
        credential.hide_in_json(&mut result);
        let is_error = result["isError"] == true;
        let mut parts = Parts { texts: Vec::new(), media: Vec::new(), takes_media: !is_error };
        for part in list(&result["content"]) {
            parts.add(part, credential);
        }
        let data = &result["structuredContent"];
        if !data.is_null() && !is_repeated(data, list(&result["content"])) {
            parts.texts.push(exact_json(data));
        }
        let content = parts.texts.join("\n");
        if is_error {
            let message =
                self.for_error().text(&["The tool reported an error.".into()], &content).await;
            return Err(ToolError::new(ErrorCode::ToolFailed, message));
        }
        let heading = content.is_empty().then(|| "The tool returned nothing.".to_owned());
        let text = self.text(heading.as_slice(), &content).await;
        Ok(Reply { media: parts.media, ..reply_of(text, &output_of(result)) })
    }
}

struct Parts {
    /// One for each part, in order. A part that is no text is named in its place.
    texts: Vec<String>,
    media: Vec<Media>,
    takes_media: bool,
}

impl Parts {
    fn add(&mut self, part: &Value, credential: &Credential) {
        let resource = part.get("resource").unwrap_or(part);
        let names = ["mimeType", "name", "title", "uri"].map(|name| &resource[name]);
        let facts = [&part["type"]].into_iter().chain(names).filter_map(Value::as_str);
        let label = facts.collect::<Vec<_>>().join(" ");
        let encoded = resource["data"].as_str().or(resource["blob"].as_str());
        let text = match (resource["text"].as_str(), encoded.map(decoded)) {
            (Some(text), _) if part.get("resource").is_none() => text.to_owned(),
            (Some(text), _) => format!("[{label}]\n{text}"),
            (None, None) => match resource["description"].as_str() {
                Some(description) => format!("[{label}] {description}"),
                None => format!("[{label}]"),
            },
            (None, Some(None)) => format!("[{label}, left out: it is not base64]"),
            // Words belong inside the fence, however they were sent.
            (None, Some(Some(bytes))) if is_text(resource, &bytes) => {
                format!("[{label}]\n{}", credential.hidden_in(bytes))
            }
            (None, Some(Some(bytes))) => match self.attach(resource, &bytes) {
                Ok(()) => format!("[{label}]"),
                Err(reason) => format!("[{label}, left out: {reason}]"),
            },
        };
        self.texts.push(text);
    }

    fn attach(&mut self, resource: &Value, bytes: &[u8]) -> Result<(), &'static str> {
        if !self.takes_media {
            return Err("an error is only text");
        }
        let data = BASE64_STANDARD.encode(bytes);
        if self.media.len() >= MAX_MEDIA_PARTS
            || Media::bytes_of(&self.media) + data.len() > Media::MAX_MEDIA_BYTES
        {
            return Err("the result has no room for it");
        }
        let mime_type = mime_type(resource);
        let (kind, uri) = match mime_type.as_str() {
            viewable if VIEWABLE.contains(&viewable) => (MediaType::Image, None),
            other if other.starts_with("audio/") => (MediaType::Audio, None),
            _ => {
                let uri = resource["uri"].as_str().and_then(plain_uri);
                let place = || format!("attachment:{}", self.media.len() + 1);
                (MediaType::Resource, Some(uri.unwrap_or_else(place)))
            }
        };
        self.media.push(Media { r#type: kind, mime_type, data, uri });
        Ok(())
    }
}

/// Some encoders break their lines, and some leave the padding out.
fn decoded(base64: &str) -> Option<Vec<u8>> {
    let mut compact: Vec<_> = base64.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    compact.resize(compact.len().next_multiple_of(4), b'=');
    BASE64_STANDARD.decode(compact).ok()
}

fn is_text(resource: &Value, bytes: &[u8]) -> bool {
    let mime_type = mime_type(resource);
    let is_binary = VIEWABLE.contains(&mime_type.as_str())
        || mime_type.starts_with("audio/")
        || mime_type == "application/pdf";
    !is_binary && !bytes.contains(&0) && str::from_utf8(bytes).is_ok()
}

/// It stands outside the fence, so only a well-formed one is passed on.
fn mime_type(resource: &Value) -> String {
    let declared = resource["mimeType"].as_str().and_then(|text| text.split(';').next());
    let declared = declared.unwrap_or_default().trim().to_ascii_lowercase();
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/.+-_".contains(&byte);
    match declared.as_str() {
        "image/jpg" => "image/jpeg".into(),
        text if text.len() <= MAX_MIME_TYPE_BYTES
            && text.contains('/')
            && text.bytes().all(is_plain) =>
        {
            declared
        }
        _ => "application/octet-stream".into(),
    }
}

fn plain_uri(text: &str) -> Option<String> {
    let uri = String::from(Url::parse(text).ok()?);
    (uri.len() <= MAX_URI_BYTES && uri.bytes().all(|byte| byte.is_ascii_graphic())).then_some(uri)
}

/// Whether the text parts already say all of `data`, as the protocol recommends. The Python SDK
/// wraps a value that is no object in `result`, and gives each item of a list a part of its own.
fn is_repeated(data: &Value, parts: &[Value]) -> bool {
    let spells = |part: &Value, value: &Value| {
        part["text"].as_str().is_some_and(|text| {
            value == text
                || parse_reply::<Value>(keep_numbers(text).as_bytes())
                    .is_ok_and(|parsed| parsed == *value)
        })
    };
    let wrapped = data.get("result").filter(|_| data.as_object().is_some_and(|all| all.len() == 1));
    let items = wrapped.map_or(&[][..], list);
    let spells_each_item = !items.is_empty()
        && items.len() == parts.len()
        && parts.iter().zip(items).all(|(part, item)| spells(part, item));
    spells_each_item
        || [data].into_iter().chain(wrapped).any(|all| parts.iter().any(|part| spells(part, all)))
}

/// Where media would crowd the data out, their bytes are in the call's `media` alone.
fn output_of(mut result: Value) -> Box<RawValue> {
    if let Value::Object(fields) = &mut result {
        fields.retain(|name, value| {
            matches!(name.as_str(), "content" | "structuredContent") && is_shallow(value)
        });
    }
    let mut json = exact_json(&result);
    if json.len() > MAX_OUTPUT_BYTES
        && let Some(Value::Array(parts)) = result.get_mut("content")
    {
        for part in parts.iter_mut().filter_map(Value::as_object_mut) {
            part.shift_remove("data");
            if let Some(Value::Object(resource)) = part.get_mut("resource") {
                resource.shift_remove("blob");
            }
        }
        json = exact_json(&result);
    }
    RawValue::from_string(json).expect("a JSON value is JSON")
}
