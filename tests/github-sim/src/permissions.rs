//! Sets of App permissions.

use std::{collections::BTreeMap, fmt};

use serde_json::{Map, Value};

/// Permission names with their levels, written as `"issues:write metadata:read"`.
///
/// A set equals such a string whatever the order of its words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permissions(BTreeMap<String, String>);

impl Permissions {
    /// Whether the set holds `wanted`, such as `"issues:read"`. Write includes read.
    pub fn allows(&self, wanted: &str) -> bool {
        let (name, level) = split(wanted);
        self.0.get(name).is_some_and(|held| held == level || (held == "write" && level == "read"))
            && wanted != "workflows:read"
    }

    pub(crate) fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|(name, level)| self.allows(&format!("{name}:{level}")))
    }

    pub(crate) fn with_metadata(mut self) -> Self {
        self.0.entry("metadata".into()).or_insert_with(|| "read".into());
        self
    }

    /// Account permissions belong to a person's authorization, never to an installation.
    pub(crate) fn for_installation(&self) -> Self {
        let mut permissions = self.clone();
        permissions.0.remove("gists");
        permissions.with_metadata()
    }

    pub(crate) fn from_json(map: &Map<String, Value>) -> Self {
        Self(
            map.iter()
                .map(|(name, level)| (name.clone(), level.as_str().unwrap_or("").into()))
                .collect(),
        )
    }

    pub(crate) fn to_json(&self) -> Value {
        self.0.clone().into_iter().collect()
    }
}

pub(crate) fn split(permission: &str) -> (&str, &str) {
    permission.split_once(':').expect("a permission is written as name:level")
}

impl From<&str> for Permissions {
    fn from(words: &str) -> Self {
        Self(
            words
                .split_whitespace()
                .map(split)
                .map(|(name, level)| (name.into(), level.into()))
                .collect(),
        )
    }
}

impl PartialEq<&str> for Permissions {
    fn eq(&self, words: &&str) -> bool {
        self.0 == Self::from(*words).0
    }
}

impl fmt::Display for Permissions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.0.iter().map(|(name, level)| format!("{name}:{level}")).collect();
        formatter.write_str(&words.join(" "))
    }
}
