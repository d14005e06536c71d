//! What is deleted with age, and what never is.

use serde_json::json;
use system_tests::{Run, Setup, World, eventually};

use crate::commenting::{
    COMMENT, action_path, both_databases, comment, comments, lose, start, trail,
};

/// Makes every thread, run and audit entry date from 1970, and gives one run 1,200 more blocks of events.
async fn age_everything(world: &World, busy: &Run) {
    trail(world, "limit=1").await;
    let filling = format!(
        "WITH RECURSIVE n (i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 2199) \
         INSERT INTO event_blocks SELECT organization, run_id, 1000 * i, event_count, answers, events \
         FROM (SELECT * FROM event_blocks WHERE run_id = unhex(substr('{}', 5)) LIMIT 1) AS one, n",
        busy.id
    );
    let start_of_1970 = if world.server.settings.get("NOVO_DATABASE_URL").is_some() {
        "unhex('0000') || substr(id, 3)"
    } else {
        "unhex('0000' || hex(substr(id, 3)))"
    };
    let aging = format!(
        "UPDATE threads SET created_at = 0; UPDATE runs SET last_active_at = 0, expires_at = 0; \
         UPDATE audit SET id = {start_of_1970}"
    );
    world.sql(&format!("{filling}; {aging}")).await;
}

#[tokio::test]
async fn retention_keeps_each_entry_that_a_thread_could_replay_or_that_is_undecided() {
    for setup in both_databases() {
        let (mut world, idle) = start(setup, "never").await;
        let (live, undecided) =
            (world.open_run(&idle.agent).await, world.open_run(&idle.agent).await);
        let (mcp, key) = world.key(json!({"role": "agent", "agentId": idle.agent})).await;
        let gone = idle.call_as("a", COMMENT, comment("Idle.")).await;
        live.call_as("a", COMMENT, comment("Live.")).await;
        let held = world.open_run(&idle.agent).await;
        held.call_as("a", COMMENT, comment("Held by a key.")).await;
        world
            .admin
            .post(&format!("/v1/keys/{key}/thread"), json!({"threadId": held.thread}))
            .await
            .ok();
        let open = lose(&world, &undecided, "a", "Unknown.", false).await;
        age_everything(&world, &live).await;
        let resumed = world.resume(&live).await;

        world.server.settings = world.server.settings.clone().with("NOVO_RETENTION_DAYS", 30);
        world.server.stop().await;
        world.server.restart().await;
        let is_gone =
            async || (world.admin.get(&action_path(&gone, "")).await.status == 404).then_some(());
        eventually("the idle thread's journal goes", is_gone).await;
        let resume = json!({"agentId": idle.agent, "threadId": idle.thread});
        world.admin.post("/v1/runs", resume).await.refused(404, "not_found");
        assert!(world.admin.get(&live.path("/events")).await.items().is_empty());
        assert!(trail(&world, "kind=tool_call").await.is_empty());
        assert_eq!(trail(&world, "name=agent.create").await.len(), 1);
        assert_eq!(trail(&world, "kind=run").await.len(), 1);

        assert_eq!(resumed.call_as("a", COMMENT, comment("Live.")).await["replayed"], true);
        let replay = json!({"name": COMMENT, "arguments": comment("Held by a key."), "_meta": {"novo/toolCallId": "a"}});
        assert_eq!(mcp.mcp("tools/call", replay).await.ok()["result"]["isError"], false);
        world.admin.get(&action_path(&open, "")).await.ok();
        assert_eq!(comments(&world).len(), 3);
    }
}

#[tokio::test]
async fn by_default_only_spent_budgets_and_the_marks_of_ended_runs_are_deleted() {
    let (mut world, run) = start(Setup::default(), "once").await;
    let limits = json!({"limits": {"writesPerDay": 1}});
    world.admin.patch(&format!("/v1/agents/{}", run.agent), limits).await.ok();
    crate::commenting::get_approved(&world, &run, "a", "Kept.").await;
    run.call_as("a", COMMENT, comment("Kept.")).await;
    age_everything(&world, &run).await;
    world.sql("UPDATE budgets SET expires_at = 0").await;
    world.server.restart().await;

    let is_swept = async || {
        // Revives the run once its mark is gone, which nothing else can show.
        world.sql("UPDATE runs SET expires_at = 9000000000000000 WHERE NOT EXISTS (SELECT 1 FROM run_marks)").await;
        (world.admin.get(&run.path("")).await.ok()["status"] == "running").then_some(())
    };
    eventually("the mark is deleted", is_swept).await;
    let next = world.resume(&run).await;
    assert_eq!(next.call_as("a", COMMENT, comment("Kept.")).await["replayed"], true);
    crate::commenting::get_approved(&world, &next, "b", "Within a new budget.").await;
    assert_eq!(
        next.call_as("b", COMMENT, comment("Within a new budget.")).await["status"],
        "completed"
    );
    assert!(!trail(&world, &format!("kind=tool_call&runId={}", run.id)).await.is_empty());
}
