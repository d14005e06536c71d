//! Checks a document against the schema, expanding its fragments and filling in its variables.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::{
    schema::{self, Type},
    syntax::{Document, Fragment, Literal, Literals, Operation, Selected, Selection, TypeName},
};

/// The error is the message that the client gets.
type Checked<T> = Result<T, String>;

/// A field that is ready to execute.
pub(super) struct Field {
    /// The object types for which the fragments around it select it.
    pub(super) on: Vec<&'static str>,
    pub(super) alias: String,
    pub(super) name: String,
    pub(super) type_name: TypeName<'static>,
    pub(super) arguments: Value,
    pub(super) fields: Vec<Field>,
}

struct Validation<'a> {
    document: &'a Document,
    operation: &'a Operation,
    given: &'a Value,
    used_variables: BTreeSet<&'a str>,
    used_fragments: BTreeSet<&'a str>,
    open_fragments: Vec<&'a str>,
}

/// The root type's name and the fields selected on it.
pub(super) fn validate(request: &Value) -> Checked<(&'static str, Vec<Field>)> {
    let document = Document::parse(request["query"].as_str().unwrap_or_default())
        .ok_or("Parse error: the document is not valid GraphQL.")?;
    let wanted = request["operationName"].as_str();
    let mut named = (document.operations.iter())
        .filter(|operation| wanted.is_none() || operation.name.as_deref() == wanted);
    let (Some(operation), None) = (named.next(), named.next()) else {
        return Err("An operation name is required, and must be that of one operation".into());
    };
    let mut validation = Validation {
        document: &document,
        operation,
        given: &request["variables"],
        used_variables: BTreeSet::new(),
        used_fragments: BTreeSet::new(),
        open_fragments: Vec::new(),
    };
    let root = schema::find(operation.root).expect("the schema has both roots");
    let fields = validation.selections(root, &operation.selections)?;
    validation.check_all_is_used()?;
    check_aliases(&fields.iter().collect::<Vec<_>>())?;
    Ok((operation.root, fields))
}

/// Like GitHub, and unlike the specification, this does not compare the types of the fields.
fn check_aliases(fields: &[&Field]) -> Checked<()> {
    let mut groups = BTreeMap::<_, Vec<&Field>>::new();
    for field in fields {
        for object in &field.on {
            groups.entry((object, &field.alias)).or_default().push(field);
        }
    }
    groups.into_iter().try_for_each(|((_, alias), group)| {
        let first = group[0];
        if group.iter().any(|other| other.name != first.name || other.arguments != first.arguments)
        {
            return Err(format!("Field '{alias}' has a field conflict"));
        }
        check_aliases(&group.iter().flat_map(|field| &field.fields).collect::<Vec<_>>())
    })
}

impl<'a> Validation<'a> {
    fn check_all_is_used(&self) -> Checked<()> {
        let mut variables = self.operation.variables.keys();
        if let Some(name) = variables.find(|name| !self.used_variables.contains(name.as_str())) {
            return Err(format!("Variable ${name} is declared but not used"));
        }
        let mut fragments = self.document.fragments.keys();
        match fragments.find(|name| !self.used_fragments.contains(name.as_str())) {
            Some(name) if self.document.operations.len() == 1 => {
                Err(format!("Fragment {name} was defined, but not used"))
            }
            _ => Ok(()),
        }
    }

    fn selections(&mut self, parent: &'static Type, all: &'a [Selection]) -> Checked<Vec<Field>> {
        let mut fields = Vec::new();
        for Selection { selected, directives } in all {
            let checked = match selected {
                Selected::Field { alias, name, arguments, selections } => {
                    vec![self.field(parent, alias, name, arguments, selections)?]
                }
                Selected::Inline(fragment) => self.fragment(parent, fragment)?,
                Selected::Spread(name) => self.spread(parent, name)?,
            };
            if self.is_included(directives)? {
                fields.extend(checked);
            }
        }
        Ok(fields)
    }

    fn is_included(&mut self, directives: &'a [(String, Literals)]) -> Checked<bool> {
        directives.iter().try_fold(true, |included, (name, arguments)| {
            if name != "include" && name != "skip" {
                return Err(format!("Directive @{name} is not defined"));
            }
            let arguments = self.named_values(name, [("if", "Boolean!")], arguments)?;
            Ok(included && arguments["if"] == (name == "include"))
        })
    }

    fn spread(&mut self, parent: &'static Type, name: &'a str) -> Checked<Vec<Field>> {
        let fragment = (self.document.fragments.get(name))
            .ok_or_else(|| format!("Fragment {name} was used, but not defined"))?;
        if self.open_fragments.contains(&name) {
            return Err(format!("Fragment {name} contains an infinite loop"));
        }
        self.used_fragments.insert(name);
        self.open_fragments.push(name);
        let fields = self.fragment(parent, fragment);
        self.open_fragments.pop();
        fields
    }

    fn fragment(&mut self, parent: &'static Type, fragment: &'a Fragment) -> Checked<Vec<Field>> {
        let name = fragment.on.as_deref().unwrap_or(parent.name);
        let on = (schema::find(name).filter(|on| on.has_selections()))
            .ok_or_else(|| format!("No such type {name}, so it can't be a fragment condition"))?;
        let possible = parent.object_types();
        if !on.object_types().iter().any(|object| possible.contains(object)) {
            return Err(format!("Fragment on {name} can't be spread inside {}", parent.name));
        }
        let mut fields = self.selections(on, &fragment.selections)?;
        for field in &mut fields {
            field.on.retain(|object| possible.contains(object));
        }
        Ok(fields)
    }

