//! Arguments that several tools take.

use std::{
    fmt::{self, Display},
    num::NonZeroUsize,
    ops::RangeInclusive,
};

use novo_tools::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// GitHub's limit for a ref's whole name.
const MAX_REF_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 2048;

/// A branch, tag or commit of this repository. `owner:branch` would reach into a fork.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Ref(String);

/// A path from the repository's root, which is the empty path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct FilePath(String);

impl Ref {
    /// The default branch.
    pub(super) fn head() -> Self {
        Self("HEAD".into())
    }
}

impl TryFrom<String> for Ref {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.trim();
        let is_valid = (1..=MAX_REF_BYTES).contains(&name.len())
            && !name.contains("..")
            && !name.contains(|c: char| c == ':' || c.is_whitespace() || c.is_control());
        is_valid
            .then(|| Self(name.into()))
            .ok_or("expected a branch, tag or commit SHA of this repository, without `:` or `..`")
    }
}

impl TryFrom<String> for FilePath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let path = text.trim_start_matches("./").trim_matches('/');
        if matches!(path, "" | ".") {
            return Ok(Self::default());
        }
        let is_valid = path.len() <= MAX_PATH_BYTES
            && !path.contains('\0')
            && !path.split('/').any(|part| matches!(part, "" | "." | ".."));
        is_valid
            .then(|| Self(path.into()))
            .ok_or("expected a path from the repository's root, with no empty, `.` or `..` part")
    }
}

macro_rules! checked_text {
    ($($type:ty),*) => {$(
        novo_primitives::string_schema!($type, {"type": "string"});

        impl std::ops::Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self)
            }
        }
    )*};
}

checked_text!(Ref, FilePath);

/// Gives a read's paths and refs the one spelling that their types give a write's.
pub(super) fn respell(input: &mut Map<String, Value>) {
    for (name, value) in input {
        let Value::String(text) = value else { continue };
        let normal = match name.as_str() {
            "path" => FilePath::try_from(text.clone()).map(|path| path.0),
            "ref" | "base" | "branch" => Ref::try_from(text.clone()).map(|name| name.0),
            _ => continue,
        };
        if let Ok(normal) = normal {
            *text = normal;
        }
    }
}

/// A range of a file's lines, counted from 1. Zero is what some models send for "not given".
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lines {
    start_line: Option<usize>,
    end_line: Option<usize>,
}

impl Lines {
    pub(super) fn is_narrowed(&self) -> Result<bool, ToolError> {
        Ok(self.range()? != (1..=usize::MAX))
    }

    pub(super) fn range(&self) -> Result<RangeInclusive<usize>, ToolError> {
        let given = |line: Option<usize>| line.and_then(NonZeroUsize::new).map(NonZeroUsize::get);
        let range =
            given(self.start_line).unwrap_or(1)..=given(self.end_line).unwrap_or(usize::MAX);
        if range.is_empty() {
            return Err(ToolError::invalid_input("endLine", "must not lie before `startLine`"));
        }
        Ok(range)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(super) enum Encoding {
    #[default]
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "base64")]
    Base64,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum StateFilter {
    Open,
    Closed,
    All,
}

/// GitHub refuses a blank text, and nobody should be asked to approve one.
pub(super) fn require_text(field: &str, text: &str) -> Result<(), ToolError> {
    if text.trim().is_empty() {
        return Err(ToolError::invalid_input(field, "must not be blank"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_read_from_the_root_however_it_is_spelled() {
        for (typed, meant) in [("/src/a.rs", "src/a.rs"), ("./src/", "src"), (".", ""), ("/", "")] {
            assert_eq!(&*FilePath::try_from(typed.to_owned()).unwrap(), meant);
        }
    }

    #[test]
    fn a_path_that_climbs_is_refused() {
        for typed in ["..", "../a", "a/../../b", "a/./b", "a//b", "a\0"] {
            assert!(FilePath::try_from(typed.to_owned()).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_ref_of_another_repository_or_a_range_is_refused() {
        for typed in ["other:main", "other:app:main", "main...dev", "a b", " "] {
            assert!(Ref::try_from(typed.to_owned()).is_err(), "{typed}");
        }
    }
}
