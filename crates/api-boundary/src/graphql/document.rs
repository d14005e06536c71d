//! Reads a caller's document. What comes out is bounded, however its fragments and variables nest.

use std::collections::HashMap;

use apollo_parser::{
    Parser,
    cst::{self, CstNode},
};
use novo_tools::{ErrorCode, ToolError};
use serde::Deserialize;
use serde_json::{Map, Number, Value};

use super::{Field, Selected};
use crate::{invalid, quoted};

/// Room for the longest comment that GitHub takes, written into the document itself.
const MAX_DOCUMENT_BYTES: usize = 512 << 10;
const MAX_TOKENS: usize = 20_000;
/// Levels of fields and fragments. `gh` needs 14.
const MAX_DEPTH: usize = 32;
/// Fields and fragments, counted at each use. `gh` needs about 700.
const MAX_SELECTIONS: usize = 3000;
/// Arguments and the variables in them, counted at each use.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 64;

/// The body of a GraphQL request.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub query: String,
    pub variables: Option<Map<String, Value>>,
    pub operation_name: Option<String>,
}

#[derive(Debug)]
pub enum Operation {
    Query(Vec<Selected>),
    /// A mutation's one root field.
    Mutation(Field),
}

impl Request {
    pub fn read(body: &[u8]) -> Result<Self, ToolError> {
        let shape = "send a JSON object with a `query`, and with `variables` as an object";
        serde_json::from_slice(body).map_err(|_| invalid(shape))
    }
}

impl Operation {
    pub fn parse(request: &Request) -> Result<Self, ToolError> {
        let (mut operations, mut fragments) = (Vec::new(), HashMap::new());
        for definition in syntax(&request.query)?.definitions() {
            match definition {
                cst::Definition::OperationDefinition(operation) => operations.push(operation),
                cst::Definition::FragmentDefinition(fragment) => {
                    let name = name(fragment.fragment_name().and_then(|name| name.name()))?;
                    if fragments.insert(name, fragment).is_some() {
                        return Err(invalid("two fragments have the same name"));
                    }
                }
                _ => return Err(invalid("a document may hold only an operation and fragments")),
            }
        }
        let [operation] = &operations[..] else {
            return Err(invalid("send exactly one operation in each document"));
        };
        if let Some(wanted) = request.operation_name.as_deref().filter(|wanted| !wanted.is_empty())
            && operation.name().is_none_or(|name| name.text().as_str() != wanted)
        {
            return Err(invalid(format_args!("the document has no operation {}", quoted(wanted))));
        }

        let mut resolver = Resolver { fragments, ..Resolver::default() };
        resolver.declare_variables(operation, request.variables.clone().unwrap_or_default())?;
        let selection = resolver.selection(operation.selection_set(), 1)?;
        match operation.operation_type() {
            Some(kind) if kind.subscription_token().is_some() => {
                Err(invalid("GitHub has no subscriptions. Send a query"))
            }
            Some(kind) if kind.mutation_token().is_some() => match <[_; 1]>::try_from(selection) {
                Ok([Selected::Field(field)]) => Ok(Self::Mutation(field)),
                _ => Err(invalid("a mutation may have one field. Send each by itself")),
            },
            _ => Ok(Self::Query(selection)),
        }
    }
}

fn syntax(text: &str) -> Result<cst::Document, ToolError> {
    if text.len() > MAX_DOCUMENT_BYTES {
        return Err(too_much(format_args!("be {MAX_DOCUMENT_BYTES} bytes long")));
    }
    let tree = Parser::new(text).token_limit(MAX_TOKENS).recursion_limit(MAX_DEPTH).parse();
    match tree.errors().next() {
        None => Ok(tree.document()),
        Some(error) if error.is_limit() => {
            Err(too_much(format_args!("have {MAX_TOKENS} tokens and {MAX_DEPTH} levels")))
        }
        Some(error) => Err(invalid(format_args!(
            "the document is not GraphQL at byte {}: {}",
            error.index(),
            quoted(error.message())
        ))),
    }
}

#[derive(Default)]
struct Resolver {
    fragments: HashMap<String, cst::FragmentDefinition>,
    /// Each with its length as JSON.
    variables: HashMap<String, (Value, usize)>,
    selections: usize,
    argument_bytes: usize,
}

impl Resolver {
    /// Declared types are passed over: a value is checked where it is used.
    fn declare_variables(
        &mut self,
        operation: &cst::OperationDefinition,
        mut given: Map<String, Value>,
    ) -> Result<(), ToolError> {
        let declared = operation.variable_definitions();
        for definition in declared.iter().flat_map(cst::VariableDefinitions::variable_definitions) {
            let name = name(definition.variable().and_then(|variable| variable.name()))?;
            let value = match (given.swap_remove(&name), definition.default_value()) {
                (Some(value), _) => value,
                (None, Some(default)) => self.value(default.value())?,
                (None, None) => Value::Null,
            };
            let bytes = value.to_string().len();
            self.variables.insert(name, (value, bytes));
        }
        Ok(())
    }

    fn selection(
        &mut self,
        set: Option<cst::SelectionSet>,
        depth: usize,
    ) -> Result<Vec<Selected>, ToolError> {
        let Some(set) = set else { return Ok(Vec::new()) };
        // This also ends a fragment that spreads itself.
        if depth > MAX_DEPTH {
            return Err(too_much(format_args!("nest fields and fragments {MAX_DEPTH} deep")));
        }
        set.selections().map(|selection| self.selected(&selection, depth)).collect()
    }

