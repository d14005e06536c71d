//! An API's answer as a call's result.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderName, StatusCode, header};
use novo_tools::{Media, MediaType, Reply};
use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};

use super::{
    present::Presenter,
    reply::{MAX_OUTPUT_BYTES, VIEWABLE, reply_of},
};
use crate::{HttpReply, nesting::survives_wrapping, openapi::Operation, secrets::Credential};

/// The reply headers that tell a model how to go on. Undeclared ones may hold a session.
const SHOWN_HEADERS: [HeaderName; 3] = [header::LOCATION, header::LINK, header::RETRY_AFTER];
/// The largest binary body whose base64 leaves room in an output.
const MAX_BINARY_BYTES: usize = 512 * 1024;

impl Presenter {
    /// Whatever its status, a reply is the tool's output.
    pub(super) async fn http_reply(
        &self,
        reply: HttpReply,
        operation: &Operation,
        credential: &Credential,
    ) -> Reply {
        let mut heading = vec![format!("HTTP {}", reply.status)];
        heading.extend(
            reply.cut_short.iter().map(|cause| format!("The reply is incomplete: {cause}.")),
        );
        if matches!(reply.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
            && operation.missing_credential.is_some()
        {
            heading.push("This connection lacks a credential. An admin's `test` names it.".into());
        }
        let (mut headers, mut content) = (Map::new(), String::new());
        for name in SHOWN_HEADERS.into_iter().chain(operation.reply_headers.iter().cloned()) {
            let values = reply.headers.get_all(&name).iter();
            let values: Vec<_> = values.map(|each| credential.hidden_in(each.as_bytes())).collect();
            if !values.is_empty() && !headers.contains_key(name.as_str()) {
                let value = values.join(", ");
                content.extend([name.as_str(), ": ", &value, "\n"]);
                headers.insert(name.to_string(), value.into());
            }
        }
        let is_cut = reply.cut_short.is_some();
        let (status, ok) = (reply.status.as_u16(), reply.status.is_success());
        let mut output = HttpOutput { status, ok, headers, body: Body::Text(""), encoding: None };
        let mut media = Vec::new();
        let body;
        if let Some(text) = reply.text() {
            body = credential.hidden_in_body(text.into_owned(), is_cut);
            content.push_str(&body);
            output.body = Body::of(&body);
        } else {
            heading.push(format!("The body is {} bytes that are not text.", reply.body.len()));
            media.extend(image_of(&reply, credential));
            if let Some(kind) = reply.media_type() {
                let kind = credential.hidden_in(kind.to_string());
                output.headers.insert(header::CONTENT_TYPE.to_string(), kind.into());
            }
            if reply.body.len() <= MAX_BINARY_BYTES {
                body = BASE64_STANDARD.encode(credential.hidden_in_bytes(&reply.body, is_cut));
                (output.body, output.encoding) = (Body::Text(&body), Some("base64"));
            }
        }
        Reply { media, ..reply_of(self.text(&heading, &content).await, &output) }
    }
}

/// The body, if it is a whole image that a model can look at.
fn image_of(reply: &HttpReply, credential: &Credential) -> Option<Media> {
    let mime_type = reply.media_type()?.essence_str().to_owned();
    let is_shown = VIEWABLE.contains(&mime_type.as_str())
        && reply.status == StatusCode::OK
        && reply.cut_short.is_none()
        && (1..=Media::MAX_MEDIA_BYTES / 4 * 3).contains(&reply.body.len());
    is_shown.then(|| {
        let data = BASE64_STANDARD.encode(credential.hidden_in_bytes(&reply.body, false));
        Media { r#type: MediaType::Image, mime_type, data, uri: None }
    })
}

#[derive(Serialize)]
struct HttpOutput<'a> {
    status: u16,
    ok: bool,
    headers: Map<String, Value>,
    body: Body<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'static str>,
}

/// JSON is passed on unparsed, so that no number loses a digit.
#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    Json(&'a RawValue),
    Text(&'a str),
}

impl<'a> Body<'a> {
    /// JSON that a strict parser refuses, or that is nested too deeply to store, counts as text.
    fn of(text: &'a str) -> Self {
        let is_storable = text.len() <= MAX_OUTPUT_BYTES && survives_wrapping(text);
        serde_json::from_str(text).ok().filter(|_| is_storable).map_or(Self::Text(text), Self::Json)
    }
}
