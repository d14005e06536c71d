//! GitHub's secondary limits.

use futures_util::future::join_all;
use github_sim::Fault;
use system_tests::Setup;

use super::*;

#[tokio::test]
async fn a_secondary_limit_on_searches_holds_back_only_searches() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    let limit =
        world.github.inject(Fault::on("GET", "/search/*").secondary_rate_limit(403, None).always());
    for tool in ["github_search_issues", "github_search_code"] {
        run.failed(tool, json!({"query": "crashes"}), "github_rate_limited").await;
    }
    assert_eq!(limit.hits(), 1);
    read_issue(&run).await;
    assert_eq!(comment(&run).await["status"], "completed");
}

#[tokio::test]
async fn the_hourly_limit_on_content_is_kept_and_spares_reads_and_edits() {
    let world = Setup::default().with("NOVO_GITHUB_CREATIONS_PER_HOUR", 4).start().await;
    world.github.limit_content_per_hour(4);
    let run = run_with_issue(&world).await;
    for _ in 0..3 {
        assert_eq!(comment(&run).await["status"], "completed");
    }
    let error = comment(&run).await["error"].take();
    assert!(error["details"]["retryAfterSeconds"].as_u64().unwrap() > 3000, "{error}");
    assert_eq!(world.app.issue(1).comments().len(), 3);
    run.completed("github_close_issue", json!({"number": 1})).await;
}

#[tokio::test]
async fn with_pacing_off_there_is_no_hourly_limit() {
    let world = Setup::unpaced().with("NOVO_GITHUB_CREATIONS_PER_HOUR", 1).start().await;
    let run = run_with_issue(&world).await;
    for _ in 0..2 {
        assert_eq!(comment(&run).await["status"], "completed");
    }
}

#[tokio::test]
async fn more_calls_than_github_serves_at_once_take_turns() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    read_issue(&run).await;
    world.github.limit_concurrency(100);
    let held = world.github.inject(Fault::on("GET", "/repos/acme/app/issues/1").hold().always());
    let release = async {
        held.reached_times(90).await;
        let started = |events: Vec<Value>| {
            events.iter().filter(|it| it["type"] == "tool-input-available").count()
        };
        system_tests::eventually("every call has begun", async || {
            (started(run.events().await) > 120).then_some(())
        })
        .await;
        assert_eq!(held.hits(), 90);
        held.release();
    };
    tokio::join!(join_all((0..120).map(|_| read_issue(&run))), release);
}
