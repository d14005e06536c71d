//! The example `own_tools`.

#[path = "../../../../crates/node/examples/own_tools.rs"]
#[expect(dead_code, reason = "the example's `main`")]
mod example;

use serde_json::json;
use system_tests::{Run, World, text};

use super::embed;

const REFUND: &str = "shop_refund";

#[tokio::test]
async fn a_family_of_ones_own_gets_approvals_the_journal_and_audit() {
    let mut world = World::start().await;
    let staff = text(&world.admin.get("/v1/organization").await.ok()["id"]).parse().unwrap();
    embed(&mut world, |builder| example::with_shop(builder, staff)).await;
    let agent = world.create_agent(json!({})).await;
    let (run, input) = (world.open_run(&agent).await, json!({"order": 7, "cents": 250}));
    let refunded =
        async || run.completed("shop_get_refunds", json!({"order": 7})).await["output"].take();

    let waiting = run.call_as("refund", REFUND, input.clone()).await;
    assert_eq!(refunded().await, json!({"cents": 0}));
    let approval = world.approve(text(&waiting["approvalId"])).await;
    assert_eq!(approval["summary"], "Refund 250 cents of order 7");
    let sent = run.call_as("refund", REFUND, input.clone()).await;
    assert_eq!(run.call_as("refund", REFUND, input).await["replayed"], true);
    assert_eq!(refunded().await, json!({"cents": 250}));

    let action = world.admin.get(&format!("/v1/actions/{}", text(&sent["actionId"]))).await.ok();
    assert_eq!((&action["status"], &action["approvalId"]), (&json!("completed"), &approval["id"]));
    let trail = world.admin.get("/v1/audit?name=shop_refund&status=completed").await.items();
    assert!(trail.iter().any(|entry| entry["actionId"] == action["id"]), "{trail:?}");
    for cents in [-1, 0] {
        run.failed(REFUND, json!({"order": 7, "cents": cents}), "invalid_input").await;
    }

    let rival = world.admin_of("rival").await;
    let agent = rival.post("/v1/agents", json!({})).await.ok();
    let other = Run::open(&rival, json!({"agentId": agent["id"]})).await;
    other.failed("shop_get_refunds", json!({"order": 7}), "tool_not_available").await;
}