    fn selected(&mut self, item: &cst::Selection, depth: usize) -> Result<Selected, ToolError> {
        self.selections += 1;
        if self.selections > MAX_SELECTIONS {
            return Err(too_much(format_args!("select {MAX_SELECTIONS} fields and fragments")));
        }
        let directives = match item {
            cst::Selection::Field(field) => field.directives(),
            cst::Selection::FragmentSpread(spread) => spread.directives(),
            cst::Selection::InlineFragment(fragment) => fragment.directives(),
        };
        if !self.is_included(directives)? {
            return Ok(Selected::Fragment { on: None, selection: Vec::new() });
        }
        let (condition, set) = match item {
            cst::Selection::Field(field) => return self.field(field, depth).map(Selected::Field),
            cst::Selection::InlineFragment(inline) => {
                (inline.type_condition(), inline.selection_set())
            }
            cst::Selection::FragmentSpread(spread) => {
                let name = name(spread.fragment_name().and_then(|name| name.name()))?;
                let fragment = self.fragments.get(&name);
                let fragment = fragment
                    .ok_or_else(|| invalid(format_args!("the fragment `{name}` is not defined")))?;
                (fragment.type_condition(), fragment.selection_set())
            }
        };
        let on = condition.map(|on| name(on.named_type().and_then(|named| named.name())));
        Ok(Selected::Fragment { on: on.transpose()?, selection: self.selection(set, depth + 1)? })
    }

    fn field(&mut self, field: &cst::Field, depth: usize) -> Result<Field, ToolError> {
        Ok(Field {
            key: name(field.alias().map_or_else(|| field.name(), |alias| alias.name()))?,
            name: name(field.name())?,
            arguments: self.arguments(field.arguments())?,
            selection: self.selection(field.selection_set(), depth + 1)?,
        })
    }

    fn is_included(&mut self, directives: Option<cst::Directives>) -> Result<bool, ToolError> {
        let mut is_included = true;
        for directive in directives.into_iter().flat_map(|all| all.directives()) {
            let condition =
                self.arguments(directive.arguments())?.get("if").and_then(Value::as_bool);
            is_included &= match (name(directive.name())?.as_str(), condition) {
                ("include", Some(condition)) => condition,
                ("skip", Some(condition)) => !condition,
                _ => return Err(invalid("the only directives are @include(if:) and @skip(if:)")),
            };
        }
        Ok(is_included)
    }

    fn arguments(
        &mut self,
        given: Option<cst::Arguments>,
    ) -> Result<Map<String, Value>, ToolError> {
        let Some(given) = given else { return Ok(Map::new()) };
        self.spend(given.syntax().text_range().len().into())?;
        self.object(given.arguments().map(|argument| (argument.name(), argument.value())))
    }

    fn object(
        &mut self,
        entries: impl Iterator<Item = (Option<cst::Name>, Option<cst::Value>)>,
    ) -> Result<Map<String, Value>, ToolError> {
        let mut object = Map::new();
        for (key, value) in entries {
            let key = name(key)?;
            if object.contains_key(&key) {
                return Err(invalid(format_args!("`{key}` is given twice")));
            }
            object.insert(key, self.value(value)?);
        }
        Ok(object)
    }

    fn value(&mut self, value: Option<cst::Value>) -> Result<Value, ToolError> {
        let out_of_range = || invalid("a number is out of range");
        Ok(match value.ok_or_else(incomplete)? {
            cst::Value::Variable(variable) => self.variable(&name(variable.name())?)?,
            cst::Value::StringValue(text) => String::from(&text).into(),
            cst::Value::IntValue(number) => {
                i32::try_from(&number).map_err(|_| out_of_range())?.into()
            }
            cst::Value::FloatValue(number) => {
                let number = f64::try_from(&number).ok().and_then(Number::from_f64);
                number.ok_or_else(out_of_range)?.into()
            }
            cst::Value::BooleanValue(truth) => truth.true_token().is_some().into(),
            cst::Value::NullValue(_) => Value::Null,
            cst::Value::EnumValue(value) => name(value.name())?.into(),
            cst::Value::ListValue(list) => {
                list.values().map(|item| self.value(Some(item))).collect::<Result<_, _>>()?
            }
            cst::Value::ObjectValue(object) => self
                .object(object.object_fields().map(|field| (field.name(), field.value())))?
                .into(),
        })
    }

    fn variable(&mut self, name: &str) -> Result<Value, ToolError> {
        let undeclared = || invalid(format_args!("the variable `${name}` is not declared"));
        self.spend(self.variables.get(name).ok_or_else(undeclared)?.1)?;
        Ok(self.variables[name].0.clone())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ToolError> {
        self.argument_bytes += bytes;
        if self.argument_bytes > MAX_ARGUMENT_BYTES {
            return Err(too_much(format_args!("have {MAX_ARGUMENT_BYTES} bytes of arguments")));
        }
        Ok(())
    }
}

fn name(name: Option<cst::Name>) -> Result<String, ToolError> {
    let token = name.and_then(|name| name.ident_token()).ok_or_else(incomplete)?;
    if token.text().len() > MAX_NAME_BYTES {
        return Err(too_much(format_args!("have names of {MAX_NAME_BYTES} characters")));
    }
    Ok(token.text().to_owned())
}

fn incomplete() -> ToolError {
    invalid("the document is not GraphQL: a name or a value is missing")
}

pub(super) fn too_much(limit: impl std::fmt::Display) -> ToolError {
    ToolError::new(
        ErrorCode::LimitReached,
        format_args!("a document may {limit} at most. Ask for less"),
    )
}
