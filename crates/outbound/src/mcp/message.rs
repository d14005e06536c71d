//! Reads a server's JSON as leniently as JavaScript does.

use std::borrow::Cow;

use novo_adapters::parse_reply;
use novo_primitives::{exact_json, keep_numbers};
use serde_json::Value;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const MAX_QUOTED_CHARS: usize = 300;
/// The length of `\ud83d`.
const ESCAPE_BYTES: usize = 6;

/// The messages in a body or an event: one, a batch, or none if it is not JSON. Only a call's
/// result `keeps_numbers`, since a schema is read and not passed on.
pub(super) fn messages(bytes: &[u8], keeps_numbers: bool) -> Vec<Value> {
    let text = String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes));
    let text = if keeps_numbers { keep_numbers(&text) } else { Cow::Borrowed(&*text) };
    let parsed = parse_reply::<Value>(text.as_bytes())
        .or_else(|_| parse_reply(without_half_pairs(&text).as_bytes()));
    match parsed {
        Ok(Value::Array(batch)) => batch,
        Ok(message) => vec![message],
        Err(_) => Vec::new(),
    }
}

/// A server that shortens a string in UTF-16 can leave half of a character, which Rust refuses.
fn without_half_pairs(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (length, is_half) = match (unit(escape), escape.get(ESCAPE_BYTES..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (2 * ESCAPE_BYTES, false),
            (Some(0xd800..0xe000), _) => (ESCAPE_BYTES, true),
            _ => (escape.floor_char_boundary(2), false),
        };
        mended.extend([before, if is_half { "\u{fffd}" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    mended + rest
}

/// Whether `message` is the reply to the request `id`. A server that could not read the request
/// names none.
pub(super) fn answers(message: &Value, id: u64) -> bool {
    let is_nameless_error = message["id"].is_null() && message["error"].is_object();
    message["method"].is_null() && (is_same(&message["id"], id) || is_nameless_error)
}

/// Some servers return a number as a string.
pub(super) fn is_same(value: &Value, id: u64) -> bool {
    value.as_u64().or_else(|| value.as_str()?.parse().ok()) == Some(id)
}

/// A JSON-RPC error's message, and its data, which often says what to change.
pub(super) fn error_text(error: &Value) -> String {
    let message = error["message"].as_str().unwrap_or_default();
    match &error["data"] {
        Value::Null => message.to_owned(),
        Value::String(data) => format!("{message}\n{data}").trim_end().to_owned(),
        data => format!("{message}\n{}", exact_json(data)),
    }
}

/// A server's words, short, on one line and in ASCII, for a message of the gateway's.
pub(super) fn quoted(value: &Value) -> String {
    let text = value.as_str().unwrap_or_default();
    // Cut between words, since redaction would not know the first half of an echoed credential.
    let (shown, more) = match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => (&text[..text[..end].rfind(' ').unwrap_or(0)], "..."),
        None => (text, ""),
    };
    // Nor would it know one with an escaped apostrophe.
    format!("\"{}{more}\"", shown.escape_default().to_string().replace("\\'", "'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_a_character_is_replaced() {
        let read = messages(br#""\ud83d\ude00 \\ud83d \ud83d\n\ude00""#, false);
        assert_eq!(read, ["😀 \\ud83d \u{fffd}\n\u{fffd}"]);
    }
}
