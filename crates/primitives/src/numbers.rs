//! Carries numbers that a [`Value`] would round. Each travels as `{"$number": "DIGITS"}`, and is
//! written as a number again on its way out.

use std::borrow::Cow;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _},
};
use serde_json::{Map, Number, Value, value::RawValue};

use crate::{json::after_string, nests_within};

const KEY: &str = "$number";
/// An input is parsed apart from its request, and the two levels around its values count too.
const MAX_LEVELS: usize = 125;
/// A float holds every number of this many digits.
const SAFE_DIGITS: usize = 15;

/// `json` with each number that a parser would round or refuse in the form that keeps it.
pub fn keep_numbers(json: &str) -> Cow<'_, str> {
    keep(json, is_rounded)
}

/// Parses stored JSON, and keeps its numbers.
pub fn parse_exact<T: DeserializeOwned>(json: &RawValue) -> serde_json::Result<T> {
    serde_json::from_str(&keep_numbers(json.get()))
}

/// Reads a tool's input. A fraction stays a float if that changes only its spelling.
pub fn read_input<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Map<String, Value>>, D::Error> {
    let json = Box::<RawValue>::deserialize(deserializer)?;
    let input: Option<Map<String, Value>> =
        serde_json::from_str(&keep(json.get(), loses_digits)).map_err(D::Error::custom)?;
    let is_shallow = input.iter().flat_map(Map::values).all(|it| nests_within(it, MAX_LEVELS));
    if is_shallow { Ok(input) } else { Err(D::Error::custom("nest less deeply")) }
}

/// The digits of the number that `value` stands for, if it is a kept one.
pub fn kept_number(value: &Value) -> Option<&str> {
    let fields = value.as_object().filter(|fields| fields.len() == 1)?;
    fields.get(KEY)?.as_str().filter(|literal| is_rounded(literal))
}

/// `value` as JSON, with its kept numbers as they were first written.
pub fn exact_json(value: &Value) -> String {
    serde_json::to_string(&Exact(value)).expect("a JSON value is JSON")
}

/// Serializes as [`exact_json`] writes.
pub struct Exact<'a>(pub &'a Value);

impl Serialize for Exact<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (kept_number(self.0).and_then(as_literal), self.0) {
            (Some(number), _) => number.serialize(serializer),
            (None, Value::Array(items)) => serializer.collect_seq(items.iter().map(Exact)),
            (None, Value::Object(fields)) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, Exact(value))))
            }
            (None, other) => other.serialize(serializer),
        }
    }
}

fn keep(json: &str, is_wanted: fn(&str) -> bool) -> Cow<'_, str> {
    let (bytes, mut kept, mut copied, mut at) = (json.as_bytes(), String::new(), 0, 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            at = bytes.len() - after_string(&bytes[at..]).len();
        } else if starts_number(byte) {
            at += bytes[at..].iter().take_while(|&&byte| is_in_number(byte)).count();
            let literal = &json[start..at];
            if is_wanted(literal) {
                kept.extend([&json[copied..start], "{\"", KEY, "\":\"", literal, "\"}"]);
                copied = at;
            }
        }
    }
    if copied == 0 {
        return json.into();
    }
    kept.push_str(&json[copied..]);
    kept.into()
}

fn starts_number(byte: u8) -> bool {
    byte == b'-' || byte.is_ascii_digit()
}

fn is_in_number(byte: u8) -> bool {
    starts_number(byte) || b"+.eE".contains(&byte)
}

fn as_literal(text: &str) -> Option<&RawValue> {
    text.bytes().all(is_in_number).then(|| serde_json::from_str(text).ok())?
}

fn is_rounded(literal: &str) -> bool {
    let is_long = literal.len() > SAFE_DIGITS;
    (is_long || literal.contains(['e', 'E']))
        && as_literal(literal).is_some()
        && !literal.parse::<Number>().is_ok_and(|number| !is_long || number.to_string() == literal)
}

fn loses_digits(literal: &str) -> bool {
    let significant = |number: &str| {
        let digits = number.chars().take_while(|mark| !matches!(mark, 'e' | 'E'));
        digits.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
    };
    let is_same = |float: Number| significant(&float.to_string()) == significant(literal);
    is_rounded(literal)
        && !(literal.contains(['.', 'e', 'E']) && literal.parse().is_ok_and(is_same))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn input(json: &str) -> Value {
        read_input(&mut serde_json::Deserializer::from_str(json)).unwrap().unwrap().into()
    }

    #[test]
    fn an_input_keeps_only_the_integers_that_need_it() {
        let read = input(r#"{"a": 18446744073709551615, "b": 18446744073709551616, "c": 0.5}"#);
        assert_eq!(read, json!({"a": u64::MAX, "b": {KEY: "18446744073709551616"}, "c": 0.5}));
    }

    #[test]
    fn an_input_keeps_only_the_fractions_that_need_it() {
        let read = input(r#"{"a": 0.1234567890123456789, "b": 0.50000000000000000000}"#);
        assert_eq!(read, json!({"a": {KEY: "0.1234567890123456789"}, "b": 0.5}));
    }

    #[test]
    fn only_a_number_is_ever_written_in_place_of_a_kept_one() {
        for text in ["12", "1, \"admin\": 100000000000000000000", "[100000000000000000000]", "e"] {
            let value = json!({KEY: text});
            assert_eq!(exact_json(&value), value.to_string());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_long_number_comes_out_as_it_went_in(number in r"-?[1-9][0-9]{15,40}(\.[0-9]{1,30})?(e[1-9][0-9]{0,3})?") {
            let json = format!(r#"{{"é\"{number}":[{number},"{number}",true]}}"#);
            let value: Value = serde_json::from_str(&keep_numbers(&json)).unwrap();
            prop_assert_eq!(exact_json(&value), json);
        }
    }
}
