//! Metrics, readiness, request ids and logs.

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Link, Server, Setup, eventually, text};

use crate::commenting::{COMMENT, assert_says, comment, comments, lose, start};

/// Waits until the node is ready or, given a `cause`, says that it is not.
pub(crate) async fn await_readiness(server: &Server, cause: Option<&str>) {
    let client = Client::new(&server.url);
    eventually("its readiness changes", async || {
        let reply = client.get("/readyz").await;
        cause
            .map_or(reply.status == 200, |cause| reply.status == 503 && reply.text.contains(cause))
            .then_some(())
    })
    .await;
    client.get("/healthz").await.ok();
}

#[tokio::test]
async fn metrics_have_a_port_of_their_own_and_name_no_tenant() {
    let (world, run) =
        start(Setup::default().with("NOVO_METRICS_LISTEN", "127.0.0.1:0"), "never").await;
    run.completed("github_get_issue", json!({"number": 1})).await;
    run.call("acme_secret_tool", json!({})).await;
    world.reconcile(&lose(&world, &run, "a", "Found.", true).await).await;
    lose(&world, &run, "b", "Open.", false).await;
    world.admin.get("/acme/secret").await.refused(404, "not_found");
    world.admin.send(world.admin.request(Method::from_bytes(b"ACME").unwrap(), "/healthz")).await;
    world.admin.get("/metrics").await.refused(404, "not_found");

    let log = world.server.log();
    let url = log.split("metrics are at ").nth(1).unwrap().split_whitespace().next().unwrap();
    let page = Client::new("").get(url).await.text;
    for line in [
        r#"novo_tool_calls_total{source="github",status="completed",code="",replayed="false"} 1"#,
        r#"novo_tool_calls_total{source="other",status="failed",code="tool_not_available",replayed="false"} 1"#,
        r#"novo_http_request_duration_seconds_count{method="POST",route="/v1/runs/{id}/tool-calls",status="200"} 4"#,
        r#"novo_reviews_total{verdict="happened",by="evidence"} 1"#,
        "novo_undecided_writes 1\n",
        "novo_ready 1\n",
        "# EOF",
    ] {
        assert_says(&page, line);
    }
    assert!(!page.to_lowercase().contains("acme") && !page.contains(&run.id), "{page}");
}

#[tokio::test]
async fn a_cut_database_link_makes_a_node_unready_and_sends_nothing_until_it_is_mended() {
    let (mut world, run) = start(Setup::default().on_postgres(), "never").await;
    let link;
    (link, world.server.settings) = Link::insert(world.server.settings.clone()).await;
    world.server.restart().await;
    run.completed(COMMENT, comment("Before.")).await;
    link.cut();
    let (refusal, ()) = tokio::join!(
        run.send("a", COMMENT, comment("During.")),
        await_readiness(&world.server, Some("does not answer"))
    );
    assert_eq!(refusal.json["error"]["code"], "storage_unavailable");
    assert_eq!(comments(&world), ["Before."]);
    link.mend();
    await_readiness(&world.server, None).await;
    assert_eq!(run.call_as("a", COMMENT, comment("During.")).await["status"], "completed");
}

#[tokio::test]
async fn a_full_disk_makes_a_node_unready_and_sends_nothing_until_there_is_room() {
    let (world, run) = start(Setup::default(), "never").await;
    run.completed(COMMENT, comment("Before.")).await;
    world.server.limit_file_size(Some(0)).await;
    run.failed(COMMENT, comment("During."), "storage_unavailable").await;
    await_readiness(&world.server, Some("takes no changes")).await;
    world.server.limit_file_size(None).await;
    await_readiness(&world.server, None).await;
    run.completed(COMMENT, comment("After.")).await;
    assert_eq!(comments(&world), ["Before.", "After."]);
    assert_eq!(crate::commenting::trail(&world, "kind=tool_call").await.len(), 3);
}

#[tokio::test]
async fn each_reply_has_a_request_id_that_its_json_log_lines_carry() {
    let (mut world, run) = start(Setup::default().with("NOVO_LOG_FORMAT", "json"), "never").await;
    let id_of = async |given: &str| {
        let request = world
            .admin
            .request(Method::GET, "/nowhere?code=one-time")
            .header("x-request-id", given);
        world.admin.send(request).await.headers["x-request-id"].to_str().unwrap().to_owned()
    };
    assert_eq!(id_of("balancer-1").await, "balancer-1");
    let made = [id_of("a\" level=\"error").await, id_of(&"a".repeat(129)).await];
    assert!(made[0] != made[1] && made.iter().all(|id| id.starts_with("req_")), "{made:?}");

    // The database's failure is logged from the call's own task.
    world.sql("ALTER TABLE actions RENAME TO hidden").await;
    let call = json!({"name": COMMENT, "arguments": comment("Unsent.")});
    let failed = run.client.mcp("tools/call", call).await.headers;
    world.server.stop().await;
    let log = world.server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let logged =
        |id: &str| text(&lines.iter().find(|line| line["span"]["id"] == id).unwrap()["message"]);
    assert_eq!(logged(&made[0]), "request refused");
    assert_eq!(logged(failed["x-request-id"].to_str().unwrap()), "the database failed");
    assert!(!log.contains("one-time") && !log.contains(run.client.bearer.as_deref().unwrap()));
}
