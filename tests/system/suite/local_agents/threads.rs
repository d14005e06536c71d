//! Threads that a key selects with `Novo-Thread-Name`.

use futures_util::future::join_all;
use serde_json::{Value, json};
use system_tests::{Client, World, text};

/// The approval that a comment waits for. An equal write of the same thread finds the same one.
async fn ask(world: &World, client: &Client) -> Value {
    let waiting =
        client.mcp_call("github_comment_issue", json!({"number": 1, "body": "Hi."})).await;
    world.admin.get(&format!("/v1/approvals/{}", waiting.id("apr_"))).await.ok()
}

async fn thread_of(world: &World, client: &Client) -> String {
    text(&ask(world, client).await["threadId"]).to_owned()
}

async fn start() -> (World, String) {
    let world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "On every start.");
    let agent = world.local_agent(json!({})).await;
    (world, agent)
}

#[tokio::test]
async fn a_name_selects_one_thread_of_one_key_across_runs_and_restarts() {
    let (mut world, agent) = start().await;
    let key = world.agent_key(&agent).await;
    let named = key.in_thread("Büro:/src/app");
    for reply in join_all((0..4).map(|_| named.mcp("tools/list", json!({})))).await {
        reply.ok();
    }
    let runs = world.admin.get("/v1/runs").await.items();
    assert_eq!(runs.len(), 1);
    let thread = thread_of(&world, &named).await;

    let other_key = world.agent_key(&agent).await.in_thread("Büro:/src/app");
    for apart in [key.clone(), key.in_thread("Büro:/src/copy"), other_key] {
        assert_ne!(thread_of(&world, &apart).await, thread);
    }

    world.admin.post(&format!("/v1/runs/{}/complete", text(&runs[0]["id"])), json!({})).await.ok();
    assert_eq!(thread_of(&world, &named).await, thread);
    world.server.restart().await;
    assert_eq!(thread_of(&world, &named).await, thread);
    assert_eq!(world.admin.get(&format!("/v1/runs?threadId={thread}")).await.items().len(), 2);

    world.admin.delete(&format!("/v1/threads/{thread}")).await.ok();
    assert_ne!(thread_of(&world, &named).await, thread);
}

#[tokio::test]
async fn a_run_token_cannot_leave_its_thread_by_naming_another() {
    let (world, agent) = start().await;
    let run = world.open_run(&agent).await;
    assert_eq!(thread_of(&world, &run.client.in_thread("fresh")).await, run.thread);
}

#[tokio::test]
async fn a_name_that_is_too_long_or_a_key_of_no_agent_is_refused() {
    let (world, agent) = start().await;
    let long = world.agent_key(&agent).await.in_thread(&"x".repeat(201));
    let error = long.mcp("tools/list", json!({})).await.refused(400, "invalid_request");
    assert_eq!(error["details"]["field"], "Novo-Thread-Name");
    world.admin.in_thread("work").mcp("tools/list", json!({})).await.refused(403, "forbidden");
}
