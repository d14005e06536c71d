//! Writes wait for someone whom the agent cannot be.

mod binding;
mod data_flow;
mod deciding;
mod never_lifted;
mod rule_reach;
mod rules;
mod standing;
mod stopped;
mod waits;

use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

const COMMENT: &str = "github_comment_issue";

fn comment(body: &str) -> Value {
    json!({"number": 1, "body": body})
}

async fn start(github: Value) -> (World, Run) {
    let world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let run = world.run(github).await;
    (world, run)
}

/// The id of the approval that the call must be waiting for.
async fn waiting(run: &Run, id: &str, name: &str, input: Value) -> String {
    let call = run.call_as(id, name, input).await;
    assert_eq!(call["status"], "awaiting_approval", "{call:#}");
    text(&call["approvalId"]).to_owned()
}

fn comments(world: &World) -> usize {
    world.app.issue(1).comments().len()
}

#[tokio::test]
async fn summaries_are_filtered_and_paged_and_hold_no_input_or_preview() {
    let (world, run) = start(json!({})).await;
    let older = waiting(&run, "a", COMMENT, comment("One.")).await;
    let newer = waiting(&run, "b", COMMENT, comment("Two.")).await;
    let list = async |query: &str| {
        world.admin.get(&format!("/v1/approvals/summaries?{query}")).await.items()
    };
    let whole = world.admin.get(&format!("/v1/approvals/{newer}")).await.ok();
    let summary = list("status=pending").await.remove(0);
    for field in ["id", "status", "summary", "tool", "agentId", "runId", "createdAt"] {
        assert_eq!(summary[field], whole[field], "{field}");
    }
    assert_eq!((summary.get("input"), summary.get("preview")), (None, None));
    assert_eq!(list(&format!("cursor={newer}")).await[0]["id"], older);
    assert!(list("status=denied").await.is_empty());
}

#[tokio::test]
async fn a_write_is_sent_only_when_it_is_repeated_after_approval() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let world = setup.start().await;
        world.app.open_issue("reporter", "It crashes", "");
        let run = world.run(json!({})).await;
        let (approver, approver_id) = world.key(json!({"role": "approver"})).await;

        let approval = waiting(&run, "a", COMMENT, comment("On it.")).await;
        assert_eq!(waiting(&run, "a", COMMENT, comment("On it.")).await, approval);
        let pending = approver.get("/v1/approvals?status=pending").await.items();
        assert_eq!(pending.len(), 1);
        assert_eq!(
            pending[0]["input"],
            json!({"repository": "acme/app", "number": 1, "body": "On it."})
        );

        let decided =
            approver.post(&format!("/v1/approvals/{approval}/approve"), json!({})).await.ok();
        assert_eq!(
            (&decided["status"], &decided["decision"]["by"]),
            (&json!("approved"), &json!(approver_id))
        );
        assert_eq!(comments(&world), 0);

        let call = run.call_as("a", COMMENT, comment("On it.")).await;
        assert_eq!((&call["status"], &call["approvalId"]), (&json!("completed"), &json!(approval)));
        assert_eq!(world.app.issue(1).comments()[0].body, "On it.");
        assert_ne!(waiting(&run, "b", COMMENT, comment("On it.")).await, approval);
        assert_eq!(comments(&world), 1);
    }
}

#[tokio::test]
async fn an_agent_approving_itself_is_refused() {
    let (world, run) = start(json!({})).await;
    let (agent_key, _) = world.key(json!({"role": "agent", "agentId": run.agent})).await;
    let approval = waiting(&run, "a", COMMENT, comment("Trust me.")).await;
    for client in [&run.client, &agent_key] {
        client
            .post(&format!("/v1/approvals/{approval}/approve"), json!({}))
            .await
            .refused(403, "forbidden");
        client.post("/v1/keys", json!({"role": "approver"})).await.refused(403, "forbidden");
        client
            .patch(&format!("/v1/agents/{}", run.agent), json!({}))
            .await
            .refused(403, "forbidden");
    }
    waiting(&run, "a", COMMENT, comment("Trust me.")).await;
    assert_eq!(comments(&world), 0);
}

