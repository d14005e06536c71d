//! Which name stands for which id.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
};

use novo_primitives::InvalidField;
use serde_json::Value;

use crate::{Entry, Kind, Problem};

/// The names of an organization's resources. Kinds are told apart by their ids' prefixes.
#[derive(Debug, Default, Clone)]
pub struct Directory {
    shelves: HashMap<&'static str, Shelf>,
    names: HashMap<String, String>,
    /// A name of each kind, by how it looks.
    looks: HashMap<(String, String), String>,
}

#[derive(Debug, Clone)]
struct Shelf {
    noun: &'static str,
    ignores_case: bool,
    ids: HashMap<String, Vec<String>>,
}

impl Shelf {
    fn key(&self, name: &str) -> String {
        if self.ignores_case { name.trim().to_ascii_lowercase() } else { name.trim().to_owned() }
    }
}

impl Directory {
    pub fn new(kinds: &[&Kind]) -> Self {
        let mut directory = Self::default();
        for kind in kinds {
            let shelf =
                Shelf { noun: kind.noun, ignores_case: kind.ignores_case, ids: HashMap::new() };
            directory.shelves.insert(kind.id_prefix, shelf);
        }
        directory
    }

    /// For resources that a file can refer to, but cannot state.
    pub fn add_shelf(&mut self, id_prefix: &'static str, noun: &'static str) {
        self.shelves.insert(id_prefix, Shelf { noun, ignores_case: false, ids: HashMap::new() });
    }

    pub fn add(&mut self, id: &str, name: &str) {
        if let Some(shelf) = self.shelf_of(id) {
            let key = shelf.key(name);
            shelf.ids.entry(key).or_default().push(id.to_owned());
            self.names.insert(id.to_owned(), name.to_owned());
            self.looks.insert(look_of(prefix_of(id), name), name.to_owned());
        }
    }

    /// Lets whatever `fields` refers to go by its id if it has no name, as a person who was deleted.
    pub fn add_nameless(&mut self, kind: &Kind, fields: &Value) {
        let nameless = RefCell::new(BTreeSet::new());
        let note = |_: &str, id: &str| {
            nameless.borrow_mut().extend(self.name_of(id).is_none().then(|| id.to_owned()));
            Ok(Value::Null)
        };
        if Self::rename(kind, fields.clone(), &note).is_ok() {
            for id in nameless.into_inner() {
                self.add(&id, &id);
            }
        }
    }

    /// Keeps a file from referring to the resource. It can still be shown by its name.
    pub fn withdraw(&mut self, id: &str) {
        let name = self.names.get(id).cloned().unwrap_or_default();
        if let Some(shelf) = self.shelf_of(id) {
            let key = shelf.key(&name);
            shelf.ids.entry(key).or_default().retain(|each| each != id);
        }
    }

    pub fn name_of(&self, id: &str) -> Option<&str> {
        self.names.get(id).map(String::as_str)
    }

    /// Another name that differs from this one only in case or in its spaces, which a reader may
    /// not see.
    pub fn lookalike(&self, id_prefix: &str, name: &str) -> Option<&str> {
        self.looks.get(&look_of(id_prefix, name)).map(String::as_str).filter(|other| *other != name)
    }

    /// Fails if several have the name.
    pub fn find(&self, id_prefix: &str, name: &str) -> Result<Option<&str>, String> {
        let Some(kind) = self.shelves.get(id_prefix) else { return Ok(None) };
        match kind.ids.get(&kind.key(name)).map_or(&[][..], Vec::as_slice) {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            several => Err(format!(
                "more than one {} on the gateway is named “{name}”: {}. Rename or delete all but one",
                kind.noun,
                several.join(", ")
            )),
        }
    }

    /// An entry's fields as the API takes them, without its secrets.
    pub fn with_ids(&self, entry: &Entry) -> Result<Value, Problem> {
        let mut fields = entry.node.to_value();
        if let Value::Object(fields) = &mut fields {
            fields.retain(|key, _| entry.kind.secret_fields().all(|secret| secret != key));
        }
        for reference in &entry.kind.references {
            let keys = [reference.file_key.as_str(), reference.api_key.as_str()];
            let id_of = |name: &Value| self.id_of(&reference.prefix, name);
            reference
                .rewrite(&mut fields, keys, &id_of)
                .map_err(|fault| entry.own_fault(&fault))?;
        }
        Ok(fields)
    }

    /// The API's fields as a file has them. Fails if a name would not lead back to its id.
    pub fn with_names(&self, kind: &Kind, fields: Value) -> Result<Value, InvalidField> {
        Self::rename(kind, fields, &|prefix, id| {
            let name = self.name_of(id).unwrap_or(id);
            self.find(prefix, name).map(|_| name.into())
        })
    }

    /// [`with_names`](Self::with_names) for people to read. It does not mind namesakes.
    pub fn for_display(&self, kind: &Kind, fields: Value) -> Value {
        Self::rename(kind, fields, &|_, id| Ok(self.name_of(id).unwrap_or(id).into()))
            .unwrap_or_default()
    }

    fn rename(
        kind: &Kind,
        mut fields: Value,
        name_of: &dyn Fn(&str, &str) -> Result<Value, String>,
    ) -> Result<Value, InvalidField> {
        for reference in &kind.references {
            let keys = [reference.api_key.as_str(), reference.file_key.as_str()];
            let name_of = |id: &Value| name_of(&reference.prefix, id.as_str().unwrap_or_default());
            reference.rewrite(&mut fields, keys, &name_of)?;
        }
        Ok(fields)
    }

    fn id_of(&self, id_prefix: &str, name: &Value) -> Result<Value, String> {
        let noun = self.shelves.get(id_prefix).map_or("resource", |shelf| shelf.noun);
        let name = name.as_str().ok_or_else(|| format!("use the {noun}'s name, as text"))?;
        let missing = || match self.lookalike(id_prefix, name) {
            Some(other) => format!(
                "no {noun} is named “{name}”. Check its case and its kind of spaces against “{other}”"
            ),
            None => format!(
                "no {noun} is named “{name}”, in the file or among those that stay on the gateway"
            ),
        };
        self.find(id_prefix, name)?.map(Value::from).ok_or_else(missing)
    }

    fn shelf_of(&mut self, id: &str) -> Option<&mut Shelf> {
        self.shelves.get_mut(prefix_of(id))
    }
}

fn prefix_of(id: &str) -> &str {
    id.rsplit_once('_').map_or("", |(prefix, _)| prefix)
}

fn look_of(id_prefix: &str, name: &str) -> (String, String) {
    (id_prefix.to_owned(), name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" "))
}
