//! A comment on an issue, as the write that tests of other subjects make.

use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

pub(crate) const COMMENT: &str = "github_comment_issue";
pub(crate) const COMMENTS: &str = "/repos/acme/*/issues/*/comments";

pub(crate) fn both_databases() -> [Setup; 2] {
    [Setup::default(), Setup::default().on_postgres()]
}

/// A world whose `acme/app` has one issue, and a run whose writes have this approval mode.
pub(crate) async fn start(setup: Setup, approval: &str) -> (World, Run) {
    let world = setup.start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let run = world.run(json!({"approval": approval})).await;
    (world, run)
}

pub(crate) fn comment(body: &str) -> Value {
    json!({"number": 1, "body": body})
}

pub(crate) fn comments(world: &World) -> Vec<String> {
    world.app.issue(1).comments().into_iter().map(|comment| comment.body).collect()
}

/// A comment whose outcome is unknown, and which GitHub has or has not stored.
pub(crate) async fn lose(
    world: &World,
    run: &Run,
    id: &str,
    body: &str,
    is_applied: bool,
) -> Value {
    let fault = Fault::on("POST", COMMENTS).status(502);
    world.github.inject(if is_applied { fault.after_applying() } else { fault });
    let call = run.call_as(id, COMMENT, comment(body)).await;
    assert_eq!(call["status"], "outcome_unknown", "{call:#}");
    call
}

/// Asks for a comment and has it approved. Repeating the call sends it.
pub(crate) async fn get_approved(world: &World, run: &Run, id: &str, body: &str) -> Value {
    let call = run.call_as(id, COMMENT, comment(body)).await;
    world.approve(text(&call["approvalId"])).await
}

pub(crate) fn action_path(call: &Value, rest: &str) -> String {
    format!("/v1/actions/{}{rest}", text(&call["actionId"]))
}

pub(crate) async fn trail(world: &World, query: &str) -> Vec<Value> {
    world.admin.get(&format!("/v1/audit?{query}")).await.items()
}

#[track_caller]
pub(crate) fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "expected `{expected}` in: {said}");
}