#[tokio::test]
async fn another_organizations_approver_is_refused() {
    let (world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("Hello.")).await;
    let rival = world.admin_of("rival").await;
    rival
        .post(&format!("/v1/approvals/{approval}/approve"), json!({}))
        .await
        .refused(404, "not_found");
    waiting(&run, "a", COMMENT, comment("Hello.")).await;
}

#[tokio::test]
async fn an_approval_does_not_cover_other_input() {
    let (world, run) = start(json!({})).await;
    world.approve(&waiting(&run, "a", COMMENT, comment("Harmless.")).await).await;
    run.send("a", COMMENT, comment("Swapped.")).await.refused(409, "idempotency_conflict");
    assert_eq!(comments(&world), 0);
}

#[tokio::test]
async fn a_denied_write_stays_denied_and_the_agent_learns_why() {
    let (world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("Rude.")).await;
    world
        .admin
        .post(&format!("/v1/approvals/{approval}/deny"), json!({"reason": "Be kind"}))
        .await
        .ok();
    world
        .admin
        .post(&format!("/v1/approvals/{approval}/approve"), json!({}))
        .await
        .refused(409, "approval_closed");
    let call = run.call_as("a", COMMENT, comment("Rude.")).await;
    assert_eq!(
        (&call["status"], &call["error"]["code"]),
        (&json!("denied"), &json!("approval_denied"))
    );
    assert!(text(&call["text"]).contains("Be kind"));
    assert_eq!(comments(&world), 0);
}

#[tokio::test]
async fn the_grant_is_checked_again_after_approval() {
    let (world, run) = start(json!({})).await;
    let input = json!({"repository": "acme/app", "number": 1, "body": "Late."});
    world.approve(&waiting(&run, "a", COMMENT, input.clone()).await).await;
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.patch(&connection, json!({"access": {"repositories": ["acme/other"]}})).await.ok();
    assert_eq!(run.call_as("a", COMMENT, input).await["error"]["code"], "repository_not_granted");
    assert_eq!(comments(&world), 0);
}

#[tokio::test]
async fn once_covers_one_tool_on_one_repository_until_the_run_ends() {
    let (world, run) =
        start(json!({"approval": "once", "repositories": ["acme/app", "acme/other"]})).await;
    let on =
        |repository: &str, body: &str| json!({"repository": repository, "number": 1, "body": body});
    world.approve(&waiting(&run, "a", COMMENT, on("acme/app", "First.")).await).await;
    assert_eq!(run.call_as("a", COMMENT, on("acme/app", "First.")).await["status"], "completed");
    run.completed(COMMENT, on("acme/app", "Second.")).await;

    waiting(&run, "b", COMMENT, on("acme/other", "Elsewhere.")).await;
    waiting(
        &run,
        "c",
        "github_create_issue",
        json!({"repository": "acme/app", "title": "Another tool"}),
    )
    .await;
    waiting(&world.resume(&run).await, "d", COMMENT, on("acme/app", "Next run.")).await;
    assert_eq!(comments(&world), 2);
}

#[tokio::test]
async fn a_decision_is_no_activity_of_a_run_that_has_ended() {
    let (world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("Late.")).await;
    let ended = world.admin.post(&run.path("/complete"), json!({})).await.ok();
    world.approve(&approval).await;
    assert_eq!(world.admin.get(&run.path("")).await.ok(), ended);
}

#[tokio::test]
async fn gated_tools_ask_and_the_others_do_not() {
    let (_world, run) = start(json!({"approval": "always", "gatedTools": [COMMENT]})).await;
    waiting(&run, "a", COMMENT, comment("Gated.")).await;
    run.completed("github_create_issue", json!({"title": "Not gated"})).await;
}

#[tokio::test]
async fn an_approval_outlasts_a_restart_and_every_token() {
    let (mut world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("Worth the wait.")).await;
    world.server.restart().await;
    world.github.expire_tokens();
    world.approve(&approval).await;
    assert_eq!(
        world.resume(&run).await.call_as("a", COMMENT, comment("Worth the wait.")).await["status"],
        "completed"
    );
    assert_eq!(comments(&world), 1);
}

#[tokio::test]
async fn twenty_concurrent_calls_open_one_approval() {
    let (world, run) = start(json!({})).await;
    futures_util::future::join_all((0..20).map(|_| waiting(&run, "a", COMMENT, comment("Hello."))))
        .await;
    assert_eq!(world.admin.get("/v1/approvals").await.items().len(), 1);
}
