//! Running the gateway from day to day, and through what goes wrong.

mod audit;
mod backup;
mod chaos;
mod clients;
mod data_flow;
mod docs;
mod master_key;
mod monitoring;
mod nodes;
mod reconciliation;
mod retention;
mod routes;
mod switches;

use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

const COMMENT: &str = "github_comment_issue";
const COMMENTS: &str = "/repos/acme/*/issues/*/comments";

fn both_databases() -> [Setup; 2] {
    [Setup::default(), Setup::default().on_postgres()]
}

/// A world whose `acme/app` has one issue, and a run whose writes have this approval mode.
async fn start(setup: Setup, approval: &str) -> (World, Run) {
    let world = setup.start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let run = world.run(json!({"approval": approval})).await;
    (world, run)
}

fn comment(body: &str) -> Value {
    json!({"number": 1, "body": body})
}

fn comments(world: &World) -> Vec<String> {
    world.app.issue(1).comments().into_iter().map(|comment| comment.body).collect()
}

/// A comment whose outcome is unknown, and which GitHub has or has not stored.
async fn lose(world: &World, run: &Run, id: &str, body: &str, is_applied: bool) -> Value {
    let fault = Fault::on("POST", COMMENTS).status(502);
    world.github.inject(if is_applied { fault.after_applying() } else { fault });
    let call = run.call_as(id, COMMENT, comment(body)).await;
    assert_eq!(call["status"], "outcome_unknown", "{call:#}");
    call
}

/// Asks for a comment and has it approved. Repeating the call sends it.
async fn get_approved(world: &World, run: &Run, id: &str, body: &str) -> Value {
    let call = run.call_as(id, COMMENT, comment(body)).await;
    world.approve(text(&call["approvalId"])).await
}

fn action_path(call: &Value, rest: &str) -> String {
    format!("/v1/actions/{}{rest}", text(&call["actionId"]))
}

async fn trail(world: &World, query: &str) -> Vec<Value> {
    world.admin.get(&format!("/v1/audit?{query}")).await.items()
}

#[track_caller]
fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "expected `{expected}` in: {said}");
}
