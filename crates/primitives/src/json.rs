//! Measures JSON before it is parsed. A value takes two bytes to send and a hundred or more to
//! hold, so a limit on bytes alone does not bound memory.

use memchr::memchr2;
use serde::de::{DeserializeOwned, Error as _};

/// The most that a caller may send at once.
pub const MAX_JSON_VALUES: usize = 200_000;
/// `serde_json` parses the string under this key as JSON, which would hide its values from the count.
const RESERVED_KEY: &str = "$serde_json::private::RawValue";
/// The length of `\u0024`, the longest way to write one of that key's characters.
const ESCAPE_BYTES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum JsonRefusal {
    #[error("it may have {0} JSON values at most")]
    TooManyValues(usize),
    #[error("the key `{RESERVED_KEY}` is reserved. Use another name")]
    ReservedKey,
}

/// Parses JSON from outside, unless it has more than `max_values`.
pub fn parse_json<T: DeserializeOwned>(json: &[u8], max_values: usize) -> serde_json::Result<T> {
    count_json_values(json, max_values).map_err(serde_json::Error::custom)?;
    serde_json::from_slice(json)
}

/// Counts every string, number, literal, list and object, but no key. For text that is not JSON,
/// the count still covers all that a parser would build before it stops.
pub fn count_json_values(json: &[u8], max_values: usize) -> Result<usize, JsonRefusal> {
    let (mut values, mut rest, mut previous) = (1, json, b' ');
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => continue,
            b',' => values += 1,
            b'"' => {
                let start = json.len() - rest.len() - 1;
                rest = after_string(rest);
                if is_reserved_key(&json[start..json.len() - rest.len()], rest) {
                    return Err(JsonRefusal::ReservedKey);
                }
            }
            _ => {}
        }
        // The first item of a list or an object is the one without a comma.
        values += usize::from(matches!(previous, b'[' | b'{') && !matches!(byte, b']' | b'}'));
        previous = *byte;
        if values > max_values {
            return Err(JsonRefusal::TooManyValues(max_values));
        }
    }
    Ok(values)
}

/// What follows the closing quote of a string whose opening quote has been read.
pub(crate) fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

fn is_reserved_key(quoted: &[u8], after: &[u8]) -> bool {
    (RESERVED_KEY.len()..=RESERVED_KEY.len() * ESCAPE_BYTES + 2).contains(&quoted.len())
        && after.trim_ascii_start().starts_with(b":")
        && serde_json::from_slice::<String>(quoted).is_ok_and(|key| key == RESERVED_KEY)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    const MAX_VALUES: usize = 1_000;

    fn count_values(json: &[u8]) -> Result<usize, JsonRefusal> {
        count_json_values(json, MAX_VALUES)
    }

    fn values_in(value: &Value) -> usize {
        1 + match value {
            Value::Array(items) => items.iter().map(values_in).sum(),
            Value::Object(fields) => fields.values().map(values_in).sum(),
            _ => 0,
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let text = || r#"[a"\\,:\[\]{} é]{0,8}"#;
        let leaf = prop_oneof![any::<i8>().prop_map(Value::from), text().prop_map(Value::from)];
        leaf.prop_recursive(4, 40, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_count_is_what_a_parser_builds(value in any_json()) {
            for text in [format!("{value}"), format!("{value:#}")] {
                prop_assert_eq!(count_values(text.as_bytes()).ok(), Some(values_in(&value)));
                for cut in 0..text.len() {
                    prop_assert!(count_values(&text.as_bytes()[..cut]).is_ok());
                }
            }
        }
    }

    #[test]
    fn one_value_past_the_limit_is_refused() {
        let list = |items| format!("[{}1]", "1,".repeat(items - 1));
        assert_eq!(count_values(list(MAX_VALUES - 1).as_bytes()).ok(), Some(MAX_VALUES));
        assert_eq!(
            count_values(list(MAX_VALUES).as_bytes()),
            Err(JsonRefusal::TooManyValues(MAX_VALUES))
        );
    }

    #[test]
    fn the_key_that_would_hide_values_is_refused_in_any_spelling_but_allowed_as_text() {
        for key in [RESERVED_KEY.to_owned(), RESERVED_KEY.replace('$', r"\u0024")] {
            let hiding = format!(r#"{{"{key}" : "[1,1]"}}"#);
            assert!(serde_json::from_str::<Value>(&hiding).unwrap().is_array());
            assert_eq!(count_values(hiding.as_bytes()), Err(JsonRefusal::ReservedKey));
            assert_eq!(count_values(format!(r#"{{"a": "{key}"}}"#).as_bytes()).ok(), Some(2));
        }
    }
}
