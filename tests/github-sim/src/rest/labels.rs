//! Labels of repositories and of issues.

use serde_json::{Value, json};

use super::issues::{Use, find};
use crate::{
    http::{Call, Fields, Outcome, Page, Reply},
    world::World,
};

const MAX_NAME_CHARACTERS: usize = 50;

/// The `labels` of a body, each a name or an object with one.
pub(super) fn names(fields: &Value) -> Outcome<Option<Vec<&str>>> {
    let names: Option<Vec<_>> = fields.field("labels", |labels| {
        labels.as_array()?.iter().map(|label| label.get("name").unwrap_or(label).as_str()).collect()
    })?;
    if names
        .iter()
        .flatten()
        .any(|name| !(1..=MAX_NAME_CHARACTERS).contains(&name.trim().chars().count()))
    {
        return Err(Reply::invalid("Label", "name"));
    }
    Ok(names)
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let mut labels: Vec<_> = world.repo(call.repo).labels.iter().collect();
    labels.sort_by_key(|label| label.name.to_lowercase());
    Ok(Page::of(world, call, labels, |label| world.label_json(call.repo, label)).list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let mut labels = world.repo(call.repo).labels.iter();
    let label = labels.find(|label| label.name.eq_ignore_ascii_case(&call.params[0]));
    Ok(Reply::ok(&world.label_json(call.repo, label.ok_or_else(Reply::not_found)?)))
}

pub(super) fn list_on_issue(world: &mut World, call: &Call) -> Outcome {
    let issue = world.issue_at(call.repo, find(world, call, Use::Glance)?);
    Ok(Page::of(world, call, &issue.labels, |label| world.label_json(call.repo, label)).list())
}

pub(super) fn add(world: &mut World, call: &Call) -> Outcome {
    let number = find(world, call, Use::Write)?;
    let body = call.json()?;
    let fields = if body.is_array() { json!({"labels": body}) } else { body };
    let names = names(&fields)?.filter(|names| !names.is_empty());
    for name in names.ok_or_else(|| Reply::invalid("Label", "labels"))? {
        world.add_label(call.repo, number, world.actor(&call.caller), name);
    }
    Ok(Reply::ok(&world.labels_json(world.issue_at(call.repo, number))))
}

pub(super) fn remove(world: &mut World, call: &Call) -> Outcome {
    let number = find(world, call, Use::Write)?;
    if !world.remove_label(call.repo, number, world.actor(&call.caller), &call.params[1]) {
        return Err(Reply::error(404, "Label does not exist"));
    }
    Ok(Reply::ok(&world.labels_json(world.issue_at(call.repo, number))))
}
