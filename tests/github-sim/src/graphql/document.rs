//! Parses a GraphQL document of one operation, with its fragments, and fills in its variables.

use std::collections::HashMap;

use serde_json::{Map, Value};

#[derive(Clone)]
pub(super) enum Selection {
    Field(Field),
    /// `... on Type { }`
    Inline(String, Vec<Selection>),
    /// `...Name`
    Spread(String),
}

#[derive(Clone)]
pub(super) struct Field {
    pub(super) alias: String,
    pub(super) name: String,
    pub(super) arguments: Value,
    pub(super) selections: Vec<Selection>,
}

#[derive(Default)]
pub(super) struct Document {
    pub(super) is_mutation: bool,
    pub(super) selections: Vec<Selection>,
    /// Each as the inline fragment that it stands for.
    pub(super) fragments: HashMap<String, Selection>,
}

struct Parser<'a> {
    rest: &'a str,
    given: &'a Value,
    declared: Map<String, Value>,
}

/// `None` for bad syntax, an undeclared variable, or a required one without a value.
pub(super) fn parse(text: &str, variables: &Value) -> Option<Document> {
    let mut parser = Parser { rest: text, given: variables, declared: Map::new() };
    let mut document = Document::default();
    while !parser.skip_blanks().is_empty() {
        let keyword = parser.name();
        let name = parser.name();
        if keyword == Some("fragment") {
            document.fragments.insert(name?.into(), parser.fragment()?);
            continue;
        }
        document.is_mutation = keyword == Some("mutation");
        if parser.eat("(") {
            parser.declarations()?;
        }
        document.selections = parser.selections()?;
    }
    Some(document).filter(|document| !document.selections.is_empty())
}

impl<'a> Parser<'a> {
    fn skip_blanks(&mut self) -> &'a str {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',');
            if !self.rest.starts_with('#') {
                return self.rest;
            }
            self.rest = self.rest.trim_start_matches(|letter| letter != '\n');
        }
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.skip_blanks().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, mark: &str) -> Option<()> {
        self.eat(mark).then_some(())
    }

    /// A name or an integer.
    fn name(&mut self) -> Option<&'a str> {
        let text = self.skip_blanks();
        self.rest = text.trim_start_matches(|letter: char| {
            letter.is_ascii_alphanumeric() || "_-".contains(letter)
        });
        Some(&text[..text.len() - self.rest.len()]).filter(|name| !name.is_empty())
    }

    fn until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn declarations(&mut self) -> Option<()> {
        self.until(")", |parser| {
            parser.expect("$")?;
            let name = parser.name()?;
            parser.expect(":")?;
            let required = parser.type_is_required()?;
            let default = if parser.eat("=") { parser.value()? } else { Value::Null };
            let value = parser.given.get(name).cloned().unwrap_or(default);
            (!(required && value.is_null())).then(|| parser.declared.insert(name.into(), value))
        })
        .map(drop)
    }

    fn type_is_required(&mut self) -> Option<bool> {
        if self.eat("[") {
            self.type_is_required()?;
            self.expect("]")?;
        } else {
            self.name()?;
        }
        Some(self.eat("!"))
    }

    fn pairs(&mut self, close: &str) -> Option<Value> {
        let pairs = self.until(close, |parser| {
            let name = parser.name()?;
            parser.expect(":")?;
            Some((name, parser.value()?))
        });
        Some(pairs?.into_iter().collect())
    }

    fn value(&mut self) -> Option<Value> {
        if self.eat("$") {
            let name = self.name()?;
            self.declared.get(name).cloned()
        } else if self.eat("{") {
            self.pairs("}")
        } else if self.eat("[") {
            self.until("]", Self::value).map(Value::Array)
        } else if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
            let string = strings.next()?.ok()?;
            self.rest = &self.rest[strings.byte_offset()..];
            Some(string)
        } else {
            self.name().map(|word| word.parse().unwrap_or_else(|_| word.into()))
        }
    }

    /// What follows `...`, or a fragment's name.
    fn fragment(&mut self) -> Option<Selection> {
        match self.name()? {
            "on" => Some(Selection::Inline(self.name()?.into(), self.selections()?)),
            name => Some(Selection::Spread(name.into())),
        }
    }

    fn selections(&mut self) -> Option<Vec<Selection>> {
        self.expect("{")?;
        self.until("}", |parser| if parser.eat("...") { parser.fragment() } else { parser.field() })
    }

    fn field(&mut self) -> Option<Selection> {
        let alias = self.name()?;
        let name = if self.eat(":") { self.name()? } else { alias };
        let arguments = if self.eat("(") { self.pairs(")")? } else { Value::Null };
        let selections =
            if self.skip_blanks().starts_with('{') { self.selections()? } else { Vec::new() };
        Some(Selection::Field(Field {
            alias: alias.into(),
            name: name.into(),
            arguments,
            selections,
        }))
    }
}
