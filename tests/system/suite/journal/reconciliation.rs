//! Deciding unknown outcomes: by evidence, by the sweep and by hand, and trying again afterwards.

use futures_util::future::join_all;
use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Setup, eventually, text};

use crate::commenting::{
    COMMENT, COMMENTS, action_path, assert_says, both_databases, comment, comments, lose, start,
    trail,
};

fn retry_of(call: &Value, body: &str) -> Value {
    json!({"number": 1, "body": body, "retryOf": call["actionId"]})
}

#[tokio::test]
async fn absence_is_inconclusive_until_github_has_had_time() {
    let (world, run) = start(Setup::default(), "never").await;
    let call = lose(&world, &run, "a", "Late.", false).await;
    let early = world.reconcile(&call).await;
    assert_eq!(early["verdict"], "inconclusive");
    assert_says(text(&early["review"]["reason"]), "look again");

    world.age_undecided_writes().await;
    assert_eq!(world.reconcile(&call).await["verdict"], "not_found");
    assert_eq!(run.call_as("a", COMMENT, comment("Late.")).await["status"], "outcome_unknown");
    assert_eq!(world.github.requests_to("POST", COMMENTS).len(), 1);
}

#[tokio::test]
async fn a_check_that_fails_proves_nothing_and_undoes_no_verdict() {
    let (world, run) = start(Setup::default(), "never").await;
    let call = lose(&world, &run, "a", "Late.", false).await;
    let outage = || world.github.inject(Fault::on("GET", COMMENTS).always());
    let first = outage();
    world.age_undecided_writes().await;
    assert_eq!(world.reconcile(&call).await["verdict"], "inconclusive");
    first.release();
    assert_eq!(world.reconcile(&call).await["verdict"], "not_found");
    outage();
    assert_eq!(world.reconcile(&call).await["verdict"], "not_found");
    assert_eq!(trail(&world, "kind=review").await[0]["status"], "not_found");
}

#[tokio::test]
async fn the_sweep_decides_without_being_asked_however_long_the_gateway_was_down() {
    for setup in both_databases() {
        let (mut world, run) = start(setup, "never").await;
        let calls = [
            lose(&world, &run, "a", "Stored.", true).await,
            lose(&world, &run, "b", "Lost.", false).await,
        ];
        world.server.kill().await;
        world.sql("UPDATE actions SET send_deadline = send_deadline - 259200000000").await;
        world.server.restart().await;
        for (call, expected) in calls.iter().zip(["happened", "not_found"]) {
            let read =
                async || world.admin.get(&action_path(call, "")).await.ok()["verdict"].take();
            let verdict =
                eventually("it is swept", async || Some(read().await).filter(Value::is_string));
            assert_eq!(verdict.await, expected);
        }
        let replay = run.call_as("a", COMMENT, comment("Stored.")).await;
        assert_eq!(replay["output"]["id"], world.app.issue(1).comments()[0].id);
    }
}

#[tokio::test]
async fn equal_writes_never_share_one_piece_of_evidence() {
    for setup in both_databases() {
        let (world, run) = start(setup, "never").await;
        let other_thread = world.open_run(&run.agent).await;
        run.completed(COMMENT, comment("Same.")).await;
        let calls = [
            lose(&world, &run, "a", "Same.", true).await,
            lose(&world, &other_thread, "b", "Same.", true).await,
            lose(&world, &run, "c", "Same.", false).await,
        ];
        let reviews = join_all(calls.iter().rev().map(|call| world.reconcile(call))).await;
        let stored = world.app.issue(1).comments();
        let found: Vec<_> = reviews.iter().map(|action| action["output"]["id"].as_u64()).collect();
        assert_eq!(found, [None, Some(stored[2].id), Some(stored[1].id)]);
        assert_eq!(trail(&world, "kind=review&status=happened").await.len(), 2);
    }
}

#[tokio::test]
async fn an_equal_write_in_flight_is_not_taken_for_evidence() {
    let (world, run) = start(Setup::default(), "never").await;
    let lost = lose(&world, &run, "a", "Same.", false).await;
    let held = world.github.inject(Fault::on("POST", COMMENTS).after_applying().hold());
    let look = async {
        held.reached().await;
        let verdict = world.reconcile(&lost).await["verdict"].take();
        held.release();
        verdict
    };
    let (verdict, _) = tokio::join!(look, run.completed(COMMENT, comment("Same.")));
    assert_eq!(verdict, "inconclusive");
}

