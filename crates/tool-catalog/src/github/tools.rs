//! The declarations, one file for each group.

mod comments;
mod contents;
mod diffs;
pub(super) mod instructions;
mod issue_writes;
mod issues;
mod labels;
mod pulls;
mod repository;

use super::catalog::Entry;

pub(super) fn all() -> Vec<Entry> {
    let groups = [
        repository::tools,
        contents::tools,
        issues::tools,
        issue_writes::tools,
        comments::tools,
        labels::tools,
        pulls::tools,
    ];
    groups.iter().flat_map(|tools| tools()).collect()
}
