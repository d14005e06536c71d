//! Guard case 10: what GitHub answers, and when it does not.

use github_sim::{Fault, Lag};
use system_tests::Setup;

use super::*;

fn input() -> Value {
    json!({"branch": "novo/fix"})
}

fn pushes(world: &World) -> usize {
    world.github.requests_to("POST", PUSHES).len()
}

async fn unknown(run: &Run) -> Value {
    let call = run.call_as("push", PUSH, input()).await;
    assert_eq!(call["error"]["code"], "github_action_outcome_unknown", "{call:#}");
    call
}

#[tokio::test]
async fn a_redirect_is_never_followed() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    let before = world.app.refs();
    for (path, service) in [(FETCHES, "git-upload-pack"), (PUSHES, "git-receive-pack")] {
        let elsewhere = format!("{}/{service}", world.other.clone_url());
        world.github.inject(Fault::on("POST", path).status(307).header("location", &elsewhere));
        assert_has(
            text(&thread.run.failed(PUSH, input(), "github_rejected").await["message"]),
            "renamed",
        );
    }
    assert!(world.github.requests_to("*", "/acme/other.git/**").is_empty());
    assert_eq!(world.app.refs(), before);
}

#[tokio::test]
async fn a_refusal_inside_http_200_is_a_definite_explained_failure() {
    let world = world().await;
    world.app.require_signed_commits();
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    let before = world.app.refs();
    let error = thread.run.failed(PUSH, input(), "github_rejected").await;
    assert_has(text(&error["message"]), "github_create_or_update_file");
    assert_eq!(world.github.requests_to("POST", PUSHES)[0].status(), Some(200));

    world
        .github
        .inject(Fault::on("POST", PUSHES).answer(200, report(&["unpack index-pack failed"])));
    let error = thread.run.failed(PUSH, input(), "github_rejected").await;
    assert_has(text(&error["message"]), "index-pack failed");
    assert_eq!(world.app.refs(), before);
}

#[tokio::test]
async fn an_answer_without_a_whole_report_is_unknown_and_never_sent_again() {
    let world = world().await;
    let before = world.app.refs();
    let fault = || Fault::on("POST", PUSHES);
    let faults = [
        fault().answer(200, packet("\x03fatal: out of disk") + "0000"),
        fault().answer(200, report(&["unpack ok"])),
        fault().answer(200, "<html>Sign in</html>"),
        fault().status(502),
    ];
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    for (count, fault) in (1..).zip(faults) {
        world.github.inject(fault);
        for _ in 0..2 {
            let call = thread.run.call_as(&format!("push-{count}"), PUSH, input()).await;
            assert_eq!(call["status"], "outcome_unknown", "{call:#}");
        }
        assert_eq!((pushes(&world), world.app.refs()), (count, before.clone()));
    }
}

#[tokio::test]
async fn a_reply_lost_after_the_ref_moved_is_recovered_by_reading_the_ref() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let commit = thread.commit("notes.txt").await;
    world.github.inject(Fault::on("POST", PUSHES).after_applying().drop_connection());
    let call = unknown(&thread.run).await;
    let verify = &call["error"]["details"]["verify"];
    let read = thread.run.completed(text(&verify["name"]), verify["input"].clone()).await;
    assert_eq!(read["output"]["sha"], commit);

    world.reconcile(&call).await;
    let replay = thread.run.call_as("push", PUSH, input()).await;
    assert_eq!((&replay["output"]["sha"], pushes(&world)), (&json!(commit), 1));
    thread.publish("novo/fix").await;
}

#[tokio::test]
async fn a_lost_push_that_someone_built_on_is_recovered_too() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let commit = thread.commit("notes.txt").await;
    world.github.inject(Fault::on("POST", PUSHES).cut_body());
    let call = unknown(&thread.run).await;
    world.app.commit("novo/fix", "Fix a typo", [("typo.txt", "fixed\n")]);
    world.reconcile(&call).await;
    assert_eq!(thread.run.call_as("push", PUSH, input()).await["output"]["sha"], commit);
}

/// Kills the gateway while `fault` holds a request of a push. Returns the run and its commit.
async fn crash_at(world: &mut World, fault: Fault) -> (Run, String) {
    let thread = Thread::start(world).await;
    let (commit, run) = (thread.commit("notes.txt").await, thread.run);
    let held = world.github.inject(fault.silence());
    tokio::select! {
        call = run.call_as("push", PUSH, input()) => panic!("it was held: {call}"),
        () = held.reached() => world.server.restart().await,
    }
    (run, commit)
}

#[tokio::test]
async fn a_crash_before_the_claim_leaves_a_push_that_simply_runs_again() {
    let mut world = world().await;
    let (run, commit) = crash_at(&mut world, Fault::on("POST", FETCHES)).await;
    assert_eq!(run.call_as("push", PUSH, input()).await["output"]["sha"], commit);
    assert_eq!(pushes(&world), 1);
}

#[tokio::test]
async fn a_crash_after_the_claim_and_before_the_ref_moved_is_unknown() {
    let mut world = world().await;
    let before = world.app.refs();
    let (run, _) = crash_at(&mut world, Fault::on("POST", PUSHES)).await;
    world.reconcile(&unknown(&run).await).await;
    unknown(&run).await;
    assert_eq!((pushes(&world), world.app.refs()), (1, before));
}

#[tokio::test]
async fn a_crash_after_the_ref_moved_is_recovered_without_a_second_push() {
    let mut world = world().await;
    let (run, commit) = crash_at(&mut world, Fault::on("POST", PUSHES).after_applying()).await;
    world.reconcile(&run.call_as("push", PUSH, input()).await).await;
    assert_eq!(run.call_as("push", PUSH, input()).await["output"]["sha"], commit);
    assert_eq!(pushes(&world), 1);
}

#[tokio::test]
async fn a_new_token_that_is_refused_at_first_is_waited_for() {
    let world = world().await;
    world.connection().await;
    world.github.set_fresh_token_lag(Lag::Requests(1), 401);
    let commit = Thread::start(&world).await.publish("novo/fix").await;
    let attempts = world.github.requests_to("POST", PUSHES);
    assert_eq!(attempts.iter().map(|each| each.status().unwrap()).collect::<Vec<_>>(), [401, 200]);
    assert_eq!(attempts[0].header("authorization"), attempts[1].header("authorization"));
    assert_eq!(world.app.branch("novo/fix"), Some(commit));
}

#[tokio::test]
async fn a_rate_limit_is_not_taken_for_a_new_tokens_refusal() {
    let world = world().await;
    let run = world.run(json!({})).await;
    world.github.inject(Fault::on("POST", FETCHES).status(403).header("retry-after", "30"));
    let error = run.failed(CHECKOUT, json!({}), "github_rate_limited").await;
    assert_eq!(error["details"]["retryAfterSeconds"], 30);
    assert_eq!(world.github.requests_to("POST", FETCHES).len(), 1);
}

#[tokio::test]
async fn pushes_count_against_the_pace_of_api_writes() {
    let world = seeded(Setup::default().with("NOVO_GITHUB_WRITES_PER_MINUTE", 1).start().await);
    let thread = Thread::start(&world).await;
    thread.publish("novo/fix").await;
    thread.run.failed("github_create_issue", json!({"title": "Next"}), "github_rate_limited").await;
    thread.commit("notes.txt").await;
    thread.refused_to("novo/fix", "github_rate_limited").await;
}
