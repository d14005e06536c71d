use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
    sync::Arc,
};

use novo_primitives::string_schema;
use serde::{Deserialize, Serialize};

const MAX_PART_CHARS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RepositoryId(pub u64);

impl fmt::Display for RepositoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum MalformedName {
    #[error("expected a repository as `owner/name`, without a URL")]
    Repository,
    #[error("expected `owner/name`, or a pattern whose only wildcard is `*`, such as `acme/web-*`")]
    Choice,
    #[error("expected the login of a GitHub user or organization")]
    Login,
}

/// Whether `part` is safe as one segment of a URL, and made of what GitHub allows in names.
fn is_name_part(part: &str) -> bool {
    (1..=MAX_PART_CHARS).contains(&part.len())
        && !matches!(part, "." | "..")
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

macro_rules! caseless_name {
    ($(#[$doc:meta])* $name:ident, $is_valid:expr, $error:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = MalformedName;

            fn from_str(text: &str) -> Result<Self, MalformedName> {
                let text = text.trim();
                if $is_valid(text) { Ok(Self(text.into())) } else { Err($error) }
            }
        }

        impl TryFrom<String> for $name {
            type Error = MalformedName;

            fn try_from(text: String) -> Result<Self, MalformedName> {
                text.parse()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0.eq_ignore_ascii_case(&other.0)
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.to_ascii_lowercase().hash(state);
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        string_schema!($name, {"type": "string"});
    };
}

caseless_name! {
    /// A user's or an organization's name on GitHub.
    Login, is_name_part, MalformedName::Login
}

caseless_name! {
    /// `owner/name`. Both parts can stand in a URL as they are.
    RepositoryName,
    |text: &str| text.split_once('/').is_some_and(|(a, b)| is_name_part(a) && is_name_part(b)),
    MalformedName::Repository
}

impl RepositoryName {
    pub fn owner(&self) -> &str {
        self.0.split_once('/').map_or("", |(owner, _)| owner)
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, name)| name)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    pub id: RepositoryId,
    pub name: RepositoryName,
    pub private: bool,
}

/// Repositories that can be found by id or by name without a scan.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RepositorySet {
    by_id: BTreeMap<RepositoryId, Repository>,
    ids_by_name: HashMap<RepositoryName, RepositoryId>,
}

impl RepositorySet {
    pub fn get(&self, id: RepositoryId) -> Option<&Repository> {
        self.by_id.get(&id)
    }

    pub fn named(&self, name: &RepositoryName) -> Option<&Repository> {
        self.get(*self.ids_by_name.get(name)?)
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Repository> {
        self.by_id.values()
    }
}

impl FromIterator<Repository> for RepositorySet {
    fn from_iter<I: IntoIterator<Item = Repository>>(repositories: I) -> Self {
        let by_id: BTreeMap<_, _> = repositories.into_iter().map(|each| (each.id, each)).collect();
        let ids_by_name = by_id.values().map(|each| (each.name.clone(), each.id)).collect();
        Self { by_id, ids_by_name }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_compare_without_case() {
        assert_eq!("Acme/App".parse::<RepositoryName>(), "acme/app".parse());
    }

    #[test]
    fn a_name_that_could_steer_a_url_is_refused() {
        for text in ["acme", "acme/..", "../app", "a/b/c", "a/b?c", "a/b#c", "a/%2e", "a/", "é/b"]
        {
            assert!(text.parse::<RepositoryName>().is_err(), "{text}");
        }
    }
}
