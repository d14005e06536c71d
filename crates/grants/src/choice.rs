//! How an agent names the repositories that it keeps of its connection's.

use std::{collections::BTreeSet, fmt, str::FromStr};

use novo_primitives::string_schema;
use serde::{Deserialize, Serialize};

use crate::{MalformedName, RepositoryId, RepositoryName, RepositorySet};

const WILDCARD: char = '*';

/// One repository, or all whose names match a pattern.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "String")]
pub enum RepositoryChoice {
    Named(RepositoryName),
    Matching(RepositoryPattern),
}

/// `owner/name` in lower case, where `*` stands for any run of characters within one part.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RepositoryPattern(String);

impl RepositoryChoice {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Named(name) => name.as_str(),
            Self::Matching(pattern) => &pattern.0,
        }
    }

    pub fn name(&self) -> Option<&RepositoryName> {
        match self {
            Self::Named(name) => Some(name),
            Self::Matching(_) => None,
        }
    }

    pub fn pattern(&self) -> Option<&RepositoryPattern> {
        match self {
            Self::Named(_) => None,
            Self::Matching(pattern) => Some(pattern),
        }
    }
}

impl RepositoryPattern {
    /// Whether it could come to match. An installation's repositories all have one owner.
    pub fn suits(&self, granted: &RepositorySet) -> bool {
        let owner = self.0.split('/').next().unwrap_or_default();
        let first = granted.iter().next();
        first.is_none_or(|each| matches(owner, &each.name.owner().to_ascii_lowercase()))
    }
}

impl RepositorySet {
    /// Those that any of `patterns` matches. It looks at every repository, so keep the result.
    pub fn matching(&self, patterns: &[&RepositoryPattern]) -> BTreeSet<RepositoryId> {
        if patterns.is_empty() {
            return BTreeSet::new();
        }
        let matched = self.iter().filter(|repository| {
            let name = repository.name.as_str().to_ascii_lowercase();
            patterns.iter().any(|pattern| matches(&pattern.0, &name))
        });
        matched.map(|repository| repository.id).collect()
    }
}

/// A pattern and a name have one slash each, so no wildcard can cover it.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once(WILDCARD) else { return pattern == name };
    let (middle, end) = rest.rsplit_once(WILDCARD).unwrap_or(("", rest));
    let inside = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inside.is_some_and(|inside| {
        let mut pieces = middle.split(WILDCARD);
        pieces.try_fold(inside, |left, piece| Some(left.split_once(piece)?.1)).is_some()
    })
}

impl FromStr for RepositoryChoice {
    type Err = MalformedName;

    fn from_str(text: &str) -> Result<Self, MalformedName> {
        let example = text.replace(WILDCARD, "x").parse().map_err(|_| MalformedName::Choice)?;
        Ok(if text.contains(WILDCARD) {
            Self::Matching(RepositoryPattern(text.trim().to_ascii_lowercase()))
        } else {
            Self::Named(example)
        })
    }
}

impl TryFrom<String> for RepositoryChoice {
    type Error = MalformedName;

    fn try_from(text: String) -> Result<Self, MalformedName> {
        text.parse()
    }
}

impl fmt::Display for RepositoryChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

string_schema!(RepositoryChoice, {"type": "string"});

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Repository;

    fn reaches(pattern: &str, name: &str) -> bool {
        let repository =
            Repository { id: RepositoryId(1), name: name.parse().unwrap(), private: true };
        let choice: RepositoryChoice = pattern.parse().unwrap();
        !RepositorySet::from_iter([repository]).matching(&[choice.pattern().unwrap()]).is_empty()
    }

    /// Tries every length for every wildcard.
    fn by_definition(pattern: &[u8], name: &[u8]) -> bool {
        match (pattern, name) {
            ([b'*', rest @ ..], _) => {
                by_definition(rest, name)
                    || matches!(name, [first, tail @ ..] if *first != b'/' && by_definition(pattern, tail))
            }
            ([a, pattern @ ..], [b, name @ ..]) => {
                a.eq_ignore_ascii_case(b) && by_definition(pattern, name)
            }
            _ => pattern.is_empty() && name.is_empty(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn a_wildcard_stands_for_any_run_within_one_part(
            pattern in "[aB*]{1,2}/[aB*]{0,2}[*][aB*]{0,2}",
            name in "[Ab]{1,2}/[Ab]{1,5}",
        ) {
            prop_assert_eq!(reaches(&pattern, &name), by_definition(pattern.as_bytes(), name.as_bytes()));
        }
    }

    #[test]
    fn a_pattern_covers_the_whole_name() {
        assert!(reaches("ACME/web-*", "acme/Web-shop"));
        assert!(!reaches("acme/web-*", "acme/old-web-shop"));
        assert!(!reaches("acme/web-*", "acme-labs/web-shop"));
    }

    #[test]
    fn other_kinds_of_pattern_are_refused() {
        for text in ["*", "web-*", "acme/web-?", "acme/[ab]", "acme/{a,b}", "!acme/*", "a/*/*"] {
            assert_eq!(text.parse::<RepositoryChoice>(), Err(MalformedName::Choice), "{text}");
        }
    }
}
