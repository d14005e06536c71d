//! Agents that work on their own machine.

mod hiding;
mod launching;
mod relay;
mod threads;

use serde_json::{Value, json};
use system_tests::{World, text};

const NEED_A_CHECKOUT: [&str; 4] =
    ["github_checkout", "github_checkout_pull_request", "github_push_branch", "github_status"];

#[tokio::test]
async fn a_local_agent_has_github_but_no_tool_that_needs_a_managed_workspace() {
    let world = World::start().await;
    let managed = world.run(json!({"extendedTools": true})).await.tool_names().await;
    let local = world.open_run(&world.local_agent(json!({})).await).await;
    let expected: Vec<_> = managed
        .into_iter()
        .filter(|name| name.starts_with("github_") && !NEED_A_CHECKOUT.contains(&name.as_str()))
        .collect();
    let mut offered = local.tool_names().await;
    offered.retain(|name| name != "wait_for_approval");
    assert_eq!(offered, expected);

    local.completed("github_get_repository", json!({})).await;
    local.failed("shell", json!({"command": "true"}), "tool_not_available").await;
    let named = world.local_agent(json!({"allowedTools": NEED_A_CHECKOUT})).await;
    let named = world.open_run(&named).await;
    for tool in NEED_A_CHECKOUT {
        let error = named.failed(tool, json!({}), "tool_not_available").await;
        assert!(text(&error["message"]).contains("Use `git`"), "{error}");
    }
    assert_eq!(world.admin.get("/v1/workspaces").await.items(), [] as [Value; 0]);
}

#[tokio::test]
async fn extended_tools_are_on_by_default_only_for_a_local_agent() {
    let world = World::start().await;
    let change = async |agent: &str, patch| {
        let changed = world.admin.patch(&format!("/v1/agents/{agent}"), patch).await.ok();
        changed["capabilities"]["github"]["extendedTools"].clone()
    };
    assert_eq!(change(&world.local_agent(json!({})).await, json!({})).await, true);
    let declined = world.local_agent(json!({"extendedTools": false})).await;
    assert_eq!(change(&declined, json!({})).await, false);
    let replaced = json!({"capabilities": {"github": {"connectionId": world.connection().await}}});
    assert_eq!(change(&declined, replaced).await, true);

    let managed = world.run(json!({})).await.agent;
    assert_eq!(change(&managed, json!({})).await, false);
    assert_eq!(change(&managed, json!({"workspace": {"type": "local"}})).await, false);
}
