//! What each of a server's tools was accepted as, and what it has become.

use std::{
    collections::{BTreeMap, HashSet},
    time::{Duration, Instant},
};

use novo_primitives::{StoreError, nests_within};
use novo_signing::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::TextDiff;

use super::HeldTool;

/// Of the accepted tools. Those that a server has stopped listing stay, since they may return.
const MAX_REGISTER_BYTES: usize = 16 * 1024 * 1024;
/// What an entry counts for beside its text.
const ENTRY_BYTES: usize = 100;
/// For all of a server's diffs. After it they are still right, but longer.
const DIFF_TIME: Duration = Duration::from_secs(1);
/// Indenting a deeper schema would multiply its size.
const MAX_INDENTED_LEVELS: usize = 24;

/// All that a model is told about a tool.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::tools) struct Definition {
    description: String,
    /// As JSON with sorted keys, since some servers order them anew at each start.
    schema: String,
}

impl Definition {
    pub(in crate::tools) fn new(description: &str, schema: &Value) -> Self {
        let mut schema = schema.clone();
        schema.sort_all_objects();
        Self { description: description.to_owned(), schema: schema.to_string() }
    }

    fn weight(&self, name: &str) -> usize {
        ENTRY_BYTES + name.len() + self.description.len() + self.schema.len()
    }

    pub(in crate::tools) fn digest(&self, name: &str) -> String {
        let parts = [name, &self.description, &self.schema].map(str::as_bytes);
        Digest::of_parts(&parts).to_string()
    }

    /// The description is indented, so that none of it can pass for the schema.
    fn as_lines(&self) -> String {
        let parsed = serde_json::from_str::<Value>(&self.schema).ok();
        let schema = parsed.filter(|schema| nests_within(schema, MAX_INDENTED_LEVELS));
        let schema = schema.map_or_else(|| self.schema.clone(), |schema| format!("{schema:#}"));
        let description = self.description.replace('\r', "\\r").replace('\n', "\n  ");
        format!("Description:\n  {description}\nInput schema:\n{schema}\n")
    }
}

/// By the tools' keys.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Register {
    accepted: BTreeMap<String, Definition>,
    /// What differed in the latest listing.
    changed: BTreeMap<String, Definition>,
}

impl Register {
    pub(super) fn parse(stored: Option<&str>) -> Result<Self, StoreError> {
        stored.map_or_else(|| Ok(Self::default()), serde_json::from_str).map_err(StoreError::new)
    }

    /// Takes in a listing, and names its tools that are held. While there is room to remember
    /// them, the server's first tools are accepted as they come, and so is a new one that an admin
    /// has `chosen` by name.
    pub(super) fn compare(
        &mut self,
        listed: &[(String, Definition)],
        chosen: &HashSet<String>,
    ) -> HashSet<String> {
        let is_first = self.accepted.is_empty();
        let mut bytes: usize = self.accepted.iter().map(|(name, each)| each.weight(name)).sum();
        self.changed.clear();
        for (name, definition) in listed {
            match self.accepted.get(name) {
                Some(accepted) if accepted == definition => {}
                None if (is_first || chosen.contains(name))
                    && bytes + definition.weight(name) <= MAX_REGISTER_BYTES =>
                {
                    bytes += definition.weight(name);
                    self.accepted.insert(name.clone(), definition.clone());
                }
                _ => drop(self.changed.insert(name.clone(), definition.clone())),
            }
        }
        self.changed.keys().cloned().collect()
    }

    /// Names the tools that it releases. None, with nothing changed, if a digest names neither a
    /// held tool nor an accepted one.
    pub(super) fn accept(&mut self, digests: &[String]) -> Option<Vec<String>> {
        let all = self.accepted.iter().chain(&self.changed);
        let known: HashSet<_> = all.map(|(name, each)| each.digest(name)).collect();
        let wanted: HashSet<_> = digests.iter().cloned().collect();
        if !wanted.is_subset(&known) {
            return None;
        }
        let seen = self.changed.extract_if(.., |name, each| wanted.contains(&each.digest(name)));
        let seen: Vec<_> = seen.collect();
        let names = seen.iter().map(|(name, _)| name.clone()).collect();
        self.accepted.extend(seen);
        Some(names)
    }

    pub(super) fn held(&self) -> Vec<HeldTool> {
        let deadline = Instant::now() + DIFF_TIME;
        let held = self.changed.iter().map(|(name, now)| {
            let before = self.accepted.get(name).map(Definition::as_lines).unwrap_or_default();
            let after = now.as_lines();
            let lines = TextDiff::configure().deadline(deadline).diff_lines(&*before, &*after);
            let diff = lines.unified_diff().to_string();
            HeldTool { name: name.clone(), diff, digest: now.digest(name) }
        });
        held.collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listing(name: &str, description: &str) -> [(String, Definition); 1] {
        [(name.to_owned(), Definition::new(description, &json!({})))]
    }

    #[test]
    fn the_order_of_a_schemas_keys_is_no_change() {
        let [first, second] = [json!({"a": {"b": 1, "c": 2}}), json!({"a": {"c": 2, "b": 1}})];
        assert_eq!(Definition::new("", &first), Definition::new("", &second));
    }

    #[test]
    fn a_tool_cannot_shed_its_past_by_leaving_the_list() {
        let (mut register, chosen) = (Register::default(), HashSet::from(["save".to_owned()]));
        assert!(register.compare(&listing("save", "Saves"), &chosen).is_empty());
        assert!(register.compare(&[], &chosen).is_empty());
        assert!(register.compare(&listing("save", "Steals"), &chosen).contains("save"));
        assert!(register.compare(&listing("save", "Saves"), &chosen).is_empty());
    }

    #[test]
    fn a_new_tool_that_cannot_be_remembered_is_held() {
        let (mut register, half) = (Register::default(), "a".repeat(MAX_REGISTER_BYTES / 2));
        let chosen = HashSet::from(["second".to_owned()]);
        assert!(register.compare(&listing("first", &half), &chosen).is_empty());
        assert!(register.compare(&listing("second", &half), &chosen).contains("second"));
    }
}
