//! What the results of APIs and tool servers have in common.

use novo_tools::Reply;
use serde::Serialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

/// Outputs are kept in events and in the journal.
pub(super) const MAX_OUTPUT_BYTES: usize = 1024 * 1024;
/// The images that every model provider reads. Another kind can fail a client's whole request.
pub(super) const VIEWABLE: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub(super) fn reply_of(text: String, output: &impl Serialize) -> Reply {
    let output = to_raw_value(output).expect("outputs are plain JSON data");
    Reply {
        output: bounded_output(output),
        text,
        url: None,
        head: None,
        exit_code: None,
        media: Vec::new(),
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
