//! A small GraphQL executor. An object is JSON: its plain fields are keys, and fields that take
//! arguments or lead to other objects are resolved on demand.

mod document;
mod mutations;
mod objects;

use serde_json::{Value, json};

use crate::{
    http::{Call, Fields, Outcome, Reply},
    world::{Caller, World},
};
use document::{Document, Selection};

/// Why a field is null.
struct Failure {
    kind: &'static str,
    message: String,
}

type Resolved<T = Value> = Result<T, Failure>;

impl Failure {
    fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

struct Resolver<'a> {
    world: &'a mut World,
    caller: &'a Caller,
}

impl Resolver<'_> {
    fn require(&self, repo: u64, permission: &str) -> Resolved<()> {
        let refused = |_| Failure::new("FORBIDDEN", "Resource not accessible by integration");
        self.world.require(self.caller, repo, permission).map_err(refused)
    }
}

struct Execution<'a> {
    resolver: Resolver<'a>,
    document: &'a Document,
    path: Vec<&'a str>,
    errors: Vec<Value>,
}

/// Whatever goes wrong after authentication, the status is 200.
pub(crate) fn serve(world: &mut World, call: &Call) -> Outcome {
    if matches!(call.caller, Caller::Anonymous | Caller::App) {
        return Err(Reply::bad_credentials());
    }
    let fields = call.json()?;
    let Some(document) =
        document::parse(fields.text("query")?.unwrap_or_default(), &fields["variables"])
    else {
        let message =
            "The document does not parse, or a variable is undeclared or lacks its required value.";
        return Ok(Reply::ok(&json!({"errors": [{"message": message}]})));
    };
    let resolver = Resolver { world, caller: &call.caller };
    let mut execution =
        Execution { resolver, document: &document, path: Vec::new(), errors: Vec::new() };
    let root = json!({"__typename": if document.is_mutation { "Mutation" } else { "Query" }});
    let mut reply = json!({"data": execution.project(root, &document.selections)});
    if !execution.errors.is_empty() {
        reply["errors"] = execution.errors.into();
    }
    Ok(Reply::ok(&reply))
}

impl<'a> Execution<'a> {
    fn project(&mut self, value: Value, selections: &'a [Selection]) -> Value {
        match value {
            Value::Array(items) => {
                items.into_iter().map(|item| self.project(item, selections)).collect()
            }
            Value::Object(_) => {
                let mut selected = json!({});
                for selection in selections {
                    self.select(&value, selection, &mut selected);
                }
                selected
            }
            scalar => scalar,
        }
    }

    fn select(&mut self, object: &Value, selection: &'a Selection, selected: &mut Value) {
        match selection {
            Selection::Spread(name) => match self.document.fragments.get(name) {
                Some(fragment) => self.select(object, fragment, selected),
                None => self
                    .errors
                    .push(json!({"message": format!("Fragment {name} was used, but not defined")})),
            },
            Selection::Inline(kind, selections) => {
                let is_interface =
                    ["Node", "Actor", "GitObject", "Comment"].contains(&kind.as_str());
                for selection in
                    selections.iter().filter(|_| is_interface || object["__typename"] == *kind)
                {
                    self.select(object, selection, selected);
                }
            }
            Selection::Field(field) => {
                self.path.push(&field.alias);
                let plain = object.get(&field.name).cloned();
                let value = plain.map_or_else(
                    || self.resolver.resolve(object, &field.name, &field.arguments),
                    Ok,
                );
                let value = value.unwrap_or_else(|Failure { kind, message }| {
                    self.errors.push(json!({"type": kind, "path": self.path, "message": message}));
                    Value::Null
                });
                selected[&field.alias] = self.project(value, &field.selections);
                self.path.pop();
            }
        }
    }
}
