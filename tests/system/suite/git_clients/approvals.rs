//! Rules and standing approvals hold for stock git as for the tools.

use serde_json::json;
use system_tests::text;

use super::{Developer, pending, world};

#[tokio::test]
async fn one_decision_covers_a_branchs_pushes_and_rules_see_their_files() {
    let world = world().await;
    let developer = Developer::cloning(&world, json!({})).await;
    let agent = world.admin.get("/v1/agents").await.items().remove(0);
    let rules = json!([
        {"when": "'infra/main.tf' in files", "then": "deny", "reason": "Ask the platform team"},
        {"tools": ["github_take_branch"], "then": "deny", "reason": "Start your own"},
    ]);
    world
        .admin
        .patch(&format!("/v1/agents/{}", text(&agent["id"])), json!({"rules": rules}))
        .await
        .ok();
    let approve = async { world.approve_with(text(&pending(&world).await["id"]), "branch").await };
    tokio::join!(
        developer.ok("git checkout -qb novo/fix; change a; git push -qu origin HEAD"),
        approve
    );
    developer.ok("change b; git push -q").await;
    developer.assert_published("novo/fix").await;

    developer.refused("change infra/main.tf; git push", "Ask the platform team").await;
    world.app.open_pull_request("dependabot", "bump", "Bump serde", "");
    let take = "git fetch -q; git checkout -q bump; change c; git push -o take-branch";
    developer.refused(take, "Start your own").await;
    developer.ok("git push -q origin --delete novo/fix").await;
    assert_eq!(world.admin.get("/v1/approvals").await.items().len(), 1);
}
