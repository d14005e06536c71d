//! `wait_for_approval`.

use github_sim::Fault;
use system_tests::eventually;

use super::*;

const WAIT: &str = "wait_for_approval";
const COMMENTS: &str = "/repos/acme/app/issues/1/comments";

async fn wait(run: &Run, input: Value) -> Vec<Value> {
    run.completed(WAIT, input).await["output"]["data"].as_array().unwrap().clone()
}

fn statuses(calls: &[Value]) -> Vec<&str> {
    calls.iter().map(|call| text(&call["status"])).collect()
}

async fn has_event(run: &Run, kind: &str) -> Option<()> {
    let is_it = |event: &Value| event["toolName"] == WAIT && event["type"] == kind;
    run.events().await.iter().any(is_it).then_some(())
}

async fn wait_has_begun(run: &Run) {
    eventually("the wait has begun", async || has_event(run, "tool-input-available").await).await;
}

#[tokio::test]
async fn a_model_is_told_to_wait_and_gets_its_result_once() {
    let (world, run) = start(json!({})).await;
    let asked = run.client.mcp_call(COMMENT, comment("On it.")).await;
    assert!(asked.text.contains(WAIT) && run.tool_names().await.contains(&WAIT.into()));
    let (waited, _) = tokio::join!(run.client.mcp_call(WAIT, json!({})), async {
        wait_has_begun(&run).await;
        world.approve(asked.id("apr_")).await
    });
    assert!(!waited.is_error && waited.text.contains("Commented: "), "{waited:?}");
    assert_eq!(run.client.mcp_call(WAIT, json!({})).await.text, "Nothing awaits approval.");
    assert!(run.client.mcp_call(COMMENT, comment("On it.")).await.text.starts_with("Replayed"));
    assert_eq!(comments(&world), 1);
}

#[tokio::test]
async fn calls_run_in_the_order_asked_and_a_denial_gives_its_reason() {
    let (world, run) = start(json!({})).await;
    let mut ids = Vec::new();
    for body in ["One.", "Two.", "Three.", "Four."] {
        ids.push(waiting(&run, body, COMMENT, comment(body)).await);
    }
    world.approve(&ids[2]).await;
    let deny = format!("/v1/approvals/{}/deny", ids[1]);
    world.admin.post(&deny, json!({"reason": "Too curt"})).await.ok();
    world.approve(&ids[0]).await;

    let calls = wait(&run, json!({"timeoutSeconds": 0})).await;
    assert_eq!(statuses(&calls), ["completed", "denied", "completed", "awaiting_approval"]);
    assert_eq!((text(&calls[0]["id"]), text(&calls[3]["approvalId"])), ("One.", &*ids[3]));
    assert!(text(&calls[1]["text"]).contains("Too curt"));
    assert!(calls[0]["output"]["id"].as_u64() < calls[2]["output"]["id"].as_u64());
    let again = run.completed(WAIT, json!({"timeoutSeconds": 0})).await;
    assert!(text(&again["text"]).starts_with(&format!("Still awaiting approval: {}.", ids[3])));
    assert_eq!(comments(&world), 2);
}

#[tokio::test]
async fn an_undecided_call_holds_up_a_later_one_only_briefly() {
    let (world, run) = start(json!({})).await;
    waiting(&run, "a", COMMENT, comment("Forgotten.")).await;
    world.approve(&waiting(&run, "b", COMMENT, comment("Wanted.")).await).await;
    assert_eq!(statuses(&wait(&run, json!({})).await), ["awaiting_approval", "completed"]);
}

