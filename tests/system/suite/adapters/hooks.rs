use serde_json::json;
use system_tests::text;

use super::{
    servers::{Answer, DEAD_URL, Program, Scripted, reply},
    *,
};

const COMMENT: &str = "api__acme__addComment";

async fn approvals(world: &World, url: &str, fields: Value) -> Value {
    let hook = with(json!({"url": url, "secret": SIGNING_SECRET}), fields);
    json!({"approvals": {"hookId": register(world, "tool-approval-hooks", hook).await}})
}

async fn hooked_run(world: &World, api: &Scripted, url: &str, fields: Value) -> Run {
    let agent = notes_agent(world, &api.url, json!({}), "always").await;
    start_run(world, with(agent, approvals(world, url, fields).await)).await
}

#[tokio::test]
async fn the_example_approves_denies_and_pauses_github_writes() {
    let (world, example) = (setup().start().await, Program::example("approval-hook", &[]).await);
    let hook = approvals(&world, &example.url, json!({})).await;
    let run = start_run(&world, with(world.agent_body(json!({})).await, hook.clone())).await;

    let issue = json!({"title": "Crash"});
    let paused = run.call_as("open", "github_create_issue", issue.clone()).await;
    assert_eq!(paused["status"], "awaiting_approval", "{paused:#}");
    world.approve(text(&paused["approvalId"])).await;
    assert_eq!(run.call_as("open", "github_create_issue", issue).await["status"], "completed");

    let comment = run.completed("github_comment_issue", json!({"number": 1, "body": "Seen"})).await;
    let approval =
        world.admin.get(&format!("/v1/approvals/{}", text(&comment["approvalId"]))).await.ok();
    assert_eq!(approval["decision"]["by"], hook["approvals"]["hookId"]);

    let api = Scripted::always(200, json!({})).await;
    let run = hooked_run(&world, &api, &example.url, json!({})).await;
    let denied = run.call("api__acme__deleteNote", json!({"id": 1})).await;
    assert_eq!(denied["status"], "denied");
    assert_says(&denied["text"], "Agents do not delete things here.");
    assert!(api.received().is_empty());
}

#[tokio::test]
async fn a_hook_is_asked_once_for_each_write_and_never_for_a_read() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let hook = Scripted::start(|request| reply(200, json!({"decision": request.json["id"]}))).await;
    let run = hooked_run(&world, &api, &hook.url, json!({})).await;
    run.completed("api__acme__getNote", json!({"id": 1})).await;
    let input = json!({"body": {"text": "Hello"}});
    for (decision, status) in
        [("approve", "completed"), ("deny", "denied"), ("pause", "awaiting_approval")]
    {
        for _ in 0..2 {
            assert_eq!(run.call_as(decision, COMMENT, input.clone()).await["status"], status);
        }
    }
    assert_eq!((hook.received().len(), api.received().len()), (3, 2));
    let asked = hook.last().json;
    assert_eq!(
        [&asked["tool"], &asked["input"], &asked["runId"]],
        [&json!(COMMENT), &input, &json!(run.id)]
    );
    let approval = text(&asked["approvalId"]);
    assert_eq!(asked["url"], format!("{}/console/approvals/{approval}", world.server.url));
    world.admin.get(&format!("/v1/approvals/{approval}")).await.ok();
    assert_eq!(asked["summary"], "Send POST /comments to the API `acme`");
}

#[tokio::test]
async fn each_kind_of_failure_denies_by_default() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let hook = Scripted::start(|request| match text(&request.json["id"]) {
        "timeout" => Answer::Hang,
        "status" => reply(500, json!({"decision": "approve"})),
        _ => reply(200, json!({"decision": "yes"})),
    })
    .await;
    let run = hooked_run(&world, &api, &hook.url, json!({"timeoutMs": 1000})).await;
    for (id, cause) in
        [("timeout", "did not answer"), ("status", "HTTP 500"), ("shape", "not JSON of the form")]
    {
        let call = run.call_as(id, COMMENT, json!({})).await;
        assert_eq!(call["status"], "denied");
        assert_says(&call["text"], cause);
    }
    assert!(api.received().is_empty());
}

#[tokio::test]
async fn a_failed_hook_under_pause_or_a_disabled_one_leaves_it_to_a_person() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    for fields in [json!({"onHookError": "pause"}), json!({"enabled": false})] {
        let run = hooked_run(&world, &api, DEAD_URL, fields).await;
        world.approve(text(&run.call_as("a", COMMENT, json!({})).await["approvalId"])).await;
        assert_eq!(run.call_as("a", COMMENT, json!({})).await["status"], "completed");
    }
    assert_eq!(api.received().len(), 2);
}

#[tokio::test]
async fn a_failed_hook_under_fail_run_ends_the_run() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let run = hooked_run(&world, &api, DEAD_URL, json!({"onHookError": "fail-run"})).await;
    assert_eq!(run.call(COMMENT, json!({})).await["status"], "denied");
    assert_eq!(world.admin.get(&run.path("")).await.ok()["status"], "failed");
    assert_ne!(run.send("b", "api__acme__getNote", json!({"id": 1})).await.status, 200);
    assert!(api.received().is_empty());
}
