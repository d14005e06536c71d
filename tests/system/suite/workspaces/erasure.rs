//! `DELETE /v1/threads/:id`.

use std::fs;

use serde_json::json;
use system_tests::{Run, Setup, World, text};

use super::{managed, sh, tree_of, workspace_of};
use crate::commenting::{
    COMMENT, action_path, both_databases, comment, get_approved, lose, start, trail,
};

const PRIVATE: &str = "words-that-must-be-erased";

fn url_of(run: &Run) -> String {
    format!("/v1/threads/{}", run.thread)
}

/// The compressed values that hold the private words, as they are stored.
async fn values_holding_it(world: &World) -> Vec<Vec<u8>> {
    let values = world.server.settings.packed_values().await.into_iter();
    values.filter(|(_, text)| text.contains(PRIVATE)).map(|(packed, _)| packed).collect()
}

/// Fails if any row of the thread's calls is left, whether or not the API would show it.
async fn assert_no_rows_hold_it(world: &World) {
    assert!(values_holding_it(world).await.is_empty());
    let rows = format!("SELECT 1 FROM approvals WHERE request LIKE '%{PRIVATE}%'");
    world
        .sql(&format!("CREATE TEMP TABLE leaks (n INT CHECK (n = 0)); INSERT INTO leaks {rows}"))
        .await;
}

#[tokio::test]
async fn deleting_a_thread_erases_what_it_read_and_wrote_and_keeps_its_audit_entries() {
    for setup in both_databases() {
        let (world, run) = start(setup, "always").await;
        let other = world.open_run(&run.agent).await;
        let kept = other.call(COMMENT, comment("Another thread's.")).await;
        sh(&run, &format!("yes {PRIVATE} | head -1000 | tee notes")).await;
        get_approved(&world, &run, "sent", PRIVATE).await;
        let sent = run.call_as("sent", COMMENT, comment(PRIVATE)).await;
        let waiting = run.call_as("waiting", COMMENT, comment(&format!("{PRIVATE}!"))).await;
        let tree = tree_of(&world, &workspace_of(&world, &run).await);
        let audited = trail(&world, &format!("runId={}", run.id)).await;
        let packed = values_holding_it(&world).await;
        assert!(!packed.is_empty());

        let deleted = world.admin.delete(&url_of(&run)).await.ok();
        assert_eq!(deleted, json!({"object": "thread", "id": run.thread, "deleted": true}));
        let approval = format!("/v1/approvals/{}", text(&waiting["approvalId"]));
        for gone in [run.path(""), run.path("/events"), action_path(&sent, ""), approval] {
            world.admin.get(&gone).await.refused(404, "not_found");
        }
        assert!(!tree.exists());
        assert_no_rows_hold_it(&world).await;
        for file in ["novo.db", "novo.db-wal"] {
            let bytes =
                fs::read(world.server.settings.data_folder().join(file)).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains(PRIVATE), "{file}");
            let is_left =
                |value: &Vec<u8>| bytes.windows(value.len()).any(|part| part == &value[..]);
            assert!(!packed.iter().any(is_left), "{file}");
        }
        assert_eq!(trail(&world, &format!("runId={}", run.id)).await, audited);

        assert!(matches!(run.send("late", "list_files", json!({})).await.status, 401 | 404));
        let resume = json!({"agentId": run.agent, "threadId": run.thread});
        world.admin.post("/v1/runs", resume).await.refused(404, "not_found");
        world.admin.delete(&url_of(&run)).await.refused(404, "not_found");
        let entries = trail(&world, "name=thread.delete").await;
        assert_eq!((entries.len(), text(&entries[0]["resourceId"])), (1, &*run.thread));
        world.approve(text(&kept["approvalId"])).await;
    }
}

#[tokio::test]
async fn a_write_that_is_in_flight_or_undecided_neither_stops_erasure_nor_comes_back() {
    for setup in both_databases() {
        let (world, run) = start(setup, "never").await;
        lose(&world, &run, "lost", PRIVATE, false).await;
        let endless = json!({"command": format!("echo {PRIVATE}; touch begun; sleep 1000")});
        tokio::join!(run.send("endless", "shell", endless), async {
            sh(&run, "until [ -e begun ]; do sleep 0.01; done").await;
            world.admin.delete(&url_of(&run)).await.ok();
        });
        assert_eq!(trail(&world, "kind=tool_call&name=shell").await.len(), 2);
        assert!(world.admin.get("/v1/actions").await.items().is_empty());
        assert_no_rows_hold_it(&world).await;
    }
}

#[tokio::test]
async fn a_key_whose_thread_is_deleted_goes_on_in_a_new_one() {
    let world = Setup::default().start().await;
    let agent = managed(&world).await.agent;
    let (client, key) = world.key(json!({"role": "agent", "agentId": agent})).await;
    let thread =
        async || world.admin.get(&format!("/v1/keys/{key}")).await.ok()["threadId"].clone();
    client.mcp_call("write_file", json!({"path": "notes", "content": PRIVATE})).await;
    let first = thread().await;
    world.admin.delete(&format!("/v1/threads/{}", text(&first))).await.ok();
    let listing = client.mcp_call("list_files", json!({})).await;
    assert!(!listing.is_error && !listing.text.contains("notes"), "{listing:?}");
    assert_ne!(thread().await, first);
}
