use serde_json::from_value;

use super::*;

fn config(github: Value) -> AgentConfig {
    let mut agent = json!({"workspace": {"type": "managed"}, "capabilities": {}});
    agent["capabilities"]["github"] = github;
    agent["capabilities"]["github"]["connectionId"] = json!(format!("ghc_{:032}", 1));
    from_value(agent).unwrap()
}

fn refusal(github: Value) -> InvalidField {
    config(github).validate().unwrap_err()
}

fn patched(patch: Value) -> Result<AgentConfig, InvalidField> {
    from_value::<AgentPatch>(patch).unwrap().apply(&config(json!({"approval": "never"})))
}

#[test]
fn github_without_a_managed_workspace_is_refused() {
    let agent = AgentConfig { workspace: None, ..config(json!({})) };
    assert_eq!(agent.validate().unwrap_err().field, "workspace");
}

#[test]
fn both_filters_at_once_are_refused() {
    let fault = refusal(json!({"allowedTools": [], "blockedTools": []}));
    assert_eq!(fault.field, "capabilities.github.blockedTools");
}

#[test]
fn an_unknown_tool_is_refused_with_the_likely_name() {
    let fault = refusal(json!({"allowedTools": ["github_get_isue"]}));
    assert!(fault.message.contains("did you mean github_get_issue?"), "{fault}");
}

#[test]
fn gates_without_an_explicit_mode_are_refused() {
    for approval in [json!(null), json!("never")] {
        let fault = refusal(json!({"approval": approval, "gatedTools": ["github_comment_issue"]}));
        assert_eq!(fault.field, "capabilities.github.gatedTools");
    }
}

#[test]
fn gates_on_a_read_or_on_nothing_are_refused() {
    for gated in [json!(["github_get_issue"]), json!([])] {
        let fault = refusal(json!({"approval": "always", "gatedTools": gated}));
        assert_eq!(fault.field, "capabilities.github.gatedTools");
    }
}

#[test]
fn narrowing_to_no_repository_is_refused() {
    assert_eq!(refusal(json!({"repositories": []})).field, "capabilities.github.repositories");
}

#[test]
fn a_patch_leaves_other_capabilities_alone_and_replaces_the_one_it_names() {
    let kept = patched(json!({"context": "Hi", "capabilities": {"http": []}})).unwrap();
    assert!(kept.capabilities.github.unwrap().approval.is_some());
    let github = json!({"connectionId": format!("ghc_{:032}", 2)});
    let replaced = patched(json!({"capabilities": {"github": github}})).unwrap();
    assert!(replaced.capabilities.github.unwrap().approval.is_none());
    assert!(
        patched(json!({"capabilities": {"github": null}})).unwrap().capabilities.github.is_none()
    );
}

#[test]
fn null_capabilities_take_them_all_away() {
    assert!(patched(json!({"capabilities": null})).unwrap().capabilities.github.is_none());
    assert_eq!(patched(json!({"capabilities": "none"})).unwrap_err().field, "capabilities");
}

#[test]
fn a_patch_with_an_unknown_field_is_refused_by_name() {
    assert_eq!(patched(json!({"contxt": null})).unwrap_err().field, "contxt");
}
