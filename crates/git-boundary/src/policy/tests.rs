use novo_replies::{ErrorCode, ToolError};
use serde_json::{Value, json};

use super::*;

fn policy(settings: Value) -> GitPolicy {
    serde_json::from_value(settings).unwrap()
}

fn branch(name: &str) -> BranchName {
    name.parse().unwrap()
}

#[test]
fn the_defaults_are_written_out_and_read_back() {
    let defaults = json!({
        "branchPrefix": "novo/",
        "baseBranches": [],
        "protectedPaths": [".github/workflows/**"],
        "merge": {
            "requiredChecks": "all",
            "methods": ["merge", "squash", "rebase"],
            "allowUnowned": false,
        },
    });
    assert_eq!(json!(policy(json!({}))), defaults);
    assert_eq!(policy(defaults), GitPolicy::default());
}

#[test]
fn a_setting_that_cannot_be_enforced_is_refused() {
    for settings in [
        json!({"branchPrefix": ""}),
        json!({"branchPrefix": "refs/tags/"}),
        json!({"baseBranches": ["release/*"]}),
        json!({"protectedPaths": ["a["]}),
        json!({"protectedPaths": ["!docs"]}),
        json!({"merge": {"requiredChecks": "some"}}),
        json!({"merge": {"methods": []}}),
        json!({"prefix": "novo/"}),
    ] {
        assert!(serde_json::from_value::<GitPolicy>(settings.clone()).is_err(), "{settings}");
    }
}

#[test]
fn a_branch_outside_the_prefix_is_refused() {
    for name in ["main", "novo-x", "novo", "novo/", "Novo/x", "refs/heads/novo/x", "novo/\u{200b}"]
    {
        let refusal = ToolError::from(GitPolicy::default().writable_branch(name).unwrap_err());
        assert_eq!(refusal.code, ErrorCode::BranchNotAllowed, "{name}");
    }
    assert_eq!(GitPolicy::default().check_branch(&branch("novo/x"), &branch("main")), Ok(()));
}

#[test]
fn a_base_or_default_branch_is_refused_even_inside_the_prefix() {
    let policy = policy(json!({"baseBranches": ["novo/release"]}));
    for name in ["novo/release", "novo/Release", "novo/trunk", "novo/TRUNK"] {
        let refusal = policy.check_branch(&branch(name), &branch("novo/trunk"));
        assert_eq!(refusal, Err(Violation::BaseBranch(branch(name))));
    }
}

#[test]
fn only_listed_bases_or_else_the_default_branch_may_be_targeted() {
    let (main, next) = (branch("main"), branch("next"));
    assert_eq!(GitPolicy::default().check_base(&main, &main), Ok(()));
    assert!(GitPolicy::default().check_base(&next, &main).is_err());
    let listed = policy(json!({"baseBranches": ["next"]}));
    assert_eq!(listed.default_base(&main), &next);
    assert_eq!(listed.check_base(&next, &main), Ok(()));
    assert!(listed.check_base(&main, &main).is_err());
}

#[test]
fn no_spelling_of_a_protected_path_passes() {
    for path in [
        ".github/workflows/ci.yml",
        "/.github//workflows/./ci.yml",
        "docs/../.github/workflows/deep/ci.yml",
        ".GitHub/Workflows/ci.yml",
        ".github/workflows/a\nb.yml",
    ] {
        let refusal = GitPolicy::default().check_paths(["README.md", path]);
        assert_eq!(refusal, Err(Violation::PathProtected(path.into())));
    }
}

#[test]
fn patterns_read_as_in_gitignore() {
    let policy = policy(json!({"protectedPaths": ["*.pem", "/infra/", "src/*.sql"]}));
    for path in ["a.pem", "keys/a.pem", "infra/main.tf", "src/a.sql"] {
        assert!(policy.check_paths([path]).is_err(), "{path}");
    }
    assert!(policy.check_paths(["docs/infra/a.md", "src/deep/a.sql", "infrastructure"]).is_ok());
}

#[test]
fn only_an_unprotected_workflow_asks_for_the_workflows_permission() {
    let open = policy(json!({"protectedPaths": []}));
    let contents = Permissions::write(Permission::Contents);
    assert_eq!(open.check_paths([".github/CODEOWNERS"]), Ok(contents));
    let needed = open.check_paths([".github/workflows/ci.yml"]);
    assert_eq!(needed, Ok(contents.and_write(Permission::Workflows)));
}