#[tokio::test]
async fn retry_of_is_the_only_way_to_try_again_without_an_id_and_works_once() {
    let (world, run) = start(Setup::default(), "never").await;
    let call = lose(&world, &run, "a", "Again.", false).await;
    let send = async |input| run.client.mcp_call(COMMENT, input).await;
    assert_says(&send(retry_of(&call, "Again.")).await.text, "inconclusive");

    world.age_undecided_writes().await;
    let repeat = send(comment("Again.")).await;
    assert!(repeat.is_error);
    assert_says(&repeat.text, &format!("`retryOf: {}`", call["actionId"]));
    assert_says(&send(retry_of(&call, "Something else.")).await.text, "invalid_input");
    let stranger = world.open_run(&run.agent).await;
    stranger.failed(COMMENT, retry_of(&call, "Again."), "invalid_input").await;
    assert!(comments(&world).is_empty());

    let retries = join_all([(); 5].map(|()| send(retry_of(&call, "Again.")))).await;
    assert!(retries.iter().all(|retry| !retry.is_error), "{retries:?}");
    run.failed(COMMENT, retry_of(&call, "Again."), "invalid_input").await;
    assert_eq!(comments(&world), ["Again."]);
    assert_eq!(world.reconcile(&call).await["verdict"], "not_found");
}

#[tokio::test]
async fn a_retry_looks_once_more_and_finds_a_write_that_arrived_late() {
    let (world, run) =
        start(Setup::default().with("NOVO_GITHUB_TIMEOUT_SECONDS", 3), "never").await;
    let held = world.github.inject(Fault::on("POST", COMMENTS).hold());
    let call = run.call(COMMENT, comment("Slow.")).await;
    world.admin.post(&action_path(&call, "/resolve"), json!({"verdict": "not_found"})).await.ok();
    held.release();
    eventually("it arrives", async || comments(&world).pop()).await;
    assert_eq!(run.completed(COMMENT, retry_of(&call, "Slow.")).await["replayed"], true);
    assert_eq!(comments(&world).len(), 1);
}

#[tokio::test]
async fn an_operator_resolves_by_hand_on_the_record() {
    let (world, run) = start(Setup::default(), "never").await;
    let (operator, key) = world.key(json!({"role": "admin"})).await;
    let call = lose(&world, &run, "a", "Edited since.", false).await;
    let resolve = async |body| operator.post(&action_path(&call, "/resolve"), body).await;
    resolve(json!({"verdict": "inconclusive"})).await.refused(400, "invalid_request");

    let action = resolve(json!({"verdict": "happened", "reason": "Seen on the page."})).await.ok();
    assert_eq!(action["review"]["resolvedBy"], key);
    let replay = run.call_as("a", COMMENT, comment("Edited since.")).await;
    assert_eq!(replay["status"], "completed");
    assert_says(text(&replay["text"]), "An operator confirmed");
    let entry = &trail(&world, "kind=review").await[0];
    assert_eq!((text(&entry["keyId"]), &entry["actionId"]), (&*key, &call["actionId"]));
    resolve(json!({"verdict": "not_found"})).await.refused(409, "nothing_to_resolve");
}

#[tokio::test]
async fn a_write_that_is_still_being_sent_is_not_ruled_out_when_the_clock_jumps() {
    for (setup, is_shared) in both_databases().into_iter().zip([false, true]) {
        let (world, run) = start(setup, "never").await;
        let other = if is_shared { Some(world.add_node("other").await) } else { None };
        let admin = other.as_ref().map_or(world.admin.clone(), |other| world.admin.at(&other.url));
        let held = world.github.inject(Fault::on("POST", COMMENTS).hold());
        let meanwhile = async {
            held.reached().await;
            let call = json!({"actionId": admin.get("/v1/actions").await.items()[0]["id"]});
            let jump = "UPDATE actions SET send_deadline = send_deadline - 300000000";
            world.sql(jump).await;
            let action = admin.post(&action_path(&call, "/reconcile"), json!({})).await.ok();
            assert_eq!((text(&action["status"]), &action["verdict"]), ("in_flight", &Value::Null));
            world.sql(jump).await;
            let by_hand = json!({"verdict": "not_found"});
            let resolved = admin.post(&action_path(&call, "/resolve"), by_hand).await;
            resolved.refused(409, "nothing_to_resolve");
            world.sql(jump).await;
            run.failed(COMMENT, retry_of(&call, "Slow."), "invalid_input").await;
            held.release();
        };
        tokio::join!(run.completed(COMMENT, comment("Slow.")), meanwhile);
        assert_eq!(comments(&world), ["Slow."]);
    }
}

#[tokio::test]
async fn a_write_that_was_ruled_out_leaves_the_unknown_outcomes() {
    let (world, run) = start(Setup::default(), "never").await;
    let by_hand = lose(&world, &run, "a", "One.", false).await;
    let by_evidence = lose(&world, &run, "b", "Two.", false).await;
    let count = async |query| world.admin.get(&format!("/v1/actions?{query}")).await.items().len();
    assert_eq!(count("status=outcome_unknown").await, 2);
    world
        .admin
        .post(&action_path(&by_hand, "/resolve"), json!({"verdict": "not_found"}))
        .await
        .ok();
    assert_eq!(count("status=outcome_unknown").await, 1);
    world.age_undecided_writes().await;
    world.reconcile(&by_evidence).await;
    assert_eq!((count("status=outcome_unknown").await, count("verdict=not_found").await), (0, 2));
}
