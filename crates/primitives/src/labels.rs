//! What people attach to a resource to tell it from the others.

use std::{collections::BTreeMap, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_NAME_CHARS: usize = 200;
const MAX_METADATA_ENTRIES: usize = 64;
const MAX_METADATA_ENTRY_BYTES: usize = 4096;

/// One line of text that is not blank.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the two differ only in case or in the length of a gap, if at all.
    pub fn resembles(&self, other: &Self) -> bool {
        let (own, other) = (self.0.to_lowercase(), other.0.to_lowercase());
        own.split_whitespace().eq(other.split_whitespace())
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if !(1..=MAX_NAME_CHARS).contains(&text.chars().count()) || text.contains(char::is_control)
        {
            return Err(format!("use one line of 1 to {MAX_NAME_CHARS} characters"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::string_schema!(Name, {"type": "string", "minLength": 1, "maxLength": MAX_NAME_CHARS});

/// The caller's own notes on a resource. The gateway never interprets them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct Metadata(BTreeMap<String, String>);

impl TryFrom<BTreeMap<String, String>> for Metadata {
    type Error = String;

    fn try_from(entries: BTreeMap<String, String>) -> Result<Self, String> {
        let oversized =
            entries.iter().any(|(key, value)| key.len() + value.len() > MAX_METADATA_ENTRY_BYTES);
        if oversized || entries.len() > MAX_METADATA_ENTRIES {
            return Err(format!(
                "use at most {MAX_METADATA_ENTRIES} entries of {MAX_METADATA_ENTRY_BYTES} bytes each"
            ));
        }
        Ok(Self(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_long_or_multiline_name_is_refused() {
        for text in [" ", &"x".repeat(201), "a\nb", "a\0b"] {
            assert!(text.parse::<Name>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn oversized_metadata_is_refused() {
        assert!(Metadata::try_from(BTreeMap::from([("key".into(), "x".repeat(4096))])).is_err());
    }
}
