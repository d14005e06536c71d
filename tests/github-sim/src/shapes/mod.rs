//! GitHub's JSON, with each shape written once.

mod accounts;
mod actions;
mod commits;
mod issues;
mod pulls;
mod releases;
mod repositories;
mod reviews;

use base64::prelude::*;
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::Value;

pub(crate) fn timestamp(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).expect("a time within range")
}

pub(crate) fn time(seconds: i64) -> String {
    timestamp(seconds).to_string()
}

pub(crate) fn http_date(seconds: i64) -> String {
    DateTimePrinter::new()
        .timestamp_to_rfc9110_string(&timestamp(seconds))
        .expect("a year of four digits")
}

pub(crate) fn node_id(prefix: &str, id: u64) -> String {
    format!("{prefix}_{}", BASE64_URL_SAFE_NO_PAD.encode(id.to_be_bytes()))
}

/// The id of a commit or ref names its repository too, since forks share them.
pub(crate) fn git_node_id(prefix: &str, repo: u64, name: &str) -> String {
    node_id(prefix, repo) + &hex::encode(name)
}

/// The fields of both objects; `extra` wins.
pub(crate) fn merge(mut object: Value, extra: Value) -> Value {
    if let (Value::Object(fields), Value::Object(extra)) = (&mut object, extra) {
        fields.extend(extra);
    }
    object
}

/// Adds a field `NAME_url` for each word `NAME=SUFFIX`, or `NAME` alone for the suffix `/NAME`.
pub(crate) fn with_urls(mut object: Value, base: &str, words: &str) -> Value {
    for word in words.split_whitespace() {
        let (name, suffix) = word.split_once('=').unwrap_or((word, word));
        object[format!("{name}_url")] = format!("{base}/{suffix}").into();
    }
    object
}

/// Sets each of the fields named in `names` to `value`.
pub(crate) fn with_all(mut object: Value, names: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    for name in names.split_whitespace() {
        object[name] = value.clone();
    }
    object
}
