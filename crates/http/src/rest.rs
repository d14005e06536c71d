//! The REST routes, one file for each resource.

mod actions;
mod adapters;
mod agents;
mod approval_diffs;
mod approvals;
mod audit;
mod configuration;
mod connections;
mod events;
mod export;
mod group_mappings;
mod health;
mod in_use;
mod keys;
mod local_runs;
mod notifiers;
mod people;
mod rules;
mod runs;
mod standing_approvals;
mod threads;
mod tokens;
mod workspaces;

use crate::routes::Routes;

pub(crate) fn routes() -> Routes {
    let resources = [
        health::routes(),
        keys::routes(),
        people::routes(),
        group_mappings::routes(),
        tokens::routes(),
        connections::routes(),
        adapters::routes(),
        agents::routes(),
        configuration::routes(),
        runs::routes(),
        local_runs::routes(),
        events::routes(),
        threads::routes(),
        workspaces::routes(),
        approvals::routes(),
        approval_diffs::routes(),
        notifiers::routes(),
        standing_approvals::routes(),
        rules::routes(),
        actions::routes(),
        audit::routes(),
        export::routes(),
    ];
    resources.into_iter().fold(Routes::default(), Routes::merge)
}
