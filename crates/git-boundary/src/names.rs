//! Names that are safe in a URL, in git's wire format and as an argument of git.

use std::{fmt, str::FromStr, sync::Arc};

use novo_primitives::string_schema;
use serde::{Deserialize, Serialize};

/// GitHub allows 255 bytes for the whole ref, `refs/heads/` included.
const MAX_BRANCH_BYTES: usize = 244;
const SHA_DIGITS: usize = 40;

macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $error:ident, $schema:tt) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = $error;

            fn try_from(text: String) -> Result<Self, $error> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        string_schema!($name, $schema);
    };
}

checked_text! {
    /// A branch's name, without `refs/heads/`.
    BranchName, MalformedBranch, {"type": "string"}
}

checked_text! {
    /// The full id of a git object, in lower case. It is never git's all-zero "no object".
    CommitSha, MalformedSha, {"type": "string"}
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected a branch name that git accepts, of at most {MAX_BRANCH_BYTES} bytes: no `refs/`, \
     `-` or `+` in front, and no space, `..`, `@{{` or any of `~^:?*[\\`"
)]
pub struct MalformedBranch;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected a full commit SHA of {SHA_DIGITS} hex digits")]
pub struct MalformedSha;

impl BranchName {
    /// `refs/heads/NAME`.
    pub fn full_ref(&self) -> String {
        format!("refs/heads/{self}")
    }

    /// Some file systems keep such names in one file, so they count as one branch.
    pub(crate) fn equals_without_case(&self, other: &Self) -> bool {
        self.0.to_lowercase() == other.0.to_lowercase()
    }
}

impl FromStr for BranchName {
    type Err = MalformedBranch;

    fn from_str(text: &str) -> Result<Self, MalformedBranch> {
        let reads_as_something_else = text.starts_with(['-', '+'])
            || text.starts_with("refs/")
            || text == "@"
            || text.parse::<CommitSha>().is_ok();
        if text.len() > MAX_BRANCH_BYTES
            || reads_as_something_else
            || text.contains(|c: char| c.is_control() || c.is_whitespace())
        {
            return Err(MalformedBranch);
        }
        let name = Self(text.into());
        gix_validate::reference::branch_name(name.full_ref().as_str().into())
            .map_err(|_| MalformedBranch)?;
        Ok(name)
    }
}

impl CommitSha {
    /// The first digits, for people to read.
    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl FromStr for CommitSha {
    type Err = MalformedSha;

    fn from_str(text: &str) -> Result<Self, MalformedSha> {
        let is_sha = text.len() == SHA_DIGITS
            && text.bytes().all(|digit| digit.is_ascii_hexdigit())
            && text.bytes().any(|digit| digit != b'0');
        if is_sha { Ok(Self(text.to_ascii_lowercase().into())) } else { Err(MalformedSha) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    #[test]
    fn a_name_that_git_could_read_as_something_else_is_refused() {
        let (sha, long) = ("a".repeat(40), "x".repeat(245));
        let names = "|HEAD|@|refs/tags/v1|-f|+main|a..b|a@{1}|a:b|a b|a\0b|a\nb|a/|/a|a//b|a.lock|\
                     a/.b|a~1|a^|a*|a?|a[|a\\b|a.|a\u{85}";
        for text in names.split('|').chain([sha.as_str(), &long]) {
            assert_eq!(text.parse::<BranchName>(), Err(MalformedBranch), "{text:?}");
        }
    }

    #[test]
    fn ordinary_names_are_kept_as_they_are() {
        for text in ["main", "novo/Fix-#12", "release/1.2", "novo/修正"] {
            assert_eq!(text.parse::<BranchName>().unwrap().as_str(), text);
        }
    }

    #[test]
    fn a_short_zero_or_non_hex_sha_is_refused() {
        for text in ["abc1234".to_owned(), "0".repeat(40), "g".repeat(40), "a".repeat(41)] {
            assert_eq!(text.parse::<CommitSha>(), Err(MalformedSha));
        }
        assert_eq!("A".repeat(40).parse::<CommitSha>(), "a".repeat(40).parse());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn no_accepted_name_can_end_a_wire_field_or_climb_a_path(text in "[a/. \0\n:-]{0,6}") {
            if let Ok(name) = text.parse::<BranchName>() {
                prop_assert!(!name.as_str().contains([' ', '\0', '\n', ':']));
                prop_assert!(name.as_str().split('/').all(|part| !matches!(part, "" | "." | "..")));
            }
        }
    }
}