#[tokio::test]
async fn a_result_that_its_caller_never_received_comes_with_the_next_wait() {
    let (world, run) = start(json!({})).await;
    world.approve(run.client.mcp_call(COMMENT, comment("On it.")).await.id("apr_")).await;
    let held = world.github.inject(Fault::on("POST", COMMENTS).hold());
    let is_claimed = async || world.admin.get("/v1/actions").await.items().pop();
    tokio::select! {
        result = run.client.mcp_call(WAIT, json!({})) => panic!("{result:?}"),
        _ = eventually("the write is claimed", is_claimed) => {}
    }
    eventually("the wait has ended", async || has_event(&run, "tool-output-error").await).await;
    held.release();

    let calls = wait(&world.resume(&run).await, json!({})).await;
    assert_eq!((statuses(&calls), comments(&world)), (vec!["completed"], 1));
}

#[tokio::test]
async fn a_result_that_a_repeat_received_is_given_only_by_name() {
    let (world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("On it.")).await;
    world.approve(&approval).await;
    run.call_as("a", COMMENT, comment("On it.")).await;
    assert_eq!(wait(&run, json!({})).await, [] as [Value; 0]);
    let named = wait(&run, json!({"approvalIds": [approval]})).await;
    assert_eq!((&named[0]["replayed"], comments(&world)), (&json!(true), 1));
}

#[tokio::test]
async fn another_nodes_decision_wakes_a_wait_and_racing_repeats_send_once() {
    let world = Setup::default().on_postgres().start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let (run, node) = (world.run(json!({})).await, world.add_node("second").await);
    let elsewhere = run.at(&node.url);
    let approval = run.client.mcp_call(COMMENT, comment("On it.")).await.id("apr_").to_owned();
    let named = json!({"approvalIds": [approval]});
    let decide_and_repeat = async {
        wait_has_begun(&run).await;
        world.approve(&approval).await;
        elsewhere.client.mcp_call(COMMENT, comment("On it.")).await
    };
    let (here, there, repeat) =
        tokio::join!(wait(&run, named.clone()), wait(&elsewhere, named), decide_and_repeat);
    assert_eq!((statuses(&here), statuses(&there)), (vec!["completed"], vec!["completed"]));
    assert_eq!((repeat.is_error, comments(&world)), (false, 1));
}

#[tokio::test]
async fn another_threads_approval_is_refused() {
    let (world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("On it.")).await;
    world.approve(&approval).await;
    let other = world.open_run(&run.agent).await;
    other.failed(WAIT, json!({"approvalIds": [approval]}), "invalid_input").await;
    assert_eq!((wait(&other, json!({})).await.len(), comments(&world)), (0, 0));
}

#[tokio::test]
async fn a_cancelled_run_ends_its_wait_and_a_later_run_hears_of_the_expiry() {
    let (world, run) = start(json!({})).await;
    let approval = waiting(&run, "a", COMMENT, comment("On it.")).await;
    let (waited, _) = tokio::join!(run.send("w", WAIT, json!({})), async {
        wait_has_begun(&run).await;
        world.admin.post(&run.path("/cancel"), json!({})).await.ok()
    });
    waited.refused(409, "run_ended");
    let calls = wait(&world.resume(&run).await, json!({"approvalIds": [approval]})).await;
    assert_eq!(calls[0]["error"]["code"], "approval_expired");
}

#[tokio::test]
async fn an_approved_call_is_checked_again_before_it_is_sent() {
    let (world, run) = start(json!({})).await;
    world.approve(&waiting(&run, "a", COMMENT, comment("On it.")).await).await;
    let blocked = world.agent_body(json!({"blockedTools": [COMMENT]})).await;
    world.admin.patch(&format!("/v1/agents/{}", run.agent), blocked).await.ok();
    assert_eq!(wait(&run, json!({})).await[0]["error"]["code"], "tool_not_available");
    assert_eq!((wait(&run, json!({})).await.len(), comments(&world)), (0, 0));
}

#[tokio::test]
async fn an_agent_that_only_reads_is_not_offered_it() {
    let (_world, run) = start(json!({"allowedTools": ["github_get_issue"]})).await;
    assert!(!run.tool_names().await.contains(&WAIT.into()));
}
