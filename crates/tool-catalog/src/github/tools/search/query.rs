//! A search query is taken apart and written anew, since its own qualifiers, operators, brackets
//! or quotes could widen the scope that we add.

use std::{fmt, mem};

use novo_grants::RepositoryName;
use novo_tools::{ErrorCode, ToolError};

const MAX_QUERY_BYTES: usize = 1000;
/// The qualifiers that say where to search.
const SCOPES: [&str; 4] = ["repo", "org", "user", "owner"];
const OPERATORS: [&str; 3] = ["AND", "OR", "NOT"];

/// Words and qualifiers that must all match.
#[derive(Debug, Default)]
pub(super) struct Query {
    parts: Vec<String>,
    /// What its `repo:` qualifiers name. They are not among the parts.
    pub(super) repositories: Vec<RepositoryName>,
}

impl Query {
    /// Anything that looks like a qualifier but is not among `qualifiers` is searched for as text.
    pub(super) fn parse(text: &str, qualifiers: &[&str]) -> Result<Self, ToolError> {
        let mut query = Self::default();
        for word in words(text)? {
            if OPERATORS.contains(&word.as_str()) {
                return Err(fault(format_args!(
                    "{word} is not supported: all words must match. Leave it out, or quote it to \
                     find the word. For alternatives, search again"
                )));
            }
            let (name, value) = word.split_once(':').unwrap_or_default();
            let name = name.to_ascii_lowercase();
            let bare_name = name.strip_prefix('-').unwrap_or(&name);
            if name == "repo" {
                query.repositories.push(value.trim_matches('"').parse().map_err(fault)?);
            } else if SCOPES.contains(&bare_name) {
                let message = "a search covers the granted repositories. Leave out `org:`, \
                               `user:` and the like, and narrow it with `repository`";
                return Err(ToolError::new(ErrorCode::RepositoryNotGranted, message));
            } else if qualifiers.contains(&bare_name) {
                query
                    .parts
                    .extend(quoted(value, "_.,/@*<>=+:-").map(|value| format!("{name}:{value}")));
            } else {
                query.parts.extend(quoted(&word, "_."));
            }
        }
        if query.parts.is_empty() {
            return Err(fault("give at least one word to search for"));
        }
        Ok(query)
    }

    pub(super) fn has_any(&self, parts: &[&str]) -> bool {
        self.parts.iter().any(|part| parts.iter().any(|wanted| part.eq_ignore_ascii_case(wanted)))
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts.join(" "))
    }
}

fn fault(message: impl fmt::Display) -> ToolError {
    ToolError::invalid_input("query", message)
}

pub(super) fn check_length(text: &str) -> Result<(), ToolError> {
    if text.len() > MAX_QUERY_BYTES {
        return Err(fault(format_args!("use at most {MAX_QUERY_BYTES} bytes")));
    }
    Ok(())
}

/// Splits at the blanks that are outside quotes.
fn words(text: &str) -> Result<Vec<String>, ToolError> {
    check_length(text)?;
    let (mut words, mut word, mut is_quoted) = (Vec::new(), String::new(), false);
    for character in text.chars() {
        is_quoted ^= character == '"';
        if character.is_whitespace() && !is_quoted {
            words.push(mem::take(&mut word));
        } else {
            word.push(character);
        }
    }
    if is_quoted {
        return Err(fault("a quote is not closed"));
    }
    words.push(word);
    Ok(words)
}

/// `text` as one token: bare if it has only letters, digits and `marks`, and None if it is blank.
fn quoted(text: &str, marks: &str) -> Option<String> {
    let is_unsafe = |c: char| matches!(c, '"' | '\\') || c.is_control() || c.is_whitespace();
    let text = text.replace(is_unsafe, " ");
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    let is_bare = text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    Some(if is_bare && !OPERATORS.contains(&text) { text.into() } else { format!("\"{text}\"") })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn written(text: &str) -> Result<String, ErrorCode> {
        Query::parse(text, &["label", "is"]).map(|query| query.to_string()).map_err(|e| e.code)
    }

    #[test]
    fn words_phrases_and_known_qualifiers_are_kept() {
        let text = r#"crash "on start" -label:"good first issue" is:open"#;
        assert_eq!(written(text).unwrap(), text);
    }

    #[test]
    fn code_that_looks_like_syntax_is_searched_for_as_text() {
        assert_eq!(written("std::vec (a) -b \"OR\"").unwrap(), r#""std::vec" "(a)" "-b" "OR""#);
    }

    #[test]
    fn a_scope_an_operator_or_an_open_quote_is_refused() {
        for text in ["a org:other", "a USER:other", "a -repo:acme/app"] {
            assert_eq!(written(text), Err(ErrorCode::RepositoryNotGranted), "{text}");
        }
        for text in ["a OR b", "a NOT", "a \"b", " ", "repo:acme/app"] {
            assert_eq!(written(text), Err(ErrorCode::InvalidInput), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn nothing_outside_quotes_can_change_the_scope(
            text in r#"(a|OR|NOT|org:|repo:|label:|is:|-|"|\\|\(|\)| |\n){1,9}"#
        ) {
            if let Ok(query) = written(&text) {
                prop_assert!(query.matches('"').count() % 2 == 0 && !query.contains('\\'));
                for word in query.split('"').step_by(2).flat_map(str::split_whitespace) {
                    let name = word.split_once(':').map(|(name, _)| name.trim_start_matches('-'));
                    prop_assert!(name.is_none_or(|name| ["label", "is"].contains(&name)));
                    prop_assert!(!OPERATORS.contains(&word) && !word.contains(['(', ')']) && word != "-");
                }
            }
        }
    }
}
