use std::time::Duration;

use futures_util::future::join_all;
use github_sim::{Fault, Lag};
use system_tests::{Setup, eventually};

use super::*;

const ISSUE: &str = "/repos/acme/app/issues/1";

#[tokio::test]
async fn twenty_cold_reads_mint_one_token() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    join_all((0..20).map(|_| read_issue(&run))).await;
    assert_eq!(world.github.requests_to("POST", MINT).len(), 1);
}

#[tokio::test]
async fn without_reuse_each_operation_mints_and_revokes() {
    let world = Setup::default().with("NOVO_GITHUB_TOKEN_REUSE_SECONDS", 0).start().await;
    let run = run_with_issue(&world).await;
    read_issue(&run).await;
    read_issue(&run).await;
    assert_eq!(world.github.requests_to("POST", MINT).len(), 2);
    assert_eq!(comment(&run).await["status"], "completed");
    let is_clean = async || (world.github.live_installation_tokens() == 0).then_some(());
    eventually("every token is revoked", is_clean).await;
}

#[tokio::test]
async fn a_write_that_is_approved_90_minutes_later_gets_a_new_token_and_happens_once() {
    let world = World::start().await;
    assert_eq!(comment(&run_with_issue(&world).await).await["status"], "completed");
    let run = world.run(json!({"approval": "always"})).await;
    let write = async || {
        run.call_as("late", "github_comment_issue", json!({"number": 1, "body": "Done."})).await
    };
    let waiting = write().await;

    world.github.advance_clock(Duration::from_mins(90));
    world.approve(text(&waiting["approvalId"])).await;
    assert_eq!(write().await["status"], "completed");
    assert_eq!(world.app.issue(1).comments().len(), 2);
}

#[tokio::test]
async fn a_token_that_is_refused_for_its_first_seconds_is_retried_not_replaced() {
    let check = async |status| {
        let world = World::start().await;
        let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
        world.github.set_fresh_token_lag(Lag::Time(Duration::from_secs(2)), status);
        assert_eq!(comment(&run).await["status"], "completed");
        let mints = world.github.requests_to("POST", MINT);
        assert_eq!(
            mints.iter().filter(|mint| mint.json()["permissions"]["issues"] == "write").count(),
            1
        );
        assert_eq!(world.app.issue(1).comments().len(), 1);
        assert_eq!(connection.status().await, "ready");
    };
    join_all([check(401), check(403)]).await;
}

#[tokio::test]
async fn a_token_that_github_echoes_reaches_no_result_journal_or_log() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    world.github.inject(Fault::on("GET", ISSUE).echo_token(422));
    assert_says(&fail_to_read(&run, "github_rejected").await["message"], "[redacted]");
    world.github.inject(Fault::on("POST", "/**/comments").echo_token(422));
    assert_says(&comment(&run).await["error"]["message"], "[redacted]");
    // The harness searches each reply and the log for any part of a secret.
    assert_eq!(world.admin.get("/v1/actions").await.items().len(), 1);
    assert_says(json!(run.events().await), "[redacted]");
}

#[tokio::test]
async fn twenty_gist_calls_on_two_nodes_refresh_once_for_each_expiry_across_a_restart() {
    let mut world = Setup::default().on_postgres().start().await;
    Connection::ready(&world).await.set_access(json!({"account": true})).await.ok();
    let (run, node) = (run_with_issue(&world).await, world.add_node("second").await);
    let runs = [run.at(&node.url), run];
    for _ in 0..2 {
        world.github.expire_tokens();
        world.github.take_requests();
        join_all(
            runs.iter().cycle().take(20).map(|run| run.completed("github_list_gists", json!({}))),
        )
        .await;
        assert_eq!(world.github.requests_to("POST", OAUTH).len(), 1);
        world.server.restart().await;
    }
}

#[tokio::test]
async fn a_passing_503_on_a_refresh_does_not_revoke_the_grant() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    connection.set_access(json!({"account": true})).await.ok();
    let run = run_with_issue(&world).await;
    world.github.expire_tokens();
    world.github.inject(Fault::on("POST", OAUTH).status(503));
    run.failed("github_list_gists", json!({}), "github_unavailable").await;
    assert_eq!(connection.status().await, "ready");
    run.completed("github_list_gists", json!({})).await;
}

#[tokio::test]
async fn shutdown_waits_for_a_refresh_that_the_timer_began() {
    let mut world = World::start().await;
    Connection::ready(&world).await.set_access(json!({"account": true})).await.ok();
    let run = run_with_issue(&world).await;
    world.server.stop().await;
    world
        .sql(
            "UPDATE github_connections SET sync_due_at = 0, \
             document = json_set(document, '$.next_sync_at', '2000-01-01T00:00:00Z')",
        )
        .await;
    world.github.expire_tokens();
    let refresh = world.github.inject(Fault::on("POST", OAUTH).after_applying().hold());
    world.server.restart().await;
    refresh.reached().await;

    world.server.terminate();
    let is_waiting = async || world.server.log().contains("waiting for GitHub").then_some(());
    eventually("the gateway waits for the refresh", is_waiting).await;
    refresh.release();
    assert!(world.server.wait().await.success());
    world.server.restart().await;
    run.completed("github_list_gists", json!({})).await;
}
