//! What becomes of an equal write without an id: "done" is true, and once.

use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, eventually};

use crate::commenting::{COMMENT, COMMENTS, both_databases, comment, comments, start};

async fn is_replayed(run: &Run, tool: &str, input: &Value) -> bool {
    let result = run.client.mcp_call(tool, input.clone()).await;
    assert!(!result.is_error, "{tool}: {result:?}");
    result.text.starts_with("Replayed")
}

/// A write is replayed while its state holds, and sent again once a person has undone it.
async fn check_state(run: &Run, tool: &str, input: Value, undo: impl FnOnce()) {
    assert!(!is_replayed(run, tool, &input).await, "{tool}");
    assert!(is_replayed(run, tool, &input).await, "{tool}");
    undo();
    assert!(!is_replayed(run, tool, &input).await, "{tool}");
}

#[tokio::test]
async fn a_write_that_asks_for_a_state_is_replayed_only_while_that_state_holds() {
    let world = World::start().await;
    let app = &world.app;
    app.write("README.md", "# App\n");
    let issue = app.open_issue("reporter", "It crashes", "");
    let run = &world.run(json!({"approval": "never", "extendedTools": true})).await;

    check_state(run, "github_close_issue", json!({"number": 1}), || issue.reopen("owner")).await;
    assert!(!issue.is_open());
    let unplanned = json!({"number": 1, "reason": "not_planned"});
    let complete = || {
        issue.reopen("owner");
        issue.close("owner");
    };
    check_state(run, "github_close_issue", unplanned, complete).await;
    let label = json!({"number": 1, "labels": ["bug"]});
    check_state(run, "github_add_labels", label, || issue.remove_label("owner", "bug")).await;
    assert_eq!(issue.labels(), ["bug"]);
    let retitle = json!({"number": 1, "title": "Crash"});
    check_state(run, "github_update_issue", retitle, || issue.edit("Other", "")).await;
    assert_eq!(issue.title(), "Crash");

    run.completed("github_create_branch", json!({"branch": "novo/fix"})).await;
    let files = json!([{"path": "a.txt", "content": "a"}]);
    let commit = json!({"branch": "novo/fix", "message": "Add", "files": files});
    assert!(!is_replayed(run, "github_commit_files", &commit).await);
    assert!(is_replayed(run, "github_commit_files", &commit).await);

    let upsert = json!({"branch": "novo/fix", "title": "Fix"});
    check_state(run, "github_upsert_pull_request", upsert, || app.issue(2).close("owner")).await;
    assert_eq!(app.pull_requests().len(), 2);

    let delete_a = json!({"branch": "novo/fix", "message": "Drop", "deletions": ["a.txt"]});
    world.github.inject(Fault::on("POST", "/graphql").after_applying().status(502));
    assert!(run.client.mcp_call("github_commit_files", delete_a.clone()).await.is_error);
    assert!(is_replayed(run, "github_commit_files", &delete_a).await);
    run.completed("github_commit_files", commit).await;
    assert!(!is_replayed(run, "github_commit_files", &delete_a).await);
    assert_eq!(app.read("novo/fix", "a.txt"), None);
}

#[tokio::test]
async fn a_retry_is_not_replayed_once_its_state_has_changed() {
    let (world, run) = start(Setup::default(), "never").await;
    let (close, issue) = ("github_close_issue", world.app.issue(1));
    world.github.inject(Fault::on("PATCH", "/repos/**").status(502));
    let lost = run.call(close, json!({"number": 1})).await;
    world.age_undecided_writes().await;
    assert_eq!(world.reconcile(&lost).await["verdict"], "not_found");
    let retry = json!({"number": 1, "retryOf": lost["actionId"]});
    assert!(!is_replayed(&run, close, &retry).await);
    assert!(is_replayed(&run, close, &retry).await);
    issue.reopen("owner");
    assert!(run.client.mcp_call(close, retry).await.text.contains("retried already"));
}

#[tokio::test]
async fn a_verdict_that_went_unheard_is_given_again_after_another() {
    let (world, run) = start(Setup::default(), "never").await;
    world.app.write("README.md", "# App\n");
    let pull = world.app.open_pull_request("writer", "feature", "Add", "");
    let tool = "github_create_pull_request_review";
    let review = |event| json!({"number": pull.number(), "headSha": pull.head_sha(), "event": event, "body": "Seen"});
    world.github.inject(Fault::on("POST", "/repos/**").after_applying().status(502));
    assert!(run.client.mcp_call(tool, review("REQUEST_CHANGES")).await.is_error);
    assert!(!is_replayed(&run, tool, &review("APPROVE")).await);
    assert!(!is_replayed(&run, tool, &review("REQUEST_CHANGES")).await);
    assert!(is_replayed(&run, tool, &review("REQUEST_CHANGES")).await);
    assert_eq!(pull.reviews().len(), 3);
}

#[tokio::test]
async fn a_result_that_its_caller_never_got_is_kept_for_it_through_other_writes() {
    for setup in both_databases() {
        let (world, run) = start(setup, "never").await;
        let held = world.github.inject(Fault::on("POST", COMMENTS).after_applying().hold());
        tokio::select! {
            result = run.client.mcp_call(COMMENT, comment("A")) => panic!("{result:?}"),
            () = held.reached() => {}
        }
        assert!(!is_replayed(&run, COMMENT, &comment("B")).await);
        held.release();
        let in_flight = async || world.admin.get("/v1/actions?status=in_flight").await.items();
        eventually("it is settled", async || in_flight().await.is_empty().then_some(())).await;

        assert!(is_replayed(&run, COMMENT, &comment("A")).await);
        assert_eq!(comments(&world), ["A", "B"]);
        // Now that it has the result, a later equal call is meant.
        assert!(!is_replayed(&run, COMMENT, &comment("C")).await);
        assert!(!is_replayed(&run, COMMENT, &comment("A")).await);
    }
}

#[tokio::test]
async fn a_client_that_cancels_and_keeps_its_request_open_has_its_result_kept() {
    let (world, run) = start(Setup::default(), "never").await;
    let held = world.github.inject(Fault::on("POST", COMMENTS).after_applying().hold());
    let cancel = async {
        held.reached().await;
        let params = json!({"requestId": 1, "reason": "timed out"});
        let notice =
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
        let request = run.client.request(reqwest::Method::POST, "/mcp").json(&notice);
        let request = request.header("accept", "application/json, text/event-stream");
        assert_eq!(request.send().await.unwrap().status(), 202);
        held.release();
    };
    tokio::join!(run.client.mcp_call(COMMENT, comment("A")), cancel);
    assert!(!is_replayed(&run, COMMENT, &comment("B")).await);
    assert!(is_replayed(&run, COMMENT, &comment("A")).await);
    assert_eq!(comments(&world), ["A", "B"]);
}
