//! How deep a server's JSON may be. Events and lists wrap it, and a parser reads 127 levels.

use novo_primitives::nests_within;
use serde_json::Value;

use crate::parse_reply;

const PARSER_LEVELS: usize = 127;
const MAX_OUTPUT_LEVELS: usize = 100;

/// Whether `value` can be a call's output.
pub(crate) fn is_shallow(value: &Value) -> bool {
    nests_within(value, MAX_OUTPUT_LEVELS)
}

/// Whether a strict parser would read `json` as a call's output. Measuring the parsed value would
/// miss what a repeated key hides.
pub(crate) fn survives_wrapping(json: &str) -> bool {
    let [open, close] = ["[", "]"].map(|mark| mark.repeat(PARSER_LEVELS - MAX_OUTPUT_LEVELS));
    parse_reply::<Value>([&open, json, &close].concat().as_bytes()).is_ok()
}
