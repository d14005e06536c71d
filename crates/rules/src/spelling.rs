//! Finds the slips that leave a rule valid, and keep it from ever matching.

use novo_primitives::InvalidField;
use serde_json::{Map, Value};

use crate::{
    language::{Operand, Uses, Variable},
    rulebook::glob_set,
};

/// What an MCP client puts before a tool's name.
const CLIENT_PREFIX: &str = "mcp__novo__";

/// The tools that are known when a rule is saved.
pub struct Catalog<'a> {
    /// Starts the name of each of them, and of no other tool.
    pub prefix: &'a str,
    /// Each one's name, and the schemas of its arguments by their names.
    pub tools: Vec<(&'a str, Map<String, Value>)>,
}

impl Catalog<'_> {
    pub(crate) fn check(
        &self,
        globs: Option<&[String]>,
        uses: Option<&Uses>,
    ) -> Result<(), InvalidField> {
        for glob in globs.unwrap_or_default() {
            self.check_tool(glob).map_err(|fault| InvalidField::new("tools", fault))?;
        }
        let Some(uses) = uses else { return Ok(()) };
        self.check_variables(uses)
            .and_then(|()| self.check_arguments(globs, uses))
            .map_err(|fault| InvalidField::new("when", fault))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(|(name, _)| *name)
    }

    fn has_match(&self, glob: &str) -> bool {
        glob_set(&[glob.to_owned()]).is_ok_and(|set| self.names().any(|name| set.is_match(name)))
    }

    /// Adapters bring tools of any other name, so only a near miss of a known one is refused.
    fn check_tool(&self, glob: &str) -> Result<(), String> {
        let bare = glob.trim().trim_start_matches(CLIENT_PREFIX);
        let plain = bare.to_ascii_lowercase().replace('-', "_");
        let prefixed = format!("{}{plain}", self.prefix);
        let meant = if bare.contains(char::is_whitespace) {
            return Err(format!("{glob:?} has a space. Give each tool an entry of its own"));
        } else if self.has_match(glob) {
            return Ok(());
        } else if self.has_match(&plain) {
            plain.as_str()
        } else if plain.starts_with(self.prefix) {
            nearest(&plain, self.names())
        } else if self.names().any(|name| name == prefixed) {
            prefixed.as_str()
        } else if bare == glob {
            return Ok(());
        } else {
            bare
        };
        Err(format!("no tool matches {glob:?}. Did you mean {meant:?}?"))
    }

    fn check_variables(&self, uses: &Uses) -> Result<(), String> {
        for (operand, text) in &uses.comparisons {
            match operand {
                Operand::Variable(Variable::Tool) if text.contains('*') => {
                    return Err(format!("`tool` is never {text:?}. Put a glob in `tools`"));
                }
                Operand::Variable(Variable::Tool) if !text.is_empty() => self.check_tool(text)?,
                Operand::Variable(Variable::Effect) if text != "read" && text != "write" => {
                    return Err(format!("`effect` is never {text:?}. Use 'read' or 'write'"));
                }
                Operand::Variable(Variable::Repository) if !is_repository(text) => {
                    return Err(format!(
                        "`repository` is never {text:?}. Write it as 'owner/name', or use \
                         `startsWith('owner/')`"
                    ));
                }
                _ => {}
            }
        }
        for one in &uses.repositories {
            let differs_in_case = |other: &&String| {
                let start = other.get(..one.len());
                start.is_some_and(|start| start != one && start.eq_ignore_ascii_case(one))
            };
            if let Some(other) = uses.repositories.iter().find(differs_in_case) {
                return Err(format!("write {one:?} and {other:?} with the same capitals"));
            }
        }
        Ok(())
    }

    fn check_arguments(&self, globs: Option<&[String]>, uses: &Uses) -> Result<(), String> {
        if globs.is_some_and(|globs| globs.iter().any(|glob| !glob.starts_with(self.prefix))) {
            return Ok(());
        }
        let listed = globs.map(glob_set).transpose()?;
        let tools = self.tools.iter();
        let tools = tools.filter(|(name, _)| listed.as_ref().is_none_or(|set| set.is_match(name)));
        let known: Vec<(&String, &Value)> = tools.flat_map(|(_, arguments)| arguments).collect();
        let names = || known.iter().map(|(name, _)| name.as_str());
        for argument in uses.arguments.iter().filter(|it| names().all(|name| name != it.as_str())) {
            let plain = argument.replace('_', "");
            // A rule for every tool may mean an argument of an adapter's.
            let meant = names().find(|name| name.eq_ignore_ascii_case(&plain));
            let is_capitalized = argument.starts_with(char::is_uppercase);
            if listed.is_some() || (meant.is_some() && is_capitalized) {
                let meant = meant.unwrap_or_else(|| nearest(argument, names()));
                return Err(format!(
                    "no tool of this rule has `input.{argument}`. Did you mean `input.{meant}`?"
                ));
            }
        }
        for (operand, text) in &uses.comparisons {
            let Operand::Argument(argument) = operand else { continue };
            let schemas = known.iter().filter(|(name, _)| *name == argument);
            let faults: Option<Vec<String>> =
                schemas.map(|(_, schema)| misfit(schema, text, listed.is_some())).collect();
            if let Some(advice) = faults.unwrap_or_default().first() {
                return Err(format!("`input.{argument}` is never {text:?}. {advice}"));
            }
        }
        Ok(())
    }
}

/// What to write in place of `text`, if no value of `schema` can equal it. Choices count only if
/// the rule `is_closed` to other tools, which may have others.
fn misfit(schema: &Value, text: &str, is_closed: bool) -> Option<String> {
    match (schema["type"].as_str(), schema["enum"].as_array()) {
        (Some("integer" | "boolean"), _) => Some("It is no text, so leave out the quotes".into()),
        (_, Some(choices)) if is_closed && choices.iter().all(|it| it.as_str() != Some(text)) => {
            Some(format!("Use one of {}", schema["enum"]))
        }
        _ => None,
    }
}

/// The empty name is that of a call on no repository.
fn is_repository(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    text.is_empty()
        || text.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> &'a str {
    names.min_by_key(|name| strsim::levenshtein(typed, name)).unwrap_or_default()
}
