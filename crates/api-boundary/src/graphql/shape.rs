//! Builds the caller's reply from GitHub's. Only what was checked is copied, and only from objects
//! that prove to be within the grant.

use novo_tool_catalog::github::{GithubError, Response};
use novo_tools::{ErrorCode, ToolError};
use serde_json::{Map, Value, json};

use super::{
    Confined,
    check::{Checked, Fetched, Source, fetched},
    print::check_type,
    schema::Type,
    selection::TYPENAME,
};
use crate::{Node, Rights, Sighting, read_json};

/// Aliases can make a reply much larger than the one that it is built from.
const MAX_REPLY_FIELDS: usize = 500_000;

/// The reply to a query.
#[derive(Debug)]
pub struct Shaped {
    pub body: Value,
    /// The first of the reply's errors, for the records.
    pub failure: Option<ToolError>,
    pub sightings: Vec<Sighting>,
}

impl Confined {
    pub fn shape(&self, response: &Response, rights: &dyn Rights) -> Result<Shaped, ToolError> {
        let reply = read_json(response)?;
        let mut shaper = Shaper { rights, fields: 0, sightings: Vec::new() };
        let data = if self.is_anchored(&reply["data"])? {
            shaper.fields_of(&self.query.roots, Type::query(), "Query", &reply["data"])?
        } else {
            None
        };

        let given = reply["errors"].as_array().into_iter().flatten();
        let mut errors: Vec<Value> = given.filter_map(|error| self.error(error)).collect();
        let failure = errors.first().map(|error| {
            let status = match error["type"].as_str() {
                Some("NOT_FOUND") => 404,
                Some("FORBIDDEN") => 403,
                _ => 422,
            };
            let message = error["message"].as_str().unwrap_or_default().to_owned();
            GithubError::Rejected { status, message }.into()
        });
        if data.is_none() && failure.is_none() {
            return Err(GithubError::Unavailable("it sent no data".into()).into());
        }
        errors.extend(self.refused.iter().filter_map(|(alias, refusal)| {
            self.error(&json!({"type": "NOT_FOUND", "message": refusal.message, "path": [alias]}))
        }));

        let mut body = json!({"data": null});
        body["data"] = data.unwrap_or_default();
        if !errors.is_empty() {
            body["errors"] = errors.into();
        }
        Ok(Shaped { body, failure, sightings: shaper.sightings })
    }

    /// Whether GitHub found every repository that the query names. It fails if one is another's.
    fn is_anchored(&self, data: &Value) -> Result<bool, ToolError> {
        let mut found = self.anchors.iter().map(|(alias, id)| (&data[alias], id));
        if found.clone().any(|(object, id)| !object.is_null() && object["databaseId"] != id.0) {
            let message =
                "another repository has taken that name. An admin can sync the connection";
            return Err(ToolError::new(ErrorCode::RepositoryNotGranted, message));
        }
        Ok(data.is_object() && found.all(|(object, _)| !object.is_null()))
    }

    /// One of GitHub's errors with its path in the caller's keys, unless its field is quiet.
    fn error(&self, error: &Value) -> Option<Value> {
        let (mut selection, mut path) = (&self.query.roots[..], Vec::new());
        for step in error["path"].as_array().into_iter().flatten() {
            if step.is_number() {
                path.push(step.clone());
                continue;
            }
            let Some((checked, field)) = fetched(selection).find(|(_, field)| *step == field.alias)
            else {
                break;
            };
            if field.definition.is_quiet {
                return None;
            }
            path.push(checked.key.as_str().into());
            selection = &field.selection;
        }
        let mut shown =
            json!({"message": error["message"].as_str().unwrap_or("GitHub gave no reason")});
        if let Some(kind) = error["type"].as_str() {
            shown["type"] = kind.into();
        }
        if !path.is_empty() {
            shown["path"] = path.into();
        }
        Some(shown)
    }
}

struct Shaper<'a> {
    rights: &'a dyn Rights,
    fields: usize,
    sightings: Vec<Sighting>,
}

impl Shaper<'_> {
    /// None stands for an object that is withheld.
    fn value(&mut self, field: &Fetched, given: &Value) -> Result<Option<Value>, ToolError> {
        let Some(target) = field.definition.target() else { return Ok(Some(given.clone())) };
        match given {
            Value::Array(items) => {
                let kept =
                    items.iter().filter_map(|item| self.object(field, target, item).transpose());
                kept.collect::<Result<_, _>>().map(Some)
            }
            _ => self.object(field, target, given),
        }
    }

    fn object(
        &mut self,
        field: &Fetched,
        target: &'static Type,
        given: &Value,
    ) -> Result<Option<Value>, ToolError> {
        let needs_proof = target.objects().any(|object| object.is_proven);
        if !given.is_object() {
            return Ok((!needs_proof).then_some(Value::Null));
        }
        let type_name = if target.is_abstract() {
            given[TYPENAME].as_str().unwrap_or_default()
        } else {
            &target.github_name
        };
        let object = target.objects().find(|object| object.github_name == type_name);
        if needs_proof {
            let Some(object) = object.filter(|_| self.is_granted(type_name, given)) else {
                return Ok(None);
            };
            check_type(self.rights, field, object)?;
        }
        // An actor of a kind that the schema does not list still has the interface's fields.
        self.fields_of(&field.selection, object.unwrap_or(target), type_name, given)
    }

    fn fields_of(
        &mut self,
        selection: &[Checked],
        object: &Type,
        type_name: &str,
        given: &Value,
    ) -> Result<Option<Value>, ToolError> {
        let mut shown = Map::new();
        for checked in selection.iter().filter(|field| field.on == object || field.on.is_abstract())
        {
            let value = match &checked.source {
                Source::Github(field) => match self.value(field, &given[&field.alias])? {
                    // An edge goes with its node.
                    None if field.definition.name == "node" && object != Type::query() => {
                        return Ok(None);
                    }
                    value => value,
                },
                Source::Local(value) => {
                    self.count(fields_in(value))?;
                    Some(value.clone())
                }
                Source::TypeName => Some(type_name.into()),
            };
            self.count(1)?;
            shown.insert(checked.key.clone(), value.unwrap_or_default());
        }
        Ok(Some(shown.into()))
    }

    fn is_granted(&mut self, type_name: &str, given: &Value) -> bool {
        let node = Node::of(type_name, given);
        let Some(node) =
            node.filter(|node| self.rights.grant().repository_by_id(node.repository).is_some())
        else {
            return false;
        };
        let text = |name: &str| given[name].as_str().map(String::from);
        self.sightings.extend(text("id").map(|id| Sighting { id, node, head: text("headRefOid") }));
        true
    }

    fn count(&mut self, fields: usize) -> Result<(), ToolError> {
        self.fields += fields;
        if self.fields > MAX_REPLY_FIELDS {
            let message =
                format!("a reply may have {MAX_REPLY_FIELDS} fields at most. Ask for less");
            return Err(ToolError::new(ErrorCode::LimitReached, message));
        }
        Ok(())
    }
}

fn fields_in(value: &Value) -> usize {
    value.as_object().map_or(0, |object| object.values().map(|inner| 1 + fields_in(inner)).sum())
}
