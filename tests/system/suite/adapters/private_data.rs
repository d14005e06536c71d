//! What a thread has read in private reaches no adapter that is not meant for it.

use super::{servers::Scripted, *};

const GET_NOTE: &str = "api__acme__getNote";
const DELETE_NOTE: &str = "api__acme__deleteNote";

/// A run on the private `acme/app` and on the notes API, whose writes need no approval.
async fn start(gates: Value) -> (World, Scripted, Run) {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    world.app.write(".env", "KEY=1234\n");
    let mut agent = world.agent_body(json!({})).await;
    let notes = notes_agent(&world, &api.url, gates, "never").await;
    agent["capabilities"]["http"] = notes["capabilities"]["http"].clone();
    let run = start_run(&world, agent).await;
    (world, api, run)
}

async fn read_secret(run: &Run) {
    run.completed("github_get_file_content", json!({"path": ".env"})).await;
}

#[tokio::test]
async fn after_a_private_read_each_call_to_an_untrusted_adapter_goes_to_a_person() {
    let (world, api, run) = start(json!({})).await;
    run.completed(GET_NOTE, json!({"id": 1})).await;
    read_secret(&world.resume(&run).await).await;
    for tool in [GET_NOTE, DELETE_NOTE] {
        let send = async || run.client.mcp_call(tool, json!({"id": 1234})).await;
        let before = api.received().len();
        let held = send().await;
        assert!(held.text.contains("private repository"), "{held:?}");
        assert_eq!((send().await.id("apr_"), api.received().len()), (held.id("apr_"), before));
        world.approve(held.id("apr_")).await;
        assert!(!send().await.is_error);
        assert_ne!(send().await.id("apr_"), held.id("apr_"));
        assert_eq!(api.received().len(), before + 1);
    }
}

#[tokio::test]
async fn the_gate_follows_trusted_unless_it_is_set() {
    for (gates, status) in [
        (json!({"trusted": true}), "completed"),
        (json!({"acceptsPrivateData": true}), "completed"),
        (json!({"trusted": true, "acceptsPrivateData": false}), "awaiting_approval"),
    ] {
        let (_world, _api, run) = start(gates.clone()).await;
        read_secret(&run).await;
        assert_eq!(run.call(GET_NOTE, json!({"id": 1})).await["status"], status, "{gates}");
    }
}

#[tokio::test]
async fn an_approval_does_not_follow_an_adapter_to_another_address() {
    let (world, _api, run) = start(json!({})).await;
    read_secret(&run).await;
    let ask = async || run.call_as("a", DELETE_NOTE, json!({"id": 1})).await;
    world.approve(text(&ask().await["approvalId"])).await;
    let elsewhere = Scripted::always(200, json!({})).await;
    let connection = world.admin.get("/v1/http-connections").await.items().remove(0);
    let path = format!("/v1/http-connections/{}", text(&connection["id"]));
    world.admin.patch(&path, json!({"baseUrl": elsewhere.url})).await.ok();
    assert_eq!(ask().await["status"], "awaiting_approval");
    assert!(elsewhere.received().is_empty());
}
