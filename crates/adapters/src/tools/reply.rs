//! An API's or a tool server's answer as a call's result.

use std::borrow::Cow;

use novo_tools::{ErrorCode, Reply, ToolError};
use serde::Serialize;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};

use super::present::Presenter;
use crate::{RemoteResult, nesting::is_shallow, schema::list, secrets::Credential};

/// Outputs are kept in events and in the journal.
pub(super) const MAX_OUTPUT_BYTES: usize = 1024 * 1024;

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

pub(super) fn reply_of(text: String, output: &impl Serialize) -> Reply {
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
