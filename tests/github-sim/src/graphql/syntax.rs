//! GraphQL's syntax: the parts that documents and the schema share, and documents themselves.

use std::collections::BTreeMap;

use serde_json::Value;

pub(super) type Literals = BTreeMap<String, Literal>;

pub(super) enum Literal {
    Variable(String),
    Enum(String),
    Scalar(Value),
    List(Vec<Literal>),
    Object(Literals),
}

/// A type as it is written, such as `[Label!]!`.
#[derive(Clone, Copy)]
pub(super) struct TypeName<'a>(pub(super) &'a str);

impl<'a> TypeName<'a> {
    pub(super) fn is_required(self) -> bool {
        self.0.ends_with('!')
    }

    /// The type of the items, if this is a list.
    pub(super) fn item(self) -> Option<Self> {
        self.0.trim_end_matches('!').strip_prefix('[')?.strip_suffix(']').map(Self)
    }

    pub(super) fn innermost(self) -> &'a str {
        self.0.trim_matches(['[', ']', '!'])
    }
}

pub(super) enum Selected {
    Field { alias: String, name: String, arguments: Literals, selections: Vec<Selection> },
    Inline(Fragment),
    Spread(String),
}

pub(super) struct Selection {
    pub(super) selected: Selected,
    pub(super) directives: Vec<(String, Literals)>,
}

pub(super) struct Fragment {
    pub(super) on: Option<String>,
    pub(super) selections: Vec<Selection>,
}

pub(super) struct Variable {
    pub(super) type_name: String,
    pub(super) default: Option<Literal>,
}

pub(super) struct Operation {
    /// `Query` or `Mutation`.
    pub(super) root: &'static str,
    pub(super) name: Option<String>,
    pub(super) variables: BTreeMap<String, Variable>,
    pub(super) selections: Vec<Selection>,
}

#[derive(Default)]
pub(super) struct Document {
    pub(super) operations: Vec<Operation>,
    pub(super) fragments: BTreeMap<String, Fragment>,
}

impl Document {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (mut parser, mut document) = (Parser { rest: text }, Self::default());
        while !parser.is_at_end() {
            match parser.name() {
                Some("fragment") => {
                    let name = parser.name()?;
                    parser.name().filter(|&word| word == "on")?;
                    let on = Some(parser.name()?.into());
                    let fragment = Fragment { on, selections: parser.selections()? };
                    document.fragments.insert(name.into(), fragment).is_none().then_some(())?;
                }
                Some("query") | None => document.operations.push(parser.operation("Query")?),
                Some("mutation") => document.operations.push(parser.operation("Mutation")?),
                Some(_) => return None,
            }
        }
        Some(document)
    }
}

/// Each method gives `None` for bad syntax.
pub(super) struct Parser<'a> {
    pub(super) rest: &'a str,
}

impl<'a> Parser<'a> {
    fn skip_blanks(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',']);
            if !self.rest.starts_with('#') {
                return self.rest;
            }
            self.rest = self.rest.trim_start_matches(|letter| letter != '\n');
        }
    }

    pub(super) fn is_at_end(&mut self) -> bool {
        self.skip_blanks().is_empty()
    }

    pub(super) fn eat(&mut self, sign: &str) -> bool {
        self.skip_blanks().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn expect(&mut self, sign: &str) -> Option<()> {
        self.eat(sign).then_some(())
    }

    /// A name or an integer.
    pub(super) fn name(&mut self) -> Option<&'a str> {
        let text = self.skip_blanks();
        self.rest = text.trim_start_matches(|letter: char| {
            letter.is_ascii_alphanumeric() || "_-".contains(letter)
        });
        Some(&text[..text.len() - self.rest.len()]).filter(|name| !name.is_empty())
    }

    pub(super) fn until<T>(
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

    /// Reads `name: value` until `close`. No name may come twice.
    fn pairs<T>(
        &mut self,
        prefix: &str,
        close: &str,
        value: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<BTreeMap<String, T>> {
        let mut pairs = BTreeMap::new();
        while !self.eat(close) {
            self.expect(prefix)?;
            let name = self.name()?;
            self.expect(":")?;
            pairs.insert(name.into(), value(self)?).is_none().then_some(())?;
        }
        Some(pairs)
    }

    /// The pairs in round brackets, if brackets come next.
    pub(super) fn bracketed<T>(
        &mut self,
        prefix: &str,
        value: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<BTreeMap<String, T>> {
        if !self.eat("(") {
            return Some(BTreeMap::new());
        }
        self.pairs(prefix, ")", value).filter(|pairs| !pairs.is_empty())
    }

    pub(super) fn type_name(&mut self) -> Option<String> {
        let nullable = if self.eat("[") {
            let item = self.type_name()?;
            self.expect("]")?;
            format!("[{item}]")
        } else {
            self.name()?.into()
        };
        Some(if self.eat("!") { nullable + "!" } else { nullable })
    }

    fn literal(&mut self) -> Option<Literal> {
        Some(if self.eat("$") {
            Literal::Variable(self.name()?.into())
        } else if self.eat("{") {
            Literal::Object(self.pairs("", "}", Self::literal)?)
        } else if self.eat("[") {
            Literal::List(self.until("]", Self::literal)?)
        } else if self.eat("\"\"\"") {
            let (text, rest) = self.rest.split_once("\"\"\"")?;
            self.rest = rest;
            Literal::Scalar(text.trim().into())
        } else if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
            let string = strings.next()?.ok()?;
            self.rest = &self.rest[strings.byte_offset()..];
            Literal::Scalar(string)
        } else {
            let word = self.name()?;
            word.parse().map_or_else(|_| Literal::Enum(word.into()), Literal::Scalar)
        })
    }

    fn operation(&mut self, root: &'static str) -> Option<Operation> {
        let name = self.name().map(String::from);
        let variables = self.bracketed("$", |parser| {
            let type_name = parser.type_name()?;
            let default = if parser.eat("=") { Some(parser.literal()?) } else { None };
            Some(Variable { type_name, default })
        })?;
        Some(Operation { root, name, variables, selections: self.selections()? })
    }

    fn directives(&mut self) -> Option<Vec<(String, Literals)>> {
        let mut directives = Vec::new();
        while self.eat("@") {
            directives.push((self.name()?.into(), self.bracketed("", Self::literal)?));
        }
        Some(directives)
    }

    fn selections(&mut self) -> Option<Vec<Selection>> {
        self.expect("{")?;
        self.until("}", |parser| if parser.eat("...") { parser.fragment() } else { parser.field() })
            .filter(|selections| !selections.is_empty())
    }

    fn fragment(&mut self) -> Option<Selection> {
        let on = match self.name() {
            Some("on") => Some(self.name()?.into()),
            Some(name) => {
                let selected = Selected::Spread(name.into());
                return Some(Selection { selected, directives: self.directives()? });
            }
            None => None,
        };
        let directives = self.directives()?;
        let selected = Selected::Inline(Fragment { on, selections: self.selections()? });
        Some(Selection { selected, directives })
    }

    fn field(&mut self) -> Option<Selection> {
        let alias = self.name()?;
        let name = if self.eat(":") { self.name()? } else { alias };
        let (arguments, directives) = (self.bracketed("", Self::literal)?, self.directives()?);
        let selections =
            if self.skip_blanks().starts_with('{') { self.selections()? } else { Vec::new() };
        let selected =
            Selected::Field { alias: alias.into(), name: name.into(), arguments, selections };
        Some(Selection { selected, directives })
    }
}
