//! Approvals end with the work that someone has stopped.

use serde_json::json;
use system_tests::{Setup, World, text};

use super::waiting;
use crate::commenting::{COMMENT, assert_says, both_databases, comment, comments, start};

async fn status(world: &World, approval: &str) -> String {
    text(&world.admin.get(&format!("/v1/approvals/{approval}")).await.ok()["status"]).to_owned()
}

#[tokio::test]
async fn no_later_run_sends_what_was_approved_in_a_cancelled_one() {
    for setup in both_databases() {
        let (world, run) = start(setup, "always").await;
        let approved = waiting(&run, "a", COMMENT, comment("Approved.")).await;
        world.approve(&approved).await;
        let pending = waiting(&run, "b", COMMENT, comment("Pending.")).await;
        let elsewhere =
            waiting(&world.open_run(&run.agent).await, "a", COMMENT, comment("Other.")).await;

        world.admin.post(&run.path("/cancel"), json!({})).await.ok();
        assert_eq!(status(&world, &approved).await, "expired");
        let approve =
            world.admin.post(&format!("/v1/approvals/{pending}/approve"), json!({})).await;
        approve.refused(409, "approval_closed");
        assert_eq!(status(&world, &elsewhere).await, "pending");
        let next = world.resume(&run).await;
        assert_ne!(waiting(&next, "a", COMMENT, comment("Approved.")).await, approved);
        assert!(comments(&world).is_empty());
    }
}

#[tokio::test]
async fn an_approval_ends_with_a_later_run_that_was_waiting_for_it() {
    let (world, run) = start(Setup::default(), "always").await;
    let approval = waiting(&run, "a", COMMENT, comment("Carried over.")).await;
    world.admin.post(&run.path("/complete"), json!({})).await.ok();
    let next = world.resume(&run).await;
    assert_eq!(waiting(&next, "a", COMMENT, comment("Carried over.")).await, approval);
    world.admin.post(&next.path("/cancel"), json!({})).await.ok();
    assert_eq!(status(&world, &approval).await, "expired");
}

#[tokio::test]
async fn approvals_end_with_their_revoked_key_or_deleted_agent() {
    for setup in both_databases() {
        let (world, run) = start(setup, "always").await;
        let of_agent = waiting(&run, "a", COMMENT, comment("One.")).await;
        let (client, key) = world.key(json!({"role": "agent", "agentId": run.agent})).await;
        let of_key = client.mcp_call(COMMENT, comment("Two.")).await;

        world.admin.delete(&format!("/v1/keys/{key}")).await.ok();
        assert_eq!(status(&world, of_key.id("apr_")).await, "expired");
        assert_eq!(status(&world, &of_agent).await, "pending");
        world.admin.delete(&format!("/v1/agents/{}", run.agent)).await.ok();
        assert!(world.admin.get("/v1/approvals?status=pending").await.items().is_empty());
    }
}

#[tokio::test]
async fn a_denial_reaches_an_agent_that_did_other_things_first() {
    let (world, run) = start(Setup::default(), "always").await;
    let send = async |body| run.client.mcp_call(COMMENT, comment(body)).await;
    let denied = send("Rude.").await;
    let path = format!("/v1/approvals/{}/deny", denied.id("apr_"));
    world.admin.post(&path, json!({"reason": "Be kind"})).await.ok();
    send("Another.").await;
    assert_says(&send("Rude.").await.text, "Be kind");
    send("A third.").await;
    assert_says(&send("Rude.").await.text, "awaiting_approval");
}
