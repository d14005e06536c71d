//! Unit tests of an agent's rules, with no database, network or async runtime. Copy them to hold
//! your own agents' configuration to what you meant by it.

#![cfg(test)]

use std::sync::Arc;

use novo_git_boundary::{Check, CheckState, GitPolicy, Violation};
use novo_grants::{
    ConnectionGrant, Grant, InstallationId, Permission, Permissions, Refusal, Repository,
    RepositoryId,
};
use novo_primitives::{Ambient, ManualClock};
use serde_json::json;

/// An agent's `capabilities.github.git`.
fn policy() -> GitPolicy {
    let settings = json!({
        "branchPrefix": "bot/",
        "protectedPaths": ["migrations/**"],
        "merge": {"requiredChecks": ["tests"]},
    });
    serde_json::from_value(settings).unwrap()
}

fn repository(id: u64, name: &str) -> Repository {
    Repository { id: RepositoryId(id), name: name.parse().unwrap(), private: true }
}

#[test]
fn the_agent_writes_only_its_own_branches_and_no_migration() {
    assert!(policy().writable_branch("bot/fix-typo").is_ok());
    assert!(policy().writable_branch("main").is_err());
    assert_eq!(
        policy().check_paths(["README.md", "migrations/2.sql"]),
        Err(Violation::PathProtected("migrations/2.sql".into()))
    );
}

#[test]
fn a_merge_waits_for_the_tests() {
    let merge = |state| policy().merge().check_checks(&[Check { name: "tests".into(), state }]);
    assert!(merge(CheckState::Pending).is_err());
    assert_eq!(merge(CheckState::Passing), Ok(()));
}

#[test]
fn an_agent_narrowed_to_one_repository_gets_no_permit_for_another() {
    // Time and randomness are arguments, so even the ids are the same in every run.
    let ambient = Ambient::repeatable(Arc::new(ManualClock::default()));
    let (app, payroll) = (repository(1, "acme/app"), repository(2, "acme/payroll"));
    let issues = Permissions::write(Permission::Issues);
    let connection = ConnectionGrant {
        organization: ambient.new_id(),
        connection: ambient.new_id(),
        installation: InstallationId(1),
        permissions: issues,
        repositories: [app.clone(), payroll.clone()].into_iter().collect(),
        owners: Vec::new(),
        account: None,
    };
    let grant = Grant::new(connection.into(), Some([app.id].into()));
    assert!(grant.permit(&app, issues).is_ok());
    assert_eq!(grant.permit(&payroll, issues), Err(Refusal::RepositoryNotGranted(payroll.name)));
}