    fn field(
        &mut self,
        parent: &'static Type,
        alias: &str,
        name: &str,
        arguments: &'a Literals,
        selections: &'a [Selection],
    ) -> Checked<Field> {
        let definition = parent.fields.get(name);
        if definition.is_none() && name != "__typename" {
            return Err(format!("Field '{name}' doesn't exist on type '{}'", parent.name));
        }
        let type_name = TypeName(definition.map_or("String!", |found| &found.type_name));
        let accepted = definition.into_iter().flat_map(|found| &found.arguments);
        let accepted = accepted.map(|(name, type_name)| (name.as_str(), type_name.as_str()));
        let arguments = self.named_values(name, accepted, arguments)?;
        let object = schema::find(type_name.innermost()).filter(|found| found.has_selections());
        let fields = match (object, selections) {
            (None, []) => Vec::new(),
            (None, _) => return Err(format!("Selections can't be made on scalars ('{name}')")),
            (Some(_), []) => return Err(format!("Field must have selections ('{name}')")),
            (Some(object), _) => self.selections(object, selections)?,
        };
        let on = parent.object_types();
        Ok(Field { on, alias: alias.into(), name: name.into(), type_name, arguments, fields })
    }

    /// The arguments of a field, or the fields of an input object. Nulls are left out.
    fn named_values<'t>(
        &mut self,
        owner: &str,
        accepted: impl IntoIterator<Item = (&'t str, &'t str)>,
        given: &'a Literals,
    ) -> Checked<Value> {
        let accepted: BTreeMap<_, _> = accepted.into_iter().collect();
        if let Some(name) = given.keys().find(|name| !accepted.contains_key(name.as_str())) {
            return Err(format!("'{owner}' doesn't accept argument '{name}'"));
        }
        let mut values = Map::new();
        for (name, type_name) in accepted {
            let value = given.get(name).map(|literal| self.value(literal, TypeName(type_name)));
            match value.transpose()?.filter(|value| !value.is_null()) {
                Some(value) => drop(values.insert(name.into(), value)),
                None if TypeName(type_name).is_required() => {
                    return Err(format!("'{owner}' is missing required arguments: {name}"));
                }
                None => {}
            }
        }
        Ok(values.into())
    }

    fn value(&mut self, literal: &'a Literal, wanted: TypeName) -> Checked<Value> {
        let declared = schema::find(wanted.innermost());
        let is_enum = declared.is_some_and(|found| found.keyword == "enum");
        let input = declared.filter(|found| found.keyword == "input");
        let value = match (literal, wanted.item(), input) {
            (Literal::Variable(name), ..) => return self.variable(name, wanted),
            (Literal::List(items), Some(item), _) => {
                Some(items.iter().map(|each| self.value(each, item)).collect::<Checked<_>>()?)
            }
            (Literal::Object(fields), _, Some(input)) => {
                let accepted = input.fields.iter().map(|(name, field)| (*name, &*field.type_name));
                Some(self.named_values(input.name, accepted, fields)?)
            }
            (Literal::Enum(word), ..) if is_enum => Some(word.as_str().into()),
            (Literal::Scalar(value), ..) if !is_enum || value.is_null() => Some(value.clone()),
            _ => None,
        };
        (value.and_then(|value| coerce(&value, wanted))).ok_or_else(|| {
            format!("An argument has an invalid value. Expected type '{}'.", wanted.0)
        })
    }

    fn variable(&mut self, name: &'a str, wanted: TypeName) -> Checked<Value> {
        let variable = (self.operation.variables.get(name))
            .ok_or_else(|| format!("Variable ${name} is used but not declared"))?;
        self.used_variables.insert(name);
        let declared = TypeName(&variable.type_name);
        let with_default = variable.default.as_ref().map(|_| format!("{}!", declared.0));
        if !fits(with_default.as_deref().map_or(declared, TypeName), wanted) {
            return Err(format!(
                "Type mismatch on variable ${name} ({} / {})",
                declared.0, wanted.0
            ));
        }
        match (self.given.get(name), &variable.default) {
            (None, Some(default)) => self.value(default, declared),
            (given, _) => coerce(given.unwrap_or(&Value::Null), declared).ok_or_else(|| {
                format!("Variable ${name} of type {} was provided invalid value", declared.0)
            }),
        }
    }
}

fn fits(declared: TypeName, wanted: TypeName) -> bool {
    (declared.is_required() || !wanted.is_required())
        && match (declared.item(), wanted.item()) {
            (Some(declared), Some(wanted)) => fits(declared, wanted),
            (None, None) => declared.innermost() == wanted.innermost(),
            _ => false,
        }
}

/// The value, if it is of this type. One item counts as a list of one.
fn coerce(value: &Value, wanted: TypeName) -> Option<Value> {
    if value.is_null() {
        return (!wanted.is_required()).then_some(Value::Null);
    }
    if let Some(item) = wanted.item() {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        return items.iter().map(|each| coerce(each, item)).collect();
    }
    let is_valid = match (wanted.innermost(), schema::find(wanted.innermost())) {
        (_, Some(input)) if input.keyword == "input" => {
            let mut names = value.as_object()?.keys();
            names.all(|name| input.fields.contains_key(name.as_str())).then_some(())?;
            let fields = input.fields.iter().map(|(&name, field)| {
                Some((name, coerce(&value[name], TypeName(&field.type_name))?))
            });
            return fields.collect();
        }
        (_, Some(choice)) if choice.keyword == "enum" => choice.members.contains(&value.as_str()?),
        ("Int", _) => i32::try_from(value.as_i64()?).is_ok(),
        ("Boolean", _) => value.is_boolean(),
        _ => value.is_string(),
    };
    is_valid.then(|| value.clone())
}
