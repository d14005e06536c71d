//! The resources that a file states.

use std::{collections::HashMap, fmt::Display};

use novo_primitives::InvalidField;
use serde_json::Value;

use crate::{
    Kind, Problem, Problems,
    yaml::{self, Content, Node},
};

/// A section whose key starts so is only a place for anchors.
const EXTENSION_PREFIX: &str = "x-";

#[derive(Debug, Default)]
pub struct Contents {
    /// In the file's order.
    pub entries: Vec<Entry>,
    /// The line of each section that the file has, even an empty one.
    pub sections: HashMap<&'static str, u64>,
    /// Why other entries are missing from `entries`.
    pub problems: Problems,
}

/// One resource in a file.
#[derive(Debug)]
pub struct Entry {
    pub kind: &'static Kind,
    pub name: String,
    pub(crate) node: Node,
}

pub fn entries(text: &str, kinds: &[&'static Kind]) -> Result<Contents, Problem> {
    let sections = || kinds.iter().map(|kind| kind.section).collect::<Vec<_>>().join(", ");
    let Content::Fields(fields) = yaml::parse(text)?.content else {
        return Err(Problem::new(1, format_args!("start with a section: {}", sections())));
    };
    let mut contents = Contents::default();
    for (key, node) in fields.into_iter().filter(|(key, _)| !key.starts_with(EXTENSION_PREFIX)) {
        let Some(kind) = kinds.iter().find(|kind| kind.section == key) else {
            let message = format!("`{key}`: there is no such section. Use {}", sections());
            contents.problems.add(Problem::new(node.line, message));
            continue;
        };
        contents.sections.insert(kind.section, node.line);
        match node.content {
            Content::List(items) => contents.add_section(kind, items),
            Content::Scalar(Value::Null) => {}
            _ => {
                let message = format!("`{key}`: use a list, with `- ` before each {}", kind.noun);
                contents.problems.add(Problem::new(node.line, message));
            }
        }
    }
    Ok(contents)
}

impl Contents {
    fn add_section(&mut self, kind: &'static Kind, items: Vec<Node>) {
        let mut first_lines = HashMap::new();
        for node in items {
            let Some(entry) = self.problems.note(Entry::new(kind, node)) else { continue };
            self.problems.note(entry.check_blanks());
            let key = if kind.ignores_case {
                entry.name.to_ascii_lowercase()
            } else {
                entry.name.clone()
            };
            if let Some(first) = first_lines.get(&key) {
                let message = format!("line {first} has that name too. Give each its own");
                self.problems.add(entry.problem(message));
            } else {
                first_lines.insert(key, entry.node.line);
                self.entries.push(entry);
            }
        }
    }
}

impl Entry {
    fn new(kind: &'static Kind, node: Node) -> Result<Self, Problem> {
        let given = kind.named_by.iter().filter_map(|field| node.field(field));
        let given: Vec<_> = given.collect();
        let Some(name) = given.iter().find_map(|field| field.as_str()) else {
            let (noun, fields) = (kind.noun, kind.named_by.join("` or `"));
            let message = format!("each {noun} needs `{fields}: ` and then text. Quote a number");
            return Err(Problem::new(given.first().map_or(node.line, |field| field.line), message));
        };
        Ok(Self { kind, name: name.trim().to_owned(), node })
    }

    /// Deleting the last line under `repositories:` must not widen the list to its default, all.
    fn check_blanks(&self) -> Result<(), Problem> {
        let Some(path) = self.node.first_blank() else { return Ok(()) };
        let need = "it has no value. Give it one, or remove the field to get its default";
        Err(self.own_fault(&InvalidField::new(path.trim_start_matches('.'), need)))
    }

    /// A problem of the entry as a whole.
    pub fn problem(&self, message: impl Display) -> Problem {
        self.problem_at("", message)
    }

    /// Places a fault that names its field as the API does.
    pub fn fault(&self, fault: InvalidField) -> Problem {
        self.own_fault(&self.kind.in_file_terms(fault))
    }

    /// Places a fault that names its field as the file does.
    pub(crate) fn own_fault(&self, fault: &InvalidField) -> Problem {
        self.problem_at(&fault.field, fault)
    }

    /// A problem of the item of a list that is this text, in any case.
    pub fn problem_at_item(&self, list: &str, item: &str, message: impl Display) -> Problem {
        let items = list.split('.').try_fold(&self.node, Node::field).map_or(&[][..], Node::items);
        let is_it = |each: &Node| each.as_str().is_some_and(|text| text.eq_ignore_ascii_case(item));
        let index = items.iter().position(is_it).unwrap_or(items.len());
        self.problem_at(&format!("{list}[{index}]"), message)
    }

    fn problem_at(&self, path: &str, message: impl Display) -> Problem {
        let (noun, name) = (self.kind.noun, &self.name);
        Problem::new(self.node.line_of(path), format_args!("{noun} “{name}”: {message}"))
    }
}
