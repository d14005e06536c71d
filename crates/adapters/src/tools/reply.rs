//! An API's or a tool server's answer as a call's result.

use std::borrow::Cow;

use http::header;
use novo_tools::{ErrorCode, Reply, ToolError};
use serde::Serialize;
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

use super::present::Presenter;
use crate::{
    HttpReply, RemoteResult,
    nesting::{is_shallow, survives_wrapping},
    schema::list,
    secrets::Credential,
};

/// Outputs are kept in events and in the journal.
const MAX_OUTPUT_BYTES: usize = 1024 * 1024;
/// The reply headers that tell a model how to go on. Others may hold a session.
const SHOWN_HEADERS: [header::HeaderName; 3] =
    [header::LOCATION, header::LINK, header::RETRY_AFTER];

impl Presenter {
    /// Whatever its status, a reply is the tool's output.
    pub(super) async fn http_reply(&self, reply: HttpReply, credential: &Credential) -> Reply {
        let mut heading = vec![format!("HTTP {}", reply.status)];
        heading.extend(
            reply.cut_short.iter().map(|cause| format!("The reply is incomplete: {cause}.")),
        );
        let (mut headers, mut content) = (Map::new(), String::new());
        for name in SHOWN_HEADERS {
            if let Some(value) =
                reply.headers.get(&name).map(|value| credential.hidden_in(value.as_bytes()))
            {
                content.extend([name.as_str(), ": ", &value, "\n"]);
                headers.insert(name.to_string(), value.into());
            }
        }
        let is_text =
            str::from_utf8(&reply.body).err().is_none_or(|error| error.error_len().is_none());
        if !is_text {
            heading
                .push(format!("The body is {} bytes that are not UTF-8 text.", reply.body.len()));
        }
        let is_cut = reply.cut_short.is_some();
        let body =
            if is_text { credential.hidden_in_body(reply.body, is_cut) } else { String::new() };
        content.push_str(&body);
        let text = self.text(&heading, &content).await;
        let body = Body::of(&body);
        let (status, ok) = (reply.status.as_u16(), reply.status.is_success());
        reply_of(text, &HttpOutput { status, ok, headers, body })
    }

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
        let mut parts: Vec<_> = list(&result["content"]).iter().map(content_text).collect();
        if let (true, Some(data)) = (parts.is_empty(), result.get("structuredContent")) {
            parts.push(data.to_string().into());
        }
        let content = parts.join("\n");
        if result["isError"] == true {
            let message =
                self.for_error().text(&["The tool reported an error.".into()], &content).await;
            return Err(ToolError::new(ErrorCode::ToolFailed, message));
        }
        let heading = content.is_empty().then(|| "The tool returned nothing.".to_owned());
        let text = self.text(heading.as_slice(), &content).await;
        if let Value::Object(fields) = &mut result {
            fields.retain(|name, value| {
                matches!(name.as_str(), "content" | "structuredContent") && is_shallow(value)
            });
        }
        Ok(reply_of(text, &result))
    }
}

#[derive(Serialize)]
struct HttpOutput<'a> {
    status: u16,
    ok: bool,
    headers: Map<String, Value>,
    body: Body<'a>,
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

/// One part of an MCP result. Images and audio are named, and stay in the call's `output`.
fn content_text(part: &Value) -> Cow<'_, str> {
    let resource = part.get("resource").unwrap_or(part);
    if let Some(text) = resource["text"].as_str() {
        return text.into();
    }
    let facts = [&part["type"], &resource["mimeType"], &resource["name"], &resource["uri"]];
    format!("[{}]", facts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        .into()
}

fn reply_of(text: String, output: &impl Serialize) -> Reply {
    let output = to_raw_value(output).expect("outputs are plain JSON data");
    Reply {
        output: bounded_output(output),
        text,
        url: None,
        head: None,
        exit_code: None,
        follow_ups: Vec::new(),
    }
}

pub(super) fn bounded_output(output: Box<RawValue>) -> Box<RawValue> {
    let size = output.get().len();
    if size <= MAX_OUTPUT_BYTES {
        return output;
    }
    to_raw_value(&json!({"truncated": true, "size": size})).expect("a JSON value serializes")
}
