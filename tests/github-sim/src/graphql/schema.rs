//! The types of `schema.graphql`.

use std::{collections::BTreeMap, sync::LazyLock};

use serde_json::{Value, json};

use super::syntax::{Parser, TypeName};

const PAGING: [(&str, &str); 4] =
    [("first", "Int"), ("last", "Int"), ("after", "String"), ("before", "String")];

static TYPES: LazyLock<BTreeMap<&str, Type>> = LazyLock::new(|| {
    let mut parser = Parser { rest: include_str!("schema.graphql") };
    let mut types = BTreeMap::new();
    while !parser.is_at_end() {
        let parsed = Type::parse(&mut parser).expect("the schema parses");
        types.insert(parsed.name, parsed);
    }
    types
});

#[derive(Default)]
pub(super) struct Type {
    /// The word that declares it, such as `enum`.
    pub(super) keyword: &'static str,
    pub(super) name: &'static str,
    interfaces: Vec<&'static str>,
    /// An enum's values, or a union's types.
    pub(super) members: Vec<&'static str>,
    pub(super) fields: BTreeMap<&'static str, Definition>,
}

pub(super) struct Definition {
    pub(super) type_name: String,
    /// The type of each.
    pub(super) arguments: BTreeMap<String, String>,
}

/// A declared type. The built-in scalars are not declared.
pub(super) fn find(name: &str) -> Option<&'static Type> {
    TYPES.get(name)
}

pub(super) fn is_connection(type_name: TypeName) -> bool {
    type_name.innermost().ends_with("Connection")
}

impl Type {
    fn parse(parser: &mut Parser<'static>) -> Option<Self> {
        let mut parsed = Self { keyword: parser.name()?, name: parser.name()?, ..Self::default() };
        while parser.eat("implements ") || parser.eat("&") {
            parsed.interfaces.push(parser.name()?);
        }
        while parser.eat("=") || parser.eat("|") {
            parsed.members.push(parser.name()?);
        }
        match (parser.eat("{"), parsed.keyword) {
            (false, _) => {}
            (true, "enum") => parsed.members = parser.until("}", Parser::name)?,
            (true, _) => parsed.fields = parser.until("}", parse_field)?.into_iter().collect(),
        }
        Some(parsed)
    }

    pub(super) fn has_selections(&self) -> bool {
        matches!(self.keyword, "type" | "interface" | "union")
    }

    /// The object types that a value of this type can have.
    pub(super) fn object_types(&'static self) -> Vec<&'static str> {
        match self.keyword {
            "type" => vec![self.name],
            "union" => self.members.clone(),
            _ => {
                let objects = TYPES.values().filter(|other| other.interfaces.contains(&self.name));
                objects.map(|object| object.name).collect()
            }
        }
    }

    /// What `__type` tells of it.
    pub(super) fn describe(&self) -> Value {
        let named = |name: &&str| json!({"name": name});
        json!({
            "name": self.name,
            "fields": self.fields.keys().map(named).collect::<Value>(),
            "enumValues": self.members.iter().map(named).collect::<Value>(),
        })
    }
}

fn parse_field(parser: &mut Parser<'static>) -> Option<(&'static str, Definition)> {
    let (name, mut arguments) = (parser.name()?, parser.bracketed("", Parser::type_name)?);
    parser.expect(":")?;
    let type_name = parser.type_name()?;
    if is_connection(TypeName(&type_name)) {
        arguments.extend(PAGING.map(|(name, type_name)| (name.into(), type_name.into())));
    }
    Some((name, Definition { type_name, arguments }))
}
