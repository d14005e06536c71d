//! Secrets stay out of a file. Each comes from a variable.

use std::collections::{BTreeSet, HashMap, HashSet};

use novo_primitives::{ExposeSecret, InvalidField, SecretString};
use serde_json::{Map, Value};

use crate::{
    Entry, Problem,
    yaml::{self, Node},
};

/// Starts the name of the variable that a secret takes when the file names none.
pub const DEFAULT_VARIABLE_PREFIX: &str = "NOVO_SECRET_";
const ENV: &str = "env";

/// The variables that came with a file.
pub struct Variables<'a> {
    values: &'a HashMap<String, SecretString>,
    /// The line of the entry that took each default variable.
    taken: HashMap<String, u64>,
    /// Those that an entry has named.
    named: HashSet<String>,
}

/// Each variable that a file names, so that no other is sent with it.
pub fn named_variables(text: &str) -> BTreeSet<String> {
    let Ok(root) = yaml::parse(text) else { return BTreeSet::new() };
    let entries = root.fields().iter().flat_map(|(_, section)| section.items());
    let fields = entries.flat_map(Node::fields).filter(|(key, _)| key != "metadata");
    fields.filter_map(|(_, field)| variable_in(field)).map(str::to_owned).collect()
}

fn variable_in(field: &Node) -> Option<&str> {
    let [(key, name)] = field.fields() else { return None };
    name.as_str().filter(|_| key == ENV)
}

impl<'a> Variables<'a> {
    pub fn new(values: &'a HashMap<String, SecretString>) -> Self {
        Self { values, taken: HashMap::new(), named: HashSet::new() }
    }

    /// Those with a value that no entry has taken. A misspelt one would keep an old secret in use.
    pub fn unused(&self) -> BTreeSet<&'a str> {
        let set = self.values.iter().filter(|(_, value)| !value.expose_secret().is_empty());
        let names = set.map(|(name, _)| name.as_str());
        names
            .filter(|name| !self.taken.contains_key(*name) && !self.named.contains(*name))
            .collect()
    }

    /// The entry's secret fields that have a value.
    pub fn secrets_of(&mut self, entry: &Entry) -> Result<Map<String, Value>, Problem> {
        let mut secrets = Map::new();
        for &(field, _) in entry.kind.secrets {
            let value = self.value_for(entry, field);
            let value = value.map_err(|need| entry.own_fault(&InvalidField::new(field, need)))?;
            secrets.extend(value.map(|value| (field.to_owned(), value.into())));
        }
        Ok(secrets)
    }

    fn value_for(&mut self, entry: &Entry, field: &str) -> Result<Option<&'a str>, String> {
        // CI systems turn a secret that does not exist into an empty variable.
        let values = self.values;
        let value_of = |name: &str| {
            values.get(name).map(ExposeSecret::expose_secret).filter(|value| !value.is_empty())
        };
        if let Some(given) = entry.node.field(field) {
            let name = variable_in(given)
                .ok_or("keep secrets out of the file. Name a variable, as in `{env: NAME}`")?;
            self.named.insert(name.to_owned());
            return value_of(name).map(Some).ok_or_else(|| format!("set the variable {name}"));
        }
        let name = entry.variable_of(field).unwrap_or_default();
        let Some(value) = value_of(&name) else { return Ok(None) };
        match self.taken.insert(name.clone(), entry.node.line) {
            Some(other) => Err(format!(
                "line {other} takes {name} too. Name each one's variable, as in `{{env: NAME}}`"
            )),
            None => Ok(Some(value)),
        }
    }
}

impl Entry {
    /// The variable that a secret field names, or else its default one. None for any other field.
    pub fn variable_of(&self, field: &str) -> Option<String> {
        let (_, suffix) = self.kind.secrets.iter().find(|(each, _)| *each == field)?;
        if let Some(named) = self.node.field(field).and_then(variable_in) {
            return Some(named.to_owned());
        }
        let words = self.name.split(|letter: char| !letter.is_ascii_alphanumeric());
        let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        Some(format!("{DEFAULT_VARIABLE_PREFIX}{}{suffix}", stem.to_ascii_uppercase()))
    }
}
