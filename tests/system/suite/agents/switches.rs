//! Budgets, usage, and the ways to turn an agent off.

use futures_util::future::join_all;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World};

use crate::commenting::{COMMENT, both_databases, comment, comments, get_approved, start};

async fn limit(world: &World, run: &Run, limits: Value) {
    world.admin.patch(&format!("/v1/agents/{}", run.agent), json!({"limits": limits})).await.ok();
}

async fn read(run: &Run) -> Value {
    run.call("github_get_issue", json!({"number": 1})).await
}

#[tokio::test]
async fn a_write_budget_is_exact_across_nodes_and_spares_replays_reads_and_the_workspace() {
    let (world, run) = start(Setup::default().on_postgres(), "never").await;
    limit(&world, &run, json!({"writesPerRun": 3, "writesPerDay": 4})).await;
    let other = world.add_node("other").await;
    let nodes = [run.clone(), run.at(&other.url)];
    run.call_as("first", COMMENT, comment("First.")).await;
    join_all(nodes.iter().cycle().take(10).map(|run| run.call(COMMENT, comment("More.")))).await;
    assert_eq!(comments(&world).len(), 3);

    let refusal = run.failed(COMMENT, comment("Over."), "limit_reached").await;
    assert_eq!(refusal["details"]["limit"], "writesPerRun");
    assert_eq!(run.call_as("first", COMMENT, comment("First.")).await["status"], "completed");
    assert_eq!(read(&run).await["status"], "completed");
    run.completed("write_file", json!({"path": "notes.md", "content": "Stop."})).await;

    let next = world.open_run(&run.agent).await;
    next.completed(COMMENT, comment("Last.")).await;
    let refusal = next.failed(COMMENT, comment("Over."), "limit_reached").await;
    assert_eq!(refusal["details"]["limit"], "writesPerDay");
}

#[tokio::test]
async fn a_call_budget_outlasts_a_restart_and_can_be_raised() {
    let (mut world, run) = start(Setup::default(), "never").await;
    limit(&world, &run, json!({"callsPerRun": 2, "callsPerDay": 3})).await;
    let refused_by = async |run: &Run| read(run).await["error"]["details"]["limit"].take();
    assert_eq!([refused_by(&run).await, refused_by(&run).await], [Value::Null, Value::Null]);
    world.server.restart().await;
    assert_eq!(refused_by(&run).await, "callsPerRun");
    let next = world.open_run(&run.agent).await;
    assert_eq!(
        [refused_by(&next).await, refused_by(&next).await],
        [Value::Null, json!("callsPerDay")]
    );
    limit(&world, &run, json!({"callsPerDay": 4})).await;
    assert_eq!(read(&run).await["status"], "completed");
}

#[tokio::test]
async fn usage_counts_calls_writes_and_failures_for_each_organization() {
    for setup in both_databases() {
        let (world, run) = start(setup, "never").await;
        for id in ["a", "a", "b"] {
            run.call_as(id, COMMENT, comment("Counted.")).await;
        }
        run.failed(COMMENT, json!({}), "invalid_input").await;
        let usage = world.admin.get("/v1/usage").await.items();
        // Summed, since the test may straddle midnight.
        let sum = |field| usage.iter().filter_map(|day| day[field].as_u64()).sum::<u64>();
        assert_eq!(["calls", "writes", "failures"].map(sum), [4, 2, 1]);
        assert!(usage.iter().all(|day| day["agentId"] == run.agent && day["tool"] == COMMENT));
        assert!(world.admin_of("rival").await.get("/v1/usage").await.items().is_empty());
    }
}

#[tokio::test]
async fn each_off_switch_stops_approved_work_on_another_node_at_once() {
    let (world, run) = start(Setup::default().on_postgres(), "always").await;
    let other = world.add_node("other").await;
    let (opener, key) = world.key(json!({"role": "agent", "agentId": run.agent})).await;
    let run = Run::open(&opener, json!({})).await.at(&other.url);
    let switches = [
        ("/v1/organization".to_owned(), "writesPaused", true, "writes_paused"),
        (format!("/v1/agents/{}", run.agent), "enabled", false, "tool_not_available"),
        (
            format!("/v1/github-connections/{}", world.connection().await),
            "enabled",
            false,
            "connection_not_ready",
        ),
        (format!("/v1/keys/{key}"), "enabled", false, "unauthenticated"),
    ];
    for (sent, (path, field, off, code)) in switches.into_iter().enumerate() {
        // This also leaves the other node with a fresh memory of being allowed.
        get_approved(&world, &run, code, code).await;
        world.admin.patch(&path, json!({field: off})).await.ok();
        let refusal = run.send(code, COMMENT, comment(code)).await;
        assert_eq!(refusal.json["error"]["code"], code, "{}", refusal.text);
        assert_eq!(comments(&world).len(), sent);

        world.admin.at(&other.url).patch(&path, json!({field: !off})).await.ok();
        assert_eq!(run.call_as(code, COMMENT, comment(code)).await["status"], "completed");
    }
}

#[tokio::test]
async fn a_pause_leaves_reads_and_replays_working() {
    let (world, run) = start(Setup::default(), "never").await;
    run.call_as("a", COMMENT, comment("Before.")).await;
    world.admin.patch("/v1/organization", json!({"writesPaused": true})).await.ok();
    run.failed(COMMENT, comment("After."), "writes_paused").await;
    assert_eq!(run.call_as("a", COMMENT, comment("Before.")).await["status"], "completed");
    assert_eq!(read(&run).await["status"], "completed");
}
