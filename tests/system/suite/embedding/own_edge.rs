//! The example `own_edge`.

#[path = "../../../../crates/node/examples/own_edge.rs"]
#[expect(dead_code, reason = "the example's `main`")]
mod example;

use reqwest::Method;
use serde_json::json;
use system_tests::{Client, Reply, World, text};

use super::embed;

async fn comment(client: &Client) -> Reply {
    let request = client.request(Method::POST, "/plain/github_comment_issue");
    client.send(request.body("number=1\nbody=Seen")).await
}

#[tokio::test]
async fn an_edge_of_ones_own_gets_approvals_the_journal_and_audit() {
    let mut world = World::start().await;
    let issue = world.app.open_issue("reporter", "It crashes", "");
    embed(&mut world, example::with_plain_calls).await;
    let agent = world.create_agent(world.agent_body(json!({})).await).await;
    let key = world.agent_key(&agent).await;

    comment(&key).await;
    let pending = world.admin.get("/v1/approvals?status=pending").await.items();
    world.approve(text(&pending[0]["id"])).await;
    comment(&key).await;
    assert!(comment(&key).await.text.starts_with("Replayed"));
    assert_eq!(issue.comments().len(), 1);

    let refusal = comment(&world.admin).await;
    assert!(refusal.headers.contains_key("x-request-id"));
    refusal.refused(403, "forbidden");
}
