//! The declarations, one file for each group.

mod action_writes;
mod actions;
mod background;
mod blame;
mod branch_deletion;
mod branches;
mod changes;
mod checks;
mod comments;
mod commits;
mod contents;
mod diff_lines;
mod diffs;
mod discussion;
mod drafts;
mod edits;
mod events;
mod expected;
mod file_writes;
mod gist_writes;
mod gists;
pub(super) mod instructions;
mod issue_writes;
mod issues;
mod labels;
mod logs;
mod merge;
mod milestones;
mod new_repositories;
mod pull_writes;
pub(super) mod pulls;
mod releases;
pub(super) mod repository;
mod reviewers;
mod reviews;
pub(super) mod search;
pub(super) mod takeover;
mod thread_writes;
mod threads;
mod trees;
mod triage;
pub(super) mod workspace_git;

use super::catalog::Entry;

pub(super) fn all() -> Vec<Entry> {
    let groups = [
        repository::tools,
        branches::tools,
        branch_deletion::tools,
        takeover::tools,
        contents::tools,
        trees::tools,
        file_writes::tools,
        commits::tools,
        blame::tools,
        search::tools,
        new_repositories::tools,
        issues::tools,
        issue_writes::tools,
        comments::tools,
        labels::tools,
        milestones::tools,
        pulls::tools,
        pull_writes::tools,
        drafts::tools,
        checks::tools,
        reviews::tools,
        reviewers::tools,
        threads::tools,
        thread_writes::tools,
        merge::tools,
        workspace_git::tools,
        actions::tools,
        action_writes::tools,
        logs::tools,
        releases::tools,
        gists::tools,
        gist_writes::tools,
    ];
    groups.iter().flat_map(|tools| tools()).collect()
}
