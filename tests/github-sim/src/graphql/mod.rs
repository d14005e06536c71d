//! A small GraphQL executor. An object is JSON: a field is one of its keys, or else is resolved on
//! demand.

mod connection;
mod mutations;
mod objects;
mod schema;
mod syntax;
mod validation;

use serde_json::{Map, Value, json};

use crate::{
    http::{Call, Outcome, Reply},
    world::{Caller, World},
};
use syntax::TypeName;
use validation::Field;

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

    fn not_found(what: &str) -> Self {
        Self::new("NOT_FOUND", format!("Could not resolve to {what}"))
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

/// Its methods give `None` where an error makes the nearest nullable field null.
struct Execution<'a> {
    resolver: Resolver<'a>,
    path: Vec<Value>,
    errors: Vec<Value>,
}

/// Whatever goes wrong after authentication, the status is 200.
pub(crate) fn serve(world: &mut World, call: &Call) -> Outcome {
    if matches!(call.caller, Caller::Anonymous | Caller::App) {
        return Err(Reply::bad_credentials());
    }
    let (root, fields) = validation::validate(&call.json()?)
        .map_err(|message| Reply::ok(&json!({"errors": [{"message": message}]})))?;
    let resolver = Resolver { world, caller: &call.caller };
    let mut execution = Execution { resolver, path: Vec::new(), errors: Vec::new() };
    let fields: Vec<_> = fields.iter().collect();
    let mut reply = json!({"data": execution.complete(json!({}), TypeName(root), &fields)});
    if !execution.errors.is_empty() {
        reply["errors"] = execution.errors.into();
    }
    Ok(Reply::ok(&reply))
}

impl Execution<'_> {
    fn complete(&mut self, value: Value, type_name: TypeName, fields: &[&Field]) -> Option<Value> {
        let completed = match (value, type_name.item()) {
            (Value::Null, Some(_)) => Some(json!([])),
            (Value::Array(items), Some(item_type)) => {
                let items = items.into_iter().enumerate().map(|(index, item)| {
                    self.at(index.into(), |execution| execution.complete(item, item_type, fields))
                });
                items.collect()
            }
            (Value::Object(mut object), _) => {
                object.entry("__typename").or_insert_with(|| type_name.innermost().into());
                self.select(&object.into(), fields)
            }
            // What the simulator does not model is empty.
            (Value::Null, _) => match type_name.0 {
                "Boolean" | "Boolean!" => Some(false.into()),
                "Int!" => Some(0.into()),
                _ if type_name.is_required() => {
                    self.report(Failure::new("NOT_SIMULATED", "The field has no value here."))
                }
                _ => Some(Value::Null),
            },
            (scalar, _) => Some(scalar),
        };
        completed.or_else(|| null_of(type_name))
    }

    fn select(&mut self, object: &Value, fields: &[&Field]) -> Option<Value> {
        let kind = objects::text(object, "__typename");
        let fields = || fields.iter().filter(|field| field.on.contains(&kind));
        let mut selected = Map::new();
        for field in fields() {
            if !selected.contains_key(&field.alias) {
                let merged = fields().filter(|other| other.alias == field.alias);
                let inner: Vec<_> = merged.flat_map(|other| &other.fields).collect();
                let step = field.alias.as_str().into();
                let value = self.at(step, |execution| execution.field(object, field, &inner))?;
                selected.insert(field.alias.clone(), value);
            }
        }
        Some(selected.into())
    }

    fn field(&mut self, object: &Value, field: &Field, inner: &[&Field]) -> Option<Value> {
        let mut value = match object.get(&field.name) {
            Some(plain) => Ok(plain.clone()),
            None => self.resolver.resolve(object, &field.name, &field.arguments),
        };
        if schema::is_connection(field.type_name) {
            value = value.and_then(|all| connection::page(all, field, inner));
        }
        match value {
            Ok(value) => self.complete(value, field.type_name, inner),
            Err(failure) => self.report(failure).or_else(|| null_of(field.type_name)),
        }
    }

    fn at<T>(&mut self, step: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let result = work(self);
        self.path.pop();
        result
    }

    fn report(&mut self, Failure { kind, message }: Failure) -> Option<Value> {
        self.errors.push(json!({"type": kind, "path": self.path, "message": message}));
        None
    }
}

fn null_of(type_name: TypeName) -> Option<Value> {
    (!type_name.is_required()).then_some(Value::Null)
}
