//! A write is sent once, whatever happens to its reply.

mod chaos;
mod reconciliation;
mod repeats;

use futures_util::future::join_all;
use github_sim::Fault;
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, eventually, text};

const COMMENT: &str = "github_comment_issue";
const COMMENTS: &str = "/repos/acme/app/issues/*/comments";

fn comment() -> Value {
    json!({"number": 1, "body": "On it."})
}

fn applied() -> Fault {
    Fault::on("POST", COMMENTS).after_applying()
}

async fn start(setup: Setup) -> (World, Run) {
    let world = setup.start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let run = world.run(json!({"approval": "never"})).await;
    (world, run)
}

#[track_caller]
fn assert_sent_once(world: &World) {
    assert_eq!(
        (world.github.requests_to("POST", COMMENTS).len(), world.app.issue(1).comments().len()),
        (1, 1)
    );
}

#[track_caller]
fn assert_unknown(call: &Value) {
    assert_eq!(
        (&call["status"], &call["error"]["code"]),
        (&json!("outcome_unknown"), &json!("github_action_outcome_unknown")),
        "{call:#}"
    );
}

async fn check_lost_reply(setup: Setup, fault: Fault) {
    let (mut world, run) = start(setup).await;
    world.github.inject(fault);
    let first = run.call_as("a", COMMENT, comment()).await;
    assert_unknown(&first);
    assert_unknown(&run.call_as("a", COMMENT, comment()).await);
    world.server.restart().await;
    let after_restart = world.resume(&run).await.call_as("a", COMMENT, comment()).await;
    assert_unknown(&after_restart);
    assert_eq!(
        (&after_restart["actionId"], &after_restart["replayed"]),
        (&first["actionId"], &json!(true))
    );

    let verify = &first["error"]["details"]["verify"];
    let read = run.completed(text(&verify["name"]), verify["input"].clone()).await;
    assert!(text(&read["text"]).contains("On it."));
    assert_eq!(world.reconcile(&first).await["verdict"], "happened");
    assert_eq!(
        run.call_as("a", COMMENT, comment()).await["output"]["id"],
        world.app.issue(1).comments()[0].id
    );
    assert_sent_once(&world);
}

#[tokio::test]
async fn a_comment_answered_with_502_is_unknown_and_sent_once() {
    check_lost_reply(Setup::default(), applied().status(502)).await;
}

#[tokio::test]
async fn a_comment_whose_connection_drops_is_unknown_and_sent_once() {
    check_lost_reply(Setup::default(), applied().drop_connection()).await;
    check_lost_reply(Setup::default().on_postgres(), applied().drop_connection()).await;
}

#[tokio::test]
async fn a_comment_met_with_silence_is_unknown_and_sent_once() {
    check_lost_reply(Setup::default().with("NOVO_GITHUB_TIMEOUT_SECONDS", 3), applied().silence())
        .await;
}

#[tokio::test]
async fn a_comment_whose_reply_is_cut_short_is_unknown_and_sent_once() {
    check_lost_reply(Setup::default(), applied().cut_body()).await;
}

#[tokio::test]
async fn a_comment_in_flight_when_the_gateway_is_killed_is_unknown_and_sent_once() {
    let (mut world, run) = start(Setup::default()).await;
    let held = world.github.inject(applied().hold());
    let call = json!({"id": "a", "name": COMMENT, "input": comment()});
    tokio::spawn(run.client.request(Method::POST, &run.path("/tool-calls")).json(&call).send());
    held.reached().await;
    world.server.restart().await;
    assert_eq!(world.admin.get("/v1/actions?status=outcome_unknown").await.items().len(), 1);
    assert_unknown(&run.call_as("a", COMMENT, comment()).await);
    assert_sent_once(&world);
}

#[tokio::test]
async fn twenty_concurrent_calls_with_one_id_send_one_request() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let (world, run) = start(setup).await;
        let calls = join_all((0..20).map(|_| run.call_as("a", COMMENT, comment()))).await;
        assert!(
            calls
                .iter()
                .all(|call| call["status"] == "completed" && call["output"] == calls[0]["output"])
        );
        assert_eq!(calls.iter().filter(|call| call["replayed"] == false).count(), 1);
        assert_sent_once(&world);
    }
}

#[tokio::test]
async fn every_spelling_of_one_input_replays_and_other_input_conflicts() {
    let (world, run) = start(Setup::default()).await;
    run.call_as("a", COMMENT, comment()).await;
    for number in [json!("1"), json!(1.0)] {
        let respelt = json!({"body": "On it.", "number": number, "repository": "ACME/app"});
        assert_eq!(run.call_as("a", COMMENT, respelt).await["replayed"], true);
    }
    run.send("a", COMMENT, json!({"number": 1, "body": "Other."}))
        .await
        .refused(409, "idempotency_conflict");
    assert_sent_once(&world);
}

#[tokio::test]
async fn a_definite_failure_replays_its_error() {
    let (world, run) = start(Setup::default()).await;
    let input = json!({"number": 2, "body": "Too early."});
    let first = run.call_as("a", COMMENT, input.clone()).await;
    assert_eq!(first["error"]["code"], "github_not_found");
    world.app.open_issue("reporter", "Now it exists", "");
    let again = run.call_as("a", COMMENT, input).await;
    assert_eq!((&again["error"], &again["replayed"]), (&first["error"], &json!(true)));
    assert!(world.app.issue(2).comments().is_empty());
}

#[tokio::test]
async fn a_write_is_settled_although_its_caller_hangs_up() {
    let (world, run) = start(Setup::default()).await;
    let held = world.github.inject(applied().hold());
    tokio::select! {
        call = run.call_as("a", COMMENT, comment()) => panic!("{call}"),
        () = held.reached() => held.release(),
    }
    assert_eq!(run.call_as("a", COMMENT, comment()).await["status"], "completed");
    assert_sent_once(&world);
}

#[tokio::test]
async fn sigterm_waits_for_a_write_in_flight() {
    let (mut world, run) = start(Setup::default()).await;
    let held = world.github.inject(applied().hold());
    let drain = async {
        held.reached().await;
        world.server.terminate();
        eventually("it drains", async || world.server.log().contains("draining").then_some(()))
            .await;
        held.release();
    };
    let (call, ()) = tokio::join!(run.call_as("a", COMMENT, comment()), drain);
    assert_eq!(call["status"], "completed");
    assert!(world.server.wait().await.success());
    world.server.restart().await;
    assert_eq!(run.call_as("a", COMMENT, comment()).await["output"], call["output"]);
}
