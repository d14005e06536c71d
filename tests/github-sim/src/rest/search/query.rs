//! Search queries, with the ways in which one can widen its own scope.

use std::vec::IntoIter;

const SCOPES: [&str; 4] = ["repo", "org", "user", "owner"];

/// A word or phrase, with `qualifier` empty, or a `qualifier:value`. Both are in lower case.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Atom {
    pub(super) qualifier: String,
    pub(super) value: String,
}

impl Atom {
    pub(super) fn is_scope(&self) -> bool {
        SCOPES.contains(&self.qualifier.as_str())
    }
}

#[derive(Clone, PartialEq, Eq)]
enum Token {
    Atom(Atom),
    And,
    Or,
    Not,
    Open,
    Close,
}

enum Expression {
    Atom(Atom),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

pub(super) struct Query {
    expression: Expression,
    pub(super) atoms: Vec<Atom>,
    pub(super) operators: usize,
}

impl Query {
    /// In the classic syntax, qualifiers apply to the whole query and scopes add up. In the
    /// advanced one they are ordinary operands, so `repo:ours a OR b` finds `b` anywhere.
    pub(super) fn parse(text: &str, advanced: bool) -> Self {
        let mut tokens = tokenize(text, advanced);
        let atom =
            |token: &Token| if let Token::Atom(atom) = token { Some(atom.clone()) } else { None };
        let atoms = tokens.iter().filter_map(atom).collect();
        let operators =
            text.split_whitespace().filter(|word| ["AND", "OR", "NOT"].contains(word)).count();
        let mut parts = if advanced { Vec::new() } else { take_qualifiers(&mut tokens) };
        let mut tokens = tokens.into_iter();
        while tokens.len() > 0 {
            parts.push(alternatives(&mut tokens));
        }
        Self { expression: Expression::All(parts), atoms, operators }
    }

    pub(super) fn matches(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.expression.matches(test)
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = &str> {
        self.atoms.iter().filter(|atom| atom.qualifier.is_empty()).map(|atom| atom.value.as_str())
    }
}

impl Expression {
    fn matches(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        match self {
            Self::Atom(atom) => test(atom),
            Self::Not(inner) => !inner.matches(test),
            Self::All(parts) => parts.iter().all(|part| part.matches(test)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(test)),
        }
    }
}

/// An unclosed quote swallows the rest of the query.
fn tokenize(text: &str, advanced: bool) -> Vec<Token> {
    let (mut tokens, mut word, mut quoted) = (Vec::new(), String::new(), false);
    for letter in text.chars() {
        quoted ^= letter == '"';
        if quoted || !(letter.is_whitespace() || (advanced && "()".contains(letter))) {
            word.push(letter);
            continue;
        }
        push_word(&mut tokens, &std::mem::take(&mut word));
        match letter {
            '(' => tokens.push(Token::Open),
            ')' => tokens.push(Token::Close),
            _ => {}
        }
    }
    push_word(&mut tokens, &word);
    tokens
}

fn push_word(tokens: &mut Vec<Token>, word: &str) {
    match word {
        "" => {}
        "AND" => tokens.push(Token::And),
        "OR" => tokens.push(Token::Or),
        "NOT" => tokens.push(Token::Not),
        _ if word.starts_with('-') => {
            tokens.push(Token::Not);
            push_word(tokens, word.trim_start_matches('-'));
        }
        _ => {
            let word = word.to_lowercase();
            let pair = word.split_once(':').filter(|(name, _)| {
                name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
            });
            let (qualifier, value) = pair.unwrap_or(("", &word));
            tokens.push(Token::Atom(Atom {
                qualifier: qualifier.into(),
                value: value.replace('"', ""),
            }));
        }
    }
}

fn take_qualifiers(tokens: &mut Vec<Token>) -> Vec<Expression> {
    let (mut parts, mut scopes) = (Vec::new(), Vec::new());
    for token in std::mem::take(tokens) {
        match token {
            Token::Atom(atom) if !atom.qualifier.is_empty() => {
                if tokens.pop_if(|last| *last == Token::Not).is_some() {
                    parts.push(Expression::Not(Box::new(Expression::Atom(atom))));
                } else if atom.is_scope() {
                    scopes.push(Expression::Atom(atom));
                } else {
                    parts.push(Expression::Atom(atom));
                }
            }
            other => tokens.push(other),
        }
    }
    parts.extend((!scopes.is_empty()).then_some(Expression::Any(scopes)));
    parts
}

/// Reads up to and including the closing bracket, if there is one.
fn alternatives(tokens: &mut IntoIter<Token>) -> Expression {
    let (mut any, mut all, mut negated) = (Vec::new(), Vec::new(), false);
    while let Some(token) = tokens.next() {
        let operand = match token {
            Token::Atom(atom) => Expression::Atom(atom),
            Token::Open => alternatives(tokens),
            Token::Close => break,
            Token::Or => {
                any.push(Expression::All(std::mem::take(&mut all)));
                continue;
            }
            Token::And | Token::Not => {
                negated ^= token == Token::Not;
                continue;
            }
        };
        all.push(if std::mem::take(&mut negated) {
            Expression::Not(Box::new(operand))
        } else {
            operand
        });
    }
    any.push(Expression::All(all));
    Expression::Any(any)
}
