//! Paging through a list with cursors.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Failure, Resolved, validation::Field};
use crate::shapes::merge;

const MAX_PAGE_SIZE: usize = 100;

/// Makes a connection of all the items: a bare list, or an object that has them as `nodes`.
pub(super) fn page(all: Value, field: &Field, selected: &[&Field]) -> Resolved {
    let mut connection = if all.is_object() { all } else { json!({"nodes": all}) };
    let Field { name, arguments, .. } = field;
    let nodes = connection["nodes"].as_array_mut().map(std::mem::take).unwrap_or_default();
    let total = nodes.len();
    connection["totalCount"] = total.into();

    let size = |key: &str| {
        let checked = arguments[key].as_i64().map(|size| {
            usize::try_from(size).ok().filter(|&size| size <= MAX_PAGE_SIZE).ok_or_else(|| {
                let message = format!(
                    "Requesting {size} records on the `{name}` connection exceeds the `{key}` limit of 100 records."
                );
                Failure::new("EXCESSIVE_PAGINATION", message)
            })
        });
        checked.transpose()
    };
    let position = |key: &str| {
        let found = arguments[key].as_str().map(|given| {
            (0..total).find(|&index| cursor(index) == given).ok_or_else(|| {
                let message = format!("`{given}` does not appear to be a valid cursor.");
                Failure::new("INVALID_CURSOR_ARGUMENTS", message)
            })
        });
        found.transpose()
    };
    let from = position("after")?.map_or(0, |index| index + 1);
    let to = position("before")?.unwrap_or(total).max(from);
    let only_counts = selected.iter().all(|field| !["nodes", "edges"].contains(&&*field.name));
    let page = match (size("first")?, size("last")?) {
        (Some(first), None) => from..to.min(from + first),
        // A search starts at its best hit either way, and `gh issue list` relies on that.
        (None, Some(last)) if name == "search" => from..to.min(from + last),
        (None, Some(last)) => from.max(to.saturating_sub(last))..to,
        (None, None) if only_counts => from..to,
        _ => {
            let message = format!(
                "You must provide a `first` or `last` value to properly paginate the `{name}` connection."
            );
            return Err(Failure::new("MISSING_PAGINATION_BOUNDARIES", message));
        }
    };
    let edges = page.clone().map(|index| json!({"cursor": cursor(index), "node": nodes[index]}));
    let page_info = json!({
        "hasPreviousPage": page.start > 0,
        "hasNextPage": page.end < total,
        "startCursor": page.clone().next().map(cursor),
        "endCursor": page.clone().next_back().map(cursor),
    });
    let edges: Value = edges.collect();
    Ok(merge(connection, json!({"pageInfo": page_info, "edges": edges, "nodes": nodes[page]})))
}

fn cursor(index: usize) -> String {
    BASE64_STANDARD.encode(format!("cursor:{index}"))
}
